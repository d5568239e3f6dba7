#nullable enable
using System;

namespace Sendtable
{
    /// <summary>
    /// The transfers and statistics of one connection. The other side can cancel a transfer or leave at any time, so
    /// a call on a transfer that has ended does nothing, and offering one to a side that has left gives None.
    /// </summary>
    public readonly unsafe struct Connection
    {
        private readonly Endpoint endpoint;
        private readonly PeerId peer;

        internal Connection(Endpoint endpoint, PeerId peer) => (this.endpoint, this.peer) = (endpoint, peer);

        public ConnectionInfo Info
        {
            get
            {
                ConnectionInfo info;
                Native.sendtable_get_connection_info(endpoint.Handle, peer, &info).Check();
                return info;
            }
        }

        /// <summary>Null once the connection has ended.</summary>
        public ConnectionStats? Stats
        {
            get
            {
                ConnectionStats stats;
                return Native.sendtable_get_stats(endpoint.Handle, peer, &stats).Check() ? (ConnectionStats?)stats : null;
            }
        }

        /// <summary>Zero lifts the cap.</summary>
        public void SetRateCap(uint bytesPerSecond) => Native.sendtable_set_rate_cap(endpoint.Handle, peer, bytesPerSecond).Check();

        public TransferId SendTransfer(string name, ReadOnlySpan<byte> bytes)
        {
            fixed (byte* pinned = bytes)
            {
                return IsOpen(Native.sendtable_send_transfer(endpoint.Handle, peer, name, new Slice(pinned, bytes.Length), out TransferId id)) ? id : default;
            }
        }

        public TransferId OpenTransfer(string name, ulong? size = null) =>
            IsOpen(Native.sendtable_open_transfer(endpoint.Handle, peer, name, size ?? ulong.MaxValue, out TransferId id)) ? id : default;

        /// <summary>Returns how many of the bytes it took.</summary>
        public int WriteTransfer(TransferId id, ReadOnlySpan<byte> bytes)
        {
            fixed (byte* pinned = bytes)
            {
                return IsOpen(Native.sendtable_write_transfer(endpoint.Handle, peer, id, new Slice(pinned, bytes.Length), out UIntPtr taken)) ? (int)taken : 0;
            }
        }

        public void FinishTransfer(TransferId id) => IsOpen(Native.sendtable_finish_transfer(endpoint.Handle, peer, id));

        public void AcceptTransfer(TransferId id) => IsOpen(Native.sendtable_accept_transfer(endpoint.Handle, peer, id));

        /// <summary>Returns how many bytes it wrote, which is zero if none are waiting or the transfer has ended.</summary>
        public int ReadTransfer(TransferId id, Span<byte> buffer)
        {
            fixed (byte* pinned = buffer)
            {
                return IsOpen(Native.sendtable_read_transfer(endpoint.Handle, peer, id, new Slice(pinned, buffer.Length), out UIntPtr read)) ? (int)read : 0;
            }
        }

        public void CancelTransfer(TransferId id, string reason) => IsOpen(Native.sendtable_cancel_transfer(endpoint.Handle, peer, id, reason));

        /// <summary>Null once the transfer has ended.</summary>
        public TransferProgress? GetTransferProgress(TransferId id)
        {
            TransferProgress progress;
            return Native.sendtable_get_transfer_progress(endpoint.Handle, peer, id, &progress).Check() ? (TransferProgress?)progress : null;
        }

        private bool IsOpen(Status status) => status != Status.Gone && endpoint.CheckUnlessLeft(status);
    }
}
