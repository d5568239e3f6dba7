//! How a typed front holds its endpoint.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// An endpoint of the front's own, or one shared with a service thread. Every access is one call,
/// so that no borrow outlives the lock.
pub(crate) enum Holder<E> {
    Inline(Box<E>),
    Shared(Arc<Mutex<E>>),
}

impl<E> Holder<E> {
    pub fn new(endpoint: E) -> Self {
        Self::Inline(Box::new(endpoint))
    }

    #[inline]
    pub fn with<R>(&self, call: impl FnOnce(&E) -> R) -> R {
        let guard;
        call(match self {
            Self::Inline(endpoint) => endpoint,
            Self::Shared(shared) => {
                guard = lock(shared);
                &guard
            }
        })
    }

    #[inline]
    pub fn with_mut<R>(&mut self, call: impl FnOnce(&mut E) -> R) -> R {
        let mut guard;
        call(match self {
            Self::Inline(endpoint) => endpoint,
            Self::Shared(shared) => {
                guard = lock(shared);
                &mut guard
            }
        })
    }
}

/// A panic in a user's conversion happens between two changes to the endpoint, never inside one.
pub(crate) fn lock<E>(shared: &Mutex<E>) -> MutexGuard<'_, E> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
