//! What the server works out once about each kind of entity in the current version.

use std::sync::Arc;

use sendtable_schema::bits::BitReader;
use sendtable_schema::{Kind, Record, Size, Type, Value, dynamic};

use crate::replication::state::{Cell, StateLayout};
use crate::replication::{EntityKind, StateVersion};

/// A place in the world. One in two dimensions has a third of zero.
pub(crate) type Point = [f32; 3];

pub(super) struct KindTraits {
    pub has_handles: bool,
    /// In any served version.
    pub has_team_fields: bool,
    /// The most that its encoded fields take.
    pub max_bytes: u64,
    pub position: Option<PositionCells>,
}

impl KindTraits {
    /// `versions` are the served ones, the current one first.
    pub fn new(kind: EntityKind, versions: &[Arc<StateVersion>]) -> Self {
        let entity = &versions[0].schema.entities[kind.index()];
        let layout = &versions[0].class(kind.untranslated()).layout;
        let mut classes = versions.iter().filter_map(|it| Some(it.class(it.wire_kind(kind)?)));
        Self {
            has_handles: dynamic::has_handles(&entity.fields),
            has_team_fields: classes.any(|class| class.has_team_fields),
            max_bytes: Size::of_fields(&entity.fields, 0).max_bytes(),
            position: entity.position.and_then(|field| PositionCells::new(entity, field, layout)),
        }
    }
}

/// Where a state has its entity's position.
pub(super) struct PositionCells {
    component: Type,
    /// A component of no bits has no cell.
    cells: Vec<Option<Cell>>,
}

impl PositionCells {
    fn new(entity: &Record, field: usize, layout: &StateLayout) -> Option<Self> {
        let (component, len) = match &entity.fields[field].ty.kind {
            Kind::Vector { len, component } => (Kind::Float(*component).into(), u32::from(*len)),
            Kind::Array { item, len } => (Type::clone(item), *len),
            _ => return None,
        };
        let mut cells = layout.cells.iter().filter(|cell| cell.field as usize == field).copied();
        Some(Self { component, cells: (0..len).map(|_| cells.next()).collect() })
    }

    /// `None` unless it is finite.
    pub fn read(&self, state: &[u64]) -> Option<Point> {
        let mut point = Point::default();
        for (coordinate, cell) in point.iter_mut().zip(&self.cells) {
            let bytes = cell.map_or(0, |cell| cell.get(state)).to_le_bytes();
            *coordinate = match dynamic::read_value(&mut BitReader::new(&bytes), &self.component) {
                Ok(Value::Float(value)) => value as f32,
                Ok(Value::Int(value)) => value as i64 as f32,
                _ => return None,
            };
        }
        point.iter().all(|coordinate| coordinate.is_finite()).then_some(point)
    }
}
