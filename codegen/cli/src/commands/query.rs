//! `sendtable query`

use std::io::Write;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::time::{Duration, Instant};

use sendtable::query::{self, Discovery, Info, Player, QueryError};
use sendtable_schema::printable;
use serde_json::{Value, json};

use crate::failure::{Failure, Result, say};

const DEFAULT_PORT: u16 = 27015;

/// Ask a running server for its name, players and rules (Source's A2S protocol)
#[derive(clap::Args)]
pub struct Query {
    /// The server, as HOST or HOST:PORT; the default port is 27015
    #[arg(required_unless_present = "lan")]
    address: Option<String>,
    /// List the servers on the local network that use these ports instead
    #[arg(long, value_name = "PORTS", value_delimiter = ',', conflicts_with = "address")]
    lan: Vec<u16>,
    /// How long to wait for each answer
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    timeout: Duration,
    /// Print one JSON object for each server
    #[arg(long)]
    json: bool,
}

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number above zero")
}

impl Query {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let Some(name) = &self.address else { return self.search(out) };
        let (address, info) = self.first_answer(name)?;
        let players = optional("players", query::players(address, self.timeout));
        let rules = optional("rules", query::rules(address, self.timeout));
        if self.json {
            let mut object = describe(address, &info);
            object["players"] = players.map(|all| Value::from_iter(all.iter().map(player))).into();
            object["rules"] = rules.map(Value::from_iter).into();
            return write_json(out, &object);
        }
        write_info(out, address, &info)?;
        if let Some(players) = players.filter(|players| !players.is_empty()) {
            writeln!(out, "\n{:>7} {:>9}  player", "score", "time")?;
            for Player { name, score, connected_for, .. } in players {
                let (minutes, seconds) =
                    (connected_for.as_secs() / 60, connected_for.as_secs() % 60);
                writeln!(out, "{score:>7} {minutes:>6}:{seconds:02}  {}", printable(&name))?;
            }
        }
        if let Some(rules) = rules.filter(|rules| !rules.is_empty()) {
            writeln!(out)?;
            for (name, value) in rules {
                writeln!(out, "{} = {}", printable(&name), printable(&value))?;
            }
        }
        Ok(())
    }

    /// A name may stand for an IPv6 and an IPv4 address, with the server on only one.
    fn first_answer(&self, name: &str) -> Result<(SocketAddr, Info)> {
        let mut failure = Failure::Usage(format!("`{name}` has no addresses"));
        for address in resolve(name)? {
            match query::info(address, self.timeout) {
                Ok(info) => return Ok((address, info)),
                Err(error) => failure = Failure::Finding(format!("{address}: {error}")),
            }
        }
        Err(failure)
    }

    fn search(&self, out: &mut dyn Write) -> Result {
        let cannot = |error| Failure::Usage(format!("cannot search the network: {error}"));
        let mut search = Discovery::start(&self.lan).map_err(cannot)?;
        let (start, mut asks, mut is_any_found) = (Instant::now(), 1, false);
        while start.elapsed() < self.timeout {
            std::thread::sleep(Duration::from_millis(10));
            if asks < 3 && start.elapsed() >= self.timeout / 3 * asks {
                asks += 1;
                search.ask_again().map_err(cannot)?;
            }
            while let Some(query::Found { address, info, .. }) = search.poll() {
                is_any_found = true;
                if self.json {
                    write_json(out, &describe(address, &info))?;
                } else {
                    let (name, map) = (printable(&info.name), printable(&info.map));
                    writeln!(
                        out,
                        "{address}  {}/{}  {map}  {name}",
                        info.players, info.max_players
                    )?;
                }
                out.flush()?;
            }
        }
        if is_any_found { Ok(()) } else { Err(Failure::Finding("no server answered".into())) }
    }
}

fn resolve(name: &str) -> Result<Vec<SocketAddr>> {
    if let Ok(ip) = name.trim_matches(['[', ']']).parse::<IpAddr>() {
        return Ok(vec![(ip, DEFAULT_PORT).into()]);
    }
    let found = if name.contains(':') {
        name.to_socket_addrs()
    } else {
        (name, DEFAULT_PORT).to_socket_addrs()
    };
    let cannot = |error| Failure::Usage(format!("cannot resolve `{name}`: {error}"));
    Ok(found.map_err(cannot)?.collect())
}

/// Many servers answer only the first question.
fn optional<T>(part: &str, answer: std::result::Result<T, QueryError>) -> Option<T> {
    answer.map_err(|error| say("warning", &format!("the server's {part}: {error}"))).ok()
}

fn write_info(out: &mut dyn Write, address: SocketAddr, info: &Info) -> Result {
    let Info { players, max_players, bots, kind, platform, .. } = info;
    let rows = [
        ("address", address.to_string()),
        ("name", info.name.clone()),
        ("game", info.game.clone()),
        ("folder", info.folder.clone()),
        ("version", info.version.clone()),
        ("map", info.map.clone()),
        ("players", format!("{players} of {max_players} (bots: {bots})")),
        ("server", format!("{kind:?}, on {platform:?}")),
        ("password", if info.has_password { "yes" } else { "no" }.to_owned()),
        ("keywords", info.keywords.clone().unwrap_or_default()),
    ];
    for (label, text) in rows.iter().filter(|(_, text)| !text.is_empty()) {
        writeln!(out, "{label:<9} {}", printable(text))?;
    }
    Ok(())
}

/// 64-bit ids are strings, because many readers of JSON would round them.
fn describe(address: SocketAddr, info: &Info) -> Value {
    json!({
        "address": address.to_string(),
        "info": {
            "name": info.name,
            "map": info.map,
            "folder": info.folder,
            "game": info.game,
            "app_id": info.app_id,
            "players": info.players,
            "max_players": info.max_players,
            "bots": info.bots,
            "kind": format!("{:?}", info.kind).to_lowercase(),
            "platform": format!("{:?}", info.platform).to_lowercase(),
            "has_password": info.has_password,
            "is_secured": info.is_secured,
            "version": info.version,
            "port": info.port,
            "server_id": info.server_id.map(|id| id.to_string()),
            "relay": info.relay.as_ref().map(|(port, name)| json!({ "port": port, "name": name })),
            "keywords": info.keywords,
            "game_id": info.game_id.map(|id| id.to_string()),
        },
    })
}

fn player(player: &Player) -> Value {
    let seconds = player.connected_for.as_secs_f64();
    json!({ "name": player.name, "score": player.score, "seconds": seconds })
}

/// JSON needs only the lowest control characters escaped, but terminals obey others too.
fn write_json(out: &mut dyn Write, value: &Value) -> Result {
    for character in value.to_string().chars() {
        if sendtable_schema::is_unprintable(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                write!(out, "\\u{unit:04x}")?;
            }
        } else {
            write!(out, "{character}")?;
        }
    }
    Ok(writeln!(out)?)
}
