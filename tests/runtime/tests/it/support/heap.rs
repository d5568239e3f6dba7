//! The heap that one test's threads use together.
//!
//! `allocation_counter` counts for each thread, so other tests never disturb it. A test with one
//! thread calls it directly.

use std::io;
use std::sync::{Arc, Mutex};

use sendtable::{Address, Carrier, Endpoint, StreamState, Time};

/// Adds up what is allocated and freed inside [`Self::measure`], on any thread.
#[derive(Clone, Default)]
pub struct HeapMeter(Arc<Mutex<Growth>>);

#[derive(Default)]
struct Growth {
    bytes: i64,
    peak_bytes: i64,
}

impl HeapMeter {
    pub fn measure<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut result = None;
        let used = allocation_counter::measure(|| result = Some(work()));
        let mut growth = self.0.lock().unwrap();
        growth.peak_bytes = growth.peak_bytes.max(growth.bytes + used.bytes_max as i64);
        growth.bytes += used.bytes_current;
        result.unwrap()
    }

    /// Measures a service thread, which sends and receives only through its carrier.
    pub fn metered<C: Carrier>(&self, carrier: C) -> Metered<C> {
        Metered { carrier, meter: self.clone() }
    }

    pub fn reset(&self) {
        *self.0.lock().unwrap() = Growth::default();
    }

    /// The most bytes by which the heap has exceeded its size at the last reset.
    pub fn peak_growth(&self) -> i64 {
        self.0.lock().unwrap().peak_bytes
    }
}

pub struct Metered<C> {
    carrier: C,
    meter: HeapMeter,
}

impl<C: Carrier> Carrier for Metered<C> {
    fn carries(&self, to: Address) -> bool {
        self.carrier.carries(to)
    }

    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.meter.measure(|| self.carrier.receive(endpoint, now))
    }

    fn transmit(&mut self, to: Address, datagram: &[u8], now: Time) -> StreamState {
        self.meter.measure(|| self.carrier.transmit(to, datagram, now))
    }

    fn flush(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.meter.measure(|| self.carrier.flush(endpoint, now))
    }

    fn send(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.meter.measure(|| self.carrier.send(endpoint, now))
    }
}
