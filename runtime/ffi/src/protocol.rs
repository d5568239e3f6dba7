//! A protocol's types by their ids, with the encoding and decoding of each.

use std::sync::Arc;

use sendtable::__tools::{EntityKind, TableId};
use sendtable_schema::bits::BitReader;
#[cfg(not(target_arch = "wasm32"))]
use sendtable_schema::flat::load as load_versions;
#[cfg(target_arch = "wasm32")]
use sendtable_schema::prepared::read as load_versions;
use sendtable_schema::{
    CALL_BITS, CALL_STATUS_BITS, Message, MessageRole, Record, Schema, Side, Value, Versions,
    dynamic,
};

use crate::error::{Result, Status};
use crate::flat::Shape;
use crate::foreign::{Bytes, FlatValue};

pub(crate) struct Protocol {
    pub versions: Arc<Versions>,
    pub schema: Arc<Schema>,
    /// For a reply, the shape of its answer.
    messages: Vec<Shape>,
    entities: Vec<Shape>,
    table_data: Vec<Option<Shape>>,
    input: Option<Shape>,
}

/// What a message says beside its value.
#[derive(Clone, Copy)]
pub(crate) struct MessageHead {
    /// The position in the schema of the message, or of the request that it answers.
    pub type_id: u32,
    /// Its own position.
    pub position: usize,
    pub call: u32,
    /// Of a reply: its `CallStatus`.
    pub status: u64,
}

/// A declared record with its shape.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    pub record: &'a Record,
    pub shape: &'a Shape,
}

impl Declared<'_> {
    /// Replaces `encoded` with the caller's value, and returns that as it was given.
    pub fn encode(self, value: FlatValue, encoded: &mut Vec<u8>) -> Result<Vec<Value>> {
        let Record { name, fields, .. } = self.record;
        let values = self.shape.import_fields(value, name)?;
        encoded.clear();
        dynamic::encode_fields(fields, &values, encoded).map_err(|it| it.within_field(name))?;
        Ok(values)
    }
}

impl Protocol {
    pub fn load(embedded: Bytes) -> Result<Self> {
        let versions =
            load_versions(embedded.get()?).map_err(|text| Status::Mismatch.because(text))?;
        let schema = Arc::clone(&versions.current().schema);
        let message = |message: &Message| match &request_of(&schema, message).role {
            MessageRole::Request { declared, .. } if message.declared().is_some() => {
                Shape::of_record(declared)
            }
            MessageRole::Request { reply, .. } => Shape::of(reply),
            _ => Shape::of_record(&message.record),
        };
        let data = schema.tables.iter().map(|table| Some(Shape::of(&table.data.as_ref()?.ty)));
        Ok(Self {
            versions: Arc::new(versions),
            messages: schema.messages.iter().map(message).collect(),
            entities: schema.entities.iter().map(Shape::of_record).collect(),
            table_data: data.collect(),
            input: schema.input.as_ref().map(Shape::of_record),
            schema,
        })
    }

    #[inline]
    pub fn entity(&self, kind: u32) -> Result<(EntityKind, Declared<'_>)> {
        let shape = self.entities.get(kind as usize).ok_or_else(|| unknown("entity", kind))?;
        Ok((EntityKind(kind), Declared { record: &self.schema.entities[kind as usize], shape }))
    }

