//! The master's key, its registration tokens and the TURN secret, and what is derived from them.

use std::collections::HashSet;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::time::{Duration, SystemTime};

use base64::Engine;
use ring::{digest, hmac};
use sendtable::{PublicKey, SecretKey};

use super::Result;
use super::options::Options;
use crate::common::wire::{Code, Turn};

pub struct Secrets {
    pub key: Option<SecretKey>,
    code_key: hmac::Key,
    /// Hashed, so that the time that a look-up takes says nothing of a token.
    tokens: Option<HashSet<Vec<u8>>>,
    pub turn: Option<TurnServer>,
}

impl Secrets {
    pub fn load(options: &Options) -> Result<Self> {
        let key = options.key_file.as_deref().map(read_key).transpose()?;
        let key_bytes = key.as_ref().map(SecretKey::to_bytes).unwrap_or_default();
        let turn = options.turn.as_deref().zip(options.turn_secret_file.as_deref());
        Ok(Self {
            key,
            code_key: hmac::Key::new(hmac::HMAC_SHA256, &[b"join codes", &key_bytes[..]].concat()),
            tokens: options.tokens_file.as_deref().map(read_tokens).transpose()?,
            turn: turn.map(|(name, secret)| TurnServer::new(name, secret, options)).transpose()?,
        })
    }

    /// Every instance with this key gives a host the same code, and no store has to hand them out.
    pub fn code_for(&self, host_secret: &[u8; 32]) -> Code {
        let tag = hmac::sign(&self.code_key, host_secret);
        tag.as_ref()[..8].iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) >> 14
    }

    pub fn admits(&self, token: &str) -> bool {
        self.tokens.as_ref().is_none_or(|tokens| tokens.contains(&hash(token)))
    }
}

pub struct TurnServer {
    address: SocketAddr,
    relay_ips: Vec<IpAddr>,
    secret: hmac::Key,
    lifetime: Duration,
}

impl TurnServer {
    fn new(name: &str, secret: &Path, options: &Options) -> Result<Self> {
        let found = name.to_socket_addrs().map_err(|error| format!("--turn {name}: {error}"))?;
        let found: Vec<_> = found.collect();
        let address = found.iter().min_by_key(|it| it.is_ipv6());
        let secret = read("--turn-secret-file", secret)?;
        Ok(Self {
            address: *address.ok_or_else(|| format!("--turn {name}: it has no address"))?,
            relay_ips: found.iter().map(SocketAddr::ip).chain(options.turn_relay.clone()).collect(),
            secret: hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, secret.as_bytes()),
            lifetime: Duration::from_secs(options.turn_lifetime.into()),
        })
    }

    /// Credentials as coturn's `use-auth-secret` wants them. Its `user-quota` then counts by `ip`.
    pub fn credentials(&self, ip: IpAddr) -> Turn {
        let expiry = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() + self.lifetime;
        let user = format!("{}:{}", expiry.as_secs(), ip.to_string().replace(':', "-"));
        let tag = hmac::sign(&self.secret, user.as_bytes());
        let password = base64::engine::general_purpose::STANDARD.encode(tag);
        Turn { address: self.address, user, password }
    }

    pub fn relays_from(&self, ip: IpAddr) -> bool {
        self.relay_ips.contains(&ip)
    }
}

fn hash(token: &str) -> Vec<u8> {
    digest::digest(&digest::SHA256, trim(token).as_bytes()).as_ref().to_vec()
}

/// Without a byte order mark or the white space around it. A host's token may come from a file too.
fn trim(text: &str) -> &str {
    text.trim_start_matches('\u{FEFF}').trim()
}

fn read(flag: &str, path: &Path) -> Result<String> {
    let place = format!("{flag} {}", path.display());
    let text = std::fs::read_to_string(path).map_err(|error| format!("{place}: {error}"))?;
    match trim(&text) {
        "" => Err(format!("{place}: the file is empty").into()),
        text => Ok(text.to_owned()),
    }
}

fn read_key(path: &Path) -> Result<SecretKey> {
    // The form that `sendtable relay --key-file` takes.
    if let Some(bytes) = std::fs::read(path).ok().and_then(|bytes| bytes.try_into().ok()) {
        return Ok(SecretKey::from_bytes(bytes));
    }
    // Both halves of a key are written alike.
    let digits = read("--key-file", path)?.parse::<PublicKey>().map_err(|_| {
        let advice = "expected 64 hexadecimal digits, as from `openssl rand -hex 32`, or 32 bytes";
        format!("--key-file {}: {advice}", path.display())
    })?;
    Ok(SecretKey::from_bytes(digits.to_bytes()))
}

fn read_tokens(path: &Path) -> Result<HashSet<Vec<u8>>> {
    let text = read("--tokens-file", path)?;
    let lines = text.lines().map(trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let tokens: HashSet<_> = lines.map(hash).collect();
    if tokens.is_empty() {
        return Err(format!(
            "--tokens-file {}: it has only comments, and no token",
            path.display()
        )
        .into());
    }
    Ok(tokens)
}
