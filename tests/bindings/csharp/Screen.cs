using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Numerics;
using Busy;
using Sendtable;

/// <summary>
/// Prints the median microseconds of a client's frame, its last entities and messages, and the bytes
/// that all frames allocated. The benchmark's main.rs says what a frame is.
/// </summary>
internal sealed class Screen : IClientHandler, IServerHandler
{
    private uint hits;

    public static void Run()
    {
        using var server = new Server();
        using var client = new Client();
        server.Listen("127.0.0.1:0");
        client.Connect(server.LocalAddress!);
        var ids = Enumerable.Range(0, (int)Constants.Movers).Select(index => server.Spawn(Mover(index, 0))).ToArray();

        var (screen, shown, micros) = (new Screen(), new List<EntityState<Mover>>(), new List<double>());
        long read = 0, garbage = 0;
        for (int tick = 1; tick <= Constants.WarmFrames + Constants.Frames; tick++)
        {
            var now = TimeSpan.FromTicks(tick * 166_667L);
            server.Receive(now);
            server.Dispatch(screen);
            for (int index = 0; index < ids.Length; index++)
            {
                server.Set(ids[index], Mover(index, tick));
                if (index < Constants.Hits)
                {
                    server.Broadcast(new Hit { Victim = ids[index], Damage = 1, At = Mover(index, tick).At });
                }
            }
            server.EndTick(now);
            server.Flush(now);

            long allocated = GC.GetAllocatedBytesForCurrentThread(), start = Stopwatch.GetTimestamp();
            read = screen.Frame(client, now, shown);
            if (tick > Constants.WarmFrames)
            {
                garbage += GC.GetAllocatedBytesForCurrentThread() - allocated;
                micros.Add(Stopwatch.GetElapsedTime(start).TotalMicroseconds);
            }
        }
        micros.Sort();
        Console.WriteLine($"{micros[micros.Count / 2]} {read} {screen.hits} {garbage}");
    }

    public void OnHit(Client client, Hit message) => hits += message.Damage;

    private static Mover Mover(int index, int tick) =>
        new() { At = new Vector3(index + (tick * 0.25f), index - (tick * 0.5f), 0), Yaw = (index + tick) * 0.015625f, Health = 100 };

    private int Frame(Client client, TimeSpan now, List<EntityState<Mover>> shown)
    {
        hits = 0;
        client.Receive(now);
        client.BeginFrame(now);
        client.Dispatch(this);
        client.GetInterpolatedAll(shown);
        int read = 0;
        foreach (var (_, state) in shown)
        {
            read += state.At.X > state.At.Y ? 1 : 0;
        }
        client.Flush(now);
        return read;
    }
}
