//! The game's calls on transfers.

use std::sync::Arc;

use super::{
    MAX_TEXT_BYTES, OFFER, READ, READ_STEP, REFUSED, Transfer, TransferError, TransferId,
    TransferProgress, WITHDRAWN,
};
use crate::connection::Connection;

/// A size is sent as one more than itself, in a varint of 63 bits.
const MAX_SIZE: u64 = (1 << 63) - 2;

impl Connection {
    fn transfer(
        &mut self,
        id: TransferId,
        is_incoming: bool,
    ) -> Result<&mut Transfer, TransferError> {
        if id.is_incoming() != is_incoming {
            return Err(TransferError::WrongDirection);
        }
        if !self.is_open() {
            return Err(TransferError::NotConnected);
        }
        self.transfers.find(id).ok_or(TransferError::Ended)
    }

    pub fn open_transfer(
        &mut self,
        name: &str,
        size: Option<u64>,
    ) -> Result<TransferId, TransferError> {
        if !self.is_open() {
            return Err(TransferError::NotConnected);
        }
        let transfers = &mut self.transfers;
        if name.len() > MAX_TEXT_BYTES {
            return Err(TransferError::NameTooLong { limit_bytes: MAX_TEXT_BYTES });
        }
        if let Some(size) = size.filter(|&size| size > MAX_SIZE) {
            return Err(TransferError::WrongSize { size, written: 0 });
        }
        if transfers.count(false) >= transfers.limit {
            return Err(TransferError::TooMany { limit: transfers.limit });
        }
        let id = TransferId::outgoing(transfers.next_outgoing);
        transfers.next_outgoing += 1;
        transfers.queue_control(OFFER, id, Some(size.map_or(0, |size| size + 1)), name);
        transfers
            .open
            .push_back(Transfer { is_finished: size == Some(0), ..Transfer::new(id, size) });
        Ok(id)
    }

    pub fn send_transfer(
        &mut self,
        name: &str,
        bytes: Arc<[u8]>,
    ) -> Result<TransferId, TransferError> {
        let id = self.open_transfer(name, Some(bytes.len() as u64))?;
        self.transfer(id, false)?.source = Some(bytes);
        Ok(id)
    }

    pub fn write_transfer(&mut self, id: TransferId, bytes: &[u8]) -> Result<usize, TransferError> {
        let transfer = self.transfer(id, false)?;
        let written = transfer.total;
        if let Some(size) = transfer.size.filter(|size| bytes.len() as u64 > size - written) {
            return Err(TransferError::WrongSize { size, written });
        }
        if (transfer.is_finished || transfer.source.is_some()) && !bytes.is_empty() {
            return Err(TransferError::Finished);
        }
        Ok(transfer.write(bytes))
    }

    pub fn finish_transfer(&mut self, id: TransferId) -> Result<(), TransferError> {
        let transfer = self.transfer(id, false)?;
        if let Some(size) = transfer.size.filter(|&size| size != transfer.total) {
            return Err(TransferError::WrongSize { size, written: transfer.total });
        }
        transfer.is_finished = true;
        Ok(())
    }

    pub fn accept_transfer(&mut self, id: TransferId) -> Result<(), TransferError> {
        if !std::mem::replace(&mut self.transfer(id, true)?.is_accepted, true) {
            self.transfers.queue_control(READ, id, Some(0), "");
        }
        Ok(())
    }

    pub fn read_transfer(
        &mut self,
        id: TransferId,
        out: &mut [u8],
    ) -> Result<usize, TransferError> {
        let transfer = self.transfer(id, true)?;
        let len = out.len().min(transfer.buffer.len());
        out[..len].copy_from_slice(transfer.buffer.pop(len));
        let read = transfer.total - transfer.buffer.len() as u64;
        if read >= transfer.reported + READ_STEP {
            transfer.reported = read;
            self.transfers.queue_control(READ, id, Some(read), "");
        }
        self.transfers.complete_if_read(id);
        Ok(len)
    }

    pub fn read_transfer_to_vec(
        &mut self,
        id: TransferId,
        out: &mut Vec<u8>,
    ) -> Result<usize, TransferError> {
        let start = out.len();
        out.resize(start + self.transfer(id, true)?.buffer.len(), 0);
        self.read_transfer(id, &mut out[start..])
    }

    pub fn cancel_transfer(&mut self, id: TransferId, reason: &str) -> Result<(), TransferError> {
        self.transfer(id, id.is_incoming())?;
        self.transfers.remove(id);
        self.transfers.events.retain(|event| event.id() != id);
        self.transfers.queue_control(
            if id.is_incoming() { REFUSED } else { WITHDRAWN },
            id,
            None,
            reason,
        );
        Ok(())
    }

    pub fn transfer_progress(&self, id: TransferId) -> Option<TransferProgress> {
        let transfer = self.transfers.open.iter().find(|transfer| transfer.id == id)?;
        let (size, buffered) = (transfer.size, transfer.buffer.len());
        let (done_bytes, ready_bytes) = if id.is_incoming() {
            (transfer.total - buffered as u64, buffered)
        } else {
            let left = size.map_or(u64::MAX, |size| size - transfer.total);
            (transfer.reported, left.min(transfer.room() as u64) as usize)
        };
        Some(TransferProgress { size, done_bytes, ready_bytes })
    }
}
