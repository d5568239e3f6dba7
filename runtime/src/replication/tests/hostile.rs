//! Both worlds against each other's damaged bytes, with no connection in between.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use sendtable_schema::{Versions, dynamic};

use super::samples::{Drift, corrupt, state_version, version};
use crate::Visibility;
use crate::connection::{InternalChannel, PacketFormat, Replicator};
use crate::replication::format::{
    BitBuffer, ControlMessage, EntryUpdate, FrameHeader, LevelStart, Pace, RecordHead,
    SnapshotSyntax, V1,
};
use crate::replication::v1::{read_table_snapshot, write_table_snapshot};
use crate::replication::{
    ClientSettings, ClientWorld, EntityKind, EntitySlot, Level, PeerSlot, ReadBuffers,
    ServerSettings, ServerWorld, StateVersion, TableId, Timeline, VersionIndex, WireTable,
    WorldChange,
};
use crate::workers::Threads;
use crate::{EntityId, Time};

const MAX_STATE_BYTES: usize = 1 << 20;
const PEER: PeerSlot = PeerSlot(0);

struct Session {
    server: ServerWorld,
    client: ClientWorld,
    random: Rng,
    /// One in this many of the messages and frames is damaged.
    damage: u32,
    now: Time,
    packets: u64,
    refusals: u32,
}

impl Session {
    fn new(version: &Arc<StateVersion>, format: PacketFormat, seed: u64, damage: u32) -> Self {
        let mut server = ServerWorld::new(
            std::slice::from_ref(version),
            ServerSettings::default(),
            1,
            Threads::default(),
        );
        server.add_peer(PEER, VersionIndex(0), format);
        server.admit(PEER);
        let mut settings =
            ClientSettings { max_state_bytes: MAX_STATE_BYTES, ..Default::default() };
        if damage > 0 && seed % 4 >= 2 {
            settings.timeline = Timeline::Display;
            settings.max_extrapolation = Duration::from_millis(100);
        }
        let mut client = ClientWorld::new(Arc::clone(version), settings);
        client.restart(Arc::clone(version), format);
        Self {
            server,
            client,
            random: Rng::with_seed(seed),
            damage,
            now: Time::ZERO,
            packets: 0,
            refusals: 0,
        }
    }

    fn play(&mut self, version: &StateVersion, ticks: u32) {
        let mut drifts: Vec<_> =
            version.schema.entities.iter().map(|kind| Drift::new(&kind.fields)).collect();
        let mut keys = Drift::new(&version.schema.input.as_ref().unwrap().fields);
        for _ in 0..ticks {
            (0..3).for_each(|_| self.act(&mut drifts));
            let input = self.client.send_input(&keys.next(&mut self.random)).unwrap();
            self.client.predict_spawn(input, true);
            self.exchange();
            self.read_everything();
        }
    }

