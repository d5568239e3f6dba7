using System;
using System.Collections.Generic;
using System.Numerics;
using System.Threading;
using Conformance;
using Sendtable;
using static Program;

/// <summary>The server's side of the conformance scenario.</summary>
internal sealed class Host : IServerHandler
{
    private readonly uint version;
    private readonly List<EntityState<Beacon>> beacons = new();
    private Entry<Sounds> sound;
    private PeerId player;
    private Id<Unit> unit;
    private int checks;
    private bool hasEnded;

    public Host(uint version) => this.version = version;

    public bool JoinRequested(Server server, JoinRequest request)
    {
        Check(System.Text.Encoding.UTF8.GetString(request.Credential) == "sesame" && request.Version == version);
        return server.TryAccept(request.Id, out player);
    }

    public void PeerReady(Server server, PeerId peer)
    {
        unit = server.Spawn(new Unit { Shield = 1, Name = "scout", Health = 75, Ammo = 9 });
        GroupId group = server.CreateGroup();
        server.SetOwner(unit, peer);
        server.JoinGroup(group, peer);
        server.CreateView(group, unit, 50);
        server.Spawn(new Beacon { At = new Vector3(5, 5, 0) });
        server.Spawn(new Beacon { At = new Vector3(400, 0, 0) });
        server.SendToGroup(group, new Welcome { All = Player.Sample(unit, sound) });
        server.Call(peer, new Add { A = 2, B = 3 }, TimeSpan.FromMinutes(1));
        server.Connection(peer).SendTransfer("map", Player.Map);
        Check(server.GetEntityInfo(unit)?.Owner == player && server.Connection(peer).Info.Version == version);
    }

    public void OnEcho(Server server, PeerId peer, Echo message)
    {
        Check(Dump(message.All) == Dump(Player.Sample(unit, sound)));
        checks++;
    }

    public void OnAdd(Server server, PeerId peer, Request<Add> request) =>
        server.Reply(peer, request.Call, (ushort)(request.Message.A + request.Message.B));

    public void OnAddReply(Server server, PeerId peer, Reply<Add, ushort> reply)
    {
        Check(reply is { Result: CallResult.Answered, Answer: 5 });
        checks++;
    }

    public void OnAim(Server server, PeerId peer, Aim message) => Check(false);

    public void OnDone(Server server, PeerId peer, Done message)
    {
        server.Despawn(unit);
        unit = default;
    }

    public void PeerDisconnected(Server server, PeerId peer, Disconnect why)
    {
        Check(why is { Reason: DisconnectReason.Remote, Words: "passed" } && checks == 3);
        hasEnded = true;
    }

    public void Serve(string demo)
    {
        using var server = new Server(new ServerConfig { AsksAdmission = true });
        server.Listen("127.0.0.1:0");
        server.ChangeLevel("dunes");
        server.StartRecording(demo);
        sound = server.Intern<Sounds>("laser");
        server.SetData(sound, 7);
        Console.WriteLine(server.LocalAddress);
        for (int ticks = 0; !hasEnded || !server.Info.IsDrained; ticks++)
        {
            Check(ticks < 3600);
            Thread.Sleep(16);
            TimeSpan now = Endpoint.Now;
            server.Receive(now);
            server.Dispatch(this);
            while (server.TryGet(unit, out Unit state) && server.TryPollInput(player, out PeerInput<Move> next))
            {
                Player.Step(ref state, next.Input);
                server.Set(unit, state);
                if (state.At.X == Constants.Steps)
                {
                    server.RewindAll(player, beacons);
                    Check(beacons.Count == 1);
                    checks++;
                }
            }
            server.EndTick(now);
            server.Flush(now);
        }
        server.StopRecording();
        using var playback = Client.OpenDemo(demo);
        playback.Seek(playback.DemoInfo.LastTick);
        playback.GetEntities(beacons);
        Check(beacons.Count == 2);
    }
}
