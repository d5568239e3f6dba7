//! The checks that a ticket must pass.

use std::fmt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jsonwebtoken::errors::{Error, ErrorKind};
use jsonwebtoken::{Algorithm, Validation};
use serde::Deserialize;

use super::spent::Spent;
use super::{KeySet, Ticket, TicketError, provider};

/// The most that a credential holds.
const MAX_TICKET_BYTES: usize = 4096;

/// Checks the tickets of one server, and remembers which have been used.
pub struct Verifier {
    keys: KeySet,
    audience: String,
    issuer: Option<String>,
    leeway: Duration,
    max_lifetime: Duration,
    capacity: usize,
    spent: Spent,
}

impl Verifier {
    /// Takes tickets that one of `keys` signed, and whose `aud` names `audience`.
    ///
    /// The audience should be the server's [public key](sendtable::Server::public_key). Servers that
    /// share an audience do not know which tickets the others have redeemed.
    pub fn new(keys: KeySet, audience: impl fmt::Display) -> Self {
        provider::install();
        Self {
            keys,
            audience: audience.to_string(),
            issuer: None,
            leeway: Duration::from_secs(5),
            max_lifetime: Duration::from_secs(300),
            capacity: 65_536,
            spent: Spent::default(),
        }
    }

    /// Requires this `iss`. By default it is not looked at.
    #[must_use]
    pub fn issuer(self, issuer: impl Into<String>) -> Self {
        Self { issuer: Some(issuer.into()), ..self }
    }

    /// By how much the backend's clock may differ from the server's. The default is 5 s.
    #[must_use]
    pub fn leeway(self, leeway: Duration) -> Self {
        Self { leeway, ..self }
    }

    /// How far ahead `exp` may be, and so how long a ticket must be remembered. The default is five
    /// minutes.
    #[must_use]
    pub fn max_lifetime(self, max_lifetime: Duration) -> Self {
        Self { max_lifetime, ..self }
    }

    /// How many used tickets can be remembered until they expire. The default is 65,536.
    #[must_use]
    pub fn capacity(self, capacity: usize) -> Self {
        Self { capacity, ..self }
    }

    /// Replaces the keys. Tickets that have been used stay used.
    pub fn set_keys(&mut self, keys: KeySet) {
        self.keys = keys;
    }

    /// Checks a [credential](sendtable::JoinRequest::credential) at the wall time `now`, and uses
    /// it up if it passes. White space around it is ignored.
    pub fn redeem(&mut self, credential: &[u8], now: SystemTime) -> Result<Ticket, TicketError> {
        let ticket = self.decode(credential.trim_ascii())?;
        ticket.claim::<Option<String>>("sub")?;
        let id: String = ticket.claim("jti")?;
        let expiry = ticket.time("exp")?.ok_or(TicketError::MissingClaim("exp"))?;

        let now = now.duration_since(UNIX_EPOCH).unwrap_or_default();
        let (earliest, latest) = (now.saturating_sub(self.leeway), now.saturating_add(self.leeway));
        if expiry <= earliest {
            return Err(TicketError::Expired);
        }
        if ticket.time("nbf")?.is_some_and(|start| start > latest) {
            return Err(TicketError::NotYetValid);
        }
        if expiry > latest.saturating_add(self.max_lifetime) {
            return Err(TicketError::LifetimeTooLong);
        }
        self.spent.spend(&id, expiry, earliest, self.capacity)?;
        Ok(ticket)
    }

    /// Checks the signature, the audience and the issuer.
    fn decode(&self, token: &[u8]) -> Result<Ticket, TicketError> {
        if token.is_empty() {
            return Err(TicketError::Missing);
        }
        if token.len() > MAX_TICKET_BYTES {
            return Err(TicketError::Malformed);
        }
        let header = Header::of(token).ok_or(TicketError::Malformed)?;
        if !matches!(header.alg.parse(), Ok(Algorithm::EdDSA | Algorithm::ES256 | Algorithm::RS256))
        {
            return Err(TicketError::WrongAlgorithm);
        }
        let key = self.keys.find(header.kid.as_deref()).ok_or(TicketError::UnknownKey)?;

        let mut validation = Validation::new(key.algorithm);
        // jsonwebtoken would read the clock itself.
        validation.validate_exp = false;
        validation.set_required_spec_claims::<&str>(&[]);
        validation.set_audience(&[&self.audience]);
        validation.iss = self.issuer.clone().map(|issuer| [issuer].into());
        let decoded = jsonwebtoken::decode(token, &key.public, &validation);
        let ticket = Ticket(decoded.map_err(|error| refusal(&error))?.claims);

        // jsonwebtoken has compared those that are there.
        for name in ["aud"].into_iter().chain(self.issuer.as_ref().map(|_| "iss")) {
            if ticket.0.get(name).is_none_or(serde_json::Value::is_null) {
                return Err(TicketError::MissingClaim(name));
            }
        }
        Ok(ticket)
    }
}

impl fmt::Debug for Verifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Verifier")
            .field("keys", &self.keys)
            .field("audience", &self.audience)
            .field("spent", &self.spent.len())
            .finish_non_exhaustive()
    }
}

/// Enough of a header to choose a key. To jsonwebtoken's own, `alg: none` is only bad JSON.
#[derive(Deserialize)]
struct Header {
    alg: String,
    kid: Option<String>,
}

impl Header {
    fn of(token: &[u8]) -> Option<Self> {
        let encoded = token.split(|&byte| byte == b'.').next()?;
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(encoded).ok()?).ok()
    }
}

fn refusal(error: &Error) -> TicketError {
    match error.kind() {
        ErrorKind::InvalidAlgorithm => TicketError::WrongAlgorithm,
        ErrorKind::InvalidSignature => TicketError::BadSignature,
        ErrorKind::InvalidAudience => TicketError::WrongAudience,
        ErrorKind::InvalidIssuer => TicketError::WrongIssuer,
        ErrorKind::InvalidClaimFormat(name) if name == "aud" => TicketError::InvalidClaim("aud"),
        ErrorKind::InvalidClaimFormat(name) if name == "iss" => TicketError::InvalidClaim("iss"),
        _ => TicketError::Malformed,
    }
}
