//! Recording and playing demos.

use std::fs::File;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Duration;

use sendtable::__tools::{ClientEndpoint, DemoPlayer};
use sendtable::{DemoError, GroupId, Recorder, Tick};

use super::config::ClientConfig;
use crate::endpoint::{ENDPOINTS, Endpoint, Role, on};
use crate::error::{Result, Status, guard};
use crate::foreign::{Bytes, ZeroEnded, out};
use crate::protocol::Protocol;

/// A demo, and how far it has been played.
#[repr(C)]
pub struct DemoInfo {
    /// Its first tick.
    first_tick: u64,
    /// Its last.
    last_tick: u64,
    /// The last that has been played.
    tick: u64,
    /// The version of the protocol that it was recorded in.
    version: u32,
    /// Whether its recording was finished.
    is_complete: bool,
    /// Whether it has been played to its end.
    is_finished: bool,
    /// For the members of later releases.
    reserved: [u64; 4],
}

fn open(path: ZeroEnded, open: impl FnOnce(&str) -> std::io::Result<File>) -> Result<File> {
    let path = path.get()?;
    open(path).map_err(|error| Status::Io.because(format_args!("cannot open `{path}`: {error}")))
}

fn recorder(endpoint: &mut Endpoint) -> Result<&mut Recorder<File>> {
    let missing = || Status::InvalidArgument.because("the endpoint is not recording");
    endpoint.io.recorder.as_mut().ok_or_else(missing)
}

fn on_demo(
    demo: *mut Endpoint,
    body: impl FnOnce(&mut DemoPlayer<File>, &mut ClientEndpoint) -> Result,
) -> Status {
    on(demo, |Endpoint { io, role, .. }| {
        let missing = || Status::WrongEndpoint.because("this call is for a demo");
        body(io.player.as_mut().ok_or_else(missing)?, role.client()?)
    })
}

fn played(outcome: std::result::Result<(), DemoError>) -> Result {
    Ok(outcome?)
}

/// Starts recording to a file, which is replaced: a server's whole world, or what a client sees.
/// An endpoint has one recording at a time.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_start_recording(endpoint: *mut Endpoint, path: ZeroEnded) -> Status {
    on(endpoint, |endpoint| {
        if endpoint.io.recorder.is_some() {
            return Err(Status::InvalidArgument.because("the endpoint is already recording"));
        }
        let file = open(path, |path| File::create(path))?;
        endpoint.io.recorder = Some(match &mut endpoint.role {
            Role::Server(server) => server.record(file),
            Role::Client(client) => client.record(file),
        });
        Ok(())
    })
}

/// Writes what has been recorded. Call it at least every few seconds. After an error nothing is
/// lost, and the next call goes on at the same byte.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_write_recording(endpoint: *mut Endpoint) -> Status {
    on(endpoint, |endpoint| Ok(recorder(endpoint)?.write()?))
}

/// Ends the recording, and writes the rest with its index.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_stop_recording(endpoint: *mut Endpoint) -> Status {
    on(endpoint, |endpoint| {
        recorder(endpoint)?;
        endpoint.io.recorder.take().map(Recorder::finish).transpose()?;
        Ok(())
    })
}

/// Opens a demo as a client, which is polled and read like any other. `config` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_demo_open(
    protocol: Bytes,
    config: Option<&ClientConfig>,
    path: ZeroEnded,
    demo: Option<&mut MaybeUninit<*mut Endpoint>>,
) -> Status {
    guard(|| {
        let (demo, protocol) = (out(demo)?, Protocol::load(protocol)?);
        let config = config.unwrap_or(&ClientConfig::ZERO).resolve()?;
        let file = open(path, |path| File::open(path))?;
        let (player, client) = DemoPlayer::open(file, Arc::clone(&protocol.versions), config)?;
        let mut endpoint = Endpoint::new(protocol, Role::Client(client.into()));
        endpoint.io.player = Some(player);
        demo.write(ENDPOINTS.insert(endpoint)?);
        Ok(())
    })
}

/// Plays this much of a demo. Call it once a frame, with the frame's time multiplied by a speed.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_demo_advance(demo: *mut Endpoint, elapsed_ns: u64) -> Status {
    on_demo(demo, |player, client| played(player.advance(client, Duration::from_nanos(elapsed_ns))))
}

/// Jumps to a tick, or to the nearer end of the demo.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_demo_seek(demo: *mut Endpoint, tick: u64) -> Status {
    on_demo(demo, |player, client| played(player.seek(client, Tick(tick))))
}

/// Plays a server's demo as a group saw it, or with zero as a whole.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_demo_view_as(demo: *mut Endpoint, group: u64) -> Status {
    let group = (group != 0).then(|| GroupId::from_bits(group));
    on_demo(demo, |player, client| played(player.view_as(client, group)))
}

/// A demo's ticks, and how far it has been played.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_demo_get_info(
    demo: *mut Endpoint,
    info: Option<&mut MaybeUninit<DemoInfo>>,
) -> Status {
    on_demo(demo, |player, _| {
        out(info)?.write(DemoInfo {
            first_tick: player.info().first_tick.0,
            last_tick: player.info().last_tick.0,
            tick: player.tick().0,
            version: player.info().version,
            is_complete: player.info().is_complete,
            is_finished: player.is_finished(),
            reserved: [0; _],
        });
        Ok(())
    })
}
