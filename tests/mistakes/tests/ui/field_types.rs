use sendtable::Wire;

const LEN: usize = 4;

#[derive(Wire)]
struct Size {
    field: usize,
}

#[derive(Wire)]
struct Borrowed {
    field: &'static str,
}

#[derive(Wire)]
struct Tuple {
    field: (u8, u8),
}

#[derive(Wire)]
struct Map {
    field: std::collections::HashMap<u8, u8>,
}

#[derive(Wire)]
struct NamedLength {
    field: [u8; LEN],
}

#[derive(Wire)]
struct Recursive {
    field: Option<Box<Recursive>>,
}

fn main() {}