    pub fn input(&self) -> Result<Declared<'_>> {
        let input = self.schema.input.as_deref().zip(self.input.as_ref());
        let (record, shape) =
            input.ok_or_else(|| Status::InvalidArgument.because("the protocol has no input"))?;
        Ok(Declared { record, shape })
    }

    pub fn table(&self, table: u32) -> Result<TableId> {
        self.table_data
            .get(table as usize)
            .map(|_| TableId(table))
            .ok_or_else(|| unknown("table", table))
    }

    pub fn table_data(&self, table: TableId) -> Result<&Shape> {
        self.table_data[table.index()].as_ref().ok_or_else(|| {
            let name = &self.schema.tables[table.index()].name;
            Status::InvalidArgument.because(format_args!("the table `{name}` has no data"))
        })
    }

    /// Replaces `encoded` with an entry's data.
    pub fn encode_data(&self, table: TableId, data: FlatValue, encoded: &mut Vec<u8>) -> Result {
        let declared = &self.schema.tables[table.index()];
        let value = self.table_data(table)?.import(data, &declared.name)?;
        encoded.clear();
        let outcome = dynamic::encode_fields(declared.data_fields(), &[value], encoded);
        Ok(outcome.map_err(|error| error.within_field(&declared.name))?)
    }

    /// Replaces `encoded` with a message that is no request.
    pub fn encode_message(
        &self,
        sender: Side,
        type_id: u32,
        value: FlatValue,
        encoded: &mut Vec<u8>,
    ) -> Result {
        let message = self.message(sender, type_id, false)?;
        let fields = self.messages[type_id as usize].import_fields(value, &message.record.name)?;
        self.encode(message, &fields, encoded)
    }

    /// Replaces `encoded` with a request whose call number is zero.
    pub fn encode_request(
        &self,
        caller: Side,
        type_id: u32,
        value: FlatValue,
        encoded: &mut Vec<u8>,
    ) -> Result {
        let request = self.message(caller, type_id, true)?;
        let value = self.messages[type_id as usize].import(value, &request.record.name)?;
        self.encode(request, &[Value::Int(0), value], encoded)
    }

    /// Replaces `encoded` with the answer to a call of the request `type_id`.
    pub fn encode_reply(
        &self,
        caller: Side,
        type_id: u32,
        call: u32,
        answer: FlatValue,
        encoded: &mut Vec<u8>,
    ) -> Result {
        let reply = self.schema.reply_to(self.message(caller, type_id, true)?);
        let reply = reply.ok_or_else(|| unknown("request", type_id))?;
        let answer = self.messages[self.position(reply)].import(answer, &reply.record.name)?;
        self.encode(reply, &[Value::Int(call.into()), Value::Variant(0, vec![answer])], encoded)
    }

    /// Replaces `value` with the relative form of a message, or of a reply's answer if it has one.
    #[inline]
    pub fn decode_message(
        &self,
        sender: Side,
        bytes: &[u8],
        value: &mut Vec<u8>,
    ) -> Option<MessageHead> {
        let mut reader = BitReader::new(bytes);
        let id = reader.read(self.schema.id_bits).ok()? as u32;
        let position = self.schema.message_index.position(sender, id)?;
        let message = &self.schema.messages[position];
        (bytes.len() <= self.schema.size_limit(message) as usize).then_some(())?;
        let mut head = MessageHead { type_id: position as u32, position, call: 0, status: 0 };
        if !matches!(message.role, MessageRole::Plain) {
            head.call = reader.read(CALL_BITS).ok()? as u32;
        }
        if matches!(message.role, MessageRole::Reply { .. }) {
            head.type_id = self.position(request_of(&self.schema, message)) as u32;
            head.status = reader.read(CALL_STATUS_BITS).ok().filter(|&status| status <= 2)?;
        }
        match head.status {
            0 => self.messages[position].decode(reader, value)?,
            _ => reader.finish().ok()?,
        }
        Some(head)
    }

    pub fn message_shape(&self, head: MessageHead) -> &Shape {
        &self.messages[head.position]
    }

    fn position(&self, message: &Message) -> usize {
        self.schema.messages.partition_point(|other| other.record.name < message.record.name)
    }

    fn message(&self, sender: Side, type_id: u32, is_request: bool) -> Result<&Message> {
        let message = self.schema.messages.get(type_id as usize);
        let message = message.filter(|it| it.declared().is_some());
        let message = message.ok_or_else(|| unknown("message", type_id))?;
        let problem = if !message.from.includes(sender) {
            format!("is not sent by the {}", sender.name())
        } else if matches!(message.role, MessageRole::Request { .. }) == is_request {
            return Ok(message);
        } else if is_request {
            "is no request, so it is sent and not called".into()
        } else {
            "is a request, so it is called and not sent".into()
        };
        Err(Status::InvalidArgument.because(format_args!("`{}` {problem}", message.record.name)))
    }

    fn encode(&self, message: &Message, fields: &[Value], encoded: &mut Vec<u8>) -> Result {
        encoded.clear();
        dynamic::encode_message(&self.schema, message, fields, encoded).map_err(|error| {
            // The caller's struct has none of the fields that wrap a request or an answer.
            let wrapper = match message.role {
                MessageRole::Plain => "",
                MessageRole::Request { .. } => ".message",
                MessageRole::Reply { .. } => ".result.Answered.reply",
            };
            Status::InvalidValue.because(error.to_string().replacen(wrapper, "", 1))
        })
    }
}

/// The request that a reply answers. Any other message stands for itself.
fn request_of<'a>(schema: &'a Schema, message: &'a Message) -> &'a Message {
    match &message.role {
        MessageRole::Reply { request } => schema.message_named(request).unwrap_or(message),
        _ => message,
    }
}

fn unknown(what: &str, id: u32) -> crate::error::Error {
    Status::InvalidArgument.because(format_args!("the protocol has no {what} with the id {id}"))
}
