use sendtable::Wire;

#[derive(Wire)]
struct Say;

#[derive(Wire)]
struct HTTPPing;

#[derive(Wire)]
struct HttpPing;

sendtable::protocol! {
    channel Events { delivery = "ordered" }
}

sendtable::protocol! {
    protocol A;
    mesage Say;
}

sendtable::protocol! {
    protocol B;
    channel Events { delivery = "Ordered" }
}

sendtable::protocol! {
    protocol C;
    channel Events { delivery = "ordered" }
    message Say { from = "client", channel = Event }
}

sendtable::protocol! {
    protocol D;
    channel Events { delivery = "ordered" }
    message Say { channel = Events }
}

sendtable::protocol! {
    protocol E;
    channel Events { delivery = "ordered" }
    message Say { from = "both", channel = Events, id = 1 }
    message HttpPing { from = "client", channel = Events, id = 1 }
}

sendtable::protocol! {
    protocol F;
    channel Events { delivery = "ordered" }
    message HTTPPing { from = "client", channel = Events }
    message HttpPing { from = "client", channel = Events }
}

sendtable::protocol! {
    protocol G;
    table FromClient { max = 4, max_len = 4 }
}

sendtable::protocol! {
    protocol H;
    table Assets { max = 4 }
}

sendtable::protocol! {
    protocol I { version = 1, oldest = 2 }
}

sendtable::protocol! {
    protocol J { lock = "missing.lock" }
}

sendtable::protocol! {
    protocol K;
    input Say;
    input HttpPing;
}

fn main() {}
