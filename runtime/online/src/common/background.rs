//! Calls that may block, kept out of the game's frame.

use std::io;
use std::sync::mpsc::{self, Receiver, TryRecvError};

/// A result that a short-lived thread is working out.
pub struct Background<T>(Receiver<io::Result<T>>);

impl<T: Send + 'static> Background<T> {
    pub fn spawn(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::sync_channel(1);
        let thread = std::thread::Builder::new().name("sendtable-online".to_owned());
        // A thread that cannot start drops the sender, which `poll` reports.
        let _ = thread.spawn(move || _ = sender.send(work()));
        Self(receiver)
    }

    pub fn ready(value: T) -> Self {
        let (sender, receiver) = mpsc::sync_channel(1);
        let _ = sender.send(Ok(value));
        Self(receiver)
    }

    /// Empties `slot` when its result has come.
    pub fn poll(slot: &mut Option<Self>) -> Option<io::Result<T>> {
        let outcome = match slot.as_ref()?.0.try_recv() {
            Ok(outcome) => outcome,
            Err(TryRecvError::Empty) => return None,
            Err(TryRecvError::Disconnected) => Err(io::Error::other("cannot start a thread")),
        };
        *slot = None;
        Some(outcome)
    }
}
