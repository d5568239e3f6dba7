//! Bytes into the generated, the derived and the schema-driven decoders, and into translations.

use std::sync::LazyLock;

use codec_twin::everything as derived;
use sendtable::__private::{decode_data, decode_fields, encode_data, encode_fields};
use sendtable::{Codec, DecodeError, EncodeError, Protocol, Table, Wire};
use sendtable_schema::bits::BitReader;
use sendtable_schema::{Field, Schema, Side, Translation, Value, compare, dynamic};

use crate::protocols::{everything, v3};
use crate::translation::{Way, samples};
use crate::{Target, repository};

pub const TARGET: Target = Target { name: "message", run, seeds, max_bytes: 8 << 20 };

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| everything::Everything::schema().unwrap());

/// Each with its older and its newer version.
static TRANSLATIONS: LazyLock<Vec<(Translation, Schema, Schema)>> = LazyLock::new(|| {
    let parse =
        |text: Vec<u8>| sendtable_codegen::__private::parse(str::from_utf8(&text).ok()?).ok();
    let mut pairs = vec![[Some(SCHEMA.clone()), Some(SCHEMA.clone())]];
    pairs.extend(repository::schema_pairs().into_iter().map(|texts| texts.map(parse)));
    let plan = |[old, new]: [Option<Schema>; 2]| {
        Some((compare(old.as_ref()?, &[], new.as_ref()?).translation?, old?, new?))
    };
    let mut translations: Vec<_> = pairs.into_iter().filter_map(plan).collect();
    let versions = v3::Raid::versions().unwrap();
    for old in &versions.served()[1..] {
        let translation = Translation::clone(old.translation.as_ref().unwrap());
        let new = Schema::clone(&versions.current().schema);
        translations.push((translation, Schema::clone(&old.schema), new));
    }
    translations
});

/// The first byte chooses a translation, or with its top bit clear the decoders.
fn run(input: &[u8]) {
    let Some((&choice, bytes)) = input.split_first() else { return };
    if let Some(number) = choice.checked_sub(0x80) {
        let (translation, old, new) = &TRANSLATIONS[usize::from(number) % TRANSLATIONS.len()];
        return Way::both(translation, old, new).iter().for_each(|way| way.check(bytes));
    }
    macro_rules! check {
        ($($module:ident),*) => {$(
            message::<$module::FromClient>(Side::Client, bytes);
            message::<$module::FromServer>(Side::Server, bytes);
            state::<$module::Everything, $module::Player>(bytes);
            state::<$module::Everything, $module::Crate>(bytes);
            state::<$module::Everything, $module::Command>(bytes);
            data::<$module::Assets>(bytes);
            data::<$module::Settings>(bytes);
        )*};
    }
    check!(everything, derived);
}

fn message<M: Codec>(side: Side, bytes: &[u8]) {
    let decode = |bytes: &[u8]| dynamic::decode_message(&SCHEMA, side, bytes);
    let Some((typed, (message, values))) = agreed(M::decode(bytes), decode(bytes)) else { return };
    let (mut generated, mut driven) = (Vec::new(), Vec::new());
    typed.encode(&mut generated).expect("what was received can be sent on");
    dynamic::encode_message(&SCHEMA, message, &values, &mut driven).unwrap();
    assert_eq!(generated.len(), bytes.len());
    assert_alike(&decode(&generated).unwrap().1, &decode(&driven).unwrap().1);

    let mut reader = BitReader::new(bytes);
    reader.read(SCHEMA.id_bits).unwrap();
    dynamic::scan_handles(&mut reader, &message.record.fields, &mut |_| {}).unwrap();
    reader.finish().expect("a scan ends where the decoders do");
    let tree = Value::fields_to_tree(&values, &message.record.fields);
    Value::fields_from_tree(&tree, &message.record.fields).expect("the JSON form is read back");
}

fn state<P: Protocol, T: Wire>(bytes: &[u8]) {
    let mut records = SCHEMA.entities.iter().chain(&SCHEMA.input);
    let record = records.find(|record| record.name == T::WIRE_NAME).unwrap();
    bare(&record.fields, bytes, decode_fields::<P, T>, encode_fields::<P, T>);
}

fn data<T: Table>(bytes: &[u8]) {
    bare(SCHEMA.tables[T::INDEX as usize].data_fields(), bytes, decode_data::<T>, encode_data::<T>);
}

fn bare<T>(
    fields: &[Field],
    bytes: &[u8],
    decode: fn(&[u8]) -> Result<T, DecodeError>,
    encode: fn(&T, &mut Vec<u8>) -> Result<(), EncodeError>,
) {
    let read = |bytes: &[u8]| dynamic::decode_fields(fields, bytes);
    let Some((typed, values)) = agreed(decode(bytes), read(bytes)) else { return };
    let (mut generated, mut driven) = (Vec::new(), Vec::new());
    encode(&typed, &mut generated).expect("what was received can be sent on");
    dynamic::encode_fields(fields, &values, &mut driven).unwrap();
    assert_alike(&read(&generated).unwrap(), &read(&driven).unwrap());
}

/// Both decoders accept the bytes, or neither does.
fn agreed<T, U>(
    typed: Result<T, DecodeError>,
    driven: Result<U, dynamic::Error>,
) -> Option<(T, U)> {
    match (typed, driven) {
        (Ok(typed), Ok(driven)) => Some((typed, driven)),
        (Err(_), Err(_)) => None,
        (typed, driven) => panic!("{:?}, but {:?}", typed.err(), driven.err()),
    }
}

/// By their text if need be, in which NaN equals itself.
fn assert_alike(generated: &[Value], driven: &[Value]) {
    if generated != driven {
        assert_eq!(format!("{generated:?}"), format!("{driven:?}"));
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    let mut add = |choice: u8, samples: Vec<Vec<u8>>| {
        seeds.extend(samples.iter().map(|bytes| [&[choice], &bytes[..]].concat()));
    };
    add(0, samples(&SCHEMA));
    for (choice, (_, old, new)) in (0x80..).zip(&*TRANSLATIONS) {
        add(choice, [samples(old), samples(new)].concat());
    }
    seeds
}
