//! Why a ticket or a key set is refused.

/// Why a ticket was refused. The text repeats nothing of the ticket, so it is safe to log and to
/// send to the client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum TicketError {
    /// The credential is empty.
    #[error("this server needs a ticket")]
    Missing,
    /// The credential is not a signed JWT of at most 4,096 bytes, or has an unknown critical header.
    #[error("the ticket is not a well-formed JSON Web Token")]
    Malformed,
    /// The header's `alg` is not the one of its key. `none` and HMAC always end here.
    #[error("the ticket is not signed with the algorithm of its key")]
    WrongAlgorithm,
    /// The header's `kid` names no key of the set, or is absent when the set has several.
    #[error("the ticket's `kid` names no key that this server has")]
    UnknownKey,
    /// Another key signed the ticket, or it has been changed since.
    #[error("the ticket's signature is wrong")]
    BadSignature,
    /// This claim is absent.
    #[error("the ticket lacks the claim `{0}`")]
    MissingClaim(&'static str),
    /// This claim has the wrong type.
    #[error("the ticket's claim `{0}` has the wrong type")]
    InvalidClaim(&'static str),
    /// `aud` does not name this server.
    #[error("the ticket is for another server")]
    WrongAudience,
    /// `iss` is not the [required one](super::Verifier::issuer).
    #[error("the ticket is from another issuer")]
    WrongIssuer,
    /// `exp` has passed.
    #[error("the ticket has expired")]
    Expired,
    /// `nbf` has not come.
    #[error("the ticket is not valid yet")]
    NotYetValid,
    /// `exp` is further away than the [longest lifetime](super::Verifier::max_lifetime).
    #[error("the ticket expires later than this server allows")]
    LifetimeTooLong,
    /// A ticket with this `jti` has been redeemed.
    #[error("the ticket has been used")]
    Reused,
    /// The verifier [cannot remember](super::Verifier::capacity) another ticket until one expires.
    /// This one is not used up.
    #[error("this server has taken too many tickets; try again later")]
    Busy,
}

/// Why a text is not a usable JSON Web Key Set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeySetError {
    /// It is not JSON of the right shape.
    #[error("expected a JSON Web Key Set, as in {{\"keys\": [...]}}: {0}")]
    Malformed(String),
    /// It has a private or shared key, with which whoever broke into a server could mint tickets.
    #[error("key {0} of the set is a secret; give servers only public keys")]
    Secret(usize),
    /// A key of a supported kind is broken or too short.
    #[error("key {position} of the set is invalid: {reason}")]
    #[non_exhaustive]
    InvalidKey {
        /// Its place in the set, from 1.
        position: usize,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// It has several keys, and they cannot be told apart.
    #[error("each key of a set with several needs a `kid` of its own")]
    AmbiguousIds,
    /// It has no key of a supported kind.
    #[error("the set has no signing key for EdDSA with Ed25519, ES256 or RS256")]
    NoKeys,
}
