//! Replication through the public API, on the link simulator.

mod budget;
mod entities;
mod inputs;
mod levels;
mod model;
mod references;
mod tables;
mod time;

mod game {
    sendtable::include_protocol!("game");
}

mod wide {
    sendtable::include_protocol!("wide");
}
