//! One kind of entity, as one version sends it.

use sendtable_schema::{Field, dynamic};

use super::state::{Cell, Selection, StateLayout};

/// After this many ticks without a change, an entity is at rest rather than moving slowly.
pub(crate) const REST_TICKS: u64 = 8;

/// Who a state is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Viewer {
    /// Its private fields are zero.
    Other,
    Owner,
    /// A recording of the whole world, which has the private fields but owns nothing.
    Recorder,
}

#[derive(Debug)]
pub(crate) struct EntityClass {
    pub layout: StateLayout,
    /// Counts teleports, so that one shows even if its own state is lost.
    pub teleports: Cell,
    /// Set if the state before this one lasted longer than [`REST_TICKS`].
    pub rested: Cell,
    viewer: Cell,
    /// The `to = "owner"` fields, if there are any.
    private: Option<Selection>,
    /// What others see in their place.
    defaults: Vec<u64>,
}

impl EntityClass {
    /// `None` if the entity is too large.
    pub fn new(fields: &[Field]) -> Option<Self> {
        // The flag that changes most goes first, where its position costs least.
        let mut layout = StateLayout::default();
        let rested = layout.add_flag_cell(1);
        let mut layout = layout.with_fields(fields)?;
        let [teleports, viewer] = [3, 2].map(|bits| layout.add_flag_cell(bits));
        let (mut private, mut defaults) = (None, Vec::new());
        if fields.iter().any(|field| field.owner_only) {
            private = Some(layout.select(|field| fields[field].owner_only));
            layout.flatten(&default_bytes(fields)?, &mut defaults).ok()?;
        }
        Some(Self { layout, teleports, rested, viewer, private, defaults })
    }

    pub fn viewer(&self, state: &[u64]) -> Viewer {
        match self.viewer.get(state) {
            0 => Viewer::Other,
            1 => Viewer::Owner,
            _ => Viewer::Recorder,
        }
    }

    /// Replaces `out` with `state` as `viewer` gets it.
    ///
    /// Withheld fields travel as zeros, because defaults are outside the fingerprint.
    pub fn viewer_state(&self, viewer: Viewer, state: &[u64], out: &mut Vec<u64>) {
        match &self.private {
            Some(private) if viewer == Viewer::Other => {
                self.layout.overlay(state, self.layout.zero(), private, out);
            }
            _ => state.clone_into(out),
        }
        self.viewer.set(out, viewer as u64);
    }

    /// Gives `state` the flags of `source`, which is the same entity in another version's `class`.
    /// Its fields already hold defaults, so it counts as withholding nothing.
    pub fn copy_flags(&self, class: &Self, source: &[u64], state: &mut [u64]) {
        let is_owned = class.viewer(source) == Viewer::Owner;
        self.viewer.set(state, if is_owned { Viewer::Owner } else { Viewer::Recorder } as u64);
        self.teleports.set(state, class.teleports.get(source));
        self.rested.set(state, class.rested.get(source));
    }

    /// Replaces `out` with the encoded fields of a viewer's state, with defaults for what it withholds.
    pub fn unflatten(&self, state: &[u64], scratch: &mut Vec<u64>, out: &mut Vec<u8>) {
        match &self.private {
            Some(private) if self.viewer(state) == Viewer::Other => {
                self.layout.overlay(state, &self.defaults, private, scratch);
                self.layout.unflatten(scratch, out);
            }
            _ => self.layout.unflatten(state, out),
        }
    }
}

/// The encoded fields, each at its default or else its value nearest zero.
pub(super) fn default_bytes(fields: &[Field]) -> Option<Vec<u8>> {
    let (values, mut bytes) = (fields.iter().map(Field::stand_in).collect::<Vec<_>>(), Vec::new());
    dynamic::encode_fields(fields, &values, &mut bytes).ok().map(|()| bytes)
}
