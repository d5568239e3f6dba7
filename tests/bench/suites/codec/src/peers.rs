//! The other codecs. Each message carries one byte of id, as ours carry two bits.

use wincode::config::DefaultConfig;
use wincode::{SchemaReadOwned, SchemaWrite};

use crate::harness::Subject;
use crate::protobuf_codes::AsMessage;
use crate::quantised::Quantise;

const ID: u8 = 1;

#[inline(always)]
fn begin(buffer: &mut Vec<u8>) -> &mut Vec<u8> {
    buffer.clear();
    buffer.push(ID);
    buffer
}

#[inline(always)]
fn body(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(&[ID]).expect("the id is known")
}

/// bitcode owns its output, so its id travels as the first half of a pair.
#[derive(Default)]
pub struct Bitcode(bitcode::Buffer);

pub fn with_id<T: Clone>(value: &T) -> (u8, T) {
    (ID, value.clone())
}

impl<T: bitcode::Encode + bitcode::DecodeOwned> Subject<T> for Bitcode {
    type Error = bitcode::Error;

    fn encode(&mut self, value: &T) -> &[u8] {
        self.0.encode(value)
    }

    fn decode(&mut self, bytes: &[u8]) -> Result<T, Self::Error> {
        self.0.decode(bytes)
    }
}

/// Writes into a slice, which is postcard's fastest output.
pub struct Postcard(Vec<u8>);

impl Default for Postcard {
    fn default() -> Self {
        Self(vec![ID; 1 << 16])
    }
}

impl<T: serde::Serialize + serde::de::DeserializeOwned> Subject<T> for Postcard {
    type Error = postcard::Error;

    fn encode(&mut self, value: &T) -> &[u8] {
        let len = postcard::to_slice(value, &mut self.0[1..]).expect("it fits").len();
        &self.0[..=len]
    }

    fn decode(&mut self, bytes: &[u8]) -> Result<T, Self::Error> {
        postcard::from_bytes(body(bytes))
    }
}

#[derive(Default)]
pub struct Prost(Vec<u8>);

impl<T: prost::Message + Default> Subject<T> for Prost {
    type Error = prost::DecodeError;

    fn encode(&mut self, value: &T) -> &[u8] {
        value.encode(begin(&mut self.0)).expect("a vector grows");
        &self.0
    }

    fn decode(&mut self, bytes: &[u8]) -> Result<T, Self::Error> {
        T::decode(body(bytes))
    }
}

#[derive(Default)]
pub struct Wincode(Vec<u8>);

impl<T> Subject<T> for Wincode
where
    T: SchemaWrite<DefaultConfig, Src = T> + SchemaReadOwned<DefaultConfig, Dst = T>,
{
    type Error = wincode::ReadError;

    #[inline(always)]
    fn encode(&mut self, value: &T) -> &[u8] {
        wincode::serialize_into(begin(&mut self.0), value).expect("a vector grows");
        &self.0
    }

    #[inline(always)]
    fn decode(&mut self, bytes: &[u8]) -> Result<T, Self::Error> {
        wincode::deserialize(body(bytes))
    }
}

/// Another codec behind our quantiser, so that it sends the same codes as we do.
#[derive(Default)]
pub struct Quantised<S>(S);

impl<T: Quantise, S: Subject<T::Codes>> Subject<T> for Quantised<S> {
    type Error = S::Error;

    fn encode(&mut self, value: &T) -> &[u8] {
        self.0.encode(&value.codes().expect("the values are in range"))
    }

    fn decode(&mut self, bytes: &[u8]) -> Result<T, Self::Error> {
        Ok(T::from_codes(self.0.decode(bytes)?).expect("the codes are valid"))
    }
}

/// bitcode behind our quantiser. The codes move into the pair that holds the id.
#[derive(Default)]
pub struct QuantisedBitcode(Bitcode);

impl<T: Quantise<Codes: bitcode::Encode + bitcode::DecodeOwned>> Subject<T> for QuantisedBitcode {
    type Error = bitcode::Error;

    fn encode(&mut self, value: &T) -> &[u8] {
        self.0.encode(&(ID, value.codes().expect("the values are in range")))
    }

    fn decode(&mut self, bytes: &[u8]) -> Result<T, Self::Error> {
        let (_id, codes): (u8, _) = self.0.decode(bytes)?;
        Ok(T::from_codes(codes).expect("the codes are valid"))
    }
}

/// prost behind our quantiser. The codes move into a message type of prost's own.
#[derive(Default)]
pub struct QuantisedProst(Prost);

impl<T: Quantise<Codes: AsMessage>> Subject<T> for QuantisedProst {
    type Error = prost::DecodeError;

    fn encode(&mut self, value: &T) -> &[u8] {
        self.0.encode(&value.codes().expect("the values are in range").into_message())
    }

    fn decode(&mut self, bytes: &[u8]) -> Result<T, Self::Error> {
        let codes = T::Codes::from_message(self.0.decode(bytes)?);
        Ok(codes.and_then(T::from_codes).expect("the codes are valid"))
    }
}
