#nullable enable
using System;
using System.Runtime.InteropServices;

// The analyser does not know that LPUTF8Str says how a string is marshalled.
#pragma warning disable CA2101
namespace Sendtable
{
    /// <summary>The functions of sendtable.h. A test holds their names and the sizes of their parameters to it.</summary>
    internal static unsafe class Native
    {
#if UNITY_IOS && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "sendtable_ffi";
#endif
        private const UnmanagedType Utf8 = UnmanagedType.LPUTF8Str;

        [DllImport(Library)]
        public static extern Status sendtable_start_recording(IntPtr endpoint, [MarshalAs(Utf8)] string path);

        [DllImport(Library)]
        public static extern Status sendtable_write_recording(IntPtr endpoint);

        [DllImport(Library)]
        public static extern Status sendtable_stop_recording(IntPtr endpoint);

        [DllImport(Library)]
        public static extern Status sendtable_demo_open(Slice protocol, NativeClientConfig* config, [MarshalAs(Utf8)] string path, out IntPtr demo);

        [DllImport(Library)]
        public static extern Status sendtable_demo_advance(IntPtr demo, ulong elapsedNs);

        [DllImport(Library)]
        public static extern Status sendtable_demo_seek(IntPtr demo, ulong tick);

        [DllImport(Library)]
        public static extern Status sendtable_demo_view_as(IntPtr demo, GroupId group);

        [DllImport(Library)]
        public static extern Status sendtable_demo_get_info(IntPtr demo, DemoInfo* info);

        [DllImport(Library)]
        public static extern Status sendtable_server_spawn(IntPtr server, PeerId peer, ulong input, uint typeId, Slice state, out EntityId entity);

        [DllImport(Library)]
        public static extern Status sendtable_server_set(IntPtr server, EntityId entity, uint typeId, Slice state);

        [DllImport(Library)]
        public static extern Status sendtable_server_despawn(IntPtr server, EntityId entity);

        [DllImport(Library)]
        public static extern Status sendtable_server_attach(IntPtr server, EntityId child, EntityId parent);

        [DllImport(Library)]
        public static extern Status sendtable_server_teleport(IntPtr server, EntityId entity);

        [DllImport(Library)]
        public static extern Status sendtable_server_set_owner(IntPtr server, EntityId entity, PeerId peer);

        [DllImport(Library)]
        public static extern Status sendtable_server_set_update_interval(IntPtr server, EntityId entity, uint ticks);

        [DllImport(Library)]
        public static extern Status sendtable_server_set_glide(IntPtr server, EntityId entity, uint ticks);

        [DllImport(Library)]
        public static extern Status sendtable_server_set_priority(IntPtr server, EntityId entity, PeerId peer, float priority);

        [DllImport(Library)]
        public static extern Status sendtable_poll_event(IntPtr endpoint, NativeEvent* raw);

        [DllImport(Library)]
        public static extern Status sendtable_server_create_group(IntPtr server, out GroupId group);

        [DllImport(Library)]
        public static extern Status sendtable_server_remove_group(IntPtr server, GroupId group);

        [DllImport(Library)]
        public static extern Status sendtable_server_join_group(IntPtr server, GroupId group, PeerId peer);

        [DllImport(Library)]
        public static extern Status sendtable_server_leave_group(IntPtr server, GroupId group, PeerId peer);

        [DllImport(Library)]
        public static extern Status sendtable_server_group_members(IntPtr server, GroupId group, IntPtr buffer, Slice* peers);

        [DllImport(Library)]
        public static extern Status sendtable_server_set_team(IntPtr server, EntityId entity, GroupId group);

        [DllImport(Library)]
        public static extern Status sendtable_server_set_visibility(IntPtr server, EntityId entity, Visibility visibility);

        [DllImport(Library)]
        public static extern Status sendtable_server_set_visible(IntPtr server, EntityId entity, PeerId peer, GroupId group, Sight sight);

        [DllImport(Library)]
        public static extern Status sendtable_server_is_visible(IntPtr server, EntityId entity, PeerId peer, out byte isVisible);

        [DllImport(Library)]
        public static extern Status sendtable_server_create_view(IntPtr server, PeerId peer, GroupId group, NativeView* view, out ViewId id);

        [DllImport(Library)]
        public static extern Status sendtable_server_set_view(IntPtr server, ViewId id, NativeView* view);

        [DllImport(Library)]
        public static extern Status sendtable_server_remove_view(IntPtr server, ViewId id);

        [DllImport(Library)]
        public static extern Status sendtable_server_set_snapshot_interval(IntPtr server, PeerId peer, uint ticks);

