//! What handles stand for.
//!
//! A handle looks like a pointer and is a number, which is never dereferenced. So one that is null,
//! freed or made up is an error rather than a crash, and each object has a lock of its own.

use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::error::{Result, Status};

const PAGE: usize = 256;
/// How many objects of one type can exist. A handle's remainder by this is its slot.
const SLOTS: usize = PAGE * PAGE;

/// Counts the handles of all types, so that one is never taken for another.
static SERIAL: AtomicUsize = AtomicUsize::new(0);

type Slot<T> = Mutex<Option<(usize, Box<T>)>>;

pub(crate) struct Handles<T> {
    name: &'static str,
    /// Pages are never freed, so finding a slot takes no lock.
    pages: [OnceLock<Vec<Slot<T>>>; PAGE],
    /// How many slots have been used, and which of them are free again.
    used: Mutex<(usize, Vec<usize>)>,
}

impl<T> Handles<T> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, pages: [const { OnceLock::new() }; PAGE], used: Mutex::new((0, Vec::new())) }
    }

    pub fn insert(&self, object: T) -> Result<*mut T> {
        let (count, free) = &mut *lock(&self.used);
        let index = free.pop().unwrap_or(*count);
        if index == SLOTS {
            return Err(Status::Full.because(format_args!("{SLOTS} {}s exist", self.name)));
        }
        *count = (*count).max(index + 1);
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed) % (usize::MAX / SLOTS) + 1;
        let handle = serial * SLOTS + index;
        let new_page = || (0..PAGE).map(|_| Slot::default()).collect();
        let slot = &self.pages[index / PAGE].get_or_init(new_page)[index % PAGE];
        slot.clear_poison();
        *lock(slot) = Some((handle, Box::new(object)));
        Ok(ptr::without_provenance_mut(handle))
    }

    /// Freeing null does nothing.
    pub fn remove(&self, handle: *mut T) -> Result {
        if !handle.is_null() {
            let taken = lock(self.slot(handle)?).take_if(|(own, _)| *own == handle.addr());
            taken.ok_or_else(|| self.unknown(handle))?;
            lock(&self.used).1.push(handle.addr() % SLOTS);
        }
        Ok(())
    }

    #[inline]
    pub fn with<R>(&self, handle: *mut T, call: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let slot = self.slot(handle)?;
        match &mut *lock(slot) {
            Some((own, _)) if *own == handle.addr() && slot.is_poisoned() => {
                Err(Status::Panic.because(format_args!("an earlier bug broke this {}", self.name)))
            }
            Some((own, object)) if *own == handle.addr() => call(object),
            _ => Err(self.unknown(handle)),
        }
    }

    #[inline]
    fn slot(&self, handle: *mut T) -> Result<&Slot<T>> {
        let index = handle.addr() % SLOTS;
        let page = self.pages[index / PAGE].get().ok_or_else(|| self.unknown(handle))?;
        Ok(&page[index % PAGE])
    }

    #[cold]
    fn unknown(&self, handle: *mut T) -> crate::error::Error {
        if handle.is_null() {
            Status::NullPointer.because(format_args!("the {} is null", self.name))
        } else {
            Status::StaleHandle.because(format_args!("the {} was freed, or never made", self.name))
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
