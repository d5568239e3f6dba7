using System;
using System.Collections;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

internal static class Program
{
    public static void Check(bool holds, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0)
    {
        if (!holds)
        {
            throw new InvalidOperationException($"{file}:{line}");
        }
    }

    /// <summary>All that a value holds, to compare it with another.</summary>
    public static string Dump(object? value) => value switch
    {
        null => "null",
        string or Enum or IFormattable or bool => value.ToString()!,
        IEnumerable items => $"[{string.Join(",", items.Cast<object?>().Select(Dump))}]",
        _ => Dump(value.GetType().GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic).Select(it => it.GetValue(value))),
    };

    private static void Main(string[] arguments)
    {
        Action run = arguments[0] switch
        {
            "client" => () => new Player().Play(arguments[1]),
            "server" => () => new Host(uint.Parse(arguments[2])).Serve(arguments[1]),
#if !RELEASED
            "misuse" => Misuse.Run,
            "session" => Session.Run,
            "layout" => Layout.Run,
            "frame" => Screen.Run,
#endif
            var other => throw new ArgumentException(other),
        };
        run();
    }
}
