//! Reads a demo frame by frame, from its start or from any keyframe.

use std::io::{Read, Seek};
use std::sync::Arc;

use sendtable_schema::bits::BitReader;
use sendtable_schema::{Schema, Served, Translation};

use super::frame::{ChangeReader, Cost};
use super::header::Header;
use super::index::Index;
use super::record::{Head, PREAMBLE_BYTES, RecordReader, RecordType};
use super::world::RecordedWorld;
use super::{DemoError, DemoInfo};
use crate::Tick;
use crate::replication::{MAX_TICK, Malformed, StateVersion, WorldChange};

/// What the records that have been read were spent on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// The bodies of the frame records.
    pub payload_bytes: u64,
    /// The keyframe records.
    pub keyframe_bytes: u64,
}

pub(crate) struct DemoReader<R> {
    records: RecordReader<R>,
    header: Head,
    pub info: DemoInfo,
    pub(super) index: Index,
    pub totals: Totals,
    frames: ChangeReader,
    /// The record last read. Its frames from `at` on are still to come.
    head: Head,
    body: Vec<u8>,
    at: usize,
    tick: u64,
    /// What was wrong with a frame that has been applied in part.
    problem: Option<Malformed>,
}

impl<R> DemoReader<R> {
    pub fn world(&self) -> &RecordedWorld {
        &self.frames.world
    }
}

impl<R: Read + Seek> DemoReader<R> {
    /// `translate` finds the way from the demo's schema to the reader's, if it needs one.
    pub fn open(
        source: R,
        translate: impl FnOnce(&Schema) -> Result<Option<Translation>, DemoError>,
    ) -> Result<Self, DemoError> {
        let (mut records, mut body) = (RecordReader::open(source)?, Vec::new());
        let head = records.head(PREAMBLE_BYTES)?;
        if head.kind != RecordType::HEADER || head.tick > MAX_TICK {
            return Err(head.damaged("the first record is not a header"));
        }
        records.body(head, &mut body)?;
        let Header { origin, tick_rate, schema } =
            Header::parse(&body).map_err(|problem| head.refused(Malformed(problem)))?;
        let index = Index::load(&mut records, head)?;
        let info = DemoInfo {
            format: records.format,
            protocol: schema.name.clone(),
            version: schema.version,
            origin,
            tick_rate,
            first_tick: Tick(head.tick),
            last_tick: Tick(index.last_tick),
            is_complete: !index.is_rebuilt,
        };
        let served = Served {
            version: schema.version,
            fingerprint: schema.fingerprint(),
            translation: translate(&schema)?.map(Arc::new),
            schema: Arc::new(schema),
        };
        let version = StateVersion::new(&served).or(Err(head.refused(Malformed::SCHEMA_LIMIT)))?;
        Ok(Self {
            records,
            header: head,
            info,
            index,
            totals: Totals::default(),
            frames: ChangeReader::new(Arc::new(version)),
            head,
            body: Vec::new(),
            at: 0,
            tick: head.tick,
            problem: None,
        })
    }

    /// The tick of the last frame or keyframe applied.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// How much of the file has been read, and its length.
    pub fn progress(&self) -> (u64, u64) {
        (self.head.end(), self.records.len)
    }

    /// The tick of the next frame, or `None` at the end.
    pub fn peek(&mut self) -> Result<Option<u64>, DemoError> {
        Ok(self.next_frame()?.map(|(tick, _)| tick))
    }

    /// Applies the next frame if it is of `until` or earlier, and returns its tick and length.
    pub fn step(
        &mut self,
        until: u64,
        visit: &mut dyn FnMut(WorldChange<'_>, Cost<'_>, &RecordedWorld),
    ) -> Result<Option<(u64, usize)>, DemoError> {
        let Some((tick, gap_bytes)) = self.next_frame()?.filter(|&(tick, _)| tick <= until) else {
            return Ok(None);
        };
        let read = self.frames.read(&self.body[self.at + gap_bytes..], tick, visit);
        let len = gap_bytes + read.map_err(|malformed| self.fail(malformed))?;
        (self.tick, self.at) = (tick, self.at + len);
        Ok(Some((tick, len)))
    }

    /// Goes to the last keyframe of `tick` or earlier, or to the start. An error moves nothing.
    pub fn rewind(&mut self, tick: u64) -> Result<(), DemoError> {
        let mut frames = ChangeReader::new(Arc::clone(&self.world().version));
        let mut head = self.header;
        if let Some(keyframe) = self.index.before(tick) {
            head = self.records.head(keyframe.offset)?;
            if (head.kind, head.tick) != (RecordType::KEYFRAME, keyframe.tick) {
                return Err(head.damaged("the index names a keyframe that is not here"));
            }
            let mut body = Vec::new();
            self.records.body(head, &mut body)?;
            let read = frames.read(&body, head.tick, &mut |_, _, _| {});
            if read.map_err(|malformed| head.refused(malformed))? < body.len() {
                return Err(head.damaged("bytes follow a keyframe"));
            }
        }
        (self.frames, self.head, self.tick, self.problem) = (frames, head, head.tick, None);
        self.at = self.body.len();
        Ok(())
    }

    /// The next frame's tick, and how many bytes say so.
    fn next_frame(&mut self) -> Result<Option<(u64, usize)>, DemoError> {
        if let Some(problem) = self.problem {
            return Err(self.head.refused(problem));
        }
        while self.at == self.body.len() {
            match self.head.kind {
                RecordType::END if self.head.end() == self.records.len => return Ok(None),
                RecordType::END => {
                    let offset = self.head.end();
                    return Err(DemoError::Damaged { offset, problem: "bytes follow its end" });
                }
                _ => self.next_record()?,
            }
        }
        let mut reader = BitReader::new(&self.body[self.at..]);
        let tick = reader.read_varint().ok().and_then(|gap| self.tick.checked_add(gap));
        match tick.filter(|&tick| tick <= self.head.tick.min(MAX_TICK)) {
            Some(tick) => Ok(Some((tick, reader.position() / 8))),
            None => Err(self.fail(Malformed("a frame is later than its record"))),
        }
    }

    /// After an error, the next call tries the same record again.
    fn next_record(&mut self) -> Result<(), DemoError> {
        let head = self.records.head(self.head.end())?;
        let read = self.records.body(head, &mut self.body);
        self.at = self.body.len();
        read?;
        match head.kind {
            RecordType::FRAMES => {
                self.totals.payload_bytes += self.body.len() as u64;
                self.at = 0;
            }
            RecordType::KEYFRAME if head.tick == self.tick => {
                self.totals.keyframe_bytes += head.end() - head.offset;
                self.frames.world.forget_motion();
            }
            RecordType::INDEX | RecordType::END => {}
            kind if kind.is_optional() => {}
            _ => return Err(head.damaged("a record is unknown or out of place")),
        }
        self.head = head;
        Ok(())
    }

    /// Refuses to read on, until the next rewind.
    pub fn fail(&mut self, problem: Malformed) -> DemoError {
        self.problem = Some(problem);
        self.head.refused(problem)
    }
}
