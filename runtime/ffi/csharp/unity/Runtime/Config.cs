#nullable enable
using System;

namespace Sendtable
{
    /// <summary>A server's settings. Zero asks for the default of each.</summary>
    public sealed class ServerConfig
    {
        public uint MaxPeers { get; set; }

        public uint MaxPending { get; set; }

        public uint TickRate { get; set; }

        public uint HistoryTicks { get; set; }

        public uint InputBurst { get; set; }

        /// <summary>The most bytes a second to each peer.</summary>
        public uint RateCap { get; set; }

        public TimeSpan Timeout { get; set; }

        public TimeSpan AdmissionTimeout { get; set; }

        public TimeSpan HoldSeats { get; set; }

        public TimeSpan MaxRewind { get; set; }

        /// <summary>The secret key, of 32 random bytes.</summary>
        public byte[]? Key { get; set; }

        /// <summary>Whether the handler's JoinRequested decides who may join.</summary>
        public bool AsksAdmission { get; set; }

        public bool ShortHeaders { get; set; }

        public bool AlwaysChallenge { get; set; }

        public bool NoEncryption { get; set; }
    }

    /// <summary>A client's settings. Zero asks for the default of each.</summary>
    public sealed class ClientConfig
    {
        public TimeSpan Timeout { get; set; }

        public TimeSpan ConnectTimeout { get; set; }

        public TimeSpan MinInterpolationDelay { get; set; }

        public TimeSpan MaxInterpolationDelay { get; set; }

        public TimeSpan MaxExtrapolation { get; set; }

        /// <summary>The time over which TryPredictBlended spreads a correction.</summary>
        public TimeSpan CorrectionEasing { get; set; }

        public byte[]? Credential { get; set; }

        /// <summary>The server's public key in hex, to accept no other.</summary>
        public string? ServerKey { get; set; }

        public uint RateCap { get; set; }

        /// <summary>Whether entities come and go as they arrive, rather than with the display.</summary>
        public bool ArrivalTimeline { get; set; }

        /// <summary>Whether the game calls Ready itself, once it has loaded a level.</summary>
        public bool ManualReady { get; set; }

        public bool NoEncryption { get; set; }

        /// <summary>Whether a pinned or resuming client is connected as soon as it is promised a place.</summary>
        public bool EarlyJoin { get; set; }
    }

    internal readonly unsafe struct NativeServerConfig
    {
        private readonly uint maxPeers, maxPending, tickRate, historyTicks, inputBurst, rateCap;
        private readonly ulong timeout, admissionTimeout, holdSeats, maxRewind;
        private readonly Slice key;
        private readonly bool asksAdmission, shortHeaders, alwaysChallenge, noEncryption;
        private readonly Reserved32 reserved;

        public NativeServerConfig(ServerConfig config, byte* pinnedKey)
        {
            (maxPeers, maxPending, tickRate) = (config.MaxPeers, config.MaxPending, config.TickRate);
            (historyTicks, inputBurst, rateCap) = (config.HistoryTicks, config.InputBurst, config.RateCap);
            (timeout, admissionTimeout) = (Nanoseconds.Of(config.Timeout), Nanoseconds.Of(config.AdmissionTimeout));
            (holdSeats, maxRewind) = (Nanoseconds.Of(config.HoldSeats), Nanoseconds.Of(config.MaxRewind));
            key = new Slice(pinnedKey, config.Key?.Length ?? 0);
            (asksAdmission, shortHeaders) = (config.AsksAdmission, config.ShortHeaders);
            (alwaysChallenge, noEncryption) = (config.AlwaysChallenge, config.NoEncryption);
            reserved = default;
        }
    }

    internal readonly unsafe struct NativeClientConfig
    {
        private readonly ulong timeout, connectTimeout, minInterpolationDelay, maxInterpolationDelay, maxExtrapolation, correctionEasing;
        private readonly Slice credential;
        private readonly byte* serverKey;
        private readonly uint rateCap;
        private readonly bool arrivalTimeline, manualReady, noEncryption, earlyJoin;
        private readonly Reserved32 reserved;

        public NativeClientConfig(ClientConfig config, byte* pinnedCredential, byte* pinnedServerKey)
        {
            (timeout, connectTimeout) = (Nanoseconds.Of(config.Timeout), Nanoseconds.Of(config.ConnectTimeout));
            (minInterpolationDelay, maxInterpolationDelay) = (Nanoseconds.Of(config.MinInterpolationDelay), Nanoseconds.Of(config.MaxInterpolationDelay));
            (maxExtrapolation, correctionEasing) = (Nanoseconds.Of(config.MaxExtrapolation), Nanoseconds.Of(config.CorrectionEasing));
            credential = new Slice(pinnedCredential, config.Credential?.Length ?? 0);
            serverKey = pinnedServerKey;
            (rateCap, arrivalTimeline) = (config.RateCap, config.ArrivalTimeline);
            (manualReady, noEncryption, earlyJoin) = (config.ManualReady, config.NoEncryption, config.EarlyJoin);
            reserved = default;
        }
    }
}
