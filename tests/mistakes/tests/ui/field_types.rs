use sendtable::Wire;

const LEN: usize = 0;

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
    field: (u8, String),
}

#[derive(Wire)]
struct Map {
    field: std::collections::HashMap<u8, u8>,
}

#[derive(Wire)]
#[sendtable(bits = LEN)]
enum NamedWidth {
    One,
}

#[derive(Wire)]
struct SkippedAndSent {
    #[sendtable(skip, max = 4)]
    field: u8,
}

#[derive(Wire)]
struct Recursive {
    field: Option<Box<Recursive>>,
}

fn main() {}
