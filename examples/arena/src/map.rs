//! Maps: a grid of walls and places, as a text file.

use glam::Vec2;

const COLUMNS: usize = 40;
const ROWS: usize = 24;
const TILE: f32 = 4.0;

/// The size of every map. Y points down.
pub const SIZE: Vec2 = Vec2::new(COLUMNS as f32 * TILE, ROWS as f32 * TILE);

/// The largest file that a client downloads.
pub const MAX_FILE_BYTES: u64 = 4096;

/// The names and files of the server's maps, in the order of play.
pub const ROTATION: [(&str, &str); 3] = [
    ("foundry", include_str!("../maps/foundry.txt")),
    ("pillars", include_str!("../maps/pillars.txt")),
    ("crossroads", include_str!("../maps/crossroads.txt")),
];

/// The file of one of the server's maps.
pub fn bundled(name: &str) -> Option<&'static [u8]> {
    ROTATION.iter().find(|map| map.0 == name).map(|map| map.1.as_bytes())
}

/// `#` is a wall and `S` a start. `a`, `r` and `s` are ammo, a repair and a shield.
pub struct Map {
    tiles: Vec<u8>,
}

impl Map {
    pub fn parse(file: &[u8]) -> Result<Self, String> {
        let rows: Vec<_> = file.trim_ascii().split(|&byte| byte == b'\n').collect();
        let rows: Vec<_> = rows.into_iter().map(<[u8]>::trim_ascii).collect();
        if rows.len() != ROWS || rows.iter().any(|row| row.len() != COLUMNS) {
            return Err(format!("a map must have {ROWS} lines of {COLUMNS} characters"));
        }
        Ok(Self { tiles: rows.concat() })
    }

    /// The centre of every tile with this character.
    pub fn places(&self, tile: u8) -> impl Iterator<Item = Vec2> {
        let indices = (0..self.tiles.len()).filter(move |&index| self.tiles[index] == tile);
        indices.map(|at| (Vec2::new((at % COLUMNS) as f32, (at / COLUMNS) as f32) + 0.5) * TILE)
    }

    /// Everything outside the map is wall.
    pub fn is_wall(&self, point: Vec2) -> bool {
        let is_inside = point.cmpge(Vec2::ZERO).all() && point.cmplt(SIZE).all();
        let tile = point / TILE;
        !is_inside || self.tiles[tile.y as usize * COLUMNS + tile.x as usize] == b'#'
    }

    /// How far one can see from a point along a unit vector, up to `limit`.
    pub fn clearance(&self, from: Vec2, direction: Vec2, limit: f32) -> f32 {
        let mut distance = 0.0;
        while distance < limit && !self.is_wall(from + direction * (distance + 1.0)) {
            distance += 1.0;
        }
        distance.min(limit)
    }

    /// Whether no wall stands between two points.
    pub fn is_clear(&self, from: Vec2, to: Vec2) -> bool {
        let (direction, distance) = (to - from).normalize_and_length();
        self.clearance(from, direction, distance) >= distance
    }
}
