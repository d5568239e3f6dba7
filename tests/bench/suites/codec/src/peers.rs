//! The other codecs. Each message carries one byte of id, as ours carry two bits.

use wincode::config::DefaultConfig;
use wincode::{SchemaRead, SchemaReadOwned, SchemaWrite};

use crate::harness::Subject;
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

#[derive(Default)]
pub struct QuantisedWincode(Wincode);

impl<T: Quantise> Subject<T> for QuantisedWincode
where
    T::Codes: SchemaWrite<DefaultConfig, Src = T::Codes>
        + for<'de> SchemaRead<'de, DefaultConfig, Dst = T::Codes>,
{
    type Error = wincode::ReadError;

    fn encode(&mut self, value: &T) -> &[u8] {
        self.0.encode(&value.codes().expect("the values are in range"))
    }

    fn decode(&mut self, bytes: &[u8]) -> Result<T, Self::Error> {
        Ok(T::from_codes(self.0.decode(bytes)?).expect("the codes are valid"))
    }
}
