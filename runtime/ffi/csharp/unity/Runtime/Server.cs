#nullable enable
using System;
using System.Collections.Generic;

namespace Sendtable
{
    /// <summary>The base of a generated server: its sessions and messages.</summary>
    public abstract unsafe partial class Server<TProtocol, TSelf, THandler> : Endpoint<TProtocol>
        where TSelf : Server<TProtocol, TSelf, THandler>
        where THandler : class, IServerHooks<TSelf>
    {
        protected Server(ReadOnlySpan<byte> protocol, ServerConfig? config) : base(Create(protocol, config ?? new ServerConfig()))
        {
        }

        /// <summary>Binds a UDP socket. <c>[::]:port</c> serves IPv6 and IPv4.</summary>
        public void Listen(string address) => Native.sendtable_server_listen(Handle, address).Check();

        /// <summary>Lets peers have this tick's entities and entries. Call it before Flush.</summary>
        public void EndTick(TimeSpan now) => Native.sendtable_server_end_tick(Handle, Nanoseconds.Of(now)).Check();

        public void ChangeLevel(string name) => Native.sendtable_server_change_level(Handle, name).Check();

        /// <summary>Gives a waiting client a place. False if the client has given up, or the server has filled.</summary>
        public bool TryAccept(RequestId request, out PeerId peer) => TryAcceptAs(request, default, out peer);

        /// <summary>Gives it the seat of a peer. Also false if no such seat is held.</summary>
        public bool TryAcceptAs(RequestId request, PeerId seat, out PeerId peer)
        {
            Status status = Native.sendtable_server_accept(Handle, request, seat, out PeerId accepted);
            peer = status != Status.Gone && status != Status.Full && status.Check() ? accepted : default;
            return peer != default;
        }

        public void Refuse(RequestId request, string reason) => Native.sendtable_server_refuse(Handle, request, reason).Check();

        public void ReleaseSeat(PeerId peer) => Native.sendtable_server_release_seat(Handle, peer).Check();

        public void Disconnect(PeerId peer, string reason) => Native.sendtable_disconnect(Handle, peer, reason).Check();

        public void DisconnectAll(string reason) => Native.sendtable_server_disconnect_all(Handle, reason).Check();

        public void Redirect(PeerId peer, string address, string serverKey = "", ReadOnlySpan<byte> credential = default)
        {
            fixed (byte* pinned = credential)
            {
                Native.sendtable_server_redirect(Handle, peer, address, serverKey, new Slice(pinned, credential.Length)).Check();
            }
        }

        public void GetPeers(List<PeerId> peers)
        {
            Slice ids;
            Native.sendtable_server_peers(Handle, Buffer, &ids).Check();
            Fill(peers, ids);
        }

        public string? GetPeerAddress(PeerId peer) => GetText(Property.PeerAddress, peer);

        /// <summary>A peer's transfers and statistics.</summary>
        public Connection Connection(PeerId peer) => new Connection(this, peer);

        /// <summary>Does nothing if the peer has left.</summary>
        public void Send<T>(PeerId peer, T message) where T : struct, IServerMessage<TProtocol> => CheckUnlessLeft(SendTo(peer, message));

        /// <summary>Returns the library's errors, such as a full queue, rather than throwing them.</summary>
        public Status TrySend<T>(PeerId peer, T message) where T : struct, IServerMessage<TProtocol> => TrySendTo(peer, message);

        public void Broadcast<T>(T message) where T : struct, IServerMessage<TProtocol> => BroadcastExcept(default, message);

        public void BroadcastExcept<T>(PeerId except, T message) where T : struct, IServerMessage<TProtocol>
        {
            fixed (byte* pinned = Writer.Start(message).Memory)
            {
                Native.sendtable_server_broadcast(Handle, except, message.TypeId, Writer.Finish(pinned)).Check();
            }
        }

        public void SendToGroup<T>(GroupId group, T message) where T : struct, IServerMessage<TProtocol>
        {
            fixed (byte* pinned = Writer.Start(message).Memory)
            {
                Native.sendtable_server_send_to_group(Handle, group, message.TypeId, Writer.Finish(pinned)).Check();
            }
        }

        public void SendToViewers<T>(EntityId id, T message) where T : struct, IServerMessage<TProtocol>
        {
            fixed (byte* pinned = Writer.Start(message).Memory)
            {
                Native.sendtable_server_send_to_viewers(Handle, id, message.TypeId, Writer.Finish(pinned)).Check();
            }
        }

        public Call<T> Call<T>(PeerId peer, T request, TimeSpan timeout) where T : struct, IServerRequest<TProtocol> => CallTo(peer, request, timeout);

        /// <summary>Returns the library's errors, such as a peer that has left. After one, no reply follows.</summary>
        public Status TryCall<T>(PeerId peer, T request, TimeSpan timeout, out Call<T> call) where T : struct, IServerRequest<TProtocol> =>
            TryCallTo(peer, request, timeout, out call);

        /// <summary>Polls every event that the server has, and calls its method.</summary>
        public void Dispatch(THandler handler)
        {
            BeginDispatch();
            try
            {
                NativeEvent raw;
                while (Poll(&raw))
                {
                    HandleEvent((TSelf)this, handler, &raw);
                }
            }
            finally
            {
                EndDispatch();
            }
        }

        protected abstract void Deliver(THandler handler, in Delivery delivery);

        private static IntPtr Create(ReadOnlySpan<byte> protocol, ServerConfig config)
        {
            CheckPlatform();
            fixed (byte* bytes = protocol, key = config.Key)
            {
                var native = new NativeServerConfig(config, key);
                Native.sendtable_server_new(new Slice(bytes, protocol.Length), &native, out IntPtr server).Check();
                return server;
            }
        }

        private void Fill(List<PeerId> peers, Slice ids)
        {
            peers.Clear();
            for (int index = 0; index < ids.Count; index++)
            {
                peers.Add(((PeerId*)ids.Data)[index]);
            }
            GC.KeepAlive(this);
        }

        private void HandleEvent(TSelf self, THandler handler, NativeEvent* raw)
        {
            switch (raw->Kind)
            {
                case EventKind.Message or EventKind.Request or EventKind.Reply:
                    Deliver(handler, new Delivery(raw));
                    break;
                case EventKind.JoinRequested:
                    if (!handler.JoinRequested(self, new JoinRequest(*raw)))
                    {
                        Refuse(raw->Request, "this server does not admit you");
                    }
                    break;
                case EventKind.Connected:
                    handler.PeerConnected(self, raw->Peer);
                    break;
                case EventKind.Ready:
                    handler.PeerReady(self, raw->Peer);
                    break;
                case EventKind.Synced:
                    handler.PeerSynced(self, raw->Peer);
                    break;
                case EventKind.Moved:
                    handler.PeerMoved(self, raw->Peer, raw->Text.ToText());
                    break;
                case EventKind.Disconnected:
                    handler.PeerDisconnected(self, raw->Peer, new Disconnect(*raw));
                    break;
                case EventKind.SeatExpired:
                    handler.SeatExpired(self, raw->Peer);
                    break;
                case >= EventKind.TransferOffered and <= EventKind.TransferCancelled:
                    handler.TransferEvent(self, raw->Peer, new TransferEvent(*raw));
                    break;
            }
        }
    }
}
