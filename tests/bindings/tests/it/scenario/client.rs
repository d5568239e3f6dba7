// Included once for each version.

use std::time::Duration;

use sendtable::{
    BitVec, Client, ClientConfig, DisconnectReason, EntityChange, EntityEvent, Entry, Id, Level,
    Reply, Request, Tick, Ticker, Timeline, TransferEvent, TransferId, Udp,
};

pub fn sample(unit: Id<Unit>, sound: Entry<Sounds>) -> Everything {
    Everything {
        flag: true,
        tiny: 5,
        ranged: -299,
        negative: -8_000_000,
        large: u64::MAX,
        huge: -2,
        count: 1 << 40,
        delta: -77,
        raw: 0.1,
        precise: -7.875,
        heading: std::f32::consts::FRAC_PI_2,
        flat: [1.5, -2.5],
        place: [0.25, -8.0, 8.0],
        turn: [0.0, 1.0, 0.0, 0.0],
        up: [1.0, 0.0, 0.0],
        wait: Duration::from_millis(1500),
        name: "Zoë 🚀".into(),
        path: "a/b".into(),
        blob: vec![0, 255, 7],
        mask: BitVec::from_iter((0..9).map(|bit| bit % 8 == 0)),
        buttons: Buttons::JUMP | Buttons::DUCK,
        rank: Rank::High,
        weapons: vec![
            Weapon::Fists,
            Weapon::Rocket { fuse: 500, label: "red".into() },
            Weapon::Laser { power: 0.1 },
        ],
        corners: [Cell { x: -1, y: 2 }, Cell { x: 3, y: -70_000 }],
        rows: vec![vec![1, 2], vec![]],
        present: Some("here".into()),
        absent: None,
        nested: Some(None),
        scores: [("ada".into(), 3), ("bob".into(), 4)].into(),
        visited: [Cell { x: 1, y: 1 }, Cell { x: 1, y: 2 }].into(),
        anyone: unit.untyped(),
        unit,
        sound,
        when: Tick(99),
    }
}

#[derive(Default)]
struct Player {
    unit: Option<Id<Unit>>,
    level: String,
    sum: Option<u16>,
    transfer: Option<TransferId>,
    map: Vec<u8>,
    has_map: bool,
    moves: u32,
    has_left: bool,
}

impl ClientHandler for Player {
    fn on_welcome(&mut self, client: &mut Client<Conformance>, Welcome { all }: Welcome) {
        assert_eq!(all, sample(all.unit, all.sound));
        assert_eq!(
            (client.text(all.sound).as_deref(), client.data(all.sound)),
            (Some("laser"), Some(7))
        );
        let unit = client.get(all.unit).unwrap();
        assert_eq!((unit.health, &*unit.name, unit.ammo), (75, "scout", 9));
        assert_eq!(client.owned::<Unit>(), [all.unit]);
        client.send(&Echo { all: sample(all.unit, all.sound) }).unwrap();
        client.call(&Add { a: 200, b: 100 }, Duration::from_secs(60)).unwrap();
        self.unit = Some(all.unit);
    }

    fn on_add(
        &mut self,
        client: &mut Client<Conformance>,
        Request { call, message }: Request<Add>,
    ) {
        client.reply(call, &(u16::from(message.a) + u16::from(message.b))).unwrap();
    }

    fn on_add_reply(&mut self, _: &mut Client<Conformance>, reply: Reply<Add, u16>) {
        self.sum = Some(reply.result.unwrap());
    }

    fn level_started(&mut self, _: &mut Client<Conformance>, level: Level) {
        self.level = level.name;
    }

    fn entity_event(&mut self, client: &mut Client<Conformance>, event: EntityEvent) {
        match event.of::<Unit>() {
            Some(EntityChange::Changed { fields, .. }) => {
                assert!(fields.contains(Unit::AT) && !fields.contains(Unit::NAME));
                self.moves += 1;
            }
            Some(EntityChange::Despawned { last, .. }) => {
                assert_eq!(last.at[0], STEPS as f32);
                client.disconnect("passed");
            }
            _ => {}
        }
    }

    fn transfer_event(&mut self, client: &mut Client<Conformance>, event: TransferEvent) {
        match event {
            TransferEvent::Offered { id, name, size, .. } => {
                assert_eq!((&*name, size), ("map", Some(MAP_BYTES.into())));
                client.accept_transfer(id).unwrap();
                self.transfer = Some(id);
            }
            TransferEvent::Completed { .. } => (self.has_map, self.transfer) = (true, None),
            other => panic!("{other:?}"),
        }
    }

    fn disconnected(&mut self, _: &mut Client<Conformance>, reason: DisconnectReason) {
        assert_eq!(reason, DisconnectReason::Local);
        self.has_left = true;
    }
}

pub fn play(address: &str) {
    let config = ClientConfig::default().credential("sesame").timeline(Timeline::Display);
    let mut client = Client::<Conformance>::new(config).unwrap();
    let mut socket = Udp::connect(address, &mut client).unwrap();
    let (mut player, mut ticker) = (Player::default(), Ticker::new(60));
    let (mut steps, mut shown, mut is_done) = (0, 0.0, false);
    for _ in 0..super::PATIENCE {
        let now = ticker.wait();
        socket.receive(&mut client, now).unwrap();
        let frame = client.begin_frame(now);
        player.dispatch(&mut client);
        if player.has_left {
            return assert!(is_done);
        }
        if let Some(id) = player.transfer {
            client.read_transfer_to_vec(id, &mut player.map).unwrap();
        }
        if let Some(unit) = player.unit.filter(|_| !is_done) {
            for _ in 0..frame.ticks_due.min(STEPS - steps) {
                client.send_input(&Move { dx: 1 }).unwrap();
                steps += 1;
            }
            let step = |unit: &mut Unit, input: &Move| unit.at[0] += f32::from(input.dx);
            assert_eq!(client.predict(unit, step).unwrap().at[0], steps as f32);
            let before = std::mem::replace(&mut shown, client.interpolated(unit).unwrap().at[0]);
            assert!(shown >= before);
            is_done = shown == STEPS as f32 && player.has_map && player.sum.is_some();
            if is_done {
                assert_eq!((&*player.level, player.sum), ("dunes", Some(300)));
                assert!(player.map.iter().copied().eq((0..MAP_BYTES).map(|at| (at % 251) as u8)));
                let beacons = client.interpolated_all::<Beacon>();
                assert!(matches!(beacons[..], [(_, Beacon { at: [5.0, 5.0, 0.0] })]));
                assert!(player.moves > 0 && client.stats().unwrap().received.count > 0);
                client.send(&Done {}).unwrap();
            }
        }
        socket.send(&mut client, now).unwrap();
    }
    panic!("the scenario did not end");
}
