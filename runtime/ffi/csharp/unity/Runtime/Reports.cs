#nullable enable
using System;

// What the library reports. Each struct has the layout of its namesake in sendtable.h, and only the
// library writes its fields.
#pragma warning disable CS0649
namespace Sendtable
{
    public enum ConnectionState : uint { Disconnected, Connecting, Connected, Closing }

    /// <summary>What a client is to do and to show in one frame.</summary>
    public readonly struct Frame
    {
        public double DisplayTime { get; }

        /// <summary>How many inputs to send now.</summary>
        public uint TicksDue { get; }

        public float TickFraction { get; }

        public bool IsStarved { get; }

        private Reserved4 Reserved { get; }
    }

    public readonly struct EndpointInfo
    {
        public ulong Tick { get; }

        public ulong Level { get; }

        public uint TickRate { get; }

        /// <summary>Whether no connection has anything left to deliver.</summary>
        public bool IsDrained { get; }

        private Reserved8 Reserved { get; }
    }

    public readonly struct ConnectionInfo
    {
        public PeerId ResumedPeer { get; }

        public ConnectionState State { get; }

        public uint Version { get; }

        public bool IsSynced { get; }

        public bool IsSeatHeld { get; }

        private Reserved8 Reserved { get; }
    }

    /// <summary>A server knows the owner, the parent and the team, and a client whether it is the owner.</summary>
    public readonly struct EntityInfo
    {
        public PeerId Owner { get; }

        public EntityId Parent { get; }

        public GroupId Team { get; }

        internal uint TypeId { get; }

        public bool IsOwned { get; }

        private Reserved4 Reserved { get; }
    }

    /// <summary>One connection's delay, loss and traffic.</summary>
    public readonly struct ConnectionStats
    {
        private readonly ulong roundTrip, jitter, interpolationDelay;

        public TimeSpan RoundTrip => Nanoseconds.ToTimeSpan(roundTrip);

        public TimeSpan Jitter => Nanoseconds.ToTimeSpan(jitter);

        public TimeSpan InterpolationDelay => Nanoseconds.ToTimeSpan(interpolationDelay);

        public ulong SentPackets { get; }

        public ulong SentBytes { get; }

        public ulong ReceivedPackets { get; }

        public ulong ReceivedBytes { get; }

        public ulong LostPackets { get; }

        public ulong DroppedMessages { get; }

        public ulong BytesPerSecond { get; }

        public ulong QueuedBytes { get; }

        public float Loss { get; }

        public float ReceivedLoss { get; }

        public float Choke { get; }

        private Reserved32 Reserved { get; }
    }

    public readonly struct TransferProgress
    {
        private readonly ulong size;

        public ulong? Size => size == ulong.MaxValue ? null : (ulong?)size;

        public ulong DoneBytes { get; }

        public ulong ReadyBytes { get; }

        private Reserved4 Reserved { get; }
    }

    public readonly struct DemoInfo
    {
        public ulong FirstTick { get; }

        public ulong LastTick { get; }

        public ulong Tick { get; }

        public uint Version { get; }

        public bool IsComplete { get; }

        public bool IsFinished { get; }

        private Reserved4 Reserved { get; }
    }
}
