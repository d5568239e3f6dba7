use sendtable::{Entry, Id, Wire};

#[derive(Clone)]
struct Plain;

#[derive(Wire)]
struct Code(u8);

mod wide {
    pub fn to_wire(_: &super::Plain) -> u8 {
        0
    }

    pub fn from_wire(_: u8) -> u64 {
        0
    }
}

#[derive(Wire)]
struct NotWire {
    field: Plain,
}

#[derive(Wire)]
struct NoConversion {
    #[sendtable(type = Code)]
    field: Plain,
}

#[derive(Wire)]
struct NoSuchModule {
    #[sendtable(type = "u8", with = "nowhere")]
    field: Plain,
}

#[derive(Wire)]
struct WrongSignature {
    #[sendtable(type = "u8", with = wide)]
    field: Plain,
}

#[derive(Wire)]
struct RefToNoEntity {
    field: Id<Plain>,
}

#[derive(Wire)]
struct EntryOfNoTable {
    field: Entry<Plain>,
}

fn main() {}
