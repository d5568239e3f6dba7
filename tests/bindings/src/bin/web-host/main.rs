//! The native side of the browser's tests and benchmark. It runs until its input closes.
//!
//! | Arguments | It is |
//! |---|---|
//! | `serve MOVERS` | a server of wasm/crowd.toml, which prints its port |
//! | `watch ADDR` | a client of that, which prints the ages of its newest and displayed state |
//! | `parrot ADDR NAME` | a client of the arena, which repeats what others say |

mod parrot;
mod serve;
mod watch;

mod crowd {
    sendtable::include_protocol!("crowd");
}

use std::io;
use std::time::{SystemTime, UNIX_EPOCH};

type Result = std::result::Result<(), Box<dyn std::error::Error>>;

fn main() -> Result {
    std::thread::spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(0);
    });
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["serve", movers] => serve::run(movers.parse()?),
        ["watch", address] => watch::run(address),
        ["parrot", address, name] => parrot::run(address, name),
        _ => Err("main.rs lists the arguments".into()),
    }
}

/// The clock that all processes of this machine share.
fn wall_ms() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64() * 1e3
}
