//! The Rust types and attributes that only a derive meets.

#![forbid(dead_code, unused_imports)]

use std::collections::{HashMap, HashSet};

use sendtable::{Codec, Entity, Protocol, Wire};
use sendtable_schema::{Side, dynamic};

use crate::encoded;

type Health = u16;

const SLOTS: usize = 2;

#[derive(Clone, Debug, PartialEq, Wire)]
pub struct Odds {
    #[sendtable(skip)]
    pub cache: Vec<usize>,
    #[sendtable(_0 = { max = 3 }, _1 = { max = 4 })]
    pub pair: (u8, String),
    #[sendtable(ok = { type = "u4" })]
    pub outcome: Result<u8, ()>,
    #[sendtable(max = 4)]
    pub name: Box<str>,
    #[sendtable(list = 2)]
    pub path: Box<[i8]>,
    #[sendtable(max = 2)]
    pub blob: Box<[u8]>,
    pub slots: Box<[bool; SLOTS]>,
    #[sendtable(map = 3)]
    pub scores: HashMap<(u8, bool), Health>,
    #[sendtable(set = 3)]
    pub seen: HashSet<u8>,
    pub packed: Packed,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Wire)]
#[repr(C, packed)]
pub struct Packed {
    pub tag: u8,
    #[sendtable(interpolate)]
    pub value: u32,
}

#[derive(Clone, Debug, PartialEq, Wire)]
#[repr(u8)]
pub enum Shape {
    Dot = 4,
    Line(#[sendtable(skip)] f64, u8) = 1 << 4,
}

#[derive(Clone, Debug, PartialEq, Entity)]
pub struct Body {
    #[sendtable(skip)]
    pub handle: usize,
    #[sendtable(interpolate)]
    pub size: (Health, f32),
    pub packed: Packed,
}

sendtable::protocol! {
    pub protocol Rusty;
    channel Events { delivery = "ordered" }
    message Odds { from = "client", channel = Events }
    entity Body;
}

#[test]
fn each_has_the_layout_of_a_schema_type() {
    let schema = Rusty::schema().unwrap();
    let expected = "protocol 0 4096\nchannel Events ordered 262144\n\
        message Odds client 0 Events 262144 {pair:{_0:int(0,3);_1:string(4);};\
        outcome:enum(1,Ok{_0:int(0,15);},Err{});name:string(4);path:list(2,signed(8));blob:bytes(2);\
        slots:array(2,bool);scores:map(3,{_0:int(0,255);_1:bool;},int(0,65535));seen:set(3,int(0,255));\
        packed:{tag:int(0,255);value:int(0,4294967295);};shape:enum(1,Dot{},Line{_1:int(0,255);});}\n\
        entity Body {size:{_0:int(0,65535);_1:f32;};packed:{tag:int(0,255);value:int(0,4294967295);};}\n";
    assert_eq!(schema.canonical(), expected);

    for outcome in [Ok(15), Err(())] {
        let sent = Odds {
            cache: vec![1],
            pair: (3, "four".into()),
            outcome,
            name: "é".into(),
            path: [-1, 1].into(),
            blob: [9].into(),
            slots: Box::new([false, true]),
            scores: HashMap::from([((1, true), 10), ((1, false), 20)]),
            seen: HashSet::from([7, 8, 9]),
            packed: Packed { tag: 1, value: u32::MAX },
            shape: Shape::Line(0.5, 2),
        };
        let bytes = encoded(&FromClient::from(sent.clone()));
        let received = Odds { cache: Vec::new(), shape: Shape::Line(0.0, 2), ..sent };
        assert_eq!(FromClient::decode(&bytes), Ok(received.into()));
        assert!(dynamic::decode_message(&schema, Side::Client, &bytes).is_ok());
    }
}

#[test]
fn tuples_aliases_and_packed_structs_blend() {
    let body = |handle, it: u8| Body {
        handle,
        size: (it.into(), it.into()),
        packed: Packed { tag: 0, value: it.into() },
    };
    let mut blended = body(1, 0);
    blended.blend(&body(2, 8), 0.25);
    assert_eq!(blended, body(1, 2));
}
