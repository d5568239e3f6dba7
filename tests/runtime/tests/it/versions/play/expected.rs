//! What each release should make of what each release sends, as its `Debug` text.

pub fn shot(from: u32, to: u32, serial: u16) -> String {
    let fields = match (from, to) {
        (1, 1) => {
            "Sling, hit: Hit { damage: 200, part: 2 }, spread: 9, range: 250, slots: [1, 2], team: 1"
        }
        (2, 1) => {
            "Rocket, hit: Hit { damage: 255, part: 2 }, spread: 5, range: 100, slots: [1, 2], team: 1"
        }
        (3, 1) => {
            "Pistol, hit: Hit { damage: 255, part: 2 }, spread: 5, range: 200, slots: [1, 2], team: 3"
        }
        (1, 2) => {
            "Sling, hit: Wound { part: 2, damage: 200 }, range: 250, slots: [1, 2, 33], team: 1, silenced: false"
        }
        (2, 2) => {
            "Railgun, hit: Wound { part: 2, damage: 1000 }, range: 900, slots: [1, 2, 3], team: 1, silenced: true"
        }
        (3, 2) => {
            "Pistol, hit: Wound { part: 2, damage: 1000 }, range: 200, slots: [1, 2, 3], team: 3, silenced: false"
        }
        (1, _) => {
            "Handgun, hit: Wound { part: 2, damage: 200 }, range: 250, slots: [1, 2, 33], team: Some(1), tags: []"
        }
        (2, _) => {
            "Railgun, hit: Wound { part: 2, damage: 1000 }, range: 900, slots: [1, 2, 3], team: Some(1), tags: []"
        }
        _ => {
            "Handgun, hit: Wound { part: 2, damage: 1000 }, range: 200, slots: [1, 2, 3], team: None, tags: [4]"
        }
    };
    let name = if to == 3 { "Fire" } else { "Shot" };
    format!("{name}({name} {{ serial: {serial}, weapon: {fields} }})")
}

pub fn player(server: u32, client: u32, health: u8, is_owner: bool) -> String {
    let (older, newer) = (server.min(client), server.max(client));
    let x = if older == 1 { 1.5 } else { 1.625 };
    let ammo = if is_owner || newer == 1 { 7 } else { 0 };
    let gold = if is_owner || older == 3 { 8 } else { 0 };
    let mass = match (server, client) {
        (3, _) => 80.25,
        (_, 3) => 100.0,
        _ => 150.0,
    };
    let shield = if server == 1 { 25 } else { 1 };
    let rest = format!("ammo: {ammo}, gold: {gold}, mass: {mass:?}");
    match client {
        1 => format!("Player {{ x: {x}, hp: {health}, {rest} }}"),
        2 => format!("Player {{ x: {x}, health: {health}, {rest}, shield: {shield} }}"),
        _ => format!("Pilot {{ x: {x}, health: {health}, {rest}, shield: {shield} }}"),
    }
}

pub fn command(client: u32, server: u32, serial: u16) -> String {
    let crouch = if server == 1 { String::new() } else { format!(", crouch: {}", client > 1) };
    format!("Command {{ yaw: {:?}, serial: {serial}{crouch} }}", std::f32::consts::FRAC_PI_2)
}

pub fn sound_data(server: u32, client: u32) -> &'static str {
    match (server, client) {
        (_, 1) => "()",
        (1, _) => "9",
        _ => "2",
    }
}

/// Whether one release has the other's novelty: version 1's is gone in 3, and 1 lacks the others'.
pub fn has_novelty(from: u32, to: u32) -> bool {
    if from == 1 { to != 3 } else { to != 1 }
}
