using System;
using Conformance;
using Sendtable;
using static Program;

/// <summary>One side calls, offers a transfer and leaves, all before the other handles any of it. No handler throws.</summary>
internal sealed class Leaving : IServerHandler, IClientHandler
{
    private static readonly TimeSpan Timeout = TimeSpan.FromSeconds(5);
    private static readonly Address Other = Address.OfNumber(1);

    private PeerId player;
    private int requests, transferEvents;

    public static void Run()
    {
        foreach (bool clientLeaves in new[] { true, false })
        {
            var handler = new Leaving();
            using var server = new Server();
            using var client = new Client();
            TimeSpan now = default;
            void Exchange()
            {
                byte[] datagram = new byte[Endpoint.MaxDatagramBytes];
                for (int round = 0; round < 20; round++, now += TimeSpan.FromMilliseconds(10))
                {
                    foreach (var (from, to) in new (Endpoint, Endpoint)[] { (client, server), (server, client) })
                    {
                        while (from.TryPollTransmit(now, datagram, out _, out int length))
                        {
                            to.HandleDatagram(now, Other, datagram.AsSpan(0, length));
                        }
                    }
                }
                server.Dispatch(handler);
                client.Dispatch(handler);
            }

            client.ConnectTo(Other);
            Exchange();
            Exchange();
            Connection leaver = clientLeaves ? client.Connection : server.Connection(handler.player);
            TransferId cancelled = leaver.OpenTransfer("cancelled");
            leaver.CancelTransfer(cancelled, "");
            Check(leaver.WriteTransfer(cancelled, new byte[1]) == 0);
            leaver.FinishTransfer(cancelled);
            leaver.OpenTransfer("abandoned");
            if (clientLeaves)
            {
                Check(client.TryCall(new Add(), Timeout, out _) == Status.Ok);
                client.Disconnect("");
            }
            else
            {
                Check(server.TryCall(handler.player, new Add(), Timeout, out _) == Status.Ok);
                server.Disconnect(handler.player, "");
            }
            Exchange();
            Check(handler.requests == 1 && handler.transferEvents > 0 && !client.IsConnected);
        }
    }

    public void PeerConnected(Server server, PeerId peer) => player = peer;

    public void OnAdd(Server server, PeerId peer, Request<Add> request)
    {
        requests++;
        server.Reply(peer, request.Call, 1);
        server.Send(peer, Greeting());
        Check(server.TryReply(peer, request.Call, 1) == Status.StalePeer);
        Check(server.TryCall(peer, new Add(), Timeout, out _) == Status.StalePeer);
        Offer(server.Connection(peer));
    }

    public void OnAdd(Client client, Request<Add> request)
    {
        requests++;
        client.Reply(request.Call, 1);
        client.Send(new Done());
        Check(client.SendInput(new Move()) == 0);
        Check(client.TryReply(request.Call, 1) == Status.NotConnected);
        Check(client.TryCall(new Add(), Timeout, out _) == Status.NotConnected);
        Offer(client.Connection);
    }

    public void TransferEvent(Server server, PeerId peer, TransferEvent transfer) => Receive(server.Connection(peer), transfer.Id);

    public void TransferEvent(Client client, TransferEvent transfer) => Receive(client.Connection, transfer.Id);

    public void OnAddReply(Server server, PeerId peer, Reply<Add, ushort> reply) => Check(reply.Result == CallResult.SessionLost);

    public void OnAddReply(Client client, Reply<Add, ushort> reply) => Check(reply.Result == CallResult.SessionLost);

    public void OnWelcome(Client client, Welcome message) => Check(false);

    public void OnAim(Server server, PeerId peer, Aim message) => Check(false);

    public void OnDone(Server server, PeerId peer, Done message) => Check(false);

    public void OnEcho(Server server, PeerId peer, Echo message) => Check(false);

    private static Welcome Greeting() => new() { All = Player.Sample(default, default) };

    private static void Offer(Connection left) =>
        Check(left.OpenTransfer("late") == TransferId.None && left.SendTransfer("late", new byte[1]) == TransferId.None);

    private void Receive(Connection connection, TransferId ended)
    {
        transferEvents++;
        connection.AcceptTransfer(ended);
        Check(connection.ReadTransfer(ended, new byte[1]) == 0);
        connection.CancelTransfer(ended, "");
    }
}
