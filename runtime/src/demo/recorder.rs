//! Recording, as a game sees it.

use std::fmt;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use super::DemoOrigin;
use super::writer::DemoWriter;
use crate::endpoint::{ClientEndpoint, ServerEndpoint};
use crate::replication::{Observer, Observers};
use crate::sync::lock;

/// A recording in progress, from [`Server::record`](crate::Server::record) or
/// [`Client::record`](crate::Client::record).
///
/// The server or client gathers the demo in memory and never touches the output. The recorder
/// writes it out when asked, from any thread, so a slow disk holds up only its caller.
///
/// ```no_run
/// use std::fs::File;
/// use sendtable::{Protocol, Server, Ticker};
///
/// # fn run<Arena: Protocol>(server: &mut Server<Arena>) -> std::io::Result<()> {
/// let mut recorder = server.record(File::create("match.demo")?);
/// let mut ticker = Ticker::new(60);
/// for _ in 0..3600 {
///     server.end_tick(ticker.wait());
///     recorder.write()?;
/// }
/// recorder.finish()?;
/// # Ok(())
/// # }
/// ```
///
/// Dropping it finishes the demo too, but then an error is only logged.
#[must_use = "dropping a recorder ends its recording"]
pub struct Recorder<W: Write> {
    writer: Arc<Mutex<DemoWriter>>,
    /// `None` once `finish` has taken it.
    out: Option<W>,
    /// Bytes from the writer, and how many of them the output has accepted.
    pending: Vec<u8>,
    accepted: usize,
}

impl<W: Write> Recorder<W> {
    fn new(writer: DemoWriter, out: W) -> Self {
        Self {
            writer: Arc::new(Mutex::new(writer)),
            out: Some(out),
            pending: Vec::new(),
            accepted: 0,
        }
    }

    /// Writes and flushes the records that are complete. Call it every tick, or at least every few
    /// seconds: a record holds up to half a second, and a crash loses what has not been written.
    ///
    /// # Errors
    ///
    /// The output's own. Nothing is lost, and the next call goes on at the same byte. But once
    /// 128 MiB are waiting the recording ends, which is reported as
    /// [`OutOfMemory`](io::ErrorKind::OutOfMemory) after all that came before has been written.
    pub fn write(&mut self) -> io::Result<()> {
        self.drain()?;
        let failure = {
            let mut writer = lock(&self.writer);
            writer.take(&mut self.pending);
            writer.failure
        };
        self.drain()?;
        failure.map_or(Ok(()), |text| Err(io::Error::new(io::ErrorKind::OutOfMemory, text)))
    }

    /// Ends the recording without writing. The demo is complete after the next
    /// [`write`](Self::write) that succeeds.
    pub fn stop(&mut self) {
        lock(&self.writer).end();
    }

    /// Whether it has been stopped, or the client's session is over.
    pub fn is_stopped(&self) -> bool {
        lock(&self.writer).is_ended
    }

    /// Ends the recording, writes the rest with its index, and returns the output.
    ///
    /// To be able to try again after an error, use [`stop`](Self::stop) and
    /// [`write`](Self::write) first.
    pub fn finish(mut self) -> io::Result<W> {
        self.stop();
        let written = self.write();
        let out = self.out.take().expect("only `finish` takes the output");
        written.map(|()| out)
    }

    fn drain(&mut self) -> io::Result<()> {
        let Some(out) = self.out.as_mut().filter(|_| !self.pending.is_empty()) else {
            return Ok(());
        };
        while self.accepted < self.pending.len() {
            match out.write(&self.pending[self.accepted..]) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(len) => self.accepted += len,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        out.flush()?;
        self.pending.clear();
        self.accepted = 0;
        Ok(())
    }
}

impl<W: Write> Drop for Recorder<W> {
    fn drop(&mut self) {
        if self.out.is_some() {
            self.stop();
            if let Err(error) = self.write() {
                tracing::error!(%error, "a demo could not be finished");
            }
        }
    }
}

impl<W: Write> fmt::Debug for Recorder<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("is_stopped", &self.is_stopped()).finish_non_exhaustive()
    }
}

impl ServerEndpoint {
    /// Starts recording the whole world and the broadcasts, with the present tick.
    pub fn record<W: Write>(&mut self, out: W) -> Recorder<W> {
        let recorder =
            Recorder::new(DemoWriter::new(DemoOrigin::Server, self.observed_version()), out);
        self.add_observers(Observers::of(&recorder.writer));
        recorder
    }
}

impl ClientEndpoint {
    /// Starts recording what this client sees in the present session, or else in the next.
    pub fn record<W: Write>(&mut self, out: W) -> Recorder<W> {
        let recorder =
            Recorder::new(DemoWriter::new(DemoOrigin::Client, self.observed_version()), out);
        self.add_observers(Observers::of(&recorder.writer));
        recorder
    }
}
