//! The protocol `Wide` with a model.

use std::io::Cursor;
use std::sync::{Arc, LazyLock};

use sendtable::__tools::Samples;
use sendtable::{Protocol, ServerConfig, Time};
use sendtable_schema::coder_model::CoderModel;
use sendtable_schema::{Schema, Versions};

use crate::game::{Game, Host, WIDE};
use crate::net::TICK;
use crate::protocols::wide::Wide;

pub static WIDE_MODEL: LazyLock<CoderModel> = LazyLock::new(|| {
    let mut host = Host::new(&WIDE, ServerConfig::default());
    let recorder = host.server.record(Vec::new());
    (0..400).for_each(|tick| host.tick(Time::ZERO + TICK * tick));
    let mut samples = Samples::new(Wide::versions().unwrap()).unwrap();
    samples.add_demo(Cursor::new(recorder.finish().unwrap()), &mut |_, _| {}).unwrap();
    let model = samples.train(&mut |_, _| {}).model;
    assert!(!model.kinds().is_empty());
    model
});

pub static WIDE_WITH_MODEL: LazyLock<Arc<Versions>> =
    LazyLock::new(|| wide_with(WIDE_MODEL.clone()));

pub fn wide_with(model: CoderModel) -> Arc<Versions> {
    let schema = Schema { coder_model: Some(Arc::new(model)), ..Wide::schema().unwrap() };
    Arc::new(Versions::new(schema, Vec::new()).unwrap())
}
