#nullable enable
using System.Collections.Generic;
using System.Numerics;

namespace Sendtable
{
    /// <summary>Who sees an entity, of the peers for which nothing else is set.</summary>
    public enum Visibility : uint { All, None, Nearby }

    /// <summary>One of a peer's inputs.</summary>
    public readonly struct PeerInput<T>
    {
        internal PeerInput(T input, in NativePeerInput raw) => (Input, Number, Missed, DisplayTime) = (input, raw.Number, raw.Missed, raw.DisplayTime);

        public T Input { get; }

        public ulong Number { get; }

        /// <summary>How many inputs before it never arrived.</summary>
        public ulong Missed { get; }

        public double DisplayTime { get; }
    }

    /// <summary>Who a view or a visibility is for. A peer and a group convert to it.</summary>
    public readonly struct Viewer
    {
        private Viewer(PeerId peer, GroupId group) => (Peer, Group) = (peer, group);

        internal PeerId Peer { get; }

        internal GroupId Group { get; }

        public static implicit operator Viewer(PeerId peer) => new Viewer(peer, default);

        public static implicit operator Viewer(GroupId group) => new Viewer(default, group);
    }

    // A server's entities, inputs, tables and interest.
    public abstract unsafe partial class Server<TProtocol, TSelf, THandler>
    {
        public Id<T> Spawn<T>(T state) where T : struct, IEntity<TProtocol> => SpawnFor(default, 0, state);

        /// <summary>Spawns what a peer has guessed one of its inputs to spawn.</summary>
        public Id<T> SpawnFor<T>(PeerId peer, ulong input, T state) where T : struct, IEntity<TProtocol>
        {
            fixed (byte* pinned = Writer.Start(state).Memory)
            {
                Native.sendtable_server_spawn(Handle, peer, input, state.TypeId, Writer.Finish(pinned), out EntityId id).Check();
                return new Id<T>(id);
            }
        }

        public void Set<T>(Id<T> id, T state) where T : struct, IEntity<TProtocol>
        {
            fixed (byte* pinned = Writer.Start(state).Memory)
            {
                Native.sendtable_server_set(Handle, id, state.TypeId, Writer.Finish(pinned)).Check();
            }
        }

        public void Despawn(EntityId id) => Native.sendtable_server_despawn(Handle, id).Check();

        public void Attach(EntityId child, EntityId parent) => Native.sendtable_server_attach(Handle, child, parent).Check();

        public void Detach(EntityId child) => Attach(child, EntityId.None);

        public void Teleport(EntityId id) => Native.sendtable_server_teleport(Handle, id).Check();

        public void SetOwner(EntityId id, PeerId owner) => Native.sendtable_server_set_owner(Handle, id, owner).Check();

        public void SetUpdateInterval(EntityId id, uint ticks) => Native.sendtable_server_set_update_interval(Handle, id, ticks).Check();

        public void SetGlide(EntityId id, uint ticks) => Native.sendtable_server_set_glide(Handle, id, ticks).Check();

        public void SetPriority(EntityId id, float priority) => SetPriorityFor(id, default, priority);

        public void SetPriorityFor(EntityId id, PeerId peer, float factor) => Native.sendtable_server_set_priority(Handle, id, peer, factor).Check();

        public void SetSnapshotInterval(PeerId peer, uint ticks) => Native.sendtable_server_set_snapshot_interval(Handle, peer, ticks).Check();

        public void GetOwned<T>(PeerId peer, List<EntityState<T>> all) where T : struct, IEntity<TProtocol> => ReadAll(Reading.Owned, peer, all);

        /// <summary>Takes a peer's next input. Call it until it gives false in every tick.</summary>
        public bool TryPollInput<T>(PeerId peer, out PeerInput<T> next) where T : struct, IInput<TProtocol>
        {
            NativePeerInput lent = default;
            bool hasOne = Native.sendtable_server_poll_input(Handle, peer, Buffer, &lent).Check();
            next = hasOne ? new PeerInput<T>(new FlatReader(lent.Input).Read<T>(), lent) : default;
            return Kept(hasOne);
        }

