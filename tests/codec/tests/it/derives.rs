//! What only the derives have: joining types into a schema, the export and the lock's guard.

use std::fs;
use std::panic::catch_unwind;

use codec_twin::everything as twin;
use sendtable::{Codec, Protocol};
use sendtable_schema::{Verdict, compare};
use test_codec::everything::Everything;

use crate::encoded;

#[test]
fn both_front_ends_give_one_pinned_fingerprint() {
    let [file, derived] = [Everything::schema(), twin::Everything::schema()].map(Result::unwrap);
    assert_eq!(file.canonical(), derived.canonical());
    assert_eq!(compare(&file, &[], &derived).report.verdict(), Verdict::Same);
    assert_eq!(Everything::fingerprint(), Ok(0xea62_1f9f_b66a_aaee));
    assert_eq!(twin::Everything::fingerprint(), Everything::fingerprint());
}

#[test]
fn an_export_is_the_same_protocol_as_a_schema_file() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/twin/exported.toml");
    sendtable::check_export::<twin::Everything>(path);
    let schema = sendtable_codegen::__private::parse(&fs::read_to_string(path).unwrap()).unwrap();
    assert_eq!(Ok(schema.fingerprint()), Everything::fingerprint());
}

mod shapes {
    use sendtable::Wire;

    pub mod red {
        #[derive(sendtable::Wire)]
        pub struct Paint(pub bool);

        #[derive(sendtable::Wire)]
        pub struct Tick(pub bool);
    }

    pub mod blue {
        #[derive(sendtable::Wire)]
        pub struct Paint(pub u8);
    }

    macro_rules! declare {
        ($name:ident: $ty:ty, $len:literal) => {
            #[derive(Wire)]
            pub struct $name {
                #[sendtable(list = $len)]
                pub items: Vec<$ty>,
            }
        };
    }

    declare!(Declared: Option<bool>, 3);

    /// Has none of the standard traits.
    #[derive(Wire)]
    pub struct Paint {
        pub red: red::Paint,
        pub r#type: blue::Paint,
        #[sendtable(name = "self", type = red::Tick)]
        pub this: red::Tick,
        pub declared: Declared,
        #[sendtable(type = "u8", array = 4)]
        pub address: Address,
    }

    #[derive(Clone)]
    pub struct Address(pub u32);

    impl From<Address> for [u8; 4] {
        fn from(address: Address) -> Self {
            address.0.to_be_bytes()
        }
    }

    impl From<[u8; 4]> for Address {
        fn from(octets: [u8; 4]) -> Self {
            Self(u32::from_be_bytes(octets))
        }
    }

    sendtable::protocol! {
        pub protocol Shapes { derive = ["Default"] }
        channel Events { delivery = "ordered" }
        message Paint { from = "client", channel = Events }
    }
}

#[test]
fn types_of_one_name_in_different_modules_stay_apart() {
    use shapes::*;
    let paint = FromClient::Paint(Paint {
        red: red::Paint(true),
        r#type: blue::Paint(0xff),
        this: red::Tick(false),
        declared: Declared { items: vec![None, Some(true)] },
        address: Address(0),
    });
    let bytes = encoded(&paint);
    assert_eq!(bytes, [0xff, 0b0110_1001, 0, 0, 0, 0]);
    assert_eq!(encoded(&FromClient::decode(&bytes).unwrap()), bytes);

    let schema = Shapes::schema().unwrap();
    let fields = &schema.messages[0].record.fields;
    let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
    assert_eq!(names, ["red", "type", "self", "declared", "address"]);
    let side = sendtable_schema::Side::Client;
    assert!(sendtable_schema::dynamic::decode_message(&schema, side, &bytes).is_ok());
}

mod invalid {
    #[derive(sendtable::Wire)]
    pub enum Mode {
        On,
        Off,
    }

    #[derive(sendtable::Wire)]
    pub struct Switch {
        #[sendtable(default = "Of")]
        pub mode: Mode,
    }

    sendtable::protocol! {
        pub protocol Invalid;
        channel Events { delivery = "ordered" }
        message Switch { from = "client", channel = Events }
    }
}

#[test]
fn a_mistake_across_types_is_reported_on_first_use() {
    let error = invalid::Invalid::fingerprint().unwrap_err().to_string();
    assert!(error.contains("`Switch.mode`") && error.contains("Of"), "{error}");
}

/// A protocol whose version 1, with one `u8` field, is in the lock.
macro_rules! release {
    ($module:ident, { $($options:tt)* }, { $($fields:tt)* }) => {
        mod $module {
            #[derive(sendtable::Wire)]
            pub struct Say {
                $($fields)*
            }

            sendtable::protocol! {
                pub protocol Locked { $($options)* }
                channel Events { delivery = "ordered" }
                message Say { from = "client", channel = Events }
            }
        }
    };
}

release!(same, { lock = "schemas/locked.lock" }, { volume: u8 });
release!(unlocked, {}, { volume: u8 });
release!(changed, { lock = "schemas/locked.lock" }, { volume: u16 });
release!(breaking, { lock = "schemas/locked.lock", version = 2 }, { volume: u8, pitch: u8 });
release!(compatible, { lock = "schemas/locked.lock", version = 2 }, {
    #[sendtable(renamed_from = "volume")]
    loudness: u8,
    #[sendtable(default = 7)]
    pitch: u8,
});

#[test]
fn the_lock_guards_a_derived_protocol() {
    assert_eq!(same::Locked::fingerprint(), unlocked::Locked::fingerprint());
    let changed = changed::Locked::fingerprint().unwrap_err().to_string();
    assert!(changed.contains("Say.volume") && changed.contains("version"), "{changed}");
    let breaking = breaking::Locked::fingerprint().unwrap_err().to_string();
    assert!(breaking.contains("Say.pitch") && breaking.contains("default"), "{breaking}");

    let versions = compatible::Locked::versions().unwrap();
    let [_, old] = versions.served() else { panic!("both versions are served") };
    let (up, mut bytes) = (&old.translation.as_ref().unwrap().up, Vec::new());
    up.message(sendtable_schema::Side::Client, &[3], &mut bytes).unwrap();
    assert_eq!(bytes, [3, 7]);
}

#[test]
fn the_one_line_test_fails_on_a_lock_that_is_broken_or_ignored() {
    let failure = |check: fn(String)| {
        let path = format!("{}/schemas/locked.toml", env!("CARGO_MANIFEST_DIR"));
        *catch_unwind(|| check(path)).unwrap_err().downcast::<String>().unwrap()
    };
    sendtable::check_export::<same::Locked>("schemas/locked.toml");
    assert!(failure(sendtable::check_export::<unlocked::Locked>).contains("ignores its lock"));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("locked.toml");
    let panic = catch_unwind(|| sendtable::check_export::<changed::Locked>(&path)).unwrap_err();
    assert!(panic.downcast::<String>().unwrap().contains("Say.volume"));
}
