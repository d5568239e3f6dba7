#nullable enable
using System.ComponentModel;

// What handlers are given.
namespace Sendtable
{
    public enum CallResult : uint { Answered, TimedOut, SessionLost }

    public enum DisconnectReason : uint
    {
        Other, Local, Remote, TimedOut, Forgotten, TooSlow, Replaced, SeatTaken, Redirected, Violation,
        Denied, ServerFull, Incompatible, NoAnswer, WrongServerKey, CarrierClosed,
    }

    public enum EntityChange { Spawned, Changed, OwnershipGained, OwnershipLost, Hidden, Despawned }

    public enum TransferChange { Offered, Accepted, Completed, Cancelled }

    /// <summary>A request as its handler gets it.</summary>
    public readonly struct Request<T>
    {
        public Request(Call<T> call, T message) => (Call, Message) = (call, message);

        /// <summary>What to pass to Reply, now or later.</summary>
        public Call<T> Call { get; }

        public T Message { get; }
    }

    /// <summary>The end of a call. Each has exactly one.</summary>
    public readonly struct Reply<T, TAnswer>
    {
        public Reply(Call<T> call, CallResult result, TAnswer answer) => (Call, Result, Answer) = (call, result, answer);

        public Call<T> Call { get; }

        public CallResult Result { get; }

        /// <summary>The default value, unless the call was answered.</summary>
        public TAnswer Answer { get; }
    }

    /// <summary>Why a session has ended.</summary>
    public sealed class Disconnect
    {
        internal Disconnect(in NativeEvent raw) => (Reason, Description, Words) = (raw.Reason, raw.Text.ToText(), raw.Value.ToText());

        public DisconnectReason Reason { get; }

        /// <summary>A sentence that says so.</summary>
        public string Description { get; }

        /// <summary>What the other side's game said, if it closed or refused the session.</summary>
        public string Words { get; }

        public override string ToString() => Description;
    }

    /// <summary>A client that waits to be accepted or refused.</summary>
    public sealed class JoinRequest
    {
        internal JoinRequest(in NativeEvent raw) =>
            (Id, Address, Version, Credential, Resumes) = (raw.Request, raw.Text.ToText(), raw.Version, raw.Value.ToArray(), raw.Peer);

        public RequestId Id { get; }

        public string Address { get; }

        public uint Version { get; }

        public byte[] Credential { get; }

        /// <summary>The peer that it was, if it has resumed that session.</summary>
        public PeerId Resumes { get; }
    }

    public sealed class Level
    {
        internal Level(in NativeEvent raw) => (Number, Name) = (raw.Level, raw.Text.ToText());

        public ulong Number { get; }

        public string Name { get; }
    }

    public sealed class TransferEvent
    {
        internal TransferEvent(in NativeEvent raw)
        {
            (Change, Id, Text) = ((TransferChange)(raw.Kind - EventKind.TransferOffered), raw.Transfer, raw.Text.ToText());
            Size = Change == TransferChange.Offered && raw.Size != ulong.MaxValue ? (ulong?)raw.Size : null;
        }

        public TransferChange Change { get; }

        public TransferId Id { get; }

        /// <summary>The name of an offer, or the reason for a cancel.</summary>
        public string Text { get; }

        /// <summary>The size of an offer, if it has one.</summary>
        public ulong? Size { get; }
    }

    /// <summary>An entry is new, or has new data.</summary>
    public readonly struct TableEvent
    {
        private readonly uint table;
        private readonly ulong bits;

        internal TableEvent(in NativeEvent raw) => (table, bits) = (raw.TypeId, raw.Entry);

        public bool Is<T>(out Entry<T> entry) where T : struct, ITable
        {
            entry = new Entry<T>(table == default(T).TypeId ? bits : 0);
            return !entry.IsNone;
        }
    }

    /// <summary>Something that has happened to an entity. It cannot outlive its handler.</summary>
    public readonly unsafe ref struct EntityEvent
    {
        private readonly NativeEvent* raw;

        internal EntityEvent(NativeEvent* raw) => this.raw = raw;

        public EntityChange Change => (EntityChange)(raw->Kind - EventKind.EntitySpawned);

        public EntityId Id => raw->Entity;

        public ulong Tick => raw->Tick;

        public bool IsTeleport => raw->IsTeleport;

        public bool Is<T>(out Id<T> id) where T : struct, IFlat
        {
            id = new Id<T>(raw->TypeId == default(T).TypeId ? Id : EntityId.None);
            return !id.IsNone;
        }

        /// <summary>The first state of a spawned entity, or the last of a hidden or despawned one.</summary>
        public bool TryGetState<T>(out T state) where T : struct, IFlat
        {
            bool hasState = Is<T>(out _) && Change != EntityChange.Changed && raw->Value.Data != null;
            state = hasState ? new FlatReader(raw->Value.Data).Read<T>() : default;
            return hasState;
        }

        public bool HasChanged<T>(Field<T> field) where T : struct, IFlat =>
            Is<T>(out _) && Change == EntityChange.Changed && (uint)field.Index / 8 < raw->Value.Count
            && ((raw->Value.Data[field.Index / 8] >> (field.Index % 8)) & 1) != 0;
    }

    /// <summary>For generated code: a message, a request or a reply.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public readonly unsafe ref struct Delivery
    {
        private readonly NativeEvent* raw;

        internal Delivery(NativeEvent* raw) => this.raw = raw;

        /// <summary>Tells a handler's methods apart: a request and its reply share a type id.</summary>
        public uint Method => (2 * raw->TypeId) + (raw->Kind == EventKind.Reply ? 1u : 0u);

        public PeerId Peer => raw->Peer;

        public FlatReader Value => new FlatReader(raw->Value.Data);

        public bool IsAnswered => raw->CallResult == CallResult.Answered;

        public Request<T> Request<T>() where T : struct, IFlat => new Request<T>(new Call<T>(raw->Call), Value.Read<T>());

        public Reply<T, TAnswer> Reply<T, TAnswer>(TAnswer answer) =>
            new Reply<T, TAnswer>(new Call<T>(raw->Call), raw->CallResult, answer);
    }
}
