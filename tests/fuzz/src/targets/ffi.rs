//! The C library: any schema as its protocol, and then any calls with any arguments.

use std::sync::LazyLock;

use fuzz_ffi::fuzzing::Caller;
use sendtable::Protocol;
use sendtable::fuzzing::Datagram;
use sendtable_schema::{Schema, flat};
use tempfile::NamedTempFile;

use crate::input::{self, Step, step};
use crate::protocols::{everything, v1, v3, wide};
use crate::{Target, net};

pub const TARGET: Target = Target { name: "ffi", run, seeds, max_bytes: 1 << 30 };

/// The first step's operation chooses a pair of [`PROTOCOLS`], or one of these for its payload.
const BINARY_SCHEMA: u8 = 4;
const EMBEDDED: u8 = 5;

/// Any other operation is the position of an export, and its argument the role to call it on.
const FRAMES: u8 = 0xFF;
const SERVER: u8 = 0;
const CLIENT: u8 = 1;
const DEMO: u8 = 2;

/// The server's and the client's.
static PROTOCOLS: LazyLock<[[Vec<u8>; 2]; 4]> = LazyLock::new(|| {
    let (old, new) = (embed::<v1::Raid>(), embed::<v3::Raid>());
    let both = |bytes: Vec<u8>| [bytes.clone(), bytes];
    let (wide, everything) = (embed::<wide::Wide>(), embed::<everything::Everything>());
    [both(wide), both(everything), [new.clone(), old.clone()], [old, new]]
});

fn embed<P: Protocol>() -> Vec<u8> {
    let versions = P::versions().unwrap();
    let released = versions.served()[1..].iter().rev().map(|it| Schema::clone(&it.schema));
    flat::embed(&versions.current().schema, &released.collect::<Vec<_>>())
}

fn position(name: &str) -> u8 {
    let found = Caller::exports().position(|it| it.strip_prefix("sendtable_") == Some(name));
    found.unwrap_or_else(|| panic!("there is no export {name}")) as u8
}

fn run(input: &[u8]) {
    play(input);
}

/// Returns the exports that have done their work.
fn play(input: &[u8]) -> Vec<u8> {
    let (mut steps, mut done) = (input::steps(input), Vec::new());
    let Some(first) = steps.next() else { return done };
    let own = match first.operation % (EMBEDDED + 1) {
        BINARY_SCHEMA => Schema::from_binary(first.payload).map(|it| flat::embed(&it, &[])).ok(),
        _ => Some(first.payload.to_vec()),
    };
    let Some(own) = own else { return done };
    let pair = PROTOCOLS.get(usize::from(first.operation % (EMBEDDED + 1)));
    let protocols = pair.map_or([&own[..]; 2], |[server, client]| [server, client]);
    let demo = NamedTempFile::new().unwrap();
    let mut caller = Caller::new(protocols, demo.path().to_str().unwrap());
    for Step { operation, argument, payload } in steps {
        if operation == FRAMES {
            (0..=argument % 8).for_each(|_| frame(&mut caller, payload.first().copied()));
            continue;
        }
        let export = usize::from(operation) % Caller::exports().len();
        done.extend(caller.call(export, argument, payload).then_some(export as u8));
    }
    done
}

/// What a game calls in each frame, on the newest server and client.
fn frame(caller: &mut Caller<'_>, wait: Option<u8>) {
    static EXPORTS: LazyLock<[u8; 5]> = LazyLock::new(|| {
        ["receive", "poll_event", "server_end_tick", "client_begin_frame", "flush"].map(position)
    });
    let [receive, poll, end_tick, begin_frame, flush] = EXPORTS.map(usize::from);
    for (role, play) in [(SERVER, end_tick), (CLIENT, begin_frame)] {
        caller.call(receive, role, &[]);
        while caller.call(poll, role, &[]) {}
        caller.call(play, role, &[]);
        caller.call(flush, role, &[]);
    }
    caller.wait(net::wait(wait.unwrap_or(0)).as_nanos() as u64);
}

fn seeds() -> Vec<Vec<u8>> {
    let call = |name: &str, role: u8, payload: &[u8]| step(position(name), role, payload);
    let opening = ["buffer_new", "server_new", "client_new", "server_listen", "client_connect"];
    let mut opening = opening.map(|name| call(name, SERVER, &[])).to_vec();
    opening.extend(["start_recording", "server_create_group"].map(|it| call(it, SERVER, &[])));
    opening.extend((0..3).map(|kind| call("server_spawn", SERVER, &[0, 0, 0, kind])));
    opening.extend([call("server_intern", SERVER, b"\0\0\x01a"), step(FRAMES, 7, &[])]);
    let schema = wide::Wide::schema().unwrap().to_binary();
    let mut seeds = Vec::new();
    for scene in 0..=EMBEDDED {
        let own = match scene {
            BINARY_SCHEMA => &schema[..],
            EMBEDDED => &PROTOCOLS[2][0],
            _ => &[],
        };
        let seed = |parts: &[Vec<u8>]| {
            input::join(&[&[step(scene, 0, own)], &opening[..], parts].concat())
        };
        let demo = ["stop_recording", "demo_open", "demo_advance", "demo_seek"];
        let demo = seed(&demo.map(|it| call(it, if it == demo[0] { SERVER } else { DEMO }, &[])));
        Datagram::drop_all();
        assert!(play(&demo).contains(&position("demo_seek")), "scene {scene} plays no demo");
        let stats = seed(&[call("get_stats", CLIENT, &[])]);
        Datagram::drop_all();
        assert!(play(&stats).contains(&position("get_stats")), "scene {scene} does not connect");
        seeds.push(demo);
        // The second byte is the first peer, for the exports that take one there.
        for export in (0..Caller::exports().len() as u8).filter(|it| it % 6 == scene || scene == 0)
        {
            let calls = [(SERVER, 0), (SERVER, 0x50), (CLIENT, 0)];
            let calls = calls.map(|(role, peer)| step(export, role, &[0, peer, 0, 0, 0, 0, 0, 0]));
            seeds.push(seed(&[&calls[..], &[step(FRAMES, 2, &[])]].concat()));
        }
    }
    seeds
}
