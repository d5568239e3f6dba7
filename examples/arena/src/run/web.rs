//! The carriers through which examples/web joins.

use std::net::SocketAddr;

use sendtable::{Carriers, Tcp, WebTransport};

use crate::Result;

/// Adds WebSocket on the game's port, and WebTransport on the next. With `is_any_port` they take
/// any free ones. Returns the address of the join URL.
pub fn listen(carriers: &mut Carriers, game: SocketAddr, is_any_port: bool) -> Result<SocketAddr> {
    let after = |ports: u16| {
        let port = if is_any_port { 0 } else { game.port().wrapping_add(ports) };
        SocketAddr::new(game.ip(), port)
    };
    let failed = |address: SocketAddr| move |error| format!("--web needs {address}: {error}");
    let webtransport = WebTransport::bind(after(1)).map_err(failed(after(1)))?;
    let tcp = Tcp::listen(after(0)).map_err(failed(after(0)))?.advertising(&webtransport);
    let address = tcp.local_addr().unwrap_or(game);
    carriers.add(webtransport);
    carriers.add(tcp);
    Ok(address)
}
