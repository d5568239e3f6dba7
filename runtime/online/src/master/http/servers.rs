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
    direct: bool,
    key: Option<String>,
    game: &'a str,
    version: u32,
    oldest_version: u32,
    name: &'a str,
    map: &'a str,
    players: u32,
    max_players: u32,
    properties: &'a BTreeMap<String, String>,
}

impl<'a> From<&'a Listed> for Server<'a> {
    fn from(Listed { code, address, is_direct, details }: &'a Listed) -> Self {
        Self {
            code: JoinCode(*code).to_string(),
            address: *address,
            direct: *is_direct,
            key: details.key.map(|key| PublicKey::from_bytes(key).to_string()),
            game: &details.game,
            version: details.version,
            oldest_version: details.oldest_version,
            name: &details.name,
            map: &details.map,
            players: details.players,
            max_players: details.max_players,
            properties: &details.properties,
        }
    }
}

/// The page that a query string asks for, or what is wrong with it.
pub fn page(directory: &SharedDirectory, query: &str) -> Result<String, String> {
    let mut filter = Filter { game: None, version: None, map: None, free: 0 };
    let (mut after, mut limit) = (None, DEFAULT_LIMIT);
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        let number = || value.parse().map_err(|_| format!("{name} must be a whole number"));
        match &*name {
            "game" => filter.game = Some(value.to_string()),
            "map" => filter.map = Some(value.to_string()),
            "version" => filter.version = Some(number()?),
            "free" => filter.free = number()?,
            "limit" => limit = number()?,
            "after" => {
                after =
                    Some(value.parse::<JoinCode>().map_err(|error| format!("after: {error}"))?.0);
            }
            _ => {
                let known = "game, version, map, free, limit and after";
                return Err(format!("there is no parameter {name:?}; there are {known}"));
            }
        }
    }
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(format!("limit must be from 1 to {MAX_LIMIT}"));
    }
    let found = directory.read().page(&filter, after, limit as usize);
    let page = Page {
        servers: found.servers.iter().map(|it| Server::from(&it.listed)).collect(),
        next: found.next.map(|code| JoinCode(code).to_string()),
    };
    serde_json::to_string(&page).map_err(|error| error.to_string())
}
