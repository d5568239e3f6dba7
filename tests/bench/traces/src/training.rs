//! Trains a model as `sendtable train` does, but in memory, since the data is not there at build time.

use std::io::Cursor;
use std::sync::Arc;

use sendtable::__tools::Samples;
use sendtable::__tools::schema::{Schema, Versions};
use sendtable::Protocol;

/// The version of `P` that has a model trained on this demo.
pub fn with_model<P: Protocol>(demo: &[u8]) -> Arc<Versions> {
    let mut samples = Samples::new(P::versions().unwrap()).unwrap();
    samples.add_demo(Cursor::new(demo), &mut |_, _| {}).unwrap();
    let model = samples.train(&mut |_, _| {}).model;
    let schema = Schema { coder_model: Some(Arc::new(model)), ..P::schema().unwrap() };
    Arc::new(Versions::new(schema, Vec::new()).unwrap())
}
