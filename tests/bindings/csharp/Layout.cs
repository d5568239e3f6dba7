using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Text.RegularExpressions;
using Sendtable;

/// <summary>Prints the package's side of the facts in tests/it/layout.rs.</summary>
internal static class Layout
{
    private const BindingFlags Fields = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;

    private const string Enums = "Status EventKind DisconnectReason CallResult ConnectionState AddressKind Property Reading Sight Visibility";

    private const string Structs =
        "Address ConnectionInfo DemoInfo EndpointInfo EntityInfo Frame ConnectionStats TransferProgress NativeClientConfig NativeEntityList "
        + "NativeEvent NativePeerInput NativePrediction NativeServerConfig NativeStep NativeView";

    public static void Run()
    {
        foreach (Type type in Enums.Split().Select(Find))
        {
            Program.Check(SizeOf(type) == 4);
            foreach (object value in Enum.GetValues(type))
            {
                Console.WriteLine($"sendtable_{type.Name}_{value} {value:D}");
            }
        }
        foreach (Type type in Structs.Split().Select(Find))
        {
            Print(type, type.Name.Replace("Native", ""), type.GetFields(Fields).Select(it => Regex.Match(it.Name, @"\w+").Value));
        }
        foreach (string slice in new[] { "bytes data len", "text data len", "space data len", "value data size", "id_list ids len" })
        {
            Print(Find("Slice"), slice.Split()[0], slice.Split()[1..]);
        }
        foreach (MethodInfo method in Find("Native").GetMethods(BindingFlags.Static | BindingFlags.Public))
        {
            var types = method.GetParameters().Select(it => it.ParameterType).Prepend(method.ReturnType);
            Console.WriteLine($"{method.Name}() {string.Join(" ", types.Select(SizeOf))}");
        }
    }

    private static Type Find(string name) => typeof(Endpoint).Assembly.GetType($"Sendtable.{name}", true)!;

    private static void Print(Type type, string name, IEnumerable<string> members)
    {
        Console.WriteLine($"sendtable_{name} {SizeOf(type)}");
        foreach (var (field, member) in type.GetFields(Fields).Zip(members))
        {
            Console.WriteLine($"sendtable_{name}.{member} {OffsetOf(field)} {SizeOf(field.FieldType)}");
        }
    }

    // The library gets pointers to the structs themselves, and Marshal describes only marshalled copies.
    private static int SizeOf(Type type) => type.IsValueType ? Evaluate(code => code.Emit(OpCodes.Sizeof, type)) : IntPtr.Size;

    private static int OffsetOf(FieldInfo field) => Evaluate(code =>
    {
        LocalBuilder value = code.DeclareLocal(field.DeclaringType!);
        code.Emit(OpCodes.Ldloca, value);
        code.Emit(OpCodes.Ldflda, field);
        code.Emit(OpCodes.Ldloca, value);
        code.Emit(OpCodes.Sub);
        code.Emit(OpCodes.Conv_I4);
    });

    private static int Evaluate(Action<ILGenerator> emit)
    {
        var method = new DynamicMethod("", typeof(int), null, typeof(Endpoint).Module, true);
        ILGenerator code = method.GetILGenerator();
        emit(code);
        code.Emit(OpCodes.Ret);
        return (int)method.Invoke(null, null)!;
    }
}
