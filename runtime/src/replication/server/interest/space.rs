//! Finds the entities around a point. It is a k-d tree that halves a box when too many are in it,
//! so it needs to know neither the size of the world nor that of a view.

use crate::replication::EntitySlot;
use crate::replication::server::kinds::Point;
use crate::replication::sparse::Chunked;

/// A leaf is halved above this many entities, and two are joined below a quarter of it.
const LEAF_ENTITIES: usize = 64;
/// An open side of a box counts as lying here when the box is halved.
const EXTENT: f32 = (1 << 24) as f32;

#[derive(Clone, Copy)]
pub(crate) struct Located {
    pub point: Point,
    pub slot: EntitySlot,
}

#[derive(Clone, Copy)]
struct Split {
    axis: usize,
    at: f32,
    /// The node below `at`. The next one is the other half.
    low: u32,
}

struct Node {
    /// It holds what is at `min` or above, and below `max`.
    min: Point,
    max: Point,
    parent: u32,
    split: Option<Split>,
    entities: Vec<Located>,
    /// More than usual if they lie too close together to be parted.
    capacity: usize,
}

impl Node {
    fn leaf(min: Point, max: Point, parent: u32) -> Self {
        Self { min, max, parent, split: None, entities: Vec::new(), capacity: LEAF_ENTITIES }
    }

    fn holds(&self, point: Point) -> bool {
        (0..3).all(|axis| (self.min[axis]..self.max[axis]).contains(&point[axis]))
    }

    /// The axis and the middle of its longest side along which its entities differ.
    fn halving(&self) -> Option<(usize, f32)> {
        let sides = (0..3).filter_map(|axis| {
            let [min, max] = [self.min[axis], self.max[axis]].map(|it| it.clamp(-EXTENT, EXTENT));
            let first = self.entities[0].point[axis];
            let differs = self.entities.iter().any(|it| it.point[axis] != first);
            (differs && min < min.midpoint(max) && min.midpoint(max) < max && max - min > 1e-6)
                .then_some((axis, min, max))
        });
        let longest = sides.max_by(|a, b| (a.2 - a.1).total_cmp(&(b.2 - b.1)));
        longest.map(|(axis, min, max)| (axis, min.midpoint(max)))
    }
}

pub(crate) struct Space {
    /// The root, and then pairs of halves.
    nodes: Vec<Node>,
    free_pairs: Vec<u32>,
    /// By slot: its leaf, and its position there.
    places: Chunked<Option<(u32, u32)>>,
}

impl Default for Space {
    fn default() -> Self {
        let root = Node::leaf([f32::NEG_INFINITY; 3], [f32::INFINITY; 3], 0);
        Self { nodes: vec![root], free_pairs: Vec::new(), places: Chunked::default() }
    }
}

impl Space {
    pub fn point(&self, slot: EntitySlot) -> Option<Point> {
        let (leaf, position) = (*self.places.get(slot.index())?)?;
        Some(self.nodes[leaf as usize].entities[position as usize].point)
    }

    /// Adds, moves or removes an entity, and returns whether that changed anything. The point is
    /// finite.
    pub fn set(&mut self, slot: EntitySlot, point: Option<Point>) -> bool {
        let place = self.places.get(slot.index()).copied().flatten();
        if let Some((leaf, position)) = place {
            let node = &mut self.nodes[leaf as usize];
            if let Some(point) = point.filter(|&point| node.holds(point)) {
                return std::mem::replace(&mut node.entities[position as usize].point, point)
                    != point;
            }
            node.entities.swap_remove(position as usize);
            if let Some(moved) = node.entities.get(position as usize) {
                *self.places.make(moved.slot.index()) = place;
            }
            *self.places.make(slot.index()) = None;
            self.join_above(leaf);
        }
        point.inspect(|&point| self.insert(0, Located { point, slot })).is_some() || place.is_some()
    }

    /// Calls `visit` with groups of entities, among which are all within `radius` of `centre`.
    #[inline]
    pub fn search(&self, centre: Point, radius: f32, visit: &mut impl FnMut(&[Located])) {
        self.search_from(0, centre, radius, visit);
    }

    pub fn into_parts(self) -> impl Iterator<Item = impl Sized> {
        let places = self.places.into_pages().map(|page| (None, Some(page)));
        self.nodes.into_iter().map(|node| (Some(node.entities), None)).chain(places)
    }