        /// <summary>An entity as a peer was displaying it when it made the input last polled.</summary>
        public bool TryRewind<T>(PeerId peer, Id<T> id, out T state) where T : struct, IEntity<TProtocol> => TryRead(Reading.Rewound, peer, id, out state);

        public void RewindAll<T>(PeerId peer, List<EntityState<T>> all) where T : struct, IEntity<TProtocol> => ReadAll(Reading.Rewound, peer, all);

        /// <summary>The entry for a string, which is added with the default data if it is new.</summary>
        public Entry<T> Intern<T>(string text) where T : struct, ITable<TProtocol>
        {
            Writer.Start(sizeof(Slice)).Text(0, text);
            fixed (byte* pinned = Writer.Memory)
            {
                Native.sendtable_server_intern(Handle, default(T).TypeId, *(Slice*)Writer.Finish(pinned).Data, default, out ulong bits).Check();
                return new Entry<T>(bits);
            }
        }

        public GroupId CreateGroup()
        {
            Native.sendtable_server_create_group(Handle, out GroupId group).Check();
            return group;
        }

        public void RemoveGroup(GroupId group) => Native.sendtable_server_remove_group(Handle, group).Check();

        public void JoinGroup(GroupId group, PeerId peer) => Native.sendtable_server_join_group(Handle, group, peer).Check();

        public void LeaveGroup(GroupId group, PeerId peer) => Native.sendtable_server_leave_group(Handle, group, peer).Check();

        public void GetGroupMembers(GroupId group, List<PeerId> peers)
        {
            Slice ids;
            Native.sendtable_server_group_members(Handle, group, Buffer, &ids).Check();
            Fill(peers, ids);
        }

        public void SetTeam(EntityId id, GroupId team) => Native.sendtable_server_set_team(Handle, id, team).Check();

        public void SetVisibility(EntityId id, Visibility visibility) => Native.sendtable_server_set_visibility(Handle, id, visibility).Check();

        /// <summary>With null, the viewer sees the entity as its visibility says.</summary>
        public void SetVisible(EntityId id, Viewer viewer, bool? isVisible) =>
            Native.sendtable_server_set_visible(Handle, id, viewer.Peer, viewer.Group, isVisible switch { null => Sight.Default, true => Sight.Shown, false => Sight.Hidden }).Check();

        public bool IsVisible(EntityId id, PeerId peer)
        {
            Native.sendtable_server_is_visible(Handle, id, peer, out byte isVisible).Check();
            return isVisible != 0;
        }

        /// <summary>A view that follows an entity.</summary>
        public ViewId CreateView(Viewer viewer, EntityId origin, float radius) => CreateView(viewer, new NativeView { Entity = origin, Radius = radius });

        public ViewId CreateView(Viewer viewer, Vector3 origin, float radius) => CreateView(viewer, new NativeView { Point = origin, Radius = radius });

        public void SetView(ViewId id, EntityId origin, float radius) => SetView(id, new NativeView { Entity = origin, Radius = radius });

        public void SetView(ViewId id, Vector3 origin, float radius) => SetView(id, new NativeView { Point = origin, Radius = radius });

        public void RemoveView(ViewId id) => Native.sendtable_server_remove_view(Handle, id).Check();

        /// <summary>For generated code: stores what has been written since StartValue.</summary>
        protected void StoreData<T>(Entry<T> entry) where T : struct, ITable
        {
            fixed (byte* pinned = Writer.Memory)
            {
                Native.sendtable_server_set_data(Handle, default(T).TypeId, entry.Bits, Writer.Finish(pinned)).Check();
            }
        }

        private ViewId CreateView(Viewer viewer, NativeView view)
        {
            Native.sendtable_server_create_view(Handle, viewer.Peer, viewer.Group, &view, out ViewId id).Check();
            return id;
        }

        private void SetView(ViewId id, NativeView view) => Native.sendtable_server_set_view(Handle, id, &view).Check();
    }
}
