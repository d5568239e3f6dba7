//! Both worlds against each other's damaged bytes, with no connection in between.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;

use super::samples::{Drift, corrupt, state_version, version};
use crate::connection::{InternalChannel, PacketFormat, Replicator};
use crate::replication::format::{
    BitBuffer, ControlMessage, EntryUpdate, LevelStart, RecordCoder, RecordKind,
    read_table_snapshot, write_table_snapshot,
};
use crate::replication::{
    ClientSettings, ClientWorld, Level, ReadBuffers, ServerSettings, ServerWorld, StateVersion,
};
use crate::{EntityId, Time};

const MAX_STATE_BYTES: usize = 1 << 20;

struct Duel {
    server: ServerWorld,
    client: ClientWorld,
    random: Rng,
    /// One in this many of the messages and sections is damaged.
    damage: u32,
    now: Time,
    packets: u64,
    refusals: u32,
}

impl Duel {
    fn new(version: &Arc<StateVersion>, seed: u64, damage: u32) -> Self {
        let mut server = ServerWorld::new(std::slice::from_ref(version), ServerSettings::default());
        server.add_peer(0, 0, PacketFormat::NEWEST);
        server.admit(0);
        let settings = ClientSettings { max_state_bytes: MAX_STATE_BYTES, ..Default::default() };
        let client = ClientWorld::new(Arc::clone(version), settings);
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
            self.client.send_input(&keys.next(&mut self.random)).unwrap();
            self.exchange();
            self.read_everything();
        }
    }

    fn act(&mut self, drifts: &mut [Drift<'_>]) {
        let (server, random) = (&mut self.server, &mut self.random);
        let all: Vec<_> = server.entities().iter().map(|(id, entity)| (id, entity.kind)).collect();
        match (random.u8(..200), random.choice(all)) {
            (0, _) => {
                server.start_level(Level { number: random.u64(..), name: "next".into() }).unwrap()
            }
            (1..20, _) => _ = server.intern(0, &"k".repeat(random.usize(..600)), None),
            (20..40, _) => {
                _ = server.intern(1, &random.u8(..).to_string(), Some(&[random.u8(..32)]))
            }
            (40..50, Some((id, _))) => server.despawn(id).unwrap(),
            (50..60, Some((id, _))) => server.set_public(id, random.bool()).unwrap(),
            (60..70, Some((id, _))) => server.set_owner(id, random.bool().then_some(0)).unwrap(),
            (70..185, Some((id, kind))) => {
                server.set(id, kind, &drifts[kind].next(random)).unwrap()
            }
            _ => {
                let kind = random.usize(..drifts.len());
                _ = server.spawn(kind, &drifts[kind].next(random));
            }
        }
    }

    /// Everything is acked and nothing ends the session, so damage gets as deep as it can.
    fn exchange(&mut self) {
        let Self { client, random, damage, now, packets, refusals, .. } = self;
        let mut maul = |bytes: &[u8]| {
            let mut bytes = bytes.to_vec();
            if *damage > 0 && random.u32(..*damage) == 0 {
                corrupt(&mut bytes, random);
            }
            bytes
        };
        *now += Duration::from_millis(16);
        self.server.end_tick(*now);
        let (mut server, mut buffer) = (self.server.replicator(0).unwrap(), [0; 500]);
        loop {
            server.flush(|message| {
                *refusals += u32::from(
                    client.read_internal(*now, InternalChannel::ToClient, &maul(message)).is_err(),
                );
                Some(0)
            });
            server.internal_acked(InternalChannel::ToClient, 0);
            *packets += 1;
            let len @ 1.. = server.write(*now, *packets, &mut buffer) else { break };
            *refusals += u32::from(client.read(*now, *packets, &maul(&buffer[..len])).is_err());
            server.acked(*packets);
        }
        client.flush(|message| {
            *refusals += u32::from(
                server.read_internal(*now, InternalChannel::ToServer, &maul(message)).is_err(),
            );
        });
        if let len @ 1.. = client.write(*now, *packets, &mut buffer) {
            let is_read = server.read(*now, *packets, &maul(&buffer[..len])).is_ok();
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
            self.client.displayed(id, buffers);
            self.client.unconfirmed_inputs(id, buffers, |_| {});
        }
        while self.server.poll_input(0, |_| Some(())).is_some() {}
        self.server.entities().iter().for_each(|(id, _)| _ = self.server.rewind(0, id, buffers));
        assert!(self.client.stats().memory_bytes < 2 * MAX_STATE_BYTES);
    }
}

#[test]
fn undamaged_bytes_are_never_refused_and_carry_every_type() {
    let version = version();
    for seed in 0..10 {
        let mut duel = Duel::new(&version, seed, 0);
        duel.play(&version, 200);
        let ids: Vec<EntityId> = duel.server.entities().iter().map(|(id, _)| id).collect();
        for &id in &ids {
            duel.server.set_public(id, true).unwrap();
            duel.server.set_owner(id, Some(0)).unwrap();
        }
        (0..5).for_each(|_| duel.exchange());
        assert_eq!((duel.refusals, duel.client.entities().count()), (0, ids.len()), "seed {seed}");
        for (id, entity) in duel.server.entities().iter() {
            let mut expected = Vec::new();
            version.classes[entity.kind].layout.unflatten(&entity.state, &mut expected);
            assert_eq!(duel.client.entity(id, &mut ReadBuffers::default()).unwrap().2, expected);
        }
    }
}

#[test]
fn damaged_bytes_panic_neither_side() {
    let (version, mut refusals) = (version(), 0);
    for seed in 0..400 {
        let mut duel = Duel::new(&version, seed, [2, 6, 20][seed as usize % 3]);
        duel.play(&version, 50);
        refusals += duel.refusals;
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
    let indices = || (1..2048).map(|page| page * 512 - 1);

    let entry = |index| EntryUpdate { index, text: Some(String::new()), ..Default::default() };
    let deflated = &write_table_snapshot(&indices().map(entry).collect::<Vec<_>>());
    // A section of tick 1 with no entries, whose records all despawn.
    let (mut frame, mut records) = (BitBuffer::default(), RecordCoder::new(20));
    frame.write(0b11, 17 + 4 + 2 + 1);
    indices().for_each(|slot| records.write(RecordKind::Despawned, slot, &mut frame));
    frame.write(0, 2);

    for message in [
        ControlMessage::Entries { table: 0, deflated },
        ControlMessage::ReliableUpdate(frame.as_bytes()),
    ] {
        let mut client = Duel::new(&version, 1, 0).client;
        let level =
            ControlMessage::Level(LevelStart { number: 0, tick: 1, tick_rate: 60, name: "" });
        let outcomes = [level, ControlMessage::Loaded, message]
            .map(|it| client.read_internal(Time::ZERO, InternalChannel::ToClient, &it.to_bytes()));
        assert_eq!(outcomes[..2], [Ok(()); 2]);
        assert!(outcomes[2].unwrap_err().contains("max_state_bytes"), "{outcomes:?}");
        assert!(client.stats().memory_bytes < 2 * MAX_STATE_BYTES);
    }
}
