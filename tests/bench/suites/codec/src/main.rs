//! The `codec` benchmark: four message shapes, one message at a time into a reused buffer.

mod derived;
mod harness;
mod ours;
mod peers;
mod protobuf;
mod protobuf_codes;
mod quantised;
mod shapes;

use bench_report::Report;
use fastrand::Rng;

use crate::harness::Case;
use crate::ours::{Ours, Translated, converted, locked, plain};
use crate::peers::{
    Bitcode, Postcard, Prost, Quantised, QuantisedBitcode, QuantisedProst, Wincode, with_id,
};
use crate::quantised::Quantise;
use crate::shapes::Player;

const VALUES: usize = 4096;

/// The case of one shape, with every subject entered.
macro_rules! case {
    ($shape:ident, $wincode:ty, $received:expr) => {{
        let mut rng = Rng::with_seed(1);
        let values = (0..VALUES).map(|_| shapes::$shape(&mut rng)).collect();
        let mut case = Case::new(stringify!($shape), values);
        case.add("sendtable", Ours::default(), plain::$shape, $received);
        case.add("sendtable-derive", Ours::default(), derived::$shape, $received);
        case.add("sendtable-locked", Ours::default(), locked::$shape, $received);
        case.add("wincode", <$wincode>::default(), Clone::clone, $received);
        case.add("wincode-raw", Wincode::default(), Clone::clone, Clone::clone);
        case.add("bitcode", Bitcode::default(), with_id, Clone::clone);
        case.add("postcard", Postcard::default(), Clone::clone, Clone::clone);
        case.add("prost", Prost::default(), protobuf::$shape, Clone::clone);
        case
    }};
}

/// The case of a shape with floats, in which every peer is also entered behind our quantiser.
macro_rules! quantised_case {
    ($shape:ident) => {{
        let mut case = case!($shape, Quantised<Wincode>, Quantise::received);
        let received = Quantise::received;
        case.add("bitcode-quantised", QuantisedBitcode::default(), Clone::clone, received);
        case.add("postcard-quantised", Quantised::<Postcard>::default(), Clone::clone, received);
        case.add("prost-quantised", QuantisedProst::default(), Clone::clone, received);
        case
    }};
}

fn main() {
    let mut report = Report::default();
    quantised_case!(command).run(1024, 300, &mut report);

    let mut player = quantised_case!(player);
    let through_version_1 =
        |it: &Player| Player { armour: 0, ammo: it.ammo.min(500), ..it.received() };
    let translated = Translated::new::<locked::Shapes>();
    player.add("sendtable-translated", translated, locked::player, through_version_1);
    let through_conversions = |it: &Player| {
        let life = u16::from(it.health) + u16::from(it.armour);
        Player {
            health: life.min(200) as u8,
            armour: life.saturating_sub(200) as u8,
            ..it.received()
        }
    };
    let converted = Translated::new::<converted::Shapes>();
    player.add("sendtable-converted", converted, converted::player, through_conversions);
    player.run(1024, 300, &mut report);

    case!(chat, Wincode, Clone::clone).run(1024, 300, &mut report);
    quantised_case!(list).run(16, 12, &mut report);
    report.print();
}
