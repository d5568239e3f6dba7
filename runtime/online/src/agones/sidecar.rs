//! The sidecar's REST API.

use std::io::Read;
use std::time::Duration;

use serde_json::json;
use ureq::http::Response;
use ureq::{Agent, Body};

use super::game_server::RpcStatus;
use super::{Config, Error};

pub(super) const WATCH_PATH: &str = "/watch/gameserver";

/// A watch is renewed this often, which lets its thread notice that it is no longer wanted.
const WATCH_LIFETIME: Duration = Duration::from_secs(60);
const MAX_ANSWER_BYTES: u64 = 1024;

/// A request that changes something.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Call {
    Health,
    Ready,
    Allocate,
    Shutdown,
    Label { key: String, value: String },
    Annotation { key: String, value: String },
    Counter { name: String, count: usize },
}

impl Call {
    pub(super) fn path(&self) -> String {
        match self {
            Self::Health => "/health".to_owned(),
            Self::Ready => "/ready".to_owned(),
            Self::Allocate => "/allocate".to_owned(),
            Self::Shutdown => "/shutdown".to_owned(),
            Self::Label { .. } => "/metadata/label".to_owned(),
            Self::Annotation { .. } => "/metadata/annotation".to_owned(),
            Self::Counter { name, .. } => format!("/v1beta1/counters/{name}"),
        }
    }
}

#[derive(Clone)]
pub(super) struct Sidecar {
    agent: Agent,
    origin: String,
}

impl Sidecar {
    pub(super) fn new(config: &Config) -> Self {
        let timeout = Some(config.request_timeout);
        let agent = Agent::config_builder()
            // A pod's `HTTP_PROXY` is for the world outside.
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_connect(timeout)
            .timeout_recv_response(timeout)
            .timeout_global(timeout);
        Self {
            agent: agent.build().new_agent(),
            origin: format!("http://127.0.0.1:{}", config.port),
        }
    }

    pub(super) fn send(&self, call: &Call) -> Result<(), Error> {
        let path = call.path();
        let url = format!("{}{path}", self.origin);
        let (request, body) = match call {
            // The sidecar refuses an empty body.
            Call::Health | Call::Ready | Call::Allocate | Call::Shutdown => {
                (self.agent.post(url), json!({}))
            }
            Call::Label { key, value } | Call::Annotation { key, value } => {
                (self.agent.put(url), json!({ "key": key, "value": value }))
            }
            // Protobuf's JSON has 64-bit integers as strings.
            Call::Counter { count, .. } => {
                (self.agent.patch(url), json!({ "count": count.to_string() }))
            }
        };
        let response = request.content_type("application/json").send(body.to_string());
        // Reading the answer frees the connection for the next request.
        read(accepted(&path, response)?);
        Ok(())
    }

    /// The game server as a line of JSON, at once and then at each change.
    pub(super) fn watch(&self) -> Result<impl Read, Error> {
        let request = self.agent.get(format!("{}{WATCH_PATH}", self.origin)).config();
        let request = request.timeout_global(None).timeout_recv_body(Some(WATCH_LIFETIME)).build();
        Ok(accepted(WATCH_PATH, request.call())?.into_reader())
    }
}

pub(super) fn unreachable(path: &str, cause: impl ToString) -> Error {
    Error::Unreachable { path: path.to_owned(), cause: cause.to_string() }
}

fn accepted(path: &str, response: Result<Response<Body>, ureq::Error>) -> Result<Body, Error> {
    let (head, body) = response.map_err(|cause| unreachable(path, cause))?.into_parts();
    if head.status.is_success() {
        return Ok(body);
    }
    let answer = read(body);
    let message = serde_json::from_slice::<RpcStatus>(&answer)
        .map_or_else(|_| String::from_utf8_lossy(&answer).into_owned(), |status| status.message);
    Err(Error::Refused { path: path.to_owned(), status: head.status.as_u16(), message })
}

/// As much of an answer as arrives. Its status has said what matters.
fn read(body: Body) -> Vec<u8> {
    let mut answer = Vec::new();
    let _ = body.into_reader().take(MAX_ANSWER_BYTES).read_to_end(&mut answer);
    answer
}
