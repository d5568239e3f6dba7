//! Datagrams into an established server or client, whose game plays on.

use fastrand::Rng;
use sendtable::StreamState;

use crate::Target;
use crate::game::GENTLE_ACTIONS;
use crate::input::{self, Step, step};
use crate::net::{self, Scene, Session, frames};

pub const TARGET: Target = Target { name: "packet", run, seeds, max_bytes: 32 << 20 };

const TICK: u8 = 0;
const ACT: u8 = 1;
/// The payload is the frames of the next packet.
const FRAMES: u8 = 2;
/// The same, under an earlier or a later number.
const OUT_OF_TURN: u8 = 3;
const MOVED: u8 = 4;
/// The payload follows an ack of the victim's last packets.
const ACKING: u8 = 5;
const CONTROL: u8 = 6;
const ANSWER_PATH: u8 = 7;
const STREAM: u8 = 8;
const RAW: u8 = 9;

fn run(input: &[u8]) {
    let mut steps = input::steps(input);
    let Some(first) = steps.next() else { return };
    play_all(Scene::direct(first.operation), steps);
}

pub(super) fn play_all<'a>(scene: Scene, steps: impl Iterator<Item = Step<'a>>) {
    let mut session = Session::new(scene);
    steps.for_each(|step| play(&mut session, step));
    session.finish();
}

fn play(session: &mut Session, step: Step<'_>) {
    let Step { operation, argument, payload } = step;
    match operation % (RAW + 1) {
        TICK => session.tick(net::wait(argument)),
        ACT => session.act(step),
        FRAMES => session.send(payload),
        OUT_OF_TURN => {
            let distance = i64::from(argument.cast_signed()).pow(3);
            let number = session.next_number.saturating_add_signed(distance);
            session.next_number = session.next_number.max(number + 1);
            session.deliver(session.address, session.seal.data(number, payload));
        }
        MOVED => {
            session.address = net::address(argument);
            session.send(payload);
        }
        ACKING => {
            let Some(newest) = session.victims_number.checked_sub(1) else { return };
            let count = session.victims_number.min(u64::from(argument) + 1);
            session.send(&[&frames::ack(newest, count), payload].concat());
        }
        CONTROL => session.deliver(session.address, session.seal.control(argument.into(), payload)),
        ANSWER_PATH => {
            let mut bodies = session.unread.iter().filter_map(|it| session.seal.open_control(it));
            let Some(challenge) = bodies.find(|body| body[0] == 5) else { return };
            let response = session.seal.control(9, &[&[6], &challenge[1..]].concat());
            session.deliver(session.address, response);
        }
        STREAM => {
            let states = [StreamState::Ready, StreamState::Blocked, StreamState::Closed];
            let state = states[usize::from(argument) % states.len()];
            session.victim.endpoint().handle_stream(session.address, state);
        }
        _ => session.deliver(net::address(argument), payload.to_vec()),
    }
}

fn seeds() -> Vec<Vec<u8>> {
    (0..Scene::COUNT * 4).map(Scene::direct).map(record).collect()
}

/// What an honest peer sends.
pub(super) fn record(scene: Scene) -> Vec<u8> {
    let number = scene.number;
    let (mut session, rng) = (Session::new(scene), &mut Rng::with_seed(number.into()));
    let (mut parts, mut was_synced) = (vec![step(number, 0, &[])], false);
    while parts.len() < 30 || !was_synced {
        let mut next: Vec<_> =
            session.honest_tick(rng).iter().map(|frames| step(FRAMES, 0, frames)).collect();
        next.extend([step(ACT, rng.u8(..GENTLE_ACTIONS), &[rng.u8(..)]), step(TICK, 0, &[])]);
        for part in next {
            input::steps(&part).for_each(|step| play(&mut session, step));
            parts.push(part);
        }
        was_synced |= session.victim.is_synced();
        assert!(parts.len() < 1000, "the packets of seed {number} do not get through");
    }
    parts.extend([step(MOVED, 2, &[1]), step(TICK, 0, &[]), step(ANSWER_PATH, 0, &[])]);
    parts.extend([step(ACKING, 9, &[]), step(FRAMES, 0, b"\x05\x04\x00bye")]);
    input::join(&parts)
}
