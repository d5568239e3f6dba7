//! Named streams beside the game.

use sendtable::{TransferError, TransferEvent, TransferId};

use super::*;

impl Duel {
    /// Plays for half a second, and returns the transfer events of the server and of the client.
    fn news(&mut self) -> (Vec<TransferEvent>, Vec<TransferEvent>) {
        self.game.run_for(MS * 500);
        let server = self.server_events().into_iter().map(|event| match event {
            ServerEvent::Transfer { event, .. } => event,
            other => panic!("{other:?}"),
        });
        let client = self.client_events().into_iter().map(|event| match event {
            ClientEvent::Transfer(event) => event,
            other => panic!("{other:?}"),
        });
        (server.collect(), client.collect())
    }

    /// Opens a transfer to the client, which accepts it. Returns each side's id.
    fn download(&mut self, size: Option<u64>) -> (TransferId, TransferId) {
        let ours = self.game.server.open_transfer(self.peer, "map", size).unwrap();
        let theirs = self.news().1[0].id();
        self.client().accept_transfer(theirs).unwrap();
        assert!(
            matches!(self.news().0[..], [TransferEvent::Accepted { id, .. }, ..] if id == ours)
        );
        (ours, theirs)
    }
}

#[test]
fn both_sides_send_several_at_once_under_every_fault() {
    let faults = link(50).loss(0.1).duplication(0.1).reordering(0.1, MS * 40);
    let mut duel = Duel::new(1, faults);
    let files = [filling(700_000), vec![], filling(5)];
    for (index, file) in files.iter().enumerate() {
        duel.game.server.send_transfer(duel.peer, &index.to_string(), file.clone()).unwrap();
    }
    duel.client().send_transfer("upload", files[0].clone()).unwrap();
    let (mut downloads, mut upload, mut completed) = (Vec::new(), None, 0);
    for _ in 0..60 {
        let (server, client) = duel.news();
        completed += server
            .iter()
            .chain(&client)
            .filter(|it| matches!(it, TransferEvent::Completed { .. }))
            .count();
        if let Some(offer) = server.iter().find(|it| matches!(it, TransferEvent::Offered { .. })) {
            duel.game.server.accept_transfer(duel.peer, offer.id()).unwrap();
            upload = Some((offer.id(), Vec::new()));
        }
        for event in client {
            if let TransferEvent::Offered { id, name, size, .. } = event {
                let index = downloads.len();
                assert_eq!((name, size), (index.to_string(), Some(files[index].len() as u64)));
                duel.client().accept_transfer(id).unwrap();
                downloads.push((id, Vec::new()));
            }
        }
        for (id, bytes) in &mut downloads {
            _ = duel.client().read_transfer_to_vec(*id, bytes);
        }
        if let Some((id, bytes)) = &mut upload {
            _ = duel.game.server.read_transfer_to_vec(duel.peer, *id, bytes);
        }
    }
    assert!(downloads.iter().map(|(_, bytes)| bytes).eq(&files) && upload.unwrap().1 == files[0]);
    assert_eq!(completed, 8);
    assert_eq!(
        duel.stats().sent_transfer_bytes,
        duel.client().stats().unwrap().received_transfer_bytes
    );
}

#[test]
fn a_reader_that_pauses_holds_back_its_transfer_and_nothing_else() {
    let mut duel = Duel::new(1, link(50));
    let (ours, theirs) = duel.download(None);
    let (block, mut written) = (vec![7; 100_000], 0);
    for serial in 0..300 {
        written += duel.game.server.write_transfer(duel.peer, ours, &block).unwrap();
        duel.send(&Line { serial });
        assert!(!duel.play(1).is_empty() || serial < 4);
    }
    assert_eq!(written, 512 << 10);
    let progress = duel.client().transfer_progress(theirs).unwrap();
    assert_eq!((progress.size, progress.done_bytes, progress.ready_bytes), (None, 0, written));

    assert_eq!(duel.client().read_transfer(theirs, &mut vec![0; 100_000]), Ok(100_000));
    duel.play(10);
    let progress = duel.game.server.transfer_progress(duel.peer, ours).unwrap();
    assert_eq!((progress.done_bytes, progress.ready_bytes), (100_000, 100_000));

    duel.game.server.finish_transfer(duel.peer, ours).unwrap();
    assert_eq!(duel.news(), (vec![], vec![]));
    duel.client().read_transfer_to_vec(theirs, &mut Vec::new()).unwrap();
    let (server, client) = duel.news();
    assert!(matches!(server[..], [TransferEvent::Completed { id, .. }] if id == ours));
    assert!(matches!(client[..], [TransferEvent::Completed { id, .. }] if id == theirs));
}

#[test]
fn either_side_cancels_and_the_link_falls_quiet() {
    for is_by_reader in [true, false] {
        let mut duel = Duel::new(1, link(50).bottleneck(1_000_000, MS * 200));
        let (ours, theirs) = duel.download(Some(1 << 30));
        duel.game.server.write_transfer(duel.peer, ours, &vec![0; 1 << 20]).unwrap();
        duel.news();
        match is_by_reader {
            true => duel.client().cancel_transfer(theirs, "enough").unwrap(),
            false => duel.game.server.cancel_transfer(duel.peer, ours, "enough").unwrap(),
        }
        let (server, client) = duel.news();
        let (told, silent) = if is_by_reader { (server, client) } else { (client, server) };
        assert!(
            matches!(&told[..], [TransferEvent::Cancelled { reason, .. }] if reason == "enough")
        );
        assert_eq!(silent, []);
        assert!(duel.stats().sent.bytes < 100_000 && duel.stats().budget.in_flight_bytes < 100);
        assert_eq!(duel.client().read_transfer(theirs, &mut [0]), Err(TransferError::Ended));
        assert_eq!(
            duel.game.server.write_transfer(duel.peer, ours, &[0]),
            Err(TransferError::Ended)
        );
    }
}

