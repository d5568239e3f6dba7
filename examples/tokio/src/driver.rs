//! The task that owns the server.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::Duration;

use sendtable::{Endpoint, Server, Time};
use tokio::net::UdpSocket;
use tokio::sync::mpsc::Receiver;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep};

use crate::lobby::{Command, Game};
use crate::protocol::{Lobby, ServerHandler};

/// Serves until every sender of `commands` is gone and the clients have been told.
pub async fn serve(
    mut server: Server<Lobby>,
    socket: UdpSocket,
    mut commands: Receiver<Command>,
) -> io::Result<()> {
    let start = Instant::now();
    let now = || Time::ZERO + start.elapsed();
    let mut ticks = interval(Duration::from_secs(1) / server.tick_rate());
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    let is_ipv6 = socket.local_addr()?.is_ipv6();
    // Windows fails a receive if the datagram does not fit, so there is room for any.
    let mut buffer = vec![0; 65_536];
    let mut game = Game::default();

    while !(game.is_closing && server.is_drained()) {
        let wait = server.next_deadline().map(|deadline| deadline - now());
        tokio::select! {
            received = socket.recv_from(&mut buffer) => match received {
                Ok((len, from)) => server.handle_datagram(now(), from.into(), &mut buffer[..len]),
                Err(error) if is_about_one_peer(&error) => {}
                Err(error) => return Err(error),
            },
            _ = ticks.tick() => {
                // A game's step goes here.
                server.end_tick(now());
            }
            () = sleep(wait.unwrap_or_default()), if wait.is_some() => {}
            Some(finished) = game.lookups.join_next() => game.obey(&mut server, finished?),
            command = commands.recv(), if !game.is_closing => match command {
                Some(command) => game.obey(&mut server, command),
                None => game.close(&mut server),
            },
        }
        game.dispatch(&mut server);
        while let Some(transmit) = server.poll_transmit(now(), &mut buffer) {
            let to = match transmit.to.socket_addr() {
                Some(SocketAddr::V4(to)) if is_ipv6 => (to.ip().to_ipv6_mapped(), to.port()).into(),
                Some(to) => to,
                None => continue,
            };
            // A failed send is one more lost packet.
            let _ = socket.send_to(&buffer[..transmit.len], to).await;
        }
    }
    Ok(())
}

/// Windows reports an ICMP message about an earlier send as an error of the next receive.
fn is_about_one_peer(error: &io::Error) -> bool {
    use ErrorKind::{ConnectionRefused, ConnectionReset, HostUnreachable, NetworkUnreachable};
    const WSAENETRESET: i32 = 10052;

    let kinds = [ConnectionReset, ConnectionRefused, HostUnreachable, NetworkUnreachable];
    kinds.contains(&error.kind()) || (cfg!(windows) && error.raw_os_error() == Some(WSAENETRESET))
}
