#nullable enable
using System.ComponentModel;

// What a generated type is to its protocol. Only generated code implements these.
namespace Sendtable
{
    [EditorBrowsable(EditorBrowsableState.Never)]
    public interface IFlat
    {
        uint TypeId { get; }

        int Size { get; }

        void Read(FlatReader flat);

        void Write(FlatWriter flat, int at);
    }

    public interface IClientMessage<TProtocol> : IFlat { }

    public interface IServerMessage<TProtocol> : IFlat { }

    public interface IClientRequest<TProtocol> : IFlat { }

    public interface IServerRequest<TProtocol> : IFlat { }

    public interface IEntity<TProtocol> : IFlat { }

    public interface IInput<TProtocol> : IFlat { }

    [EditorBrowsable(EditorBrowsableState.Never)]
    public interface ITable
    {
        uint TypeId { get; }
    }

    public interface ITable<TProtocol> : ITable { }
}
