//! The flat form against the schema-driven codec, the boundary's guards, and the header.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use sendtable::__tools::blend_fields;
use sendtable_codegen::__private::{Disk, Project, load, parse};
use sendtable_schema::bits::BitReader;
use sendtable_schema::{Audience, Record, Side, Value, dynamic, prepared};

use crate::error::{Status, guard, last_error};
use crate::flat::{Buffer, Shape};
use crate::foreign::{Bytes, FlatValue, Text, ZeroEnded};
use crate::handles::Handles;
use crate::protocol::Protocol;

fn here(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn records() -> Vec<Arc<Record>> {
    let names = ["everything", "blending", "awkward", "market", "cases"];
    let of = |name| {
        let path = here(&format!("../../tests/codec/schemas/{name}.toml"));
        let schema = load(&path, &Disk).unwrap().schema;
        let messages = schema.messages.into_iter().map(|message| message.record);
        messages.chain(schema.entities).chain(schema.input).chain(schema.structs)
    };
    names.into_iter().flat_map(of).collect()
}

/// Random fields as they are received, with their bytes.
fn random(rng: &mut Rng, record: &Record) -> (Vec<Value>, Vec<u8>) {
    let mut bytes = Vec::new();
    // Some random values are out of range on purpose.
    let is_valid = |_| {
        let values = random_values::fields(rng, &record.fields);
        dynamic::encode_fields(&record.fields, &values, &mut bytes).is_ok()
    };
    assert!((0..10_000).any(is_valid), "{}", record.name);
    (dynamic::decode_fields(&record.fields, &bytes).unwrap(), bytes)
}

/// What C would read from a relative value, and pass back. Text stands in for NaN, which equals
/// nothing.
fn through_c(shape: &Shape, relative: &[u8]) -> String {
    let mut buffer = Buffer::default();
    buffer.start_array(shape, 1).unwrap();
    buffer.push_state(shape, 0, relative).unwrap();
    let lent = FlatValue::new(buffer.lend_value(shape), shape.size);
    format!("{:?}", shape.import_fields(lent, "").unwrap())
}

fn expected(shape: &Shape, values: &[Value]) -> String {
    let mut relative = Vec::new();
    shape.store_fields(values, &mut relative).unwrap();
    through_c(shape, &relative)
}

#[test]
fn flat_values_are_those_of_the_schema_driven_codec() {
    let (mut rng, mut exact) = (Rng::with_seed(1), 0);
    for record in records().iter().filter(|record| !record.is_flags) {
        let (shape, mut flat) = (Shape::of_record(record), Vec::new());
        let is_duration =
            |ty: &sendtable_schema::Type| matches!(ty.kind, sendtable_schema::Kind::Duration(_));
        // A duration of over 584 years saturates.
        let is_exact = !record.fields.iter().any(|field| field.ty.any(is_duration));
        for _ in 0..40 {
            let (values, mut bytes) = random(&mut rng, record);
            shape.decode(BitReader::new(&bytes), &mut flat).unwrap();
            assert_eq!(through_c(&shape, &flat), expected(&shape, &values), "{}", record.name);
            if is_exact {
                assert_eq!(through_c(&shape, &flat), format!("{values:?}"), "{}", record.name);
                exact += 1;
            }

            let at = rng.usize(..=bytes.len());
            match bytes.get_mut(at) {
                Some(byte) => *byte ^= rng.u8(1..),
                None => bytes.push(0),
            }
            let damaged = dynamic::decode_fields(&record.fields, &bytes).ok();
            let decoded = shape.decode(BitReader::new(&bytes), &mut flat);
            assert_eq!(
                decoded.map(|()| through_c(&shape, &flat)),
                damaged.map(|values| expected(&shape, &values)),
                "{}",
                record.name
            );
        }
    }
    assert!(exact > 1000);
}

#[test]
fn flat_values_blend_as_the_schema_says() {
    let (mut rng, mut moved) = (Rng::with_seed(2), 0);
    for record in records().iter().filter(|record| !record.is_flags) {
        let (shape, mut from, mut to) = (Shape::of_record(record), Vec::new(), Vec::new());
        for _ in (0..100).filter(|_| !shape.has_blended_slices) {
            let [(mut values, bytes), (next, next_bytes)] =
                [(); 2].map(|()| random(&mut rng, record));
            shape.decode(BitReader::new(&bytes), &mut from).unwrap();
            shape.decode(BitReader::new(&next_bytes), &mut to).unwrap();
            let (before, t) = (from.clone(), rng.f32());
            shape.blend(&mut from, &to, t);
            blend_fields(&record.fields, &mut values, &next, t);
            assert_eq!(through_c(&shape, &from), expected(&shape, &values), "{}", record.name);
            moved += usize::from(before != from);
        }
    }
    assert!(moved > 100);
}

#[test]
fn the_prepared_form_codes_and_translates_as_the_planned_versions_do() {
    let (mut rng, mut translated) = (Rng::with_seed(3), 0);
    for path in [
        "schemas/arena",
        "tests/bench/suites/codec/schemas/converted",
        "tests/codec/schemas/everything",
        "tests/codec/schemas/locked",
        "tests/versions/fleet/fleet3",
        "tests/versions/releases/v3",
    ] {
        let planned = Project::open(&here(&format!("../../{path}.toml"))).unwrap().versions;
        let bytes = prepared::write(&planned);
        let read = prepared::read(&bytes).unwrap();
        assert_eq!(prepared::write(&read), bytes, "{path}");
        assert!(prepared::read(&bytes[1..]).unwrap_err().contains("not a protocol"));
        assert_eq!(read.served().len(), planned.served().len());
        for (own, other) in planned.served().iter().zip(read.served()) {
            assert_eq!(other.schema.fingerprint(), own.fingerprint, "{path}");
            let Some((plan, copy)) = own.translation.as_ref().zip(other.translation.as_ref())
            else {
                continue;
            };
            let directions = [
                (&own.schema, &plan.up, &copy.up),
                (&planned.current().schema, &plan.down, &copy.down),
            ];
            for (schema, plan, copy) in directions {
                for (kind, entity) in schema.entities.iter().enumerate().cycle().take(100) {
                    let state = random(&mut rng, entity).1;
                    let [expected, actual] = [plan, copy].map(|translator| {
                        let mut out = Vec::new();
                        translator.entity(kind, Audience::Owner, &state, &mut out).map(|()| out)
                    });
                    assert_eq!(actual, expected, "{path}");
                    translated += usize::from(actual.is_ok());
                }
            }
        }
    }
    assert!(translated > 500);
}

#[test]
fn an_error_in_a_call_names_the_field_as_the_schema_does() {
    let text = r#"
        protocol.name = "Cinema"
        channel.Events.delivery = "ordered"
        struct.Seat.fields = [{ name = "message", type = "u8", max = 9 }]
        [message.Book]
        from = "client"
        channel = "Events"
        reply = "Seat"
        fields = [{ name = "row", type = "u8", max = 9 }]
    "#;
    let schema = parse(text).unwrap();
    let embedded = sendtable_schema::flat::embed(&schema, &[]);
    let protocol = Protocol::load(Bytes::new(embedded.as_ptr(), embedded.len())).unwrap();
    let (ten, mut encoded) = (10_u8, Vec::new());
    let value = FlatValue::new((&raw const ten).cast(), 1);
    let error = protocol.encode_request(Side::Client, 0, value, &mut encoded).unwrap_err();
    assert_eq!(error.message, "`Book.row`: 10 is outside 0..=9");
    let error = protocol.encode_reply(Side::Client, 0, 1, value, &mut encoded).unwrap_err();
    assert_eq!(error.message, "`BookReply.message`: 10 is outside 0..=9");
}

#[test]
fn a_panic_is_a_status_and_leaves_its_handle_only_to_be_freed() {
    static HANDLES: Handles<u8> = Handles::new("byte");
    let (broken, sound) = (HANDLES.insert(1).unwrap(), HANDLES.insert(2).unwrap());
    assert_eq!(guard(|| HANDLES.with(broken, |_| panic!("on purpose"))), Status::Panic);
    let message = Text::new(last_error().cast(), "a bug in sendtable: on purpose".len());
    assert_eq!(message.get().unwrap(), "a bug in sendtable: on purpose");
    assert_eq!(guard(|| HANDLES.with(broken, |_| Ok(()))), Status::Panic);
    assert_eq!(HANDLES.with(sound, |byte| Ok(*byte)).unwrap(), 2);
    assert_eq!(guard(|| HANDLES.remove(broken)), Status::Ok);

    let successor = HANDLES.insert(3).unwrap();
    assert_eq!(HANDLES.with(successor, |byte| Ok(*byte)).unwrap(), 3);
    assert_eq!(guard(|| HANDLES.with(broken, |_| Ok(()))), Status::StaleHandle);
    assert_eq!(guard(|| ZeroEnded::NULL.get().map(drop)), Status::NullPointer);
}

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file(here("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(here("src/lib.rs"));
    let (mut header, path) = (Vec::new(), here("include/sendtable.h"));
    builder.generate().unwrap().write(&mut header);
    if std::env::var_os("SENDTABLE_BLESS").is_some() {
        fs::write(&path, &header).unwrap();
    }
    let stored = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(stored.as_bytes() == header, "run this test with SENDTABLE_BLESS=1");
}

/// Games commit their generated code, with these bytes in it.
#[test]
fn a_protocol_that_the_second_release_generated_loads() {
    let bytes = fs::read(here("../../tests/bindings/released/protocol.bin")).unwrap();
    let protocol = Protocol::load(Bytes::new(bytes.as_ptr(), bytes.len())).unwrap();
    assert_eq!(protocol.versions.served().len(), 2);
    assert_eq!(protocol.entity(1).unwrap().1.record.name, "Unit");
}

#[test]
fn the_packages_have_the_version_of_the_crate() {
    let version = env!("CARGO_PKG_VERSION");
    for (path, line) in [
        ("csharp/Sendtable.csproj", format!("<Version>{version}</Version>")),
        ("csharp/unity/package.json", format!(r#""version": "{version}""#)),
    ] {
        assert!(fs::read_to_string(here(path)).unwrap().contains(&line), "{path}");
    }
}