    fn act(&mut self, drifts: &mut [Drift<'_>]) {
        let (server, random) = (&mut self.server, &mut self.random);
        let kinds = (0..drifts.len()).map(EntityKind::at);
        let all =
            kinds.flat_map(|kind| server.entities().of_kind(kind).map(move |(id, _)| (id, kind)));
        let all: Vec<_> = all.collect();
        let other = random.choice(&all).map(|&(id, _)| id).unwrap_or_default();
        match (random.u8(..200), random.choice(all)) {
            (0, _) => {
                server.start_level(Level { number: random.u64(..), name: "next".into() }).unwrap()
            }
            (1..20, _) => _ = server.intern(TableId(0), &"k".repeat(random.usize(..600)), None),
            (20..40, _) => {
                _ = server.intern(TableId(1), &random.u8(..).to_string(), Some(&[random.u8(..32)]))
            }
            (40..50, Some((id, _))) => server.despawn(id).unwrap(),
            (50..60, Some((id, _))) => server
                .set_visibility(id, [Visibility::All, Visibility::None][random.usize(..2)])
                .unwrap(),
            (60..70, Some((id, _))) => server.set_owner(id, random.bool().then_some(PEER)).unwrap(),
            (70..75, Some((id, _))) => server.set_glide(id, random.u32(..200)).unwrap(),
            (75..85, Some((id, _))) => server.teleport(id).unwrap(),
            (85..90, Some((id, _))) => _ = server.attach(id, other),
            (90..185, Some((id, kind))) => {
                server.set(id, kind, &drifts[kind.index()].next(random)).unwrap()
            }
            _ => {
                let kind = random.usize(..drifts.len());
                _ = server.spawn(EntityKind::at(kind), &drifts[kind].next(random));
            }
        }
    }

    /// Everything is acked and nothing ends the session, so damage gets as deep as it can.
    fn exchange(&mut self) {
        let Self { client, random, damage, now, packets, refusals, .. } = self;
        let mut damaged = |bytes: &[u8]| {
            let mut bytes = bytes.to_vec();
            if *damage > 0 && random.u32(..*damage) == 0 {
                corrupt(&mut bytes, random);
            }
            bytes
        };
        *now += Duration::from_millis(16);
        self.server.end_tick(*now);
        self.server.set_time(*now);
        let (mut server, mut buffer) = (self.server.replicator(PEER).unwrap(), [0; 500]);
        loop {
            server.flush(|message| {
                *refusals += u32::from(
                    client
                        .read_internal(*now, InternalChannel::ToClient, &damaged(message))
                        .is_err(),
                );
                Some(0)
            });
            server.internal_acked(InternalChannel::ToClient, 0);
            *packets += 1;
            let len @ 1.. = server.write(*now, *packets, &mut buffer) else { break };
            *refusals += u32::from(client.read(*now, *packets, &damaged(&buffer[..len])).is_err());
            server.acked(*packets);
        }
        client.flush(|message| {
            *refusals += u32::from(
                server.read_internal(*now, InternalChannel::ToServer, &damaged(message)).is_err(),
            );
        });
        if let len @ 1.. = client.write(*now, *packets, &mut buffer) {
            let is_read = server.read(*now, *packets, &damaged(&buffer[..len])).is_ok();
            if is_read {
                client.acked(*packets)
            } else {
                client.lost(*packets)
            }
            *refusals += u32::from(!is_read);
        }
    }

    fn read_everything(&mut self) {
        let buffers = &mut ReadBuffers::default();
        self.client.advance(self.now);
        self.client.server_time(self.now);
        while self.client.poll_event().is_some() || self.server.poll_event().is_some() {}
        for (id, _) in self.client.entities() {
            self.client.encode_shown(id, buffers);
            self.client.unconfirmed_inputs(id, buffers, |_| {});
        }
        while self.server.poll_input(PEER, |_| Some(())).is_some() {}
        entities(&self.server).for_each(|(id, ..)| _ = self.server.rewind(PEER, id, buffers));
        assert!(self.client.stats().memory_bytes < 2 * MAX_STATE_BYTES);
    }
}

fn entities(server: &ServerWorld) -> impl Iterator<Item = (EntityId, EntityKind, &[u64])> {
    let all = (0..3).flat_map(|kind| server.entities().of_kind(EntityKind::at(kind)));
    all.map(|(id, entity)| (id, entity.kind, &entity.state[..]))
}

fn format_for(seed: u64) -> PacketFormat {
    PacketFormat::ALL[seed as usize % PacketFormat::ALL.len()]
}

#[test]
fn undamaged_bytes_are_never_refused_and_carry_every_type() {
    let version = version();
    for seed in 0..20 {
        let mut session = Session::new(&version, format_for(seed), seed, 0);
        session.play(&version, 200);
        let ids: Vec<EntityId> = entities(&session.server).map(|(id, ..)| id).collect();
        for &id in &ids {
            session.server.set_visibility(id, Visibility::All).unwrap();
            session.server.set_owner(id, Some(PEER)).unwrap();
        }
        (0..5).for_each(|_| session.exchange());
        assert_eq!(
            (session.refusals, session.client.entities().count()),
            (0, ids.len()),
            "seed {seed}"
        );
        for (id, kind, state) in entities(&session.server) {
            let mut expected = Vec::new();
            version.classes[kind.index()].layout.unflatten(state, &mut expected);
            assert_eq!(
                session.client.encode_newest(id, &mut ReadBuffers::default()).unwrap().2,
                expected
            );
        }
    }
}

#[test]
fn damaged_bytes_panic_neither_side() {
    let (version, mut refusals) = (version(), 0);
    for seed in 0..400 {
        let mut session =
            Session::new(&version, format_for(seed), seed, [2, 6, 20][seed as usize % 3]);
        session.play(&version, 50);
        refusals += session.refusals;
    }
    assert!(refusals > 1000, "{refusals}");
}

#[test]
fn a_table_snapshot_cannot_inflate_or_share_prefixes_beyond_its_limit() {
    let entry =
        |index| EntryUpdate { index, tick: 1, text: Some("x".repeat(60_000)), data: Vec::new() };
    let [few, many] = [5, 50].map(|count| (0..count).map(entry).collect::<Vec<_>>());
    assert_eq!(read_table_snapshot(&write_table_snapshot(&few)), Ok(few));
    assert!(
        write_table_snapshot(&many).len() < 300
            && read_table_snapshot(&write_table_snapshot(&many)).is_err()
    );
    assert!(
        read_table_snapshot(&miniz_oxide::deflate::compress_to_vec(&vec![0x7f; 8 << 20], 6))
            .is_err()
    );
}

#[test]
fn a_table_snapshot_that_inflates_to_damaged_entries_is_refused_or_read() {
    let mut random = Rng::with_seed(1);
    let entry =
        |index| EntryUpdate { index, tick: 9, text: Some(format!("é{index}")), data: vec![1] };
    let snapshot = write_table_snapshot(&(0..6).map(entry).collect::<Vec<_>>());
    let plain = miniz_oxide::inflate::decompress_to_vec(&snapshot).unwrap();
    let refused = (0..2000).filter(|_| {
        let mut plain = plain.clone();
        corrupt(&mut plain, &mut random);
        read_table_snapshot(&miniz_oxide::deflate::compress_to_vec(&plain, 0)).is_err()
    });
    assert!((1000..2000).contains(&refused.count()));
}

#[test]
fn an_entry_with_malformed_data_is_kept_without_data_in_every_version() {
    let [old, new] = [(1, ""), (2, "[table.Rest]\nmax = 1\nmax_len = 1")].map(|(version, more)| {
        let table = format!("[table.Names]\nmax = 4\nmax_len = 4\ndata = 'u5'\n{more}");
        let text = format!("[protocol]\nname = 'Game'\nversion = {version}\n{table}");
        sendtable_codegen::__private::parse(&text).unwrap()
    });
    let versions = Versions::new(new, vec![old]).unwrap();
    let current = Arc::new(StateVersion::new(versions.current()).unwrap());
    assert_eq!(versions.served().len(), 2);
    for served in versions.served() {
        let mut client = ClientWorld::new(Arc::clone(&current), ClientSettings::default());
        client.start_playback(Arc::new(StateVersion::new(served).unwrap()), 60);
        client.apply_change(WorldChange::Level { number: 0, name: "" }).unwrap();
        let (table, data) = (WireTable(0), &[1, 2, 3]);
        client
            .apply_change(WorldChange::Entry { table, index: 0, tick: 0, text: "a", data })
            .unwrap();
        let row = client.tables().get(TableId(0).key(0)).unwrap();
        assert_eq!(&*row.text, "a");
        assert!(dynamic::decode_fields(current.schema.tables[0].data_fields(), &row.data).is_err());
    }
}

#[test]
fn a_small_schema_cannot_ask_for_huge_layouts() {
    let entity =
        |n| format!("[entity.E{n}]\nfields = [{{ name = 'a', type = 'bool', array = 500000 }}]\n");
    let text = format!("[protocol]\nname = 'Huge'\n{}", (10..30).map(entity).collect::<String>());
    let schema = sendtable_codegen::__private::parse(&text).unwrap();
    let error = state_version(schema).unwrap_err();
    assert!(error.to_string().contains("`E18` is too large"), "{error}");
}

#[test]
fn scattered_entries_and_slots_are_refused_as_soon_as_they_pass_the_limit() {
    let text = "[protocol]\nname = 'Vast'\nmax_entities = 1048576\n[entity.Dot]\n\
                [table.Names]\nmax = 1048576\nmax_len = 1";
    let schema = sendtable_codegen::__private::parse(text).unwrap();
    let version = state_version(schema).unwrap();
    let indices = || (1..16384).map(|page| page * 64 - 1);

    let entry = |index| EntryUpdate { index, text: Some(String::new()), ..Default::default() };
    let compressed = &write_table_snapshot(&indices().map(entry).collect::<Vec<_>>());
    let (schema, mut frame, mut records) =
        (&version.schema, BitBuffer::default(), BitBuffer::default());
    V1::write_header(
        FrameHeader { tick: 1, horizon: 0, phase: 0, pace: Pace::Idle, input: None },
        &mut frame,
    );
    let mut context = V1::record_context(schema, 1);
    for slot in indices().map(EntitySlot) {
        V1::write_record_head(&mut context, slot, RecordHead::Despawned, &mut records);
    }
    V1::finish_frame(schema, false, &mut records, &mut frame);

    for message in [
        ControlMessage::TableSnapshot { table: WireTable(0), compressed },
        ControlMessage::ReliableUpdate(frame.as_bytes()),
    ] {
        let mut client = Session::new(&version, PacketFormat::V1, 1, 0).client;
        let level =
            ControlMessage::Level(LevelStart { number: 0, tick: 1, tick_rate: 60, name: "" });
        let outcomes = [level, ControlMessage::Loaded, message].map(|it| {
            client.read_internal(
                Time::ZERO,
                InternalChannel::ToClient,
                &PacketFormat::V1.control().write(it),
            )
        });
        assert_eq!(outcomes[..2], [Ok(()); 2]);
        assert!(outcomes[2].unwrap_err().contains("max_state_bytes"), "{outcomes:?}");
        assert!(client.stats().memory_bytes < 2 * MAX_STATE_BYTES);
    }
}
