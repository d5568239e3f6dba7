using Chat;
using Sendtable;

/// <summary>Says things and prints what it hears.</summary>
internal sealed class Guest : IClientHandler, IDisposable
{
    private readonly string name;

    public Guest(string address, string name)
    {
        this.name = Printable(name);
        Client.Connect(address);
        // It waits in the client until the handshake is done.
        Client.Send(new Introduce { Name = name });
    }

    public Client Client { get; } = new();

    public int LinesHeard { get; private set; }

    public bool HasLeft { get; private set; }

    /// <summary>Text from the network must not be able to steer the terminal.</summary>
    public static string Printable(string text) => string.Concat(text.Select(it => char.IsControl(it) ? '\uFFFD' : it));

    public void Tick(TimeSpan now)
    {
        Client.Receive(now);
        Client.Dispatch(this);
        Client.Flush(now);
    }

    public void OnLine(Client client, Line message)
    {
        Console.WriteLine($"[{name}] {Printable(message.Name)}: {Printable(message.Text)}");
        LinesHeard++;
    }

    public void Disconnected(Client client, Disconnect why)
    {
        if (why.Reason != DisconnectReason.Local)
        {
            throw new SendtableException(Status.NotConnected, why.Description);
        }
        HasLeft = true;
    }

    public void Dispose() => Client.Dispose();
}
