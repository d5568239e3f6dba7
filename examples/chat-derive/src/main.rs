//! The `chat` example with its protocol in Rust. Only `protocol.rs` differs, and the two programs
//! can talk to each other.

mod client;
mod protocol;
mod server;

use std::process::ExitCode;

use sendtable::Ticker;

use crate::client::Guest;
use crate::server::Host;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const TICKS_PER_SECOND: u32 = 60;

const USAGE: &str = "\
usage: chat-derive                          a server and two clients on loopback
       chat-derive server [ADDRESS]         listen, by default on 127.0.0.1:27015
       chat-derive client [ADDRESS [NAME]]  say each line of standard input";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let argument = |index: usize, default| arguments.get(index).map_or(default, String::as_str);
    let address = argument(1, "127.0.0.1:27015");
    let outcome = match (argument(0, ""), arguments.len()) {
        (_, 0) => demo(),
        ("server", ..=2) => serve(address),
        ("client", ..=3) => talk(address, argument(2, "guest")),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn serve(address: &str) -> Result<()> {
    let mut host = Host::bind(address)?;
    let mut ticker = Ticker::new(TICKS_PER_SECOND);
    loop {
        host.tick(ticker.wait())?;
    }
}

fn talk(address: &str, name: &str) -> Result<()> {
    let mut guest = Guest::connect(address, name)?;
    let (keyboard, lines) = std::sync::mpsc::sync_channel(16);
    std::thread::spawn(move || std::io::stdin().lines().try_for_each(|line| keyboard.send(line)));

    let mut ticker = Ticker::new(TICKS_PER_SECOND);
    while guest.tick(ticker.wait())? {
        if guest.is_connected() {
            match lines.try_recv() {
                Ok(line) => guest.say(&line?)?,
                Err(std::sync::mpsc::TryRecvError::Empty) => {}
                Err(std::sync::mpsc::TryRecvError::Disconnected) => guest.leave(),
            }
        }
    }
    Ok(())
}

fn demo() -> Result<()> {
    let mut host = Host::bind("127.0.0.1:0")?;
    let address = host.address().to_string();
    let mut guests = [Guest::connect(&address, "ada")?, Guest::connect(&address, "bob")?];
    let mut ticker = Ticker::new(TICKS_PER_SECOND);
    let mut run_until = |guests: &mut [Guest], is_done: &dyn Fn(&Guest) -> bool| -> Result<()> {
        while !guests.iter().all(is_done) {
            let now = ticker.wait();
            host.tick(now)?;
            for guest in &mut *guests {
                guest.tick(now)?;
            }
        }
        Ok(())
    };

    run_until(&mut guests, &Guest::is_connected)?;
    for (turn, text) in ["Anyone here?", "Loud and clear.", "Good. Bye!"].iter().enumerate() {
        guests[turn % 2].say(text)?;
        run_until(&mut guests, &|guest| guest.lines_heard() > turn)?;
    }
    guests.iter_mut().for_each(Guest::leave);
    run_until(&mut guests, &Guest::has_left)
}

/// Text from the network must not be able to steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}

/// Keeps `chat.toml` current, so that the `sendtable` command can read this protocol.
#[test]
fn the_protocol_is_valid_and_exported() {
    sendtable::check_export::<protocol::Chat>("chat.toml");
}
