//! A lobby that announces each line of its standard input, and closes when that ends.

mod driver;
mod lobby;
mod protocol {
    sendtable::include_protocol!("lobby");
}

use sendtable::{Admission, Server, ServerConfig};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:27015".into());
    let socket = tokio::net::UdpSocket::bind(address).await?;
    println!("listening on {}", socket.local_addr()?);

    let server = Server::new(ServerConfig::default().admission(Admission::Ask))?;
    let (commands, receiver) = tokio::sync::mpsc::channel(64);
    let task = tokio::spawn(driver::serve(server, socket, receiver));
    std::thread::spawn(move || {
        let mut lines = std::io::stdin().lines().map_while(Result::ok);
        lines.all(|line| commands.blocking_send(lobby::Command::Announce(line)).is_ok())
    });
    Ok(task.await??)
}
