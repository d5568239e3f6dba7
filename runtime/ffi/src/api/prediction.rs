//! Exact and eased prediction, around the game's own step.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::{ptr, slice};

use sendtable::__tools::{self as tools, EncodedState};
use sendtable::EntityId;
use sendtable_schema::bits::BitReader;
use sendtable_schema::dynamic;

use crate::blended::State;
use crate::endpoint::{Endpoint, on_with};
use crate::error::{Result, Status, present};
use crate::flat::{Buffer, Shape};
use crate::foreign::{FlatValue, out};
use crate::protocol::Declared;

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

/// A step for the game to run, or the end of a blended prediction.
#[repr(C)]
pub struct Step {
    /// The entity's generated struct.
    state: *const c_void,
    /// The input to apply to a copy of it. If this is null, `state` is the one to draw.
    input: *const c_void,
}

fn relative(shape: &Shape, fields: &[u8]) -> Option<Vec<u8>> {
    let mut value = Vec::new();
    shape.decode(BitReader::new(fields), &mut value).map(|()| value)
}

fn too_large() -> crate::error::Error {
    Status::InvalidValue.because("the value takes more than 64 MiB")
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
        let (shape, input_shape) = (declared.shape, protocol.input()?.shape);
        let state = |it: EncodedState<'_>| (it.kind == kind).then(|| relative(shape, it.fields))?;
        let (client, id) = (role.client()?, EntityId::from_bits(entity));
        let sendtable::Prediction { state, inputs, confirmed, .. } =
            present(client.prediction(id, state, |fields| relative(input_shape, fields)))?;
        let len = inputs.len();
        let (state, inputs) = buffer.lend_with_inputs(shape, &state, input_shape, &inputs);
        prediction.write(Prediction { state: state.cast(), inputs: inputs.cast(), len, confirmed });
        Ok(())
    })
}

/// Predicts an entity for drawing: between its last two inputs, and with corrections eased out.
/// Do it in every frame, after sending the inputs. Start with a `stepped` that is all zero. While
/// `next` has an input, run the game's step on it, and call again with the result as `stepped`.
/// An input can come several times.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_client_predict_blended(
    client: *mut Endpoint,
    type_id: u32,
    entity: u64,
    stepped: FlatValue,
    buffer: *mut Buffer,
    next: Option<&mut MaybeUninit<Step>>,
) -> Status {
    on_with(client, buffer, |Endpoint { protocol, role, blended, scratch, .. }, buffer| {
        let (client, next, id) = (role.client()?, out(next)?, EntityId::from_bits(entity));
        let (kind, Declared { record, shape }) = protocol.entity(type_id)?;
        let input_shape = protocol.input()?.shape;
        let mut replay = if stepped.is_none() {
            let state = |state: EncodedState<'_>| {
                (state.kind == kind).then_some(())?;
                let values = dynamic::decode_fields(&record.fields, state.fields).ok()?;
                Some(State { record: Arc::clone(&protocol.schema.entities[kind.index()]), values })
            };
            let found = client.prediction(id, state, |fields| relative(input_shape, fields));
            let (prediction, frame) = present(found.zip(client.prediction_frame(id)))?;
            tools::Replay::new(blended.take_last(id), prediction, frame)
        } else {
            let values = shape.import_fields(stepped, &record.name)?;
            let mut replay = blended.resume(id, kind).ok_or_else(|| {
                Status::InvalidArgument.because("no step of this entity was asked for")
            })?;
            replay.advance(|state, _| state.values = values);
            replay
        };
        let mut lend = |state: &State, inputs: &[Vec<u8>]| {
            shape.store_fields(&state.values, scratch).ok_or_else(too_large)?;
            Result::Ok(buffer.lend_with_inputs(shape, scratch, input_shape, inputs))
        };
        if let Some((state, input)) = replay.due() {
            let (state, input) = lend(state, slice::from_ref(input))?;
            next.write(Step { state: state.cast(), input: input.cast() });
            blended.suspend(id, kind, replay);
        } else {
            let (shown, last) = replay.finish();
            next.write(Step { state: lend(&shown, &[])?.0.cast(), input: ptr::null() });
            blended.keep(id, last);
        }
        Ok(())
    })
}

/// An entity's state as the other side would get it, with its floats rounded to their steps. A
/// step that ends with this, on both sides, predicts exactly.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_as_received(
    endpoint: *mut Endpoint,
    type_id: u32,
    state: FlatValue,
    buffer: *mut Buffer,
    received: Option<&mut MaybeUninit<*const c_void>>,
) -> Status {
    on_with(endpoint, buffer, |Endpoint { protocol, scratch, .. }, buffer| {
        out(received)?.write(as_received(protocol.entity(type_id)?.1, state, scratch, buffer)?);
        Ok(())
    })
}

/// The same for an input.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_input_as_received(
    endpoint: *mut Endpoint,
    input: FlatValue,
    buffer: *mut Buffer,
    received: Option<&mut MaybeUninit<*const c_void>>,
) -> Status {
    on_with(endpoint, buffer, |Endpoint { protocol, scratch, .. }, buffer| {
        out(received)?.write(as_received(protocol.input()?, input, scratch, buffer)?);
        Ok(())
    })
}

fn as_received(
    declared: Declared<'_>,
    value: FlatValue,
    encoded: &mut Vec<u8>,
    buffer: &mut Buffer,
) -> Result<*const c_void> {
    declared.encode(value, encoded)?;
    declared.shape.decode(BitReader::new(encoded), &mut buffer.draft).ok_or_else(too_large)?;
    Ok(buffer.lend_value(declared.shape).cast())
}
