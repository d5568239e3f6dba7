using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Numerics;
using Conformance;
using Sendtable;
using static Program;

/// <summary>One player's time on two servers, in virtual time. native/session.hpp does the same.</summary>
internal sealed class Session : IServerHandler, IClientHandler
{
    private static readonly ServerConfig Seated = new() { AsksAdmission = true, HoldSeats = TimeSpan.FromMinutes(1) };

    private readonly Server[] servers = { new(Seated), new(Seated) };
    private readonly Client client = new(new ClientConfig { CorrectionEasing = TimeSpan.FromMilliseconds(500) });
    private readonly byte[] datagram = new byte[Endpoint.MaxDatagramBytes];
    private readonly Dictionary<SpawnGuess, EntityId> resolved = new();
    private TimeSpan now;
    private PeerId player;
    private Id<Unit> unit;
    private Id<Beacon> shot;
    private ulong shotInput;
    private byte[] credential = Array.Empty<byte>();
    private string redirect = "";
    private TransferId? download;
    private int syncs, downloads;

    public static void Run()
    {
        var session = new Session();
        session.Join();
        session.Predict();
        session.Ease();
        session.Stream();
        session.Resume();
        session.Redirect();
        Leaving.Run();
        Console.WriteLine("passed");
    }

    public bool JoinRequested(Server server, JoinRequest request)
    {
        Check(request.Id != RequestId.None);
        credential = request.Credential;
        return server.TryAcceptAs(request.Id, request.Resumes, out player);
    }

    public void Synced(Client client) => syncs++;

    public void Redirected(Client client, string address) => redirect = address;

    public void SpawnResolved(Client client, SpawnGuess guess, EntityId entity) => resolved.Add(guess, entity);

    public void TransferEvent(Client client, TransferEvent transfer)
    {
        download = transfer.Change == TransferChange.Offered ? transfer.Id : null;
        downloads += transfer.Change == TransferChange.Completed ? 1 : 0;
        if (download != null)
        {
            Check(transfer.Size is null);
            client.Connection.AcceptTransfer(transfer.Id);
        }
    }

    public void OnWelcome(Client client, Welcome message) => Check(false);

    public void OnAdd(Client client, Request<Add> request) => Check(false);

    public void OnAddReply(Client client, Reply<Add, ushort> reply) => Check(false);

    public void OnAdd(Server server, PeerId peer, Request<Add> request) => Check(false);

    public void OnAddReply(Server server, PeerId peer, Reply<Add, ushort> reply) => Check(false);

    public void OnAim(Server server, PeerId peer, Aim message) => Check(false);

    public void OnDone(Server server, PeerId peer, Done message) => Check(false);

    public void OnEcho(Server server, PeerId peer, Echo message) => Check(false);

    private static Address AddressOf(int server) => Address.Of(new IPEndPoint(IPAddress.Loopback, 1 + server));

    /// <summary>It moves by no whole number of the field's steps.</summary>
    private static Step<Unit, Move> StepOn(Endpoint<Protocol> endpoint) => (ref Unit state, Move input) =>
    {
        state.At.X += 0.3f * input.Dx;
        state = endpoint.AsReceived(state);
    };

    private void Tick()
    {
        now += TimeSpan.FromTicks(166_667);
        while (client.TryPollTransmit(now, datagram, out Address to, out int length))
        {
            servers[to == AddressOf(0) ? 0 : 1].HandleDatagram(now, Address.OfNumber(7), datagram.AsSpan(0, length));
        }
        foreach (var (server, index) in servers.Select((server, index) => (server, index)))
        {
            while (server.TryPollTransmit(now, datagram, out _, out int length))
            {
                client.HandleDatagram(now, AddressOf(index), datagram.AsSpan(0, length));
            }
            server.Dispatch(this);
            while (index == 0 && server.TryGet(unit, out Unit state) && server.TryPollInput(player, out PeerInput<Move> next))
            {
                StepOn(server)(ref state, next.Input);
                server.Set(unit, state);
                shot = next.Number == shotInput ? server.SpawnFor(player, next.Number, new Beacon()) : shot;
            }
            server.EndTick(now);
        }
        client.BeginFrame(now);
        client.Dispatch(this);
    }

