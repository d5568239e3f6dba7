//! A carrier inside a resource.

use std::sync::{Mutex, PoisonError};

use sendtable::Carrier;

/// The mutex is never locked. It makes any carrier `Sync`, as a resource must be.
pub(crate) struct AnyCarrier(Mutex<Box<dyn Carrier + Send>>);

impl AnyCarrier {
    pub fn new(carrier: impl Carrier + Send + 'static) -> Self {
        Self(Mutex::new(Box::new(carrier)))
    }

    pub fn get(&mut self) -> &mut dyn Carrier {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).as_mut()
    }
}
