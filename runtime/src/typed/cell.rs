//! How a `Server` or `Client` holds its endpoint.

#[cfg(feature = "service")]
use std::sync::Arc;
#[cfg(feature = "service")]
use std::sync::Mutex;
#[cfg(feature = "service")]
use std::sync::atomic::{AtomicBool, Ordering};

#[cfg(feature = "service")]
use crate::sync::lock;

/// An endpoint with one owner, or one shared with a service thread. Every access is one call,
/// so that no borrow outlives the lock.
pub(crate) enum EndpointCell<E> {
    Inline(Box<E>),
    #[cfg(feature = "service")]
    Shared(Arc<Shared<E>>),
    /// Only inside `share`.
    #[cfg(feature = "service")]
    Moving,
}

#[cfg(feature = "service")]
pub(crate) struct Shared<E> {
    pub endpoint: Mutex<E>,
    /// Set by each of the game's changes, and cleared by the thread.
    pub is_active: AtomicBool,
}

impl<E> EndpointCell<E> {
    pub fn new(endpoint: E) -> Self {
        Self::Inline(Box::new(endpoint))
    }

    #[inline]
    pub fn with<R>(&self, call: impl FnOnce(&E) -> R) -> R {
        #[cfg(feature = "service")]
        let guard;
        call(match self {
            Self::Inline(endpoint) => endpoint,
            #[cfg(feature = "service")]
            Self::Shared(shared) => {
                guard = lock(&shared.endpoint);
                &guard
            }
            #[cfg(feature = "service")]
            Self::Moving => unreachable!(),
        })
    }

    #[inline]
    pub fn with_mut<R>(&mut self, call: impl FnOnce(&mut E) -> R) -> R {
        #[cfg(feature = "service")]
        let mut guard;
        call(match self {
            Self::Inline(endpoint) => endpoint,
            #[cfg(feature = "service")]
            Self::Shared(shared) => {
                shared.is_active.store(true, Ordering::Relaxed);
                guard = lock(&shared.endpoint);
                &mut guard
            }
            #[cfg(feature = "service")]
            Self::Moving => unreachable!(),
        })
    }

    /// A second hold on the endpoint, unless there is one already.
    #[cfg(feature = "service")]
    pub fn share(&mut self) -> Option<Arc<Shared<E>>> {
        let shared = match std::mem::replace(self, Self::Moving) {
            Self::Inline(endpoint) => {
                Arc::new(Shared { endpoint: Mutex::new(*endpoint), is_active: false.into() })
            }
            Self::Shared(shared) => shared,
            Self::Moving => unreachable!(),
        };
        let second = (Arc::strong_count(&shared) == 1).then(|| Arc::clone(&shared));
        *self = Self::Shared(shared);
        second
    }
}