    fn search_from(
        &self,
        mut index: u32,
        centre: Point,
        radius: f32,
        visit: &mut impl FnMut(&[Located]),
    ) {
        while let Some(Split { axis, at, low }) = self.nodes[index as usize].split {
            let is_high = centre[axis] >= at;
            if (centre[axis] - at).abs() <= radius {
                self.search_from(low + u32::from(!is_high), centre, radius, visit);
            }
            index = low + u32::from(is_high);
        }
        let Node { min, max, entities, .. } = &self.nodes[index as usize];
        let nearest = std::array::from_fn(|axis| centre[axis].max(min[axis]).min(max[axis]));
        if squared_distance(centre, nearest) <= radius * radius {
            visit(entities);
        }
    }

    fn insert(&mut self, mut index: u32, entity: Located) {
        while let Some(Split { axis, at, low }) = self.nodes[index as usize].split {
            index = low + u32::from(entity.point[axis] >= at);
        }
        let node = &mut self.nodes[index as usize];
        *self.places.make(entity.slot.index()) = Some((index, node.entities.len() as u32));
        node.entities.push(entity);
        if node.entities.len() > node.capacity {
            self.halve(index);
        }
    }

    fn halve(&mut self, index: u32) {
        let node = &mut self.nodes[index as usize];
        let Some((axis, at)) = node.halving() else { return node.capacity *= 2 };
        let mut halves = [(); 2].map(|()| Node::leaf(node.min, node.max, index));
        (halves[0].max[axis], halves[1].min[axis]) = (at, at);
        let entities = std::mem::take(&mut node.entities);
        let low = self.free_pairs.pop().unwrap_or(self.nodes.len() as u32);
        self.nodes[index as usize].split = Some(Split { axis, at, low });
        match self.nodes.get_mut(low as usize..low as usize + 2) {
            Some(pair) => pair.swap_with_slice(&mut halves),
            None => self.nodes.extend(halves),
        }
        entities.into_iter().for_each(|entity| self.insert(index, entity));
    }

    fn join_above(&mut self, mut leaf: u32) {
        while leaf != 0 {
            let parent = self.nodes[leaf as usize].parent;
            let Some(Split { low, .. }) = self.nodes[parent as usize].split else { return };
            let pair = &mut self.nodes[low as usize..low as usize + 2];
            let count: usize = pair.iter().map(|half| half.entities.len()).sum();
            if count >= LEAF_ENTITIES / 4 || pair.iter().any(|half| half.split.is_some()) {
                return;
            }
            let entities = [0, 1].map(|half| std::mem::take(&mut pair[half].entities));
            let node = &mut self.nodes[parent as usize];
            (node.split, node.capacity) = (None, LEAF_ENTITIES);
            self.free_pairs.push(low);
            entities.into_iter().flatten().for_each(|entity| self.insert(parent, entity));
            leaf = parent;
        }
    }
}

#[inline]
pub(super) fn squared_distance(a: Point, b: Point) -> f32 {
    let [x, y, z] = [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
    x * x + y * y + z * z
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_search_finds_all_in_range_and_an_empty_space_shrinks_back() {
        for (seed, scale) in (0..).zip([0.0, 1e-9, 1.0, 300.0, 1e7, 1e30]) {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let depth = f32::from(seed as u8 % 2);
            let point = |rng: &mut fastrand::Rng| {
                [1.0, 1.0, depth].map(|it| (rng.f32() - 0.3) * scale * it)
            };
            let (mut space, mut oracle) = (Space::default(), BTreeMap::new());
            for step in 0..4000 {
                let (slot, new) =
                    (EntitySlot(rng.u32(..900)), (rng.u8(..5) > 0).then(|| point(rng)));
                let old = match new {
                    Some(new) => oracle.insert(slot, new),
                    None => oracle.remove(&slot),
                };
                assert_eq!((space.set(slot, new), space.point(slot)), (old != new, new));
                if step % 40 == 0 {
                    let (centre, radius, mut found) =
                        (point(rng), rng.f32() * scale, BTreeMap::new());
                    space.search(centre, radius, &mut |some| {
                        found.extend(some.iter().map(|it| (it.slot, it.point)));
                    });
                    let is_near = |it: &(&EntitySlot, &Point)| {
                        squared_distance(centre, *it.1) < radius * radius
                    };
                    assert!(
                        found.iter().filter(is_near).eq(oracle.iter().filter(is_near)),
                        "{scale}"
                    );
                }
            }
            oracle.into_keys().for_each(|slot| _ = space.set(slot, None));
            assert!(space.nodes[0].split.is_none(), "{scale}");
        }
    }
}
