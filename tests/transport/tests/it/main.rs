//! Tests of everything around an established session, on the public API.

mod admission;
mod attacks;
mod closing;
mod handshake;
mod moving;
mod sending;
mod support;
mod udp;

mod probe {
    sendtable::include_protocol!("probe");
}

mod probe_next {
    sendtable::include_protocol!("probe_next");
}

mod ping {
    sendtable::include_protocol!("ping");
}
