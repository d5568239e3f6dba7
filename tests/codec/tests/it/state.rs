//! What is generated for entities and the input.

use std::f32::consts::PI;

use codec_twin::everything as twin;
use glam::{Quat, Vec3};
use sendtable::{Entity, Entry, Id, Wire};
use serde_json::json;
use test_codec::everything::{Command, Crate, Motion, Player, Weapon};

fn player(x: f32, turn: Quat, yaw: f32, gear: u8) -> Player {
    let motion = Motion { speed: x, gear };
    Player {
        position: Vec3::new(x, 0.0, -x),
        turn,
        yaw,
        motion: motion.clone(),
        trail: vec![motion],
        height: x,
        ammo: gear,
        target: Id::NULL,
        model: Entry::NULL,
    }
}

/// Blends with both front ends, which must agree.
fn blended(mut from: Player, to: &Player, t: f32) -> Player {
    let derived = |it: &Player| serde_json::from_value::<twin::Player>(json!(it)).unwrap();
    let mut twin = derived(&from);
    twin.blend(&derived(to), t);
    from.blend(to, t);
    assert_eq!(json!(twin), json!(from));
    from
}

#[test]
fn only_marked_fields_blend_at_any_depth() {
    let to = player(8.0, Quat::IDENTITY, 0.0, 4);
    let player = blended(player(0.0, Quat::IDENTITY, 0.0, 0), &to, 0.25);
    assert_eq!(player.position, Vec3::new(2.0, 0.0, -2.0));
    assert_eq!(player.motion, Motion { speed: 2.0, gear: 0 });
    assert_eq!(player.trail, [Motion { speed: 2.0, gear: 1 }]);
    assert_eq!((player.height, player.ammo), (0.0, 0));
}

#[test]
fn angles_and_rotations_take_the_short_way_round() {
    let from = player(0.0, Quat::from_rotation_z(0.2), PI - 0.1, 0);
    let to = player(0.0, -Quat::from_rotation_z(1.0), 0.3 - PI, 0);
    let player = blended(from, &to, 0.75);
    assert!((player.yaw - (0.2 - PI)).abs() < 1e-5, "{}", player.yaw);
    assert!(player.turn.abs_diff_eq(Quat::from_rotation_z(0.8), 1e-5), "{}", player.turn);
}

#[test]
fn unlike_shapes_do_not_blend() {
    let from = player(0.0, Quat::IDENTITY, 0.0, 0);
    let mut to = player(8.0, Quat::IDENTITY, 0.0, 4);
    to.trail.push(to.motion.clone());
    assert_eq!(blended(from.clone(), &to, 0.5).trail, from.trail);

    let rocket = |fuse_ms, heat| Crate { weapon: Weapon::Rocket { fuse_ms, heat } };
    let mut state = rocket(100, 0.0);
    state.blend(&Crate { weapon: Weapon::Pistol }, 0.5);
    assert_eq!(state, rocket(100, 0.0));
    state.blend(&rocket(0, 4.0), 0.25);
    assert_eq!(state, rocket(75, 1.0));
}

#[test]
fn kinds_and_fields_are_numbered_alike() {
    assert_eq!([Crate::KIND, Player::KIND], [0, 1]);
    assert_eq!([twin::Crate::KIND, twin::Player::KIND], [0, 1]);
    assert_eq!([Player::POSITION.index(), Player::AMMO.index()], [0, 6]);
    assert_eq!([twin::Player::POSITION.index(), twin::Player::AMMO.index()], [0, 6]);
}

#[test]
fn a_value_can_be_seen_as_its_receiver_will_see_it() {
    let command = Command { yaw: 0.01, forward: 0.3, fire: true };
    assert_eq!(command.as_received(), Ok(Command { yaw: 0.0, forward: 0.25, fire: true }));
    let command = twin::Command { yaw: 0.0, forward: 7.0, fire: false };
    assert_eq!(command.as_received().unwrap().forward, 1.0);
    let error = twin::Command { yaw: f32::NAN, ..command }.as_received().unwrap_err();
    assert_eq!(error.field(), "Command.yaw");
}
