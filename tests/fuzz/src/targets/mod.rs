//! One target for each parser.

pub mod demo;
pub mod ffi;
pub mod handshake;
pub mod lock;
pub mod master;
pub mod message;
pub mod model;
pub mod online;
pub mod packet;
pub mod query;
pub mod relay;
pub mod schema;
pub mod snapshot;
pub mod text;
pub mod turn;
pub mod web;

/// Seeds are made with today's API, flags and files, so a change to those can break a target.
#[test]
fn every_target_takes_its_seeds() {
    let targets = [
        demo::TARGET,
        ffi::TARGET,
        handshake::TARGET,
        lock::TARGET,
        master::TARGET,
        message::TARGET,
        model::TARGET,
        online::TARGET,
        packet::TARGET,
        query::TARGET,
        relay::TARGET,
        schema::TARGET,
        snapshot::TARGET,
        text::TARGET,
        turn::TARGET,
        web::TARGET,
    ];
    for target in targets {
        let seeds = (target.seeds)();
        assert!(!seeds.is_empty(), "{} has no seeds", target.name);
        seeds.iter().for_each(|seed| target.check(seed));
    }
}
