using System;
using System.Net;
using Sendtable;
using System_;
using static Program;

/// <summary>Mistakes throw with a code and a message. Then awkward names cross the game's own socket.</summary>
internal sealed class Misuse : IServerHandler
{
    private Server_? received;

    public static void Run()
    {
        using var server = new Server();
        var client = new Client();
        Fails(() => client.Send(new Server_()), Status.NotConnected, "not connected");
        Fails(() => client.Send(new Server_ { SendtableText = "\ud800" }), Status.InvalidText, "surrogate");
        Fails(() => client.Send(new Server_ { SendtableText = "too long" }), Status.InvalidValue, "`Server.sendtable_text`");
        Fails(() => client.Send(new Server_ { Flat = new[] { new byte[3] } }), Status.InvalidValue, "3 items");
        Fails(() => client.TryPollTransmit(default, new byte[9], out _, out _), Status.ShortBuffer, "9 bytes");
        Fails(() => client.Seek(0), Status.WrongEndpoint, "demo");
        Fails(() => server.Despawn((EntityId)7), Status.Gone, "entity");
        Fails(() => server.Listen(null!), Status.NullPointer, "null");
        Fails(() => _ = new Client(new ClientConfig { ServerKey = "xyz" }), Status.InvalidArgument, "key");
        Fails(() => _ = new Client(new ClientConfig { Timeout = TimeSpan.FromSeconds(1) }), Status.InvalidArgument, "over a second");
        Fails(() => _ = new Server(new ServerConfig { HoldSeats = TimeSpan.FromSeconds(1) }), Status.InvalidArgument, "`asks_admission`");
        Check(server.TrySend((PeerId)7, new SendServer()) == Status.StalePeer);

        Check(client.TrySend(new Server_ { SendtableText = "\ud800" }) == Status.InvalidText);

        // Some cycles of structs compile, and fail only as they are loaded.
        Check(Array.Exists(typeof(Server).Assembly.GetTypes(), type => type == typeof(Rider)));
        var mount = new Id<Mount>((EntityId)(1UL << 32));
        Id<Rider> rider = server.Spawn(new Rider { Mount = mount, Last = new Some<Id<Mount>?>(mount) });
        Check(server.TryGet(rider, out Rider state) && state.Mount == mount && state.Last?.Value == mount);

        var message = new Server_
        {
            Class = 1,
            Class_ = 2,
            Class_2 = 3,
            SendtableText = "",
            Server_2 = Client_.IntMax,
            A = new() { KindKind_.Kind, new KindUnion { Int = new byte[] { 1, 2 } } },
            B = new() { [new byte[] { 5, 6 }] = true },
            Value = new[] { true, false, true },
            Flat = new[] { new byte[] { 7, 8 } },
        };
        var (handler, endPoint) = (new Misuse(), new IPEndPoint(IPAddress.IPv6Loopback, 9));
        client.ConnectTo(Address.Of(endPoint));
        client.Send(message);
        byte[] datagram = new byte[Endpoint.MaxDatagramBytes];
        for (var now = TimeSpan.Zero; now.TotalMilliseconds < 20; now += TimeSpan.FromMilliseconds(1))
        {
            while (client.TryPollTransmit(now, datagram, out Address to, out int length))
            {
                Check(endPoint.Equals(to.ToEndPoint()));
                server.HandleDatagram(now, Address.OfNumber(5), datagram.AsSpan(0, length));
            }
            while (server.TryPollTransmit(now, datagram, out Address to, out int length))
            {
                Check(to.Number == 5);
                client.HandleDatagram(now, Address.Of(endPoint), datagram.AsSpan(0, length));
            }
            server.Dispatch(handler);
        }
        Check(handler.received is { } got && Dump(got) == Dump(message) && got.B[new byte[] { 5, 6 }] && got.A.SetEquals(message.A));

        client.Dispose();
        client.Dispose();
        Check(Thrown(client.Ready) is ObjectDisposedException);
        Console.WriteLine("passed");
    }

    public void OnServer(Server server, PeerId peer, Server_ message)
    {
        Check(Thrown(() => server.Dispatch(this)) is InvalidOperationException);
        received = message;
    }

    public void OnClientHooks(Server server, PeerId peer, Request<ClientHooks> request) => Check(false);

    private static void Fails(Action call, Status status, string words) =>
        Check(Thrown(call) is SendtableException error && error.Status == status && error.Message.Contains(words), words);

    private static Exception? Thrown(Action call)
    {
        try
        {
            call();
            return null;
        }
        catch (Exception error)
        {
            return error;
        }
    }
}
