//! The parts of the generated handler traits that are the same for every protocol.
//!
//! They are macros so that a new hook needs no change to generated code. No hook's name may start
//! with `on_`, which belongs to messages.

/// The hooks and `dispatch` of a `ServerHandler`.
#[doc(hidden)]
#[macro_export]
macro_rules! __server_hooks {
    ($protocol:ty, $messages:ident { $($variant:ident => $method:ident),* $(,)? }) => {
        /// A client waits to be accepted or refused, now or later. This is called only if the
        /// server's `admission` is `Ask`. The default refuses.
        fn join_requested(
            &mut self,
            server: &mut $crate::Server<$protocol>,
            request: $crate::JoinRequest,
        ) {
            server.refuse(request.id, "this server admits nobody");
        }

        /// A client has joined.
        fn peer_connected(&mut self, server: &mut $crate::Server<$protocol>, peer: $crate::PeerId) {
            let _ = (server, peer);
        }

        /// A client has loaded the level, after joining or a level change. This is the place to
        /// spawn its player.
        fn peer_ready(&mut self, server: &mut $crate::Server<$protocol>, peer: $crate::PeerId) {
            let _ = (server, peer);
        }

        /// A client has left.
        fn peer_disconnected(
            &mut self,
            server: &mut $crate::Server<$protocol>,
            peer: $crate::PeerId,
            reason: $crate::DisconnectReason,
        ) {
            let _ = (server, peer, reason);
        }

        /// The seat of a client that had left is no longer held.
        fn seat_expired(&mut self, server: &mut $crate::Server<$protocol>, peer: $crate::PeerId) {
            let _ = (server, peer);
        }

        /// Something has happened to one of a client's transfers.
        fn transfer_event(
            &mut self,
            server: &mut $crate::Server<$protocol>,
            peer: $crate::PeerId,
            event: $crate::TransferEvent,
        ) {
            let _ = (server, peer, event);
        }

        /// An event that has no method of its own.
        fn other_event(
            &mut self,
            server: &mut $crate::Server<$protocol>,
            event: $crate::ServerEvent<$messages>,
        ) {
            let _ = (server, event);
        }

        /// Calls the method for one event.
        fn handle_event(
            &mut self,
            server: &mut $crate::Server<$protocol>,
            event: $crate::ServerEvent<$messages>,
        ) {
            match event {
                $($crate::ServerEvent::Message { peer, message: $messages::$variant(message) } => {
                    self.$method(server, peer, message);
                })*
                $crate::ServerEvent::JoinRequested(request) => self.join_requested(server, request),
                $crate::ServerEvent::Connected { peer } => self.peer_connected(server, peer),
                $crate::ServerEvent::Ready { peer } => self.peer_ready(server, peer),
                $crate::ServerEvent::SeatExpired { peer } => self.seat_expired(server, peer),
                $crate::ServerEvent::Disconnected { peer, reason } => {
                    self.peer_disconnected(server, peer, reason);
                }
                $crate::ServerEvent::Transfer { peer, event } => {
                    self.transfer_event(server, peer, event);
                }
                event => self.other_event(server, event),
            }
        }

        /// Polls every event that the server has, and calls its method.
        fn dispatch(&mut self, server: &mut $crate::Server<$protocol>) {
            while let ::core::option::Option::Some(event) = server.poll_event() {
                self.handle_event(server, event);
            }
        }
    };
}

/// The hooks and `dispatch` of a `ClientHandler`.
#[doc(hidden)]
#[macro_export]
macro_rules! __client_hooks {
    ($protocol:ty, $messages:ident { $($variant:ident => $method:ident),* $(,)? }) => {
        /// The server has accepted the client. With `early_join`, it may only have promised it a place.
        fn connected(&mut self, client: &mut $crate::Client<$protocol>) {
            let _ = client;
        }

        /// The session has ended, or could not be made.
        fn disconnected(
            &mut self,
            client: &mut $crate::Client<$protocol>,
            reason: $crate::DisconnectReason,
        ) {
            let _ = (client, reason);
        }

        /// A level has begun, and its tables have arrived.
        fn level_started(&mut self, client: &mut $crate::Client<$protocol>, level: $crate::Level) {
            let _ = (client, level);
        }

        /// Something has happened to an entity.
        fn entity_event(
            &mut self,
            client: &mut $crate::Client<$protocol>,
            event: $crate::EntityEvent,
        ) {
            let _ = (client, event);
        }

        /// The server has answered a `predict_spawn`, with the entity or with none.
        fn spawn_resolved(
            &mut self,
            client: &mut $crate::Client<$protocol>,
            guess: $crate::SpawnGuess,
            entity: ::core::option::Option<$crate::EntityId>,
        ) {
            let _ = (client, guess, entity);
        }

        /// A table's entry is new, or has new data.
        fn table_event(
            &mut self,
            client: &mut $crate::Client<$protocol>,
            event: $crate::TableEvent,
        ) {
            let _ = (client, event);
        }

        /// Something has happened to a transfer.
        fn transfer_event(
            &mut self,
            client: &mut $crate::Client<$protocol>,
            event: $crate::TransferEvent,
        ) {
            let _ = (client, event);
        }

        /// An event that has no method of its own.
        fn other_event(
            &mut self,
            client: &mut $crate::Client<$protocol>,
            event: $crate::ClientEvent<$messages>,
        ) {
            let _ = (client, event);
        }

        /// Calls the method for one event.
        fn handle_event(
            &mut self,
            client: &mut $crate::Client<$protocol>,
            event: $crate::ClientEvent<$messages>,
        ) {
            match event {
                $($crate::ClientEvent::Message($messages::$variant(message)) => {
                    self.$method(client, message);
                })*
                $crate::ClientEvent::Connected => self.connected(client),
                $crate::ClientEvent::Disconnected(reason) => self.disconnected(client, reason),
                $crate::ClientEvent::Level(level) => self.level_started(client, level),
                $crate::ClientEvent::Entity(event) => self.entity_event(client, event),
                $crate::ClientEvent::SpawnResolved { guess, entity } => {
                    self.spawn_resolved(client, guess, entity);
                }
                $crate::ClientEvent::Table(event) => self.table_event(client, event),
                $crate::ClientEvent::Transfer(event) => self.transfer_event(client, event),
                event => self.other_event(client, event),
            }
        }

        /// Polls every event that the client has, and calls its method.
        fn dispatch(&mut self, client: &mut $crate::Client<$protocol>) {
            while let ::core::option::Option::Some(event) = client.poll_event() {
                self.handle_event(client, event);
            }
        }
    };
}
