//! The code generated from `schemas/source.toml` against what the Source engine sent.

use std::fs;

use bitvec::prelude::{BitVec, Lsb0};
use sendtable::Codec;
use serde_json::{Value, json};

use crate::support::protocols::source::{FixAngle, FromServer, Prefetch, SoundBatch};
use crate::support::{hex, recorded_data, unhex};

fn encode(message: &FromServer) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.encode(&mut bytes).unwrap();
    bytes
}

fn payload(mut bits: BitVec<u8, Lsb0>) -> Value {
    bits.force_align();
    bits.set_uninitialized(false);
    json!({ "bits": bits.len(), "hex": hex(bits.as_raw_slice()) })
}

/// A message's name and fields as the recordings give them.
fn recorded_form(message: FromServer) -> (&'static str, Value) {
    use FromServer as M;
    match message {
        M::Nop(_) => ("net_NOP", json!({})),
        M::Tick(it) => (
            "net_Tick",
            json!({ "tick": it.tick, "frame_time": it.frame_time, "std_dev": it.std_dev }),
        ),
        M::StringCmd(it) => ("net_StringCmd", json!({ "command": it.command })),
        M::SetConVar(it) => {
            let vars = it.vars.iter().map(|var| json!({ "key": var.key, "value": var.value }));
            ("net_SetConVar", json!({ "vars": vars.collect::<Vec<_>>() }))
        }
        M::SignonState(it) => ("net_SignonState", json!({ "state": it.state, "count": it.count })),
        M::Print(it) => ("svc_Print", json!({ "value": it.value })),
        M::ServerInfo(it) => {
            let fields = json!({
                "version": it.version, "server_count": it.server_count, "stv": it.stv,
                "dedicated": it.dedicated, "max_crc": it.max_crc, "max_classes": it.max_classes,
                "map_hash": it.map_hash, "player_slot": it.player_slot,
                "max_player_count": it.max_player_count,
                "interval_per_tick": f64::from(it.interval_per_tick),
                "platform": char::from(it.platform), "game": it.game, "map": it.map,
                "skybox": it.skybox, "server_name": it.server_name, "replay": it.replay,
            });
            ("svc_ServerInfo", fields)
        }
        M::UpdateStringTable(it) => {
            let (changed, data) = (it.num_changed.unwrap_or(1), payload(it.data));
            (
                "svc_UpdateStringTable",
                json!({ "table_id": it.table_id, "num_changed": changed, "data": data }),
            )
        }
        M::VoiceData(it) => (
            "svc_VoiceData",
            json!({ "client": it.client, "proximity": it.proximity, "data": payload(it.data) }),
        ),
        M::Sounds(it) => {
            let (reliable, num, data) = match it.batch {
                SoundBatch::Unreliable { num, data } => (false, num, data),
                SoundBatch::Reliable { data } => (true, 1, data),
            };
            ("svc_Sounds", json!({ "reliable": reliable, "num": num, "data": payload(data) }))
        }
        M::SetView(it) => ("svc_SetView", json!({ "index": it.index })),
        M::UserMessage(it) => {
            ("svc_UserMessage", json!({ "msg_type": it.msg_type, "data": payload(it.data) }))
        }
        M::EntityMessage(it) => (
            "svc_EntityMessage",
            json!({ "index": it.index, "class_id": it.class_id, "data": payload(it.data) }),
        ),
        M::GameEvent(it) => ("svc_GameEvent", json!({ "data": payload(it.data) })),
        M::TempEntities(it) => {
            ("svc_TempEntities", json!({ "count": it.count, "data": payload(it.data) }))
        }
        M::GameEventList(it) => {
            ("svc_GameEventList", json!({ "count": it.count, "data": payload(it.data) }))
        }
        M::FixAngle(_) | M::Prefetch(_) => panic!("the recordings hold no such message"),
    }
}

#[test]
#[ignore = "needs the recordings in SENDTABLE_DATA"]
fn every_recorded_message_decodes_to_its_values_and_encodes_to_its_bytes() {
    let mut count = 0;
    for file in fs::read_dir(recorded_data("source-messages")).unwrap() {
        for line in fs::read_to_string(file.unwrap().path()).unwrap().lines() {
            let row: Value = serde_json::from_str(line).unwrap();
            let bytes = unhex(row["hex"].as_str().unwrap());
            let message =
                FromServer::decode(&bytes).unwrap_or_else(|error| panic!("{error}: {line}"));
            assert_eq!(encode(&message), bytes, "{line}");
            let (name, fields) = recorded_form(message);
            assert_eq!((&json!(name), &fields), (&row["type"], &row["fields"]));
            count += 1;
        }
    }
    assert_eq!(count, 346);
}

#[test]
fn the_messages_without_a_recording_have_the_engines_layout() {
    let angle = FromServer::FixAngle(FixAngle { relative: true, x: 0x1234, y: 0x8001, z: 0xfffe });
    let bits: u64 = 19 | 1 << 6 | 0x1234 << 7 | 0x8001 << 23 | 0xfffe << 39;
    assert_eq!(encode(&angle), bits.to_le_bytes()[..7]);
    assert_eq!(FromServer::decode(&bits.to_le_bytes()[..7]), Ok(angle));

    let prefetch = FromServer::Prefetch(Prefetch { index: 0x2001 });
    let bits: u32 = 28 | 0x2001 << 6;
    assert_eq!(encode(&prefetch), bits.to_le_bytes()[..3]);
    assert_eq!(FromServer::decode(&bits.to_le_bytes()[..3]), Ok(prefetch));
}
