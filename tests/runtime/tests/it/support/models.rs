//! Versions with a model that a test has trained.

use std::io::Cursor;
use std::sync::Arc;

use sendtable::__tools::Samples;
use sendtable::Protocol;
use sendtable_schema::{Schema, Versions};

/// The next version of `P`, which has a model trained on these demos and still serves `P` itself.
pub fn trained<P: Protocol>(demos: impl IntoIterator<Item = Vec<u8>>) -> Arc<Versions> {
    let mut samples = Samples::new(P::versions().unwrap()).unwrap();
    demos.into_iter().for_each(|demo| samples.add_demo(Cursor::new(demo), &mut |_, _| {}).unwrap());
    let (model, old) = (samples.train(&mut |_, _| {}).model, P::schema().unwrap());
    assert!(!model.kinds().is_empty());
    let schema =
        Schema { version: old.version + 1, coder_model: Some(Arc::new(model)), ..old.clone() };
    Arc::new(Versions::new(schema, vec![old]).unwrap())
}
