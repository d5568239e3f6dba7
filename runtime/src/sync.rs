//! Locking that survives a panic in the game's own code.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic in a user's conversion happens between two changes to the endpoint, never inside one.
pub(crate) fn lock<E: ?Sized>(shared: &Mutex<E>) -> MutexGuard<'_, E> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
