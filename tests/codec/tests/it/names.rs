//! The escape rule, and the crate path option.

use codec_twin::reexported;
use sendtable::{Codec, Protocol};
use test_codec::awkward;

use crate::encoded;

#[test]
fn keywords_are_raw_or_get_an_underscore() {
    let message = awkward::FromClient::Option(awkward::Option {
        r#type: Some(1),
        r#gen: 255,
        self_: awkward::Default::r#type,
        crate_: vec![awkward::Ok { Some: true }],
        __: true,
    });
    assert_eq!(awkward::FromClient::decode(&encoded(&message)), Ok(message));
    assert_eq!(awkward::Default::default(), awkward::Default::Self_);
    assert_eq!(encoded(&awkward::FromClient::Self_(awkward::Self_)).len(), 1);
    assert_eq!([awkward::Clone::SELF_.index(), awkward::Clone::KIND.index()], [0, 4]);
}

#[test]
fn a_default_for_the_whole_protocol_reaches_long_arrays_and_enums_with_data() {
    assert_eq!(awkward::Laden::default(), awkward::Laden::Grid { rows: [[0; 40]; 33] });
    assert_eq!(awkward::Lopsided::default(), awkward::Lopsided::LopsidedTiny);
    assert_eq!(awkward::String::default().text, "");
}

#[test]
fn errors_use_the_schema_s_names() {
    let message = awkward::Option {
        r#type: None,
        r#gen: 0,
        self_: awkward::Default::None,
        crate_: vec![awkward::Ok::default(); 3],
        __: false,
    };
    let error = awkward::FromServer::Option(message).encode(&mut Vec::new()).unwrap_err();
    assert_eq!(error.field(), "Option.crate");
}

#[test]
fn the_runtime_can_be_renamed_and_reexported() {
    let knock = reexported::Knock { words: vec!["hi".into()], door: None };
    assert_eq!(serde_json::to_string(&knock).unwrap(), r#"{"words":["hi"],"door":null}"#);
    assert_eq!(encoded(&reexported::FromServer::Knock(knock)), [0b01001, b'h', b'i', 0]);
    assert!(reexported::Reexported::fingerprint().is_ok());
}
