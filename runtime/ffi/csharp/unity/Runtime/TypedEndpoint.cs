#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;

namespace Sendtable
{
    /// <summary>An entity with its id.</summary>
    public readonly struct EntityState<T>
    {
        public EntityState(Id<T> id, T state) => (Id, State) = (id, state);

        public Id<T> Id { get; }

        public T State { get; }

        public void Deconstruct(out Id<T> id, out T state) => (id, state) = (Id, State);
    }

    /// <summary>The entities and tables of a server or a client. Lists are cleared before they are filled.</summary>
    public abstract unsafe class Endpoint<TProtocol> : Endpoint
    {
        private protected Endpoint(IntPtr endpoint) : base(endpoint)
        {
        }

        /// <summary>An entity's newest state.</summary>
        public bool TryGet<T>(Id<T> id, out T state) where T : struct, IEntity<TProtocol> => TryRead(Reading.Newest, default, id, out state);

        /// <summary>The newest state of every entity of one kind.</summary>
        public void GetEntities<T>(List<EntityState<T>> all) where T : struct, IEntity<TProtocol> => ReadAll(Reading.Newest, default, all);

        /// <summary>The typed id of an entity that exists and is of this kind.</summary>
        public bool Is<T>(EntityId entity, out Id<T> id) where T : struct, IEntity<TProtocol>
        {
            id = new Id<T>(GetEntityInfo(entity)?.TypeId == default(T).TypeId ? entity : EntityId.None);
            return !id.IsNone;
        }

        /// <summary>
        /// A state as the other side would get it, with its floats rounded to their steps. A step that
        /// ends with this, on both sides, predicts exactly.
        /// </summary>
        public T AsReceived<T>(T state) where T : struct, IEntity<TProtocol>
        {
            fixed (byte* pinned = Writer.Start(state).Memory)
            {
                byte* lent;
                Native.sendtable_as_received(Handle, state.TypeId, Writer.Finish(pinned), Buffer, &lent).Check();
                return Kept(new FlatReader(lent).Read<T>());
            }
        }

        /// <summary>The same for an input.</summary>
        public T InputAsReceived<T>(T input) where T : struct, IInput<TProtocol>
        {
            fixed (byte* pinned = Writer.Start(input).Memory)
            {
                byte* lent;
                Native.sendtable_input_as_received(Handle, Writer.Finish(pinned), Buffer, &lent).Check();
                return Kept(new FlatReader(lent).Read<T>());
            }
        }

        /// <summary>An entry's string, unless the entry names nothing.</summary>
        public bool TryGetText<T>(Entry<T> entry, [NotNullWhen(true)] out string? text) where T : struct, ITable<TProtocol>
        {
            Slice lent;
            text = Kept(Native.sendtable_entry_text(Handle, default(T).TypeId, entry.Bits, Buffer, &lent).Check() ? lent.ToText() : null);
            return text != null;
        }

        /// <summary>The entry that has this string.</summary>
        public bool TryFind<T>(string text, out Entry<T> entry) where T : struct, ITable<TProtocol>
        {
            Writer.Start(sizeof(Slice)).Text(0, text);
            fixed (byte* pinned = Writer.Memory)
            {
                bool isFound = Native.sendtable_find_entry(Handle, default(T).TypeId, *(Slice*)Writer.Finish(pinned).Data, out ulong bits).Check();
                entry = new Entry<T>(isFound ? bits : 0);
                return isFound;
            }
        }

        public void GetEntries<T>(List<Entry<T>> all) where T : struct, ITable<TProtocol>
        {
            Slice ids;
            Native.sendtable_entries(Handle, default(T).TypeId, Buffer, &ids).Check();
            all.Clear();
            for (int index = 0; index < ids.Count; index++)
            {
                all.Add(new Entry<T>(((ulong*)ids.Data)[index]));
            }
            GC.KeepAlive(this);
        }

        /// <summary>For generated code: makes room for an answer, or for an entry's data.</summary>
        protected FlatWriter StartValue(int size) => Writer.Start(size);

        /// <summary>For generated code: sends what has been written since <see cref="StartValue"/>.</summary>
        protected void SendAnswer<T>(PeerId peer, Call<T> call) where T : struct, IFlat => CheckUnlessLeft(TrySendAnswer(peer, call));

        /// <summary>For generated code: the same, returning the library's errors.</summary>
        protected Status TrySendAnswer<T>(PeerId peer, Call<T> call) where T : struct, IFlat
        {
            fixed (byte* pinned = Writer.Memory)
            {
                return Native.sendtable_reply(Handle, peer, default(T).TypeId, call.Number, Writer.Finish(pinned));
            }
        }

        /// <summary>For generated code: finds an entry's data.</summary>
        protected bool FindData<T>(Entry<T> entry, out FlatReader data) where T : struct, ITable
        {
            byte* lent = null;
            bool isFound = Native.sendtable_entry_data(Handle, default(T).TypeId, entry.Bits, Buffer, &lent).Check();
            data = new FlatReader(lent);
            return isFound;
        }

        private protected bool TryRead<T>(Reading reading, PeerId peer, Id<T> id, out T state) where T : struct, IFlat
        {
            byte* lent;
            bool isFound = Native.sendtable_read(Handle, reading, peer, default(T).TypeId, id, Buffer, &lent).Check();
            state = isFound ? new FlatReader(lent).Read<T>() : default;
            return Kept(isFound);
        }

        private protected void ReadAll<T>(Reading reading, PeerId peer, List<EntityState<T>> all) where T : struct, IFlat
        {
            NativeEntityList list;
            Native.sendtable_read_all(Handle, reading, peer, default(T).TypeId, Buffer, &list).Check();
            all.Clear();
            for (long index = 0, size = default(T).Size; index < (long)list.Len; index++)
            {
                all.Add(new EntityState<T>(new Id<T>(list.Ids[index]), new FlatReader(list.States + (index * size)).Read<T>()));
            }
            GC.KeepAlive(this);
        }

        private protected Status SendTo<T>(PeerId peer, T message) where T : struct, IFlat
        {
            fixed (byte* pinned = Writer.Start(message).Memory)
            {
                return Native.sendtable_send(Handle, peer, message.TypeId, Writer.Finish(pinned));
            }
        }

        private protected Status TrySendTo<T>(PeerId peer, T message) where T : struct, IFlat
        {
            try
            {
                return SendTo(peer, message);
            }
            catch (SendtableException unwritable)
            {
                return unwritable.Status;
            }
        }

        private protected Status TryCallTo<T>(PeerId peer, T request, TimeSpan timeout, out Call<T> call) where T : struct, IFlat
        {
            try
            {
                call = CallTo(peer, request, timeout);
                return Status.Ok;
            }
            catch (SendtableException refused)
            {
                call = default;
                return refused.Status;
            }
        }

        private protected Call<T> CallTo<T>(PeerId peer, T request, TimeSpan timeout) where T : struct, IFlat
        {
            fixed (byte* pinned = Writer.Start(request).Memory)
            {
                Native.sendtable_call(Handle, peer, request.TypeId, Writer.Finish(pinned), Nanoseconds.Of(timeout), out uint call).Check();
                return new Call<T>(call);
            }
        }
    }
}
