using Chat;
using Sendtable;

/// <summary>Remembers names and passes lines on.</summary>
internal sealed class Host : IServerHandler, IDisposable
{
    private readonly Server server = new(new ServerConfig { MaxPeers = 32, ShortHeaders = true });
    private readonly Dictionary<PeerId, string> names = [];

    public Host(string address)
    {
        server.Listen(address);
        Console.WriteLine($"[server] listening on {Address}");
    }

    public string Address => server.LocalAddress ?? "";

    public void Tick(TimeSpan now)
    {
        server.Receive(now);
        server.Dispatch(this);
        server.EndTick(now);
        server.Flush(now);
    }

    public void OnIntroduce(Server server, PeerId peer, Introduce message)
    {
        Console.WriteLine($"[server] {Guest.Printable(message.Name)} joined");
        names[peer] = message.Name;
    }

    public void OnSay(Server server, PeerId peer, Say message)
    {
        if (names.TryGetValue(peer, out string? name))
        {
            server.Broadcast(new Line { Name = name, Text = message.Text });
        }
        else
        {
            server.Disconnect(peer, "give your name first");
        }
    }

    public void PeerDisconnected(Server server, PeerId peer, Disconnect why)
    {
        if (names.Remove(peer, out string? name))
        {
            Console.WriteLine($"[server] {Guest.Printable(name)} left ({why})");
        }
    }

    public void Dispose() => server.Dispose();
}
