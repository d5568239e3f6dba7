use sendtable::{Entity, Input, Wire};

#[derive(Wire)]
struct Generic<T> {
    field: T,
}

#[derive(Wire)]
union Union {
    field: u8,
}

#[derive(Wire)]
enum NoVariants {}

#[derive(Wire)]
#[sendtable(bits = 1)]
enum TooNarrow {
    A,
    B,
    C,
}

#[derive(Wire)]
#[sendtable(names = [Jump, Fire])]
struct SignedFlags(i8);

#[derive(Wire)]
#[sendtable(upgrade = { field = old.sqrt() })]
struct OddConversion {
    field: u8,
}

#[derive(Wire)]
enum BadFallback {
    Pistol,
    #[sendtable(fallback = "Pistl")]
    Railgun,
}

#[derive(Wire)]
struct OneNameTwice {
    health: u8,
    #[sendtable(name = "health")]
    armour: u8,
}

#[derive(Wire)]
#[sendtable(transparent)]
struct NotTransparent(u8, u8);

#[derive(Wire)]
#[sendtable(from = "client")]
struct RoutedHere;

#[derive(Entity)]
enum EnumEntity {
    A,
}

#[derive(Entity)]
struct RefusingEntity {
    #[sendtable(max = 9, outside = "refuse")]
    field: u8,
}

#[derive(Input)]
struct HugeInput {
    field: [u64; 100],
}

fn main() {}
