use sendtable::Wire;

#[derive(Wire)]
struct UnboundedString {
    field: String,
}

#[derive(Wire)]
struct UnboundedBytes {
    field: Vec<u8>,
}

#[derive(Wire)]
struct UnboundedList {
    field: Vec<u16>,
}

#[derive(Wire)]
struct UnboundedInnerList {
    #[sendtable(list = 4)]
    field: Vec<Vec<u16>>,
}

#[derive(Wire)]
struct MaxBeyondTheType {
    #[sendtable(max = 256)]
    field: u8,
}

#[derive(Wire)]
struct SwappedBounds {
    #[sendtable(min = 9, max = 1)]
    field: u8,
}

#[derive(Wire)]
struct NoStep {
    #[sendtable(min = 0, max = 1)]
    field: f32,
}

#[derive(Wire)]
struct ZeroStep {
    #[sendtable(min = 0, max = 1, step = 0)]
    field: f32,
}

#[derive(Wire)]
struct TooManySteps {
    #[sendtable(min = 0, max = 1e9, step = 0.001)]
    field: f32,
}

#[derive(Wire)]
struct AngleWithoutBits {
    #[sendtable(type = "angle")]
    field: f32,
}

#[derive(Wire)]
struct QuatTooWide {
    #[sendtable(type = "quat", bits = 40)]
    field: [f32; 4],
}

#[derive(Wire)]
struct ItemsOfNoBits {
    #[sendtable(min = 5, max = 5, list = 9)]
    field: Vec<u8>,
}

#[derive(Wire)]
struct BadDefault {
    #[sendtable(max = 9, default = 10)]
    field: u8,
}

fn main() {}
