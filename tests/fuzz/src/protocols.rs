//! The generated code.

#![allow(dead_code)]

pub mod everything {
    sendtable::include_protocol!("everything");
}

pub mod skirmish {
    sendtable::include_protocol!("skirmish");
}

pub mod v1 {
    sendtable::include_protocol!("v1");
}

pub mod v3 {
    sendtable::include_protocol!("v3");
}

pub mod wide {
    sendtable::include_protocol!("wide");
}
