use sendtable::Wire;

#[derive(Wire)]
struct Novel {
    #[sendtable(max = 5000)]
    text: String,
}

#[derive(Wire)]
enum Choice {
    A,
}

#[derive(Clone, Wire)]
struct Door;

sendtable::protocol! {
    protocol Game;
    channel Effects { delivery = "unreliable" }
    message Novel { from = "client", channel = Effects }
    message Choice { from = "client", channel = Effects }
    entity Door;
}

fn main() {}
