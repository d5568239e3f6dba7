#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;

// The types of sendtable.h that games do not see. Only the library writes most of their fields.
#pragma warning disable CS0649
namespace Sendtable
{
    internal enum Reading : uint { Newest, Owned, Interpolated, Rewound }

    internal enum Property : uint { LocalAddress, PeerAddress, ServerKey, LevelName }

    internal enum Sight : uint { Default, Shown, Hidden }

    internal enum AddressKind : uint { Ipv4, Ipv6, Custom }

    internal enum EventKind : uint
    {
        JoinRequested = 1, Connected, Disconnected, Redirected, Moved, Ready, Synced, SeatExpired, Level,
        Message, Request, Reply,
        EntitySpawned, EntityChanged, OwnershipGained, OwnershipLost, EntityHidden, EntityDespawned,
        SpawnResolved, Table,
        TransferOffered, TransferAccepted, TransferCompleted, TransferCancelled,
    }

    /// <summary>Room for the members of later releases, in words of 64 bits.</summary>
    internal struct Reserved4
    {
        public ulong A, B, C, D;
    }

    internal struct Reserved8
    {
        public Reserved4 A, B;
    }

    internal struct Reserved32
    {
        public Reserved8 A, B, C, D;
    }

    /// <summary>Any of the library's pairs of a pointer and a length.</summary>
    internal readonly unsafe struct Slice
    {
        public readonly byte* Data;
        private readonly UIntPtr len;

        public Slice(byte* data, int count)
        {
            Data = data;
            len = (UIntPtr)count;
        }

        public int Count => (int)len;

        public string ToText() => Encoding.UTF8.GetString(new ReadOnlySpan<byte>(Data, Count));

        public byte[] ToArray() => new ReadOnlySpan<byte>(Data, Count).ToArray();
    }

    internal struct NativeEvent
    {
        public EventKind Kind;
        public uint TypeId;
        public DisconnectReason Reason;
        public CallResult CallResult;
        public uint Call, Guess, Version;
        public bool IsTeleport;
        public PeerId Peer;
        public RequestId Request;
        public EntityId Entity;
        public ulong Entry;
        public TransferId Transfer;
        public ulong Tick, Level, Input, Size;
        public Slice Value, Text;
        public Reserved8 Reserved;
    }

    internal unsafe struct NativeEntityList
    {
        public EntityId* Ids;
        public byte* States;
        public UIntPtr Len;
    }

    internal unsafe struct NativePeerInput
    {
        public byte* Input;
        public ulong Number, Missed;
        public double DisplayTime;
        public Reserved4 Reserved;
    }

    internal unsafe struct NativePrediction
    {
        public byte* State, Inputs;
        public UIntPtr Len;
        public ulong Confirmed;
    }

    internal unsafe struct NativeStep
    {
        public byte* State, Input;
    }

    internal struct NativeView
    {
        public EntityId Entity;
        public System.Numerics.Vector3 Point;
        public float Radius;
        public Reserved4 Reserved;
    }

    /// <summary>Owns an endpoint and the buffer that its results are lent from.</summary>
    internal sealed class EndpointHandle : SafeHandle
    {
        public EndpointHandle(IntPtr endpoint) : base(IntPtr.Zero, true) => SetHandle(endpoint);

        public IntPtr Buffer { get; set; }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle() =>
            (Native.sendtable_endpoint_free(handle) == Status.Ok) & (Native.sendtable_buffer_free(Buffer) == Status.Ok);
    }

    internal static class Nanoseconds
    {
        public static ulong Of(TimeSpan time) =>
            time < TimeSpan.Zero
                ? throw new SendtableException(Status.InvalidValue, $"the time {time} is below zero")
                : Math.Min((ulong)time.Ticks, ulong.MaxValue / 100) * 100;

        public static TimeSpan ToTimeSpan(ulong nanoseconds) => new TimeSpan((long)(nanoseconds / 100));
    }
}
