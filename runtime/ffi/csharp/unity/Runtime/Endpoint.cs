#nullable enable
using System;

namespace Sendtable
{
    /// <summary>What servers and clients of any protocol share. One thread uses it at a time.</summary>
    public abstract unsafe class Endpoint : IDisposable
    {
        /// <summary>The least room for <see cref="TryPollTransmit"/>.</summary>
        public const int MaxDatagramBytes = 1472;

        private readonly EndpointHandle owner;
        private bool isDisposed, isDispatching;

        private protected Endpoint(IntPtr endpoint)
        {
            owner = new EndpointHandle(endpoint);
            Native.sendtable_buffer_new(out IntPtr buffer).Check();
            owner.Buffer = buffer;
        }

        /// <summary>The library's monotonic clock. An engine's own does as well.</summary>
        public static TimeSpan Now => Nanoseconds.ToTimeSpan(Native.sendtable_now());

        public EndpointInfo Info
        {
            get
            {
                EndpointInfo info;
                Native.sendtable_get_endpoint_info(Handle, &info).Check();
                return info;
            }
        }

        public string? LocalAddress => GetText(Property.LocalAddress);

        /// <summary>The server's public key, in hex.</summary>
        public string? ServerKey => GetText(Property.ServerKey);

        public string? LevelName => GetText(Property.LevelName);

        /// <summary>When there is next something to send, if nothing else happens first.</summary>
        public TimeSpan? NextDeadline =>
            Native.sendtable_next_deadline(Handle, out ulong deadline).Check() ? (TimeSpan?)Nanoseconds.ToTimeSpan(deadline) : null;

        // The library refuses a handle that was freed, so a call needs no reference of its own. Only
        // reading what it has lent does, which `GC.KeepAlive` gives.
        internal IntPtr Handle => isDisposed ? throw new ObjectDisposedException(nameof(Endpoint)) : owner.DangerousGetHandle();

        private protected IntPtr Buffer => owner.Buffer;

        private protected FlatWriter Writer { get; } = new FlatWriter();

        /// <summary>Closes the socket and finishes a recording. Peers are not told.</summary>
        public void Dispose()
        {
            isDisposed = true;
            owner.Dispose();
            GC.SuppressFinalize(this);
        }

        /// <summary>Takes what has arrived on the socket.</summary>
        public void Receive(TimeSpan now) => Native.sendtable_receive(Handle, Nanoseconds.Of(now)).Check();

        /// <summary>Sends what is due on the socket.</summary>
        public void Flush(TimeSpan now) => Native.sendtable_flush(Handle, Nanoseconds.Of(now)).Check();

        /// <summary>Takes a datagram from the game's own socket.</summary>
        public void HandleDatagram(TimeSpan now, Address from, ReadOnlySpan<byte> datagram)
        {
            fixed (byte* pinned = datagram)
            {
                Native.sendtable_handle_datagram(Handle, Nanoseconds.Of(now), &from, new Slice(pinned, datagram.Length)).Check();
            }
        }

        /// <summary>Writes the next datagram for the game's own socket, if there is one.</summary>
        public bool TryPollTransmit(TimeSpan now, Span<byte> datagram, out Address to, out int length)
        {
            fixed (byte* pinned = datagram)
            {
                Address address = default;
                var space = new Slice(pinned, datagram.Length);
                bool hasOne = Native.sendtable_poll_transmit(Handle, Nanoseconds.Of(now), space, &address, out UIntPtr written).Check();
                (to, length) = (address, hasOne ? (int)written : 0);
                return hasOne;
            }
        }

        /// <summary>Null if there is no such entity.</summary>
        public EntityInfo? GetEntityInfo(EntityId id)
        {
            EntityInfo info;
            return Native.sendtable_get_entity_info(Handle, id, &info).Check() ? (EntityInfo?)info : null;
        }

        public void StartRecording(string path) => Native.sendtable_start_recording(Handle, path).Check();

        public void WriteRecording() => Native.sendtable_write_recording(Handle).Check();

        public void StopRecording() => Native.sendtable_stop_recording(Handle).Check();

        /// <summary>
        /// Like Check, but false if the other side has left. That can happen at any time, even before a handler
        /// gets its last message, so it is no mistake of the game's.
        /// </summary>
        internal bool CheckUnlessLeft(Status status) =>
            status != Status.StalePeer
            && !(status == Status.NotConnected && new Connection(this, default).Info.State == ConnectionState.Closing)
            && status.Check();

        private protected string? GetText(Property property, PeerId peer = default)
        {
            Slice text;
            return Kept(Native.sendtable_get_text(Handle, property, peer, Buffer, &text).Check() ? text.ToText() : null);
        }

        /// <summary>Keeps the buffer from being finalised until this value has been read from it.</summary>
        private protected T Kept<T>(T value)
        {
            GC.KeepAlive(this);
            return value;
        }

        private protected static void CheckPlatform()
        {
            if (IntPtr.Size != 8)
            {
                throw new PlatformNotSupportedException("sendtable's C# needs a process of 64 bits");
            }
        }

        /// <summary>An event's memory must outlast a handler that disposes of its endpoint.</summary>
        private protected void BeginDispatch()
        {
            if (isDispatching)
            {
                throw new InvalidOperationException("a handler cannot call Dispatch");
            }
            bool isHeld = false;
            owner.DangerousAddRef(ref isHeld);
            isDispatching = true;
        }

        private protected bool Poll(NativeEvent* raw) => !isDisposed && Native.sendtable_poll_event(Handle, raw).Check();

        private protected void EndDispatch()
        {
            isDispatching = false;
            owner.DangerousRelease();
        }
    }
}
