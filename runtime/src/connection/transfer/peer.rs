//! The peer's transfer messages. Those about a transfer that has ended here are ignored.

use super::{
    CHUNK, COMPLETED, CONTROL_QUEUE_BYTES, END, MAX_TEXT_BYTES, OFFER, READ, REFUSED, Transfer,
    TransferEvent, TransferId, Transfers, WINDOW, WITHDRAWN,
};
use crate::connection::Violation;
use crate::connection::cursor::ByteReader;

impl Transfers {
    pub(in crate::connection) fn read_control(&mut self, message: &[u8]) -> Result<(), Violation> {
        let mut reader = ByteReader(message);
        let (kind, number) = (reader.byte()?, reader.varint()?);
        let (ours, theirs) = (TransferId::outgoing(number), TransferId::incoming(number));
        match kind {
            OFFER => {
                let size = reader.varint()?.checked_sub(1);
                self.on_offer(theirs, size, text(reader)?)?;
            }
            READ => self.on_read(ours, reader.varint()?)?,
            COMPLETED => match self.remove(ours) {
                Some(transfer) if !transfer.is_flushed => {
                    return Err("a transfer completed before its end");
                }
                Some(_) => self.events.push_back(TransferEvent::Completed { id: ours }),
                None => {}
            },
            REFUSED => self.on_cancel(ours, text(reader)?),
            WITHDRAWN => self.on_cancel(theirs, text(reader)?),
            _ => return Err("an unknown transfer message"),
        }
        Ok(())
    }

    fn on_offer(&mut self, id: TransferId, size: Option<u64>, name: &str) -> Result<(), Violation> {
        if id.number() != self.next_incoming {
            return Err("a transfer offered out of turn");
        }
        if self.control_bytes > CONTROL_QUEUE_BYTES {
            return Err("offers that ignore their answers");
        }
        self.next_incoming += 1;
        if self.count(true) >= self.limit {
            self.queue_control(REFUSED, id, None, "too many transfers are open");
        } else {
            self.open.push_back(Transfer::new(id, size));
            self.events.push_back(TransferEvent::Offered { id, name: name.into(), size });
        }
        Ok(())
    }

    fn on_read(&mut self, id: TransferId, count: u64) -> Result<(), Violation> {
        let Some(transfer) = self.find(id) else { return Ok(()) };
        if !(transfer.reported..=transfer.total - transfer.buffer.len() as u64).contains(&count) {
            return Err("a transfer read beyond what was sent");
        }
        transfer.reported = count;
        if !std::mem::replace(&mut transfer.is_accepted, true) {
            self.events.push_back(TransferEvent::Accepted { id });
        }
        Ok(())
    }

    fn on_cancel(&mut self, id: TransferId, reason: &str) {
        if self.remove(id).is_none() {
            return;
        }
        // An offer that the game has not seen just vanishes, so that a peer cannot pile up events.
        let unseen =
            |event: &_| matches!(event, TransferEvent::Offered { id: it, .. } if *it == id);
        match self.events.iter().position(unseen) {
            Some(index) => _ = self.events.remove(index),
            None => self.events.push_back(TransferEvent::Cancelled { id, reason: reason.into() }),
        }
    }

    pub(in crate::connection) fn read_data(&mut self, message: &[u8]) -> Result<(), Violation> {
        let mut reader = ByteReader(message);
        let (kind, id) = (reader.byte()?, TransferId::incoming(reader.varint()?));
        let Some(transfer) = self.find(id) else { return Ok(()) };
        if !transfer.is_accepted || transfer.is_finished {
            return Err("data for a transfer that takes none");
        }
        match kind {
            CHUNK => {
                transfer.total += reader.0.len() as u64;
                let limit = transfer.size.unwrap_or(u64::MAX).min(transfer.reported + WINDOW);
                if transfer.total > limit {
                    return Err("a transfer beyond its size or window");
                }
                transfer.buffer.push(reader.0);
            }
            END if transfer.size.is_some_and(|size| size != transfer.total) => {
                return Err("a transfer short of its size");
            }
            END => {
                transfer.is_finished = true;
                self.complete_if_read(id);
            }
            _ => return Err("an unknown transfer message"),
        }
        Ok(())
    }
}

fn text(reader: ByteReader<'_>) -> Result<&str, Violation> {
    let text = str::from_utf8(reader.0).ok().filter(|text| text.len() <= MAX_TEXT_BYTES);
    text.ok_or("transfer text that is too long or not UTF-8")
}
