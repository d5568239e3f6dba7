//! Tickets as the credentials of real clients.

use std::time::Duration;

use sendtable::sim::{Conditions, Match};
use sendtable::{
    Admission, ClientConfig, ClientEvent, DisconnectReason, Refusal, ServerConfig, ServerEvent,
    Wire,
};
use sendtable_online::tickets::Verifier;
use serde_json::json;

use crate::{Backend, NOW, at, key_set};

sendtable::protocol! {
    pub protocol Lobby;

    channel Talk { delivery = "ordered" }

    message Wave { from = "both", channel = Talk }
}

#[derive(Wire)]
pub struct Wave {
    pub times: u8,
}

/// Admits as the manual does.
fn run(game: &mut Match<Lobby>, verifier: &mut Verifier) {
    for _ in 0..10 {
        game.run_for(Duration::from_millis(100));
        while let Some(event) = game.server.poll_event() {
            let ServerEvent::JoinRequested(request) = event else { continue };
            if request.resumes.is_none()
                && let Err(error) = verifier.redeem(&request.credential, at(NOW))
            {
                game.server.refuse(request.id, &error.to_string());
            } else {
                game.server.accept(request.id).unwrap();
            }
        }
    }
}

#[test]
fn a_ticket_admits_one_client_who_can_resume_and_a_second_is_told_why_not() {
    let mut game = Match::new(1, ServerConfig::default().admission(Admission::Ask)).unwrap();
    let (backend, key) = (Backend::new("a", 1), game.server.public_key().unwrap());
    let mut verifier = Verifier::new(key_set(&[&backend]), key);
    let ticket = backend.mint(json!({"aud": key.to_string()}));
    let config = ClientConfig::default().server_key(key).credential(ticket);

    for _ in 0..2 {
        game.add_client(config.clone(), Conditions::default());
        run(&mut game, &mut verifier);
    }
    assert!(game.clients[0].is_connected());
    let denied = DisconnectReason::Refused(Refusal::Denied("the ticket has been used".to_owned()));
    let event = game.clients[1].poll_event();
    assert!(matches!(event, Some(ClientEvent::Disconnected(reason)) if reason == denied));

    let token = game.clients[0].resume_token().unwrap();
    let address = game.network.address(game.server_node());
    game.clients[1].resume([address], token);
    run(&mut game, &mut verifier);
    assert!(game.clients[1].is_connected());
}
