use sendtable::Wire;

#[derive(Wire)]
struct Misspelt {
    #[sendtable(max = 9, clmap)]
    field: String,
}

#[derive(Wire)]
struct QuotedNumber {
    #[sendtable(max = "9")]
    field: String,
}

#[derive(Wire)]
struct Constant {
    #[sendtable(max = LIMIT)]
    field: String,
}

#[derive(Wire)]
struct Expression {
    #[sendtable(max = 9, clamp = 1 < 4)]
    field: String,
}

#[derive(Wire)]
struct Twice {
    #[sendtable(max = 9, max = 10)]
    field: String,
}

#[derive(Wire)]
struct NotForThisType {
    #[sendtable(step = 2)]
    field: u8,
}

#[derive(Wire)]
struct UnknownType {
    #[sendtable(type = "strnig")]
    field: String,
}

#[derive(Wire)]
struct ListOfNoList {
    #[sendtable(list = 4)]
    field: u8,
}

#[derive(Wire)]
struct NothingToClamp {
    #[sendtable(clamp)]
    field: bool,
}

#[derive(Wire)]
struct BlendedText {
    #[sendtable(max = 9, interpolate)]
    field: String,
}

#[derive(Wire)]
struct OwnerOutsideAnEntity {
    #[sendtable(to = "owner")]
    field: u8,
}

#[derive(Wire)]
struct WithWithoutType {
    #[sendtable(with = "convert")]
    field: u8,
}

#[derive(Wire)]
struct RustTwice {
    #[sendtable(rust = "u16")]
    field: u8,
}

#[derive(Wire)]
struct WrongWord {
    #[sendtable(predict = "Linear")]
    field: u8,
}

fn main() {}
