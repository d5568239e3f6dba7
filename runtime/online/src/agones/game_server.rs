//! The `GameServer` resource, as the sidecar reports it.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::Deserialize;

use super::Error;

/// Agones writes the time here at each allocation, also of a server that is allocated already.
const LAST_ALLOCATED: &str = "agones.dev/last-allocated";

/// What Agones knows of this server.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GameServer {
    /// The resource's name.
    pub name: String,
    /// Where it is in its life.
    pub state: State,
    /// The IP address or host name at which players reach it. It is empty until the pod has a node.
    pub address: String,
    /// That address if it is an IP address, or else the node's external or failing that its internal one.
    pub ip: Option<IpAddr>,
    /// The ports at that address, by their names in the spec. They differ from those that the
    /// server binds.
    pub ports: BTreeMap<String, u16>,
    /// Its labels, with those that an allocation has added.
    pub labels: BTreeMap<String, String>,
    /// Its annotations, with those that an allocation has added.
    pub annotations: BTreeMap<String, String>,
}

/// Where a [`GameServer`] is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum State {
    /// Not ready yet, or in a state that this version does not know.
    Starting,
    /// Waiting to be allocated. Agones may delete it at any time.
    Ready,
    /// Kept from deletion for a while, without being allocated.
    Reserved,
    /// In use. Scaling down and rolling updates spare it.
    Allocated,
    /// Agones has given up on it.
    Unhealthy,
    /// Shut down, or being deleted.
    Shutdown,
}

impl GameServer {
    /// Reads one line of `/watch/gameserver`.
    pub(crate) fn from_update(line: &[u8]) -> Result<Self, Error> {
        let update: Update =
            serde_json::from_slice(line).map_err(|error| Error::BadUpdate(error.to_string()))?;
        let Some(Resource { object_meta, status }) = update.result else {
            let message = update.error.map_or("it has no result".to_owned(), |error| error.message);
            return Err(Error::BadUpdate(message));
        };
        let (meta, status) = (object_meta.unwrap_or_default(), status.unwrap_or_default());
        let state = match status.state.as_str() {
            _ if !matches!(meta.deletion_timestamp.as_str(), "" | "0") => State::Shutdown,
            "Ready" => State::Ready,
            "Reserved" => State::Reserved,
            "Allocated" => State::Allocated,
            "Unhealthy" | "Error" => State::Unhealthy,
            "Shutdown" => State::Shutdown,
            _ => State::Starting,
        };
        let of_node = ["ExternalIP", "InternalIP"].into_iter().flat_map(|kind| {
            status.addresses.iter().filter(move |it| it.kind == kind).map(|it| &it.address)
        });
        let ip = [&status.address].into_iter().chain(of_node).find_map(|it| it.parse().ok());
        Ok(Self {
            name: meta.name,
            state,
            address: status.address,
            ip,
            ports: status.ports.into_iter().map(|port| (port.name, port.port)).collect(),
            labels: meta.labels,
            annotations: meta.annotations,
        })
    }

    pub(super) fn is_allocated_since(&self, before: Option<&Self>) -> bool {
        self.state == State::Allocated
            && before.is_none_or(|before| {
                before.state != State::Allocated
                    || before.annotations.get(LAST_ALLOCATED)
                        != self.annotations.get(LAST_ALLOCATED)
            })
    }
}

// Protobuf's JSON may leave out an empty field, or write an absent message as `null`.

#[derive(Deserialize)]
struct Update {
    result: Option<Resource>,
    error: Option<RpcStatus>,
}

/// The body of every error.
#[derive(Deserialize)]
pub(super) struct RpcStatus {
    pub(super) message: String,
}

#[derive(Deserialize)]
struct Resource {
    object_meta: Option<ObjectMeta>,
    status: Option<Status>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ObjectMeta {
    name: String,
    deletion_timestamp: String,
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    state: String,
    address: String,
    addresses: Vec<NodeAddress>,
    ports: Vec<Port>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeAddress {
    #[serde(rename = "type")]
    kind: String,
    address: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Port {
    name: String,
    port: u16,
}
