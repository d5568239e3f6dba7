//! Ticks, frames, levels, inputs and prediction.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use sendtable::__tools::{EncodedState, blend_fields};
use sendtable::{EntityId, PeerId, Time};
use sendtable_schema::bits::BitReader;

use crate::endpoint::{Endpoint, on, on_client, on_server, on_with};
use crate::error::{Status, present};
use crate::flat::{Buffer, Run};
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
}

/// An entity's newest state, with the inputs that the server had not taken by then.
#[repr(C)]
pub struct Prediction {
    /// The entity's generated struct.
    state: *const c_void,
    /// An array of the input's, oldest first. Apply each to the state with the game's own step.
    inputs: *const c_void,
    /// How many.
    len: usize,
    /// The number of the last input that the state follows.
    confirmed: u64,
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
    on_client(client, |client| {
        let frame = out(frame)?;
        let sendtable::Frame { display_time, ticks_due, tick_fraction, is_starved, .. } =
            client.begin_frame(Time::from_nanos(now));
        frame.write(Frame { display_time, ticks_due, tick_fraction, is_starved });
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

/// What the game needs to predict an entity. One that this client does not own has no inputs.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_client_prediction(
    client: *mut Endpoint,
    type_id: u32,
    entity: u64,
    buffer: *mut Buffer,
    prediction: Option<&mut MaybeUninit<Prediction>>,
) -> Status {
    on_with(client, buffer, |Endpoint { protocol, role, .. }, buffer| {
        let (prediction, (kind, declared)) = (out(prediction)?, protocol.entity(type_id)?);
        let (state_shape, input_shape) = (declared.shape, protocol.input()?.shape);
        let decode = |shape: &crate::flat::Shape, fields: &[u8]| {
            let mut value = Vec::new();
            shape.decode(BitReader::new(fields), &mut value).map(|()| value)
        };
        let state =
            |it: EncodedState<'_>| (it.kind == kind).then(|| decode(state_shape, it.fields))?;
        let (client, id) = (role.client()?, EntityId::from_bits(entity));
        let sendtable::Prediction { state, inputs, confirmed, .. } =
            present(client.prediction(id, state, |fields| decode(input_shape, fields)))?;

        let (offset, len) = (state_shape.size.next_multiple_of(8), inputs.len());
        buffer.draft.clear();
        buffer.draft.resize(offset + len * input_shape.size, 0);
        buffer.place(state_shape, 0, &state);
        for (input, at) in inputs.iter().zip((offset..).step_by(input_shape.size)) {
            buffer.place(input_shape, at, input);
        }
        let start = buffer.lend(&[
            Run { shape: state_shape, offset: 0, count: 1 },
            Run { shape: input_shape, offset, count: len },
        ]);
        let inputs = start.wrapping_add(offset).cast();
        prediction.write(Prediction { state: start.cast(), inputs, len, confirmed });
        Ok(())
    })
}

/// Gives `from` with its interpolated fields moved the fraction `t` of the way to `to`.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_blend(
    endpoint: *mut Endpoint,
    type_id: u32,
    from: FlatValue,
    to: FlatValue,
    t: f32,
    buffer: *mut Buffer,
    state: Option<&mut MaybeUninit<*const c_void>>,
) -> Status {
    on_with(endpoint, buffer, |endpoint, buffer| {
        let (state, (_, declared)) = (out(state)?, endpoint.protocol.entity(type_id)?);
        let import = |value| declared.shape.import_fields(value, &declared.record.name);
        let mut values = import(from)?;
        blend_fields(&declared.record.fields, &mut values, &import(to)?, t);
        let stored = declared.shape.store_fields(&values, &mut buffer.draft);
        stored.ok_or_else(|| Status::InvalidValue.because("the state is too large"))?;
        state.write(buffer.lend_value(declared.shape).cast());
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