#[test]
fn offers_are_refused_by_the_game_or_by_the_limit() {
    let config = |count| ConnectionConfig::default().max_transfers(count);
    let mut game = Match::new(1, ServerConfig::default().connection(config(1))).unwrap();
    let (_, peer) = game.join(ClientConfig::default().connection(config(2)), link(50));
    let mut duel = Duel { game, peer };
    let [first, second, third] = [(); 3].map(|()| duel.client().open_transfer("replay", None));
    assert_eq!(third, Err(TransferError::TooMany { limit: 2 }));
    let (offers, refusals) = duel.news();
    assert!(matches!(refusals[..], [TransferEvent::Cancelled { id, .. }] if Ok(id) == second));
    assert_eq!((offers.len(), duel.client().write_transfer(first.unwrap(), b"early")), (1, Ok(0)));

    duel.game.server.cancel_transfer(peer, offers[0].id(), &"é".repeat(200)).unwrap();
    let refusals = duel.news().1;
    assert!(
        matches!(&refusals[..], [TransferEvent::Cancelled { reason, .. }] if *reason == "é".repeat(127))
    );
}

#[test]
fn a_wrong_call_says_why() {
    let mut duel = Duel::new(1, link(50));
    let ((sized, theirs), (open, _)) = (duel.download(Some(4)), duel.download(None));
    let (server, peer) = (&mut duel.game.server, duel.peer);
    let wrong_size = TransferError::WrongSize { size: 4, written: 1 };
    assert_eq!(server.write_transfer(peer, sized, &[0]), Ok(1));
    assert_eq!(server.write_transfer(peer, sized, &[0; 4]), Err(wrong_size));
    assert_eq!(server.finish_transfer(peer, sized), Err(wrong_size));
    assert_eq!(server.read_transfer(peer, sized, &mut [0]), Err(TransferError::WrongDirection));
    server.finish_transfer(peer, open).unwrap();
    assert_eq!(server.write_transfer(peer, open, &[0]), Err(TransferError::Finished));
    let too_long = server.open_transfer(peer, &"x".repeat(256), None);
    assert_eq!(too_long, Err(TransferError::NameTooLong { limit_bytes: 255 }));
    server.disconnect(peer, "");
    assert_eq!(server.open_transfer(peer, "late", None), Err(TransferError::StalePeer));
    assert_eq!(duel.client().finish_transfer(theirs), Err(TransferError::WrongDirection));
}

#[test]
fn a_gibibyte_runs_in_flat_memory() {
    const SIZE: u64 = 1 << 30;
    let mut duel = Duel::new(1, Conditions::default().delay(MS * 5));
    let (ours, theirs) = duel.download(Some(SIZE));
    // Any 64 KiB of the stream is a slice of this.
    let pattern: Vec<_> = (0..251 + (1 << 16)).map(|index| (index % 251) as u8).collect();
    let at =
        |offset: u64| &pattern[(offset % 251) as usize..][..(SIZE - offset).min(1 << 16) as usize];
    let (mut written, mut read, mut buffer) = (0, 0, vec![0; 1 << 16]);
    let heap = allocation_counter::measure(|| {
        while read < SIZE {
            while let Ok(len @ 1..) = duel.game.server.write_transfer(duel.peer, ours, at(written))
            {
                written += len as u64;
            }
            assert!(duel.game.now().as_nanos() < 600_000_000_000, "stalled at {read}");
            duel.game.tick();
            while let Ok(len @ 1..) = duel.client().read_transfer(theirs, &mut buffer) {
                assert!(buffer[..len] == at(read)[..len]);
                read += len as u64;
            }
        }
    });
    // That is both ends and the simulated link together.
    assert!(heap.bytes_max < 8 << 20, "{heap:?}");
    assert!(matches!(duel.news().0[..], [TransferEvent::Completed { .. }]));
}

#[test]
fn a_close_follows_the_news_of_a_completion_or_a_refusal() {
    let mut duel = Duel::new(1, link(50));
    let (sent, read) = duel.download(Some(3));
    let (refused, unwanted) = duel.download(None);
    duel.game.server.write_transfer(duel.peer, sent, b"map").unwrap();
    duel.news();
    assert_eq!(duel.client().read_transfer(read, &mut [0; 3]), Ok(3));
    duel.client().cancel_transfer(unwanted, "no room").unwrap();
    duel.client().disconnect("");
    duel.game.run_for(MS * 500);
    let events = duel.server_events();
    assert!(
        matches!(&events[..], [
            ServerEvent::Transfer { event: TransferEvent::Completed { id: first, .. }, .. },
            ServerEvent::Transfer { event: TransferEvent::Cancelled { id: second, .. }, .. },
            ServerEvent::Disconnected { .. },
        ] if (*first, *second) == (sent, refused)),
        "{events:?}"
    );
}
