using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Threading;
using Conformance;
using Sendtable;
using static Program;

/// <summary>The client's side of the conformance scenario.</summary>
internal sealed class Player : IClientHandler
{
    private readonly List<byte> received = new();
    private Id<Unit> unit;
    private string level = "";
    private ushort? sum;
    private TransferId? transfer;
    private uint moves, steps;
    private float shown;
    private bool hasMap, isDone, hasLeft;

    public static byte[] Map => Enumerable.Range(0, (int)Constants.MapBytes).Select(at => (byte)(at % 251)).ToArray();

    public static Conformance.Everything Sample(Id<Unit> unit, Entry<Sounds> sound) => new()
    {
        Flag = true,
        Tiny = 5,
        Ranged = -299,
        Negative = -8_000_000,
        Large = ulong.MaxValue,
        Huge = new Integer128(ulong.MaxValue - 1, ulong.MaxValue),
        Count = 1UL << 40,
        Delta = -77,
        Raw = 0.1f,
        Precise = -7.875,
        Heading = MathF.PI / 2,
        Flat = new Vector2(1.5f, -2.5f),
        Place = new Vector3(0.25f, -8, 8),
        Turn = new Quaternion(0, 1, 0, 0),
        Up = Vector3.UnitX,
        Wait = TimeSpan.FromMilliseconds(1500),
        Name = "Zoë 🚀",
        Path = "a/b",
        Blob = new byte[] { 0, 255, 7 },
        Mask = new BitArray(9) { [0] = true, [8] = true },
        Buttons = Buttons.Jump | Buttons.Duck,
        Rank = Rank.High,
        Weapons = new Weapon[] { WeaponKind.Fists, new WeaponRocket { Fuse = 500, Label = "red" }, new WeaponLaser { Power = 0.1 } },
        Corners = new[] { new Cell { X = -1, Y = 2 }, new Cell { X = 3, Y = -70_000 } },
        Rows = new[] { new ushort[] { 1, 2 }, Array.Empty<ushort>() },
        Present = "here",
        Nested = new Some<byte?>(null),
        Scores = new() { ["ada"] = 3, ["bob"] = 4 },
        Visited = new() { new Cell { X = 1, Y = 1 }, new Cell { X = 1, Y = 2 } },
        Anyone = unit,
        Unit = unit,
        Sound = sound,
        When = 99,
    };

    public static void Step(ref Unit unit, Move input) => unit.At.X += input.Dx;

    public void OnWelcome(Client client, Welcome message)
    {
        var (all, owned) = (message.All, new List<EntityState<Unit>>());
        Check(Dump(all) == Dump(Sample(all.Unit, all.Sound)) && all.Visited.Contains(new Cell { X = 1, Y = 2 }));
        Check(client.TryGetText(all.Sound, out string? text) && text == "laser" && client.TryGetData(all.Sound, out byte data) && data == 7);
        Check(client.TryFind("laser", out Entry<Sounds> found) && found == all.Sound);
        Check(client.TryGet(all.Unit, out Unit state) && state is { Health: 75, Name: "scout", Ammo: 9 });
        client.GetOwned(owned);
        Check(owned.Single().Id == all.Unit && client.Owns(all.Unit) && client.Is(all.Anyone, out unit));
        client.Send(new Echo { All = Sample(all.Unit, all.Sound) });
        client.Call(new Add { A = 200, B = 100 }, TimeSpan.FromMinutes(1));
    }

    public void OnAdd(Client client, Request<Add> request) => client.Reply(request.Call, (ushort)(request.Message.A + request.Message.B));

    public void OnAddReply(Client client, Reply<Add, ushort> reply) => sum = reply.Answer;

    public void LevelStarted(Client client, Level started) => level = started.Name;

    public void EntityEvent(Client client, EntityEvent entity)
    {
        if (entity.Change == EntityChange.Changed)
        {
            Check(entity.HasChanged(UnitFields.At) && !entity.HasChanged(UnitFields.Name));
            moves++;
        }
        else if (entity.Change == EntityChange.Despawned && entity.TryGetState(out Unit last))
        {
            Check(last.At.X == Constants.Steps);
            client.Disconnect("passed");
        }
    }

    public void TransferEvent(Client client, TransferEvent offer)
    {
        hasMap = offer.Change == TransferChange.Completed;
        transfer = hasMap ? null : offer.Id;
        if (!hasMap)
        {
            Check(offer is { Change: TransferChange.Offered, Text: "map", Size: Constants.MapBytes });
            client.Connection.AcceptTransfer(offer.Id);
        }
    }

    public void Disconnected(Client client, Disconnect why)
    {
        Check(why.Reason == DisconnectReason.Local && isDone);
        hasLeft = true;
    }

    public void Play(string address)
    {
        using var client = new Client(new ClientConfig { Credential = System.Text.Encoding.UTF8.GetBytes("sesame") });
        client.Connect(address);
        byte[] bytes = new byte[700];
        for (int frames = 0; !hasLeft; frames++)
        {
            Check(frames < 6000);
            Thread.Sleep(10);
            TimeSpan now = Endpoint.Now;
            client.Receive(now);
            Frame frame = client.BeginFrame(now);
            client.Dispatch(this);
            if (transfer is { } id)
            {
                received.AddRange(bytes.Take(client.Connection.ReadTransfer(id, bytes)));
            }
            if (!unit.IsNone && !isDone)
            {
                Walk(client, frame.TicksDue);
            }
            client.Flush(now);
        }
    }

    private void Walk(Client client, uint ticks)
    {
        for (; ticks > 0 && steps < Constants.Steps; ticks--, steps++)
        {
            client.SendInput(new Move { Dx = 1 });
        }
        Check(client.TryPredict<Unit, Move>(unit, Step, out Unit predicted) && predicted.At.X == steps);
        Check(client.TryPredictBlended<Unit, Move>(unit, Step, out Unit drawn) && drawn.At.X <= steps && drawn.At.X >= steps - 1f);
        Check(client.TryGetInterpolated(unit, out Unit state) & state.At.X >= shown);
        shown = state.At.X;
        isDone = shown == Constants.Steps && hasMap && sum != null;
        if (isDone)
        {
            var beacons = new List<EntityState<Beacon>>();
            client.GetInterpolatedAll(beacons);
            Check(beacons.Single().State.At == new Vector3(5, 5, 0) && client.Connection.Stats?.ReceivedPackets > 0);
            Check(level == "dunes" && sum == 300 && received.SequenceEqual(Map) && moves > 0);
            client.Send(new Done());
        }
    }
}
