//! A receive that fails because of an ICMP message.

use std::time::Duration;

use sendtable::{Client, ClientConfig, Server, ServerConfig, Time, Udp};
use tokio::net::UdpSocket;

use crate::driver::serve;
use crate::lobby::Command;
use crate::protocol::Lobby;

#[tokio::test]
async fn a_reply_to_a_closed_port_does_not_end_the_loop() {
    let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let mut client_socket = Udp::bind("127.0.0.1:0").unwrap();
    // On a connected socket, Linux reports ICMP messages as Windows does on any.
    socket.connect(client_socket.local_addr()).await.unwrap();
    let mut client = Client::<Lobby>::new(ClientConfig::default()).unwrap();
    client.connect(socket.local_addr().unwrap());
    client_socket.send(&mut client, Time::ZERO).unwrap();
    drop(client_socket);

    let (commands, receiver) = tokio::sync::mpsc::channel(1);
    let task = tokio::spawn(serve(Server::new(ServerConfig::default()).unwrap(), socket, receiver));
    tokio::time::sleep(Duration::from_millis(200)).await;
    assert!(commands.send(Command::Announce("still here".into())).await.is_ok());
    drop(commands);
    tokio::time::timeout(Duration::from_secs(30), task).await.unwrap().unwrap().unwrap();
}