        [DllImport(Library)]
        public static extern IntPtr sendtable_last_error();

        [DllImport(Library)]
        public static extern ulong sendtable_now();

        [DllImport(Library)]
        public static extern Status sendtable_server_new(Slice protocol, NativeServerConfig* config, out IntPtr server);

        [DllImport(Library)]
        public static extern Status sendtable_client_new(Slice protocol, NativeClientConfig* config, out IntPtr client);

        [DllImport(Library)]
        public static extern Status sendtable_endpoint_free(IntPtr endpoint);

        [DllImport(Library)]
        public static extern Status sendtable_buffer_new(out IntPtr buffer);

        [DllImport(Library)]
        public static extern Status sendtable_buffer_free(IntPtr buffer);

        [DllImport(Library)]
        public static extern Status sendtable_send(IntPtr endpoint, PeerId peer, uint typeId, Slice message);

        [DllImport(Library)]
        public static extern Status sendtable_server_broadcast(IntPtr server, PeerId except, uint typeId, Slice message);

        [DllImport(Library)]
        public static extern Status sendtable_server_send_to_group(IntPtr server, GroupId group, uint typeId, Slice message);

        [DllImport(Library)]
        public static extern Status sendtable_server_send_to_viewers(IntPtr server, EntityId entity, uint typeId, Slice message);

        [DllImport(Library)]
        public static extern Status sendtable_call(IntPtr endpoint, PeerId peer, uint typeId, Slice request, ulong timeoutNs, out uint call);

        [DllImport(Library)]
        public static extern Status sendtable_reply(IntPtr endpoint, PeerId peer, uint typeId, uint call, Slice answer);

        [DllImport(Library)]
        public static extern Status sendtable_server_end_tick(IntPtr server, ulong now);

        [DllImport(Library)]
        public static extern Status sendtable_server_change_level(IntPtr server, [MarshalAs(Utf8)] string name);

        [DllImport(Library)]
        public static extern Status sendtable_server_poll_input(IntPtr server, PeerId peer, IntPtr buffer, NativePeerInput* input);

        [DllImport(Library)]
        public static extern Status sendtable_client_ready(IntPtr client);

        [DllImport(Library)]
        public static extern Status sendtable_client_begin_frame(IntPtr client, ulong now, Frame* frame);

        [DllImport(Library)]
        public static extern Status sendtable_client_send_input(IntPtr client, Slice input, out ulong number);

        [DllImport(Library)]
        public static extern Status sendtable_client_prediction(IntPtr client, uint typeId, EntityId entity, IntPtr buffer, NativePrediction* prediction);

        [DllImport(Library)]
        public static extern Status sendtable_client_predict_blended(IntPtr client, uint typeId, EntityId entity, Slice stepped, IntPtr buffer, NativeStep* next);

        [DllImport(Library)]
        public static extern Status sendtable_as_received(IntPtr endpoint, uint typeId, Slice state, IntPtr buffer, byte** received);

        [DllImport(Library)]
        public static extern Status sendtable_input_as_received(IntPtr endpoint, Slice input, IntPtr buffer, byte** received);

        [DllImport(Library)]
        public static extern Status sendtable_client_predict_spawn(IntPtr client, ulong input, out uint guess);

        [DllImport(Library)]
        public static extern Status sendtable_read(IntPtr endpoint, Reading reading, PeerId peer, uint typeId, EntityId entity, IntPtr buffer, byte** state);

        [DllImport(Library)]
        public static extern Status sendtable_read_all(IntPtr endpoint, Reading reading, PeerId peer, uint typeId, IntPtr buffer, NativeEntityList* list);

        [DllImport(Library)]
        public static extern Status sendtable_get_entity_info(IntPtr endpoint, EntityId entity, EntityInfo* info);

        [DllImport(Library)]
        public static extern Status sendtable_server_accept(IntPtr server, RequestId request, PeerId seat, out PeerId peer);

        [DllImport(Library)]
        public static extern Status sendtable_server_refuse(IntPtr server, RequestId request, [MarshalAs(Utf8)] string reason);

        [DllImport(Library)]
        public static extern Status sendtable_server_release_seat(IntPtr server, PeerId peer);

        [DllImport(Library)]
        public static extern Status sendtable_disconnect(IntPtr endpoint, PeerId peer, [MarshalAs(Utf8)] string reason);

        [DllImport(Library)]
        public static extern Status sendtable_server_disconnect_all(IntPtr server, [MarshalAs(Utf8)] string reason);

