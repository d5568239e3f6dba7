//! The thread that follows the `GameServer` resource.

use std::io::{BufRead, BufReader, Read};

use super::outbox::Retry;
use super::shared::Shared;
use super::sidecar::{Sidecar, WATCH_PATH, unreachable};
use super::{Error, Event, GameServer};

/// Kubernetes stores no resource this large.
const MAX_UPDATE_BYTES: usize = 2 << 20;

pub(super) fn run(shared: &Shared, sidecar: &Sidecar) {
    let mut retry = Retry::default();
    while !shared.wait_until(retry.delay, |inner| inner.is_stopped).is_stopped {
        if let Err(error) = follow(shared, sidecar, &mut retry) {
            shared.lock().report(retry.fail(error));
        }
    }
}

/// Reads one stream. Each starts with the present state, so a new one makes up for a gap.
fn follow(shared: &Shared, sidecar: &Sidecar, retry: &mut Retry) -> Result<(), Error> {
    let mut stream = BufReader::new(sidecar.watch()?);
    let mut line = Vec::new();
    loop {
        line.clear();
        let read = stream.by_ref().take(MAX_UPDATE_BYTES as u64).read_until(b'\n', &mut line);
        match read.map_err(ureq::Error::from) {
            Ok(0) => return Err(unreachable(WATCH_PATH, "the stream has ended")),
            Ok(MAX_UPDATE_BYTES) => return Err(Error::BadUpdate("it reaches 2 MiB".to_owned())),
            Ok(_) => {}
            Err(ureq::Error::Timeout(_)) => return Ok(()),
            Err(cause) => return Err(unreachable(WATCH_PATH, cause)),
        }
        let game_server = GameServer::from_update(&line)?;
        *retry = Retry::default();

        let mut inner = shared.lock();
        if inner.is_stopped {
            return Ok(());
        }
        if game_server.is_allocated_since(inner.game_server.as_ref()) {
            inner.outbox.note_allocation();
            inner.emit(Event::Allocated(game_server.clone()));
        }
        inner.game_server = Some(game_server);
    }
}