    private void Until(Func<bool> holds)
    {
        for (int ticks = 0; !holds(); ticks++)
        {
            Check(ticks < 600);
            Tick();
        }
    }

    private void Join()
    {
        client.ConnectTo(AddressOf(0));
        Until(() => syncs == 1);
        unit = servers[0].Spawn(new Unit { Name = "scout" });
        servers[0].SetOwner(unit, player);
        servers[0].CreateView(player, Vector3.Zero, 50);
        Until(() => client.Owns(unit));
    }

    private void Predict()
    {
        var (predicted, inputs, compared) = (new Dictionary<ulong, float>(), new List<Move>(), 0);
        for (int tick = 0; tick < 40; tick++)
        {
            ulong number = client.SendInput(client.InputAsReceived(new Move { Dx = 1 }));
            Check(client.TryPredict(unit, StepOn(client), out Unit state));
            predicted[number] = state.At.X;
            Tick();
            Check(client.TryGetPrediction(unit, out state, out ulong confirmed, inputs) && confirmed + (ulong)inputs.Count == number);
            compared += confirmed > 0 ? 1 : 0;
            Check(confirmed == 0 || predicted[confirmed] == state.At.X);
        }
        Check(compared > 30);

        shotInput = client.SendInput(new Move());
        var (right, wrong) = (client.PredictSpawn(shotInput), client.PredictSpawn(shotInput));
        Until(() => resolved.Count == 2);
        Check(!shot.IsNone && resolved[right] == shot && resolved[wrong] == EntityId.None);
    }

    private void Ease()
    {
        var places = new List<float>();
        for (int tick = 0; tick < 60; tick++)
        {
            if (tick == 5)
            {
                servers[0].Set(unit, new Unit { At = new Vector3(40, 0, 0) });
            }
            Tick();
            client.SendInput(new Move());
            Check(client.TryPredictBlended(unit, StepOn(client), out Unit drawn));
            places.Add(drawn.At.X);
        }
        Check(places[0] == 10 && places[^1] == 40 && places.Zip(places.Skip(1), (a, b) => b >= a && b < a + 3).All(it => it));
    }

    private void Stream()
    {
        var (received, bytes, sent) = (new List<byte>(), new byte[700], 0);
        Connection sender = servers[0].Connection(player);
        TransferId id = sender.OpenTransfer("map");
        Check(id != TransferId.None && sender.GetTransferProgress(TransferId.None) is null);
        Until(() =>
        {
            if (sent < Player.Map.Length && (sent += sender.WriteTransfer(id, Player.Map.AsSpan(sent))) == Player.Map.Length)
            {
                sender.FinishTransfer(id);
            }
            for (int length; download is { } open && (length = client.Connection.ReadTransfer(open, bytes)) > 0;)
            {
                received.AddRange(bytes[..length]);
            }
            return downloads == 1;
        });
        Check(received.SequenceEqual(Player.Map));
    }

    private void Resume()
    {
        PeerId first = player;
        client.Disconnect("back soon");
        Until(() => servers[0].Connection(first).Info.IsSeatHeld);
        client.ConnectTo(AddressOf(0), client.GetResumeToken());
        Until(() => syncs == 2);
        Check(player != first && servers[0].Connection(player).Info.ResumedPeer == first && client.Owns(unit));
    }

    private void Redirect()
    {
        servers[0].Redirect(player, "127.0.0.1:2", servers[1].ServerKey!, new byte[] { 42 });
        Until(() => syncs == 3);
        Check(redirect == "127.0.0.1:2" && client.ServerAddress == redirect && client.ServerKey == servers[1].ServerKey);
        Check(credential.SequenceEqual(new byte[] { 42 }) && !client.TryGet(unit, out _));
    }
}