        [DllImport(Library)]
        public static extern Status sendtable_server_redirect(IntPtr server, PeerId peer, [MarshalAs(Utf8)] string address, [MarshalAs(Utf8)] string serverKey, Slice credential);

        [DllImport(Library)]
        public static extern Status sendtable_server_peers(IntPtr server, IntPtr buffer, Slice* peers);

        [DllImport(Library)]
        public static extern Status sendtable_client_resume_token(IntPtr client, IntPtr buffer, Slice* token);

        [DllImport(Library)]
        public static extern Status sendtable_server_listen(IntPtr server, [MarshalAs(Utf8)] string address);

        [DllImport(Library)]
        public static extern Status sendtable_client_connect(IntPtr client, [MarshalAs(Utf8)] string address, Slice resumeToken);

        [DllImport(Library)]
        public static extern Status sendtable_receive(IntPtr endpoint, ulong now);

        [DllImport(Library)]
        public static extern Status sendtable_flush(IntPtr endpoint, ulong now);

        [DllImport(Library)]
        public static extern Status sendtable_client_connect_to(IntPtr client, Address* address, Slice resumeToken);

        [DllImport(Library)]
        public static extern Status sendtable_handle_datagram(IntPtr endpoint, ulong now, Address* from, Slice datagram);

        [DllImport(Library)]
        public static extern Status sendtable_poll_transmit(IntPtr endpoint, ulong now, Slice space, Address* to, out UIntPtr len);

        [DllImport(Library)]
        public static extern Status sendtable_next_deadline(IntPtr endpoint, out ulong deadline);

        [DllImport(Library)]
        public static extern Status sendtable_get_endpoint_info(IntPtr endpoint, EndpointInfo* info);

        [DllImport(Library)]
        public static extern Status sendtable_get_connection_info(IntPtr endpoint, PeerId peer, ConnectionInfo* info);

        [DllImport(Library)]
        public static extern Status sendtable_get_stats(IntPtr endpoint, PeerId peer, ConnectionStats* stats);

        [DllImport(Library)]
        public static extern Status sendtable_get_text(IntPtr endpoint, Property property, PeerId peer, IntPtr buffer, Slice* text);

        [DllImport(Library)]
        public static extern Status sendtable_set_rate_cap(IntPtr endpoint, PeerId peer, uint bytesPerSecond);

        [DllImport(Library)]
        public static extern Status sendtable_server_intern(IntPtr server, uint table, Slice text, Slice data, out ulong entry);

        [DllImport(Library)]
        public static extern Status sendtable_server_set_data(IntPtr server, uint table, ulong entry, Slice data);

        [DllImport(Library)]
        public static extern Status sendtable_entry_text(IntPtr endpoint, uint table, ulong entry, IntPtr buffer, Slice* text);

        [DllImport(Library)]
        public static extern Status sendtable_entry_data(IntPtr endpoint, uint table, ulong entry, IntPtr buffer, byte** data);

        [DllImport(Library)]
        public static extern Status sendtable_find_entry(IntPtr endpoint, uint table, Slice text, out ulong entry);

        [DllImport(Library)]
        public static extern Status sendtable_entries(IntPtr endpoint, uint table, IntPtr buffer, Slice* entries);

        [DllImport(Library)]
        public static extern Status sendtable_open_transfer(IntPtr endpoint, PeerId peer, [MarshalAs(Utf8)] string name, ulong size, out TransferId transfer);

        [DllImport(Library)]
        public static extern Status sendtable_send_transfer(IntPtr endpoint, PeerId peer, [MarshalAs(Utf8)] string name, Slice bytes, out TransferId transfer);

        [DllImport(Library)]
        public static extern Status sendtable_write_transfer(IntPtr endpoint, PeerId peer, TransferId transfer, Slice bytes, out UIntPtr taken);

        [DllImport(Library)]
        public static extern Status sendtable_finish_transfer(IntPtr endpoint, PeerId peer, TransferId transfer);

        [DllImport(Library)]
        public static extern Status sendtable_accept_transfer(IntPtr endpoint, PeerId peer, TransferId transfer);

        [DllImport(Library)]
        public static extern Status sendtable_read_transfer(IntPtr endpoint, PeerId peer, TransferId transfer, Slice space, out UIntPtr len);

        [DllImport(Library)]
        public static extern Status sendtable_cancel_transfer(IntPtr endpoint, PeerId peer, TransferId transfer, [MarshalAs(Utf8)] string reason);

        [DllImport(Library)]
        public static extern Status sendtable_get_transfer_progress(IntPtr endpoint, PeerId peer, TransferId transfer, TransferProgress* progress);
    }
}
