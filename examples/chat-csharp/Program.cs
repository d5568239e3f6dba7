// The chat room in C#. It talks to those in Rust and C++.
using Chat;
using Sendtable;

string address = args.ElementAtOrDefault(1) ?? "127.0.0.1:27015";
try
{
    switch (args)
    {
        case []:
            Demo();
            return 0;
        case ["server"] or ["server", _]:
            Serve(address);
            return 0;
        case ["client", ..] when args.Length <= 3:
            Talk(address, args.ElementAtOrDefault(2) ?? "guest");
            return 0;
        default:
            Console.Error.WriteLine("""
                usage: Chat                          a server and two clients on loopback
                       Chat server [ADDRESS]         listen, by default on 127.0.0.1:27015
                       Chat client [ADDRESS [NAME]]  say each line of standard input
                """);
            return 2;
    }
}
catch (SendtableException error)
{
    Console.Error.WriteLine($"error: {error.Message}");
    return 1;
}

static TimeSpan NextTick()
{
    Thread.Sleep(16);
    return Endpoint.Now;
}

static void Serve(string address)
{
    using var host = new Host(address);
    while (true)
    {
        host.Tick(NextTick());
    }
}

static void Talk(string address, string name)
{
    using var guest = new Guest(address, name);
    var typed = Task.Run(Console.ReadLine);
    while (!guest.HasLeft)
    {
        guest.Tick(NextTick());
        if (guest.Client.IsConnected && typed.IsCompleted)
        {
            if (typed.Result is { } line)
            {
                guest.Client.Send(new Say { Text = line });
                typed = Task.Run(Console.ReadLine);
            }
            else
            {
                guest.Client.Disconnect("bye");
            }
        }
    }
}

static void Demo()
{
    using var host = new Host("127.0.0.1:0");
    using Guest ada = new(host.Address, "ada"), bob = new(host.Address, "bob");
    List<Guest> guests = [ada, bob];
    void RunUntil(Predicate<Guest> isDone)
    {
        while (!guests.TrueForAll(isDone))
        {
            TimeSpan now = NextTick();
            host.Tick(now);
            guests.ForEach(guest => guest.Tick(now));
        }
    }

    RunUntil(guest => guest.Client.IsConnected);
    int turn = 0;
    foreach (string text in new[] { "Anyone here?", "Loud and clear.", "Good. Bye!" })
    {
        guests[turn++ % 2].Client.Send(new Say { Text = text });
        RunUntil(guest => guest.LinesHeard == turn);
    }
    guests.ForEach(guest => guest.Client.Disconnect("bye"));
    RunUntil(guest => guest.HasLeft);
}
