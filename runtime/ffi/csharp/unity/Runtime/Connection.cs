#nullable enable
using System;

namespace Sendtable
{
    /// <summary>The transfers and statistics of one connection.</summary>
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
                Native.sendtable_send_transfer(endpoint.Handle, peer, name, new Slice(pinned, bytes.Length), out TransferId id).Check();
                return id;
            }
        }

        public TransferId OpenTransfer(string name, ulong? size = null)
        {
            Native.sendtable_open_transfer(endpoint.Handle, peer, name, size ?? ulong.MaxValue, out TransferId id).Check();
            return id;
        }

        /// <summary>Returns how many of the bytes it took.</summary>
        public int WriteTransfer(TransferId id, ReadOnlySpan<byte> bytes)
        {
            fixed (byte* pinned = bytes)
            {
                Native.sendtable_write_transfer(endpoint.Handle, peer, id, new Slice(pinned, bytes.Length), out UIntPtr taken).Check();
                return (int)taken;
            }
        }

        public void FinishTransfer(TransferId id) => Native.sendtable_finish_transfer(endpoint.Handle, peer, id).Check();

        public void AcceptTransfer(TransferId id) => Native.sendtable_accept_transfer(endpoint.Handle, peer, id).Check();

        /// <summary>Returns how many bytes it wrote, which is zero if none are waiting or the transfer has ended.</summary>
        public int ReadTransfer(TransferId id, Span<byte> buffer)
        {
            fixed (byte* pinned = buffer)
            {
                Native.sendtable_read_transfer(endpoint.Handle, peer, id, new Slice(pinned, buffer.Length), out UIntPtr read).Check();
                return (int)read;
            }
        }

        public void CancelTransfer(TransferId id, string reason) => Native.sendtable_cancel_transfer(endpoint.Handle, peer, id, reason).Check();

        /// <summary>Null once the transfer has ended.</summary>
        public TransferProgress? GetTransferProgress(TransferId id)
        {
            TransferProgress progress;
            return Native.sendtable_get_transfer_progress(endpoint.Handle, peer, id, &progress).Check() ? (TransferProgress?)progress : null;
        }
    }
}
