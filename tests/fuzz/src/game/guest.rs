//! The client's game.

use std::io::Cursor;

use sendtable::{
    Address, Client, ClientConfig, Endpoint, Playback, Protocol, Recorder, Tick, Time,
    TransferEvent, TransferId,
};

use super::{ACTIONS, Cast, Game, Viewer};

pub const MAX_STATE_BYTES: usize = 4 << 20;

pub struct Guest<P: Protocol> {
    cast: &'static Cast<P>,
    pub client: Client<P>,
    viewer: Viewer<P>,
    servers: Vec<Address>,
    transfers: Vec<TransferId>,
    recorder: Option<Recorder<Vec<u8>>>,
    turn: usize,
    /// For how many ticks more it neither polls nor reads.
    away_ticks: u8,
}

impl<P: Protocol> Guest<P> {
    pub fn new(cast: &'static Cast<P>, config: ClientConfig, servers: &[Address]) -> Self {
        let config = config.insecure_seed(2).max_state_bytes(MAX_STATE_BYTES);
        let mut client = Client::new(config).unwrap();
        client.connect_any(servers.iter().copied());
        let (viewer, servers, transfers) = (Viewer::new(cast), servers.to_vec(), Vec::new());
        Self { cast, client, viewer, servers, transfers, recorder: None, turn: 0, away_ticks: 0 }
    }

    /// Has it insist that the server keeps to the protocol.
    pub fn of_honest_server(mut self) -> Self {
        self.viewer.trusts_server = true;
        self
    }

    fn send_input(&mut self) {
        self.turn += 1;
        self.cast.input.iter().for_each(|input| input.send(&mut self.client, self.turn));
    }
}

impl<P: Protocol> Game for Guest<P> {
    fn endpoint(&mut self) -> &mut dyn Endpoint {
        &mut self.client
    }

    fn tick(&mut self, now: Time) {
        if let Some(fewer) = self.away_ticks.checked_sub(1) {
            return self.away_ticks = fewer;
        }
        for event in self.viewer.poll(&mut self.client) {
            if let TransferEvent::Offered { id, .. } = event {
                _ = self.client.accept_transfer(id);
                self.transfers.push(id);
            }
        }
        self.transfers.retain(|&id| {
            _ = self.client.read_transfer(id, &mut [0; 2000]);
            _ = self.client.write_transfer(id, &[7; 300]);
            self.client.transfer_progress(id).is_some()
        });
        let frame = self.client.begin_frame(now);
        assert!(frame.ticks_due <= 16 && frame.display_time.is_finite(), "{frame:?}");
        assert!(self.client.server_time(now).is_none_or(f64::is_finite));
        (0..frame.ticks_due).for_each(|_| self.send_input());
        self.viewer.read(&self.client);
    }

    fn act(&mut self, action: u8, argument: u8) {
        let (client, number) = (&mut self.client, usize::from(argument));
        match action % ACTIONS {
            1 if argument.is_multiple_of(4) => (self.cast.call_server)(client),
            0 | 1 => _ = client.send(&self.cast.from_client[number % self.cast.from_client.len()]),
            2 => _ = client.send_transfer("file", vec![1; number * 20]),
            3 => self.transfers.extend(client.open_transfer("stream", None)),
            4 => self.transfers.iter().for_each(|&id| _ = client.finish_transfer(id)),
            5 => self.transfers.pop().into_iter().for_each(|id| _ = client.cancel_transfer(id, "")),
            6 => (0..argument % 80).for_each(|_| self.send_input()),
            7 => _ = (client.stats(), client.budget()),
            8 => self.away_ticks = argument % 8,
            9 => client.ready(),
            10 => _ = self.recorder.get_or_insert_with(|| client.record(Vec::new())),
            11 => client.disconnect("bye"),
            _ => client.connect_any(self.servers.iter().copied()),
        }
    }

    fn is_synced(&self) -> bool {
        self.client.is_synced()
    }

    /// Whatever a client has accepted makes a demo that plays.
    fn finish(&mut self) {
        let Some(recorder) = self.recorder.take() else { return };
        let mut playback = Playback::<P, _>::open(Cursor::new(recorder.finish().unwrap())).unwrap();
        playback.play_to(Tick(u64::MAX)).unwrap();
        playback.seek(playback.info().last_tick).unwrap();
    }
}
