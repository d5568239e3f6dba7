//! KCP in its fast mode. It has no unreliable messages, so those go beside it as bare datagrams,
//! and a download gets a session of its own so as not to hold up the game's.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use sendtable::Time;

use crate::{End, Kind, STATE_BYTES, Subject};

/// A datagram's first byte is its session, or zero for a bare message.
const GAME: u8 = 1;
const BULK: u8 = 2;

const INTERVAL_MS: u32 = 10;

#[derive(Clone, Copy, Debug)]
pub struct Kcp {
    /// The most unacked segments of a download.
    pub bulk_window: u16,
    /// Whether a download keeps the congestion control that fast mode turns off.
    pub controls_bulk_congestion: bool,
}

impl Kcp {
    /// Fast mode, with twice KCP's default send window for a download.
    pub const FAST: Self = Self { bulk_window: 64, controls_bulk_congestion: false };
}

impl Subject for Kcp {
    type Server = KcpEnd;
    type Client = KcpEnd;

    fn pair(&self, _: u64) -> (KcpEnd, KcpEnd) {
        let end = || {
            let outbox = Outbox::default();
            let game = session(GAME, 128, false, &outbox);
            KcpEnd {
                game,
                bulk: None,
                settings: *self,
                outbox,
                bare: Vec::new(),
                now_ms: 0,
                updated_ms: 0,
                buffer: [0; 1400],
            }
        };
        (end(), end())
    }
}

fn session(id: u8, window: u16, controls_congestion: bool, outbox: &Outbox) -> kcp::Kcp<Outbox> {
    let mut session = kcp::Kcp::new(id.into(), outbox.clone());
    session.set_nodelay(true, INTERVAL_MS as i32, 1, !controls_congestion);
    session.set_wndsize(window, 128);
    session.update(0).unwrap();
    session
}

/// Datagrams end to end, and their lengths.
#[derive(Clone, Default)]
struct Outbox(Rc<RefCell<(Vec<u8>, Vec<usize>)>>);

impl Write for Outbox {
    fn write(&mut self, datagram: &[u8]) -> io::Result<usize> {
        let (bytes, lengths) = &mut *self.0.borrow_mut();
        bytes.extend_from_slice(datagram);
        lengths.push(datagram.len());
        Ok(datagram.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct KcpEnd {
    game: kcp::Kcp<Outbox>,
    bulk: Option<Box<kcp::Kcp<Outbox>>>,
    settings: Kcp,
    outbox: Outbox,
    bare: Vec<u8>,
    now_ms: u32,
    updated_ms: u32,
    buffer: [u8; 1400],
}

impl KcpEnd {
    fn bulk(&mut self) -> &mut kcp::Kcp<Outbox> {
        self.bulk.get_or_insert_with(|| {
            let Kcp { bulk_window, controls_bulk_congestion } = self.settings;
            let mut bulk = session(BULK, bulk_window, controls_bulk_congestion, &self.outbox);
            bulk.update(self.now_ms).unwrap();
            Box::new(bulk)
        })
    }

    /// Tells KCP the time if it has moved, and says whether that was sure to flush.
    fn update(&mut self) -> bool {
        let now_ms = self.now_ms;
        let passed_ms = now_ms - std::mem::replace(&mut self.updated_ms, now_ms);
        if passed_ms > 0 {
            self.sessions().for_each(|session| session.update(now_ms).unwrap());
        }
        passed_ms >= INTERVAL_MS
    }

    fn sessions(&mut self) -> impl Iterator<Item = &mut kcp::Kcp<Outbox>> {
        std::iter::once(&mut self.game).chain(self.bulk.as_deref_mut())
    }
}

impl End for KcpEnd {
    fn advance(&mut self, now: Time) {
        self.now_ms = (now.as_nanos() / 1_000_000) as u32;
    }

    fn send(&mut self, kind: Kind, bytes: &[u8]) -> usize {
        match kind {
            Kind::Unreliable => self.outbox.write(bytes).unwrap(),
            Kind::Ordered => self.game.send(bytes).unwrap(),
            Kind::Bulk if self.bulk().wait_snd() >= 2 * usize::from(self.settings.bulk_window) => 0,
            Kind::Bulk => {
                let len = bytes.len().min(self.bulk().mss());
                self.bulk().send(&bytes[..len]).unwrap()
            }
        }
    }

    fn transmit(&mut self, mut out: impl FnMut(&[u8])) {
        if !self.update() {
            self.sessions().for_each(|session| session.flush().unwrap());
        }
        let (bytes, lengths) = &mut *self.outbox.0.borrow_mut();
        let mut rest = &bytes[..];
        lengths.drain(..).for_each(|len| out(rest.split_off(..len).unwrap()));
        bytes.clear();
    }

    fn handle(&mut self, datagram: &mut [u8]) {
        self.update();
        match datagram[0] {
            GAME => _ = self.game.input(datagram).unwrap(),
            BULK => _ = self.bulk().input(datagram).unwrap(),
            _ => self.bare.extend_from_slice(datagram),
        }
    }

    fn poll(&mut self, mut take: impl FnMut(Kind, &[u8])) {
        self.bare.chunks(STATE_BYTES).for_each(|message| take(Kind::Unreliable, &message[1..]));
        self.bare.clear();
        while let Ok(len) = self.game.recv(&mut self.buffer) {
            take(Kind::Ordered, &self.buffer[1..len]);
        }
        while let Some(Ok(len)) = self.bulk.as_mut().map(|bulk| bulk.recv(&mut self.buffer)) {
            take(Kind::Bulk, &self.buffer[..len]);
        }
    }

    fn deadline(&mut self) -> Option<Time> {
        let now_ms = self.now_ms;
        let wait_ms = self.sessions().map(|session| session.check(now_ms)).min()?;
        Some(Time::from_nanos(u64::from(now_ms + wait_ms) * 1_000_000))
    }

    fn is_connected(&self) -> bool {
        !self.game.is_dead_link()
    }
}
