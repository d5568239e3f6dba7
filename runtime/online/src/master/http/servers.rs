//! `GET /servers`: its parameters and its JSON.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use sendtable::PublicKey;
use serde::Serialize;

use crate::JoinCode;
use crate::common::wire::{Filter, Listed};
use crate::master::directory::SharedDirectory;

const DEFAULT_LIMIT: u32 = 100;
const MAX_LIMIT: u32 = 500;

#[derive(Serialize)]
struct Page<'a> {
    servers: Vec<Server<'a>>,
    next: Option<String>,
}

#[derive(Serialize)]
struct Server<'a> {
    code: String,
    address: SocketAddr,
    is_direct: bool,
    key: Option<String>,
    game: &'a str,
    version: u32,
    oldest_version: u32,
    name: &'a str,
    map: &'a str,
    players: u32,
    max_players: u32,
    join_url: Option<&'a str>,
    properties: &'a BTreeMap<String, String>,
}

impl<'a> From<&'a Listed> for Server<'a> {
    fn from(Listed { code, address, is_direct, details }: &'a Listed) -> Self {
        Self {
            code: JoinCode(*code).to_string(),
            address: *address,
            is_direct: *is_direct,
            key: details.key.map(|key| PublicKey::from_bytes(key).to_string()),
            game: &details.game,
            version: details.version,
            oldest_version: details.oldest_version,
            name: &details.name,
            map: &details.map,
            players: details.players,
            max_players: details.max_players,
            join_url: details.join_url.as_deref(),
            properties: &details.properties,
        }
    }
}

/// The page that a query string asks for, or what is wrong with it.
pub fn page(directory: &SharedDirectory, query: &str) -> Result<String, String> {
    let mut filter = Filter::ANY;
    let (mut wanted, mut after, mut limit) = (None, None, DEFAULT_LIMIT);
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        let number = || value.parse().map_err(|_| format!("{name} must be a whole number"));
        let code = || value.parse::<JoinCode>().map_err(|error| format!("{name}: {error}"));
        match &*name {
            "game" => filter.game = Some(value.to_string()),
            "map" => filter.map = Some(value.to_string()),
            "version" => filter.version = Some(number()?),
            "oldest_version" => filter.oldest_version = Some(number()?),
            "free" => filter.free = number()?,
            "limit" => limit = number()?,
            "after" => after = Some(code()?.0),
            "code" => wanted = Some(code()?.0),
            _ => {
                let known = "game, version, oldest_version, map, free, code, limit and after";
                return Err(format!("there is no parameter {name:?}; there are {known}"));
            }
        }
    }
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(format!("limit must be from 1 to {MAX_LIMIT}"));
    }
    let found = match wanted {
        Some(code) => directory.read().find(&filter, code),
        None => directory.read().page(&filter, after, limit as usize),
    };
    let page = Page {
        servers: found.servers.iter().map(|it| Server::from(&it.listed)).collect(),
        next: found.next.map(|code| JoinCode(code).to_string()),
    };
    serde_json::to_string(&page).map_err(|error| error.to_string())
}
