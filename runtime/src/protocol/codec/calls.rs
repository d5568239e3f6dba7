//! Requests and replies, which start with the number of their call.

use alloc::vec::Vec;

use sendtable_schema::{CALL_BITS, CALL_STATUS_BITS, CallStatus};

use super::{DecodeError, EncodeError, Envelope, Invalid, Reader, Writer, envelope};
use crate::protocol::calls::Exchange;
use crate::{Call, CallError, Protocol, Reply, Request};

fn reply_envelope<P: Protocol, M: Exchange<P>>() -> Envelope {
    let bare = Envelope::bare(M::REPLY_NAME, P::MAX_ENTITIES);
    Envelope { id: M::REPLY_ID.into(), id_bits: M::ID_BITS, ..bare }
}

fn read_call<M>(reader: &mut Reader<'_>) -> Call<M> {
    Call::from_bits(reader.take(CALL_BITS.into()) as u32)
}

/// Appends a request's id, call and fields.
pub fn encode_request<P: Protocol, M: Exchange<P>>(
    call: Call<M>,
    message: &M,
    buffer: &mut Vec<u8>,
) -> Result<(), EncodeError> {
    let write = |message: &M, writer: &mut Writer<'_>| {
        writer.put(call.0.into(), CALL_BITS.into());
        message.write_fields(writer)
    };
    encode!(envelope::<P, M>(), write, message, buffer)
}

/// Reads a request whose id is known to be `M`'s, and wraps it in its direction's enum.
pub fn decode_request<P: Protocol, M: Exchange<P>, D: From<Request<M>>>(
    bytes: &[u8],
) -> Result<D, DecodeError> {
    let read = |reader: &mut Reader<'_>| -> Result<Request<M>, Invalid> {
        Ok(Request { call: read_call(reader), message: M::read_fields(reader)? })
    };
    decode!(envelope::<P, M>(), read, bytes)
}

/// Appends a reply's id, call and result.
pub fn encode_reply<P: Protocol, M: Exchange<P>>(
    call: Call<M>,
    result: Result<&M::Answer, &CallError>,
    buffer: &mut Vec<u8>,
) -> Result<(), EncodeError> {
    let status = match result {
        Ok(_) => CallStatus::Answered,
        Err(CallError::TimedOut) => CallStatus::TimedOut,
        Err(CallError::SessionLost) => CallStatus::SessionLost,
    };
    let write = |answer: Option<&M::Answer>, writer: &mut Writer<'_>| {
        writer.put(call.0.into(), CALL_BITS.into());
        writer.put(status as u64, CALL_STATUS_BITS.into());
        answer.map_or(Ok(()), |answer| M::write_answer(answer, writer))
    };
    encode!(reply_envelope::<P, M>(), write, result.ok(), buffer)
}

/// Reads a reply whose id is known to be that of `M`'s, and wraps it in its direction's enum.
pub fn decode_reply<P: Protocol, M: Exchange<P>, D: From<Reply<M, M::Answer>>>(
    bytes: &[u8],
) -> Result<D, DecodeError> {
    let read = |reader: &mut Reader<'_>| -> Result<Reply<M, M::Answer>, Invalid> {
        let call = read_call(reader);
        let result = match reader.take(CALL_STATUS_BITS.into()) {
            status if status == CallStatus::Answered as u64 => Ok(M::read_answer(reader)?),
            status if status == CallStatus::TimedOut as u64 => Err(CallError::TimedOut),
            status if status == CallStatus::SessionLost as u64 => Err(CallError::SessionLost),
            _ => return Err(Invalid::UnknownVariant),
        };
        Ok(Reply { call, result })
    };
    decode!(reply_envelope::<P, M>(), read, bytes)
}
