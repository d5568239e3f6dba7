//! Ticks, frames, levels and inputs.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use sendtable::{PeerId, Time};
use sendtable_schema::bits::BitReader;

use crate::endpoint::{Endpoint, on, on_client, on_server, on_with};
use crate::error::{Status, present};
use crate::flat::Buffer;
use crate::foreign::{FlatValue, ZeroEnded, out};

/// What a client is to do and to show in one frame.
#[repr(C)]
pub struct Frame {
    /// The server's time in ticks at which entities are displayed.
    display_time: f64,
    /// How many inputs to send now.
    ticks_due: u32,
    /// How far it is from the last input to the next, from 0 to 1.
    tick_fraction: f32,
    /// Whether the display has run out of snapshots.
    is_starved: bool,
    /// For the members of later releases.
    reserved: [u64; 4],
}

/// One of a peer's inputs.
#[repr(C)]
pub struct PeerInput {
    /// The generated struct.
    input: *const c_void,
    /// The number that the client got for it.
    number: u64,
    /// How many inputs before it never arrived.
    missed: u64,
    /// The time in ticks that the client was displaying.
    display_time: f64,
    /// For the members of later releases.
    reserved: [u64; 4],
}

/// Ends the game's tick, and lets peers have its entities and entries. Call it before flushing.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_end_tick(server: *mut Endpoint, now: u64) -> Status {
    on_server(server, |server| {
        server.end_tick(Time::from_nanos(now));
        Ok(())
    })
}

/// Despawns every entity, empties the tables that are not kept, and begins the next level.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_change_level(server: *mut Endpoint, name: ZeroEnded) -> Status {
    on_server(server, |server| Ok(server.change_level(name.get()?)?))
}

/// Takes a peer's next input. Call it until it gives `SENDTABLE_STATUS_NONE` in every tick.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_server_poll_input(
    server: *mut Endpoint,
    peer: u64,
    buffer: *mut Buffer,
    input: Option<&mut MaybeUninit<PeerInput>>,
) -> Status {
    on_with(server, buffer, |Endpoint { protocol, role, .. }, buffer| {
        let (input, shape) = (out(input)?, protocol.input()?.shape);
        let decode = |fields: &[u8]| shape.decode(BitReader::new(fields), &mut buffer.draft);
        let sendtable::PeerInput { number, missed, display_time, .. } =
            present(role.server()?.poll_input(PeerId::from_bits(peer), decode))?;
        input.write(PeerInput {
            input: buffer.lend_value(shape).cast(),
            number,
            missed,
            display_time,
            reserved: [0; _],
        });
        Ok(())
    })
}

/// Asks for the entities of the present level, with `manual_ready`.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_client_ready(client: *mut Endpoint) -> Status {
    on_client(client, |client| {
        client.ready();
        Ok(())
    })
}

/// Moves the display time on. Call it once a frame, after receiving and before polling.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_client_begin_frame(
    client: *mut Endpoint,
    now: u64,
    frame: Option<&mut MaybeUninit<Frame>>,
) -> Status {
    on(client, |Endpoint { role, blended, .. }| {
        let (client, frame) = (role.client()?, out(frame)?);
        blended.begin_frame();
        let sendtable::Frame { display_time, ticks_due, tick_fraction, is_starved, .. } =
            client.begin_frame(Time::from_nanos(now));
        frame.write(Frame { display_time, ticks_due, tick_fraction, is_starved, reserved: [0; _] });
        Ok(())
    })
}

/// Queues one tick's input, and gives its number.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_client_send_input(
    client: *mut Endpoint,
    input: FlatValue,
    number: Option<&mut MaybeUninit<u64>>,
) -> Status {
    on(client, |Endpoint { protocol, role, scratch, .. }| {
        let (client, number) = (role.client()?, out(number)?);
        protocol.input()?.encode(input, scratch)?;
        number.write(client.send_input(scratch)?);
        Ok(())
    })
}

/// Says that the game is showing what it expects the input with this number to spawn. Exactly one
/// event with the same `input` and `guess` follows.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_client_predict_spawn(
    client: *mut Endpoint,
    input: u64,
    guess: Option<&mut MaybeUninit<u32>>,
) -> Status {
    on_client(client, |client| {
        out(guess)?.write(client.predict_spawn(input).index);
        Ok(())
    })
}
