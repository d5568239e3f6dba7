//! A master with no threads, whose caller is its clock, its store and its HTTP listener.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender};

use clap::Parser;
use sendtable::Time;
use tokio::io::{AsyncRead, AsyncWrite};

use super::directory::{InstanceId, SharedDirectory};
use super::http::Site;
use super::secrets::Secrets;
use super::store::{self, Message, Outgoing, Store};
use super::{Hub, Metrics, Options, Result, Valve, bind};

pub struct Master {
    hub: Hub,
    valve: Valve,
    site: Site,
    received: SyncSender<(InstanceId, Message)>,
    published: Receiver<Outgoing>,
}

impl Master {
    pub const ID: InstanceId = 1;

    /// `flags` must include `--valve`. Its sessions are not encrypted, which is much faster.
    pub fn new(flags: &[&str]) -> Result<Self> {
        let options = parse(flags)?;
        let (directory, metrics) = (SharedDirectory::default(), Arc::new(Metrics::default()));
        let (store, received, published) = Store::on_channels(Arc::clone(&metrics));
        let hub = Hub::new(&options, directory.clone(), Arc::clone(&metrics))?;
        let udp = bind("--valve", options.valve.as_deref().unwrap_or_default())?;
        Ok(Self {
            hub: hub.for_fuzzing(&options, Self::ID, store)?,
            valve: Valve::new(udp, directory.clone(), Arc::clone(&metrics)),
            site: Site::new(options.max_requests, directory, metrics),
            received,
            published,
        })
    }

    /// Returns the JSON of what it has published.
    pub fn tick(&mut self, now: Time) -> Result<Vec<Vec<u8>>> {
        self.hub.tick(now)?;
        self.valve.tick(now)?;
        self.published.try_iter().map(|(_, message)| Ok(serde_json::to_vec(&message)?)).collect()
    }

    /// Takes what another instance has published, and returns whether it could be read.
    pub fn hear_store(&self, payload: &[u8]) -> bool {
        store::read_payload(payload, Self::ID).is_some_and(|it| self.received.try_send(it).is_ok())
    }

    pub async fn serve_http(&self, stream: impl AsyncRead + AsyncWrite + Unpin, from: IpAddr) {
        self.site.serve(stream, from).await;
    }

    pub fn stop(&mut self) {
        self.hub.stop();
    }
}

/// Reads the files that `flags` name.
pub fn load_secrets(flags: &[&str]) -> Result<()> {
    Secrets::load(&parse(flags)?).map(drop)
}

fn parse(flags: &[&str]) -> Result<Options> {
    Ok(Options::try_parse_from(["sendtable-master"].iter().chain(flags))?)
}
