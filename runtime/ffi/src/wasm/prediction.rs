//! Exact and eased prediction, around the game's own step.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;

use sendtable::__tools::{EncodedState, Predicted, SmoothedPrediction, blend_fields};
use sendtable::EntityId;
use sendtable_schema::bits::BitReader;
use sendtable_schema::{Record, Value, dynamic};

use crate::endpoint::{BUFFERS, ENDPOINTS, Endpoint, on_with};
use crate::error::{Result, Status, guard, present};
use crate::flat::{Buffer, Run};
use crate::foreign::{FlatValue, out};

#[link(wasm_import_module = "sendtable")]
unsafe extern "C" {
    /// Reads a state and an input, runs the game's step, and returns the new state or null. The
    /// step may call the library.
    fn step(state: *const u8, input: *const u8) -> *const u8;
}

#[derive(Clone)]
struct State {
    record: Arc<Record>,
    values: Vec<Value>,
}

impl Predicted for State {
    fn blend(&mut self, other: &Self, t: f32) {
        blend_fields(&self.record.fields, &mut self.values, &other.values, t);
    }

    fn is_same(&self, other: &Self) -> bool {
        let encode = |state: &Self| {
            let mut bytes = Vec::new();
            dynamic::encode_fields(&state.record.fields, &state.values, &mut bytes)
                .ok()
                .map(|_| bytes)
        };
        encode(self).is_some_and(|own| Some(own) == encode(other))
    }
}

/// The prediction of each entity that has been blended in this frame or the last.
#[derive(Default)]
pub(super) struct Blended {
    /// Each says whether it is of this frame.
    entities: Vec<(EntityId, bool, SmoothedPrediction<State>)>,
}

impl Blended {
    pub fn begin_frame(&mut self) {
        self.entities.retain_mut(|(_, is_fresh, _)| std::mem::take(is_fresh));
    }

    fn take(&mut self, id: EntityId) -> Option<SmoothedPrediction<State>> {
        let position = self.entities.iter().position(|entity| entity.0 == id)?;
        Some(self.entities.swap_remove(position).2)
    }
}

/// One call's entity kind, with the handles that it works on.
#[derive(Clone, Copy)]
struct Predictor {
    client: *mut Endpoint,
    buffer: *mut Buffer,
    type_id: u32,
}

impl Predictor {
    /// Lends a state, and after it the input if there is one.
    fn lend(self, state: &State, input: Option<&[u8]>) -> Result<(*const u8, *const u8)> {
        ENDPOINTS.with(self.client, |Endpoint { protocol, scratch, .. }| {
            let (shape, input_shape) =
                (protocol.entity(self.type_id)?.1.shape, protocol.input()?.shape);
            let stored = shape.store_fields(&state.values, scratch);
            stored.ok_or_else(|| Status::InvalidValue.because("the state is too large"))?;
            BUFFERS.with(self.buffer, |buffer| {
                let offset = shape.size.next_multiple_of(8);
                buffer.draft.clear();
                buffer.draft.resize(offset + input_shape.size, 0);
                buffer.place(shape, 0, scratch);
                input.into_iter().for_each(|input| _ = buffer.place(input_shape, offset, input));
                let start = buffer.lend(&[
                    Run { shape, offset: 0, count: 1 },
                    Run { shape: input_shape, offset, count: input.iter().len() },
                ]);
                Ok((start, start.wrapping_add(offset)))
            })
        })
    }

    fn step(self, state: &mut State, input: &[u8]) -> Result {
        let (before, input) = self.lend(state, Some(input))?;
        // SAFETY: both point at flat values of the entity's and the input's types.
        let after = unsafe { step(before, input) };
        ENDPOINTS.with(self.client, |endpoint| {
            let shape = endpoint.protocol.entity(self.type_id)?.1.shape;
            state.values =
                shape.import_fields(FlatValue::new(after, shape.size), &state.record.name)?;
            Ok(())
        })
    }
}

/// An entity's prediction for drawing: between two inputs, with corrections eased out.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_wasm_predict_blended(
    client: *mut Endpoint,
    type_id: u32,
    entity: u64,
    easing_ms: f64,
    buffer: *mut Buffer,
    shown: Option<&mut MaybeUninit<*const u8>>,
) -> Status {
    let (id, predictor) = (EntityId::from_bits(entity), Predictor { client, buffer, type_id });
    guard(|| {
        let (last, prediction, frame) =
            ENDPOINTS.with(client, |Endpoint { protocol, role, io, .. }| {
                let (client, kind, input) =
                    (role.client()?, protocol.entity(type_id)?.0, protocol.input()?);
                let record = Arc::clone(&protocol.schema.entities[kind.index()]);
                let decode_state = |state: EncodedState<'_>| {
                    (state.kind == kind).then_some(())?;
                    Some(State {
                        values: dynamic::decode_fields(&record.fields, state.fields).ok()?,
                        record,
                    })
                };
                let decode_input = |fields: &[u8]| {
                    let mut flat = Vec::new();
                    input.shape.decode(BitReader::new(fields), &mut flat).map(|()| flat)
                };
                let prediction = present(client.prediction(id, decode_state, decode_input))?;
                let mut frame = present(client.prediction_frame(id))?;
                frame.easing_ticks = easing_ms / 1e3 * f64::from(client.tick_rate().unwrap_or(0));
                Ok((io.blended.take(id), prediction, frame))
            })?;
        let mut outcome = Ok(());
        let (state, next) = SmoothedPrediction::next(last, prediction, frame, |state, input| {
            if outcome.is_ok() {
                outcome = predictor.step(state, input);
            }
        });
        outcome?;
        out(shown)?.write(predictor.lend(&state, None)?.0);
        ENDPOINTS.with(client, |endpoint| {
            endpoint.io.blended.entities.push((id, true, next));
            Ok(())
        })
    })
}

/// An entity's state, or else an input, as the other side would decode it.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_wasm_as_received(
    client: *mut Endpoint,
    is_input: bool,
    type_id: u32,
    value: FlatValue,
    buffer: *mut Buffer,
    received: Option<&mut MaybeUninit<*const c_void>>,
) -> Status {
    on_with(client, buffer, |Endpoint { protocol, scratch, .. }, buffer| {
        let declared = if is_input { protocol.input()? } else { protocol.entity(type_id)?.1 };
        declared.encode(value, scratch)?;
        let decoded = declared.shape.decode(BitReader::new(scratch), &mut buffer.draft);
        decoded.ok_or_else(|| Status::InvalidValue.because("the value is too large"))?;
        out(received)?.write(buffer.lend_value(declared.shape).cast());
        Ok(())
    })
}
