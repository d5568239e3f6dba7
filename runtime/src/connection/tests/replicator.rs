//! The replicator's side of the contract.

use super::*;

#[test]
fn a_blocked_dependency_holds_reliable_messages_and_drops_unreliable_ones() {
    let mut pair = Pair::new(delayed(), 1);
    pair.a.replicator.dependency_state = Some(DependencyState::Blocked);
    pair.a.connection.send(&[ORDERED, 1], None).unwrap();
    pair.a.connection.send(&[ORDERED, 2], Some(DependencyToken(2))).unwrap();
    pair.a.connection.send(&[UNRELIABLE, 3], Some(DependencyToken(3))).unwrap();
    pair.run_on_deadlines(MS * 500);
    assert_eq!(pair.b.messages, [[ORDERED, 1]]);
    assert_eq!(pair.a.connection.stats().drops.get(DropReason::Unresolved), 1);
    assert_eq!(pair.a.link.stats().sent_datagrams, 1);

    pair.a.replicator.dependency_state = None;
    pair.run_on_deadlines(MS * 200);
    assert_eq!(pair.b.messages, [[ORDERED, 1], [ORDERED, 2]]);
    assert_eq!(pair.a.replicator.released, [DependencyToken(3), DependencyToken(2)]);
}

#[test]
fn an_unreliable_message_waits_for_a_pending_dependency() {
    let mut pair = Pair::new(delayed(), 1);
    pair.a.replicator.dependency_state = Some(DependencyState::Pending);
    pair.a.connection.send(&[UNRELIABLE], Some(DependencyToken(1))).unwrap();
    pair.ticks(5);
    assert!(pair.b.messages.is_empty());
    pair.a.replicator.dependency_state = None;
    pair.ticks(5);
    assert_eq!(pair.b.messages, [[UNRELIABLE]]);
}

#[test]
fn a_skipped_state_frame_loses_its_packet() {
    let mut pair = Pair::new(delayed(), 1);
    (pair.a.replicator.state_frames_due, pair.b.replicator.is_skipping) = (1, true);
    pair.a.connection.send(&[UNRELIABLE], None).unwrap();
    pair.a.connection.send(&[ORDERED], None).unwrap();
    pair.ticks(60);
    assert_eq!((pair.a.replicator.acked, pair.a.replicator.lost), (vec![], vec![0]));
    assert_eq!(pair.b.messages, [[ORDERED]]);
}

#[test]
fn internal_channels_deliver_in_order_and_report_their_position() {
    let mut pair = Pair::new(delayed().loss(0.1), 1);
    let sent = [vec![1; MAX_INTERNAL_BYTES], vec![], vec![3; 700_000]];
    let send =
        |it: &Vec<u8>| pair.a.connection.send_internal(InternalChannel::ToClient, it).unwrap();
    let end = sent.iter().map(send).last().unwrap();
    let full = pair.a.connection.send_internal(InternalChannel::ToClient, &sent[2]);
    assert!(matches!(full, Err(QueueError::Full { .. })));
    pair.ticks(1200);
    assert!(pair.b.replicator.internal == sent);
    assert_eq!(pair.a.replicator.internal_acked, end);
}

#[test]
fn a_replicator_that_fills_every_packet_starves_no_channel() {
    let mut pair = Pair::new(delayed().bottleneck(1_000_000, MS * 200), 1);
    (pair.a.replicator.state_frames_due, pair.a.replicator.state_bytes) = (usize::MAX, 2000);
    pair.a.connection.send(&[ORDERED; MAX_SIZE], None).unwrap();
    for _ in 0..120 {
        pair.a.connection.send(&[UNRELIABLE; 100], None).unwrap();
        pair.ticks(1);
    }
    pair.ticks(15);
    assert_eq!(pair.b.messages.len(), 121);
    assert!(pair.b.replicator.read.len() > 120);
}
