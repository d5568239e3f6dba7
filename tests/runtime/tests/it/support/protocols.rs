//! The protocols that the build script generates.

pub mod chat {
    sendtable::include_protocol!("chat");
}

pub mod convoy {
    sendtable::include_protocol!("convoy");
}

pub mod crowd {
    sendtable::include_protocol!("crowd");
}

pub mod crowded {
    sendtable::include_protocol!("crowded");
}

pub mod fleet1 {
    sendtable::include_protocol!("fleet1");
}

pub mod fleet2 {
    sendtable::include_protocol!("fleet2");
}

pub mod fleet3 {
    sendtable::include_protocol!("fleet3");
}

pub mod fog {
    sendtable::include_protocol!("fog");
}

pub mod galaxy {
    sendtable::include_protocol!("galaxy");
}

pub mod game {
    sendtable::include_protocol!("game");
}

pub mod deliveries {
    sendtable::include_protocol!("deliveries");
}

pub mod orbit {
    sendtable::include_protocol!("orbit");
}
pub mod ping {
    sendtable::include_protocol!("ping");
}

pub mod probe {
    sendtable::include_protocol!("probe");
}

pub mod probe_next {
    sendtable::include_protocol!("probe_next");
}

pub mod rewrite {
    sendtable::include_protocol!("rewrite");
}

pub mod shop {
    sendtable::include_protocol!("shop");
}

pub mod showcase {
    sendtable::include_protocol!("showcase");
}

pub mod skirmish {
    sendtable::include_protocol!("skirmish");
}

pub mod source {
    sendtable::include_protocol!("source");
}

pub mod talk {
    sendtable::include_protocol!("talk");
}

pub mod timeline {
    sendtable::include_protocol!("timeline");
}

pub mod v1 {
    sendtable::include_protocol!("v1");
}

pub mod v2 {
    sendtable::include_protocol!("v2");
}

pub mod v3 {
    sendtable::include_protocol!("v3");
}

pub mod vast {
    sendtable::include_protocol!("vast");
}

pub mod wide {
    sendtable::include_protocol!("wide");
}

pub mod world {
    sendtable::include_protocol!("world");
}
