//! One kind of entity, as one version sends it.

use sendtable_schema::{Audience, Field, dynamic};

use super::state::{Cell, Selection, StateLayout};

/// After this many ticks without a change, an entity is at rest rather than moving slowly.
const REST_TICKS: u64 = 8;

/// Who a state is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recipient {
    /// Its private fields are zero.
    Other,
    Owner,
    /// A recording of the whole world, which has the private fields but owns nothing.
    Recorder,
    /// Its `to = "owner"` fields are zero. Only a kind with `to = "team"` fields has such states.
    Team,
}

impl Recipient {
    /// Which fields its states hold.
    pub fn audience(self) -> Audience {
        match self {
            Self::Other => Audience::Others,
            Self::Team => Audience::Team,
            Self::Owner | Self::Recorder => Audience::Owner,
        }
    }
}

impl From<Audience> for Recipient {
    fn from(audience: Audience) -> Self {
        match audience {
            Audience::Others => Self::Other,
            Audience::Team => Self::Team,
            Audience::Owner => Self::Owner,
        }
    }
}

#[derive(Debug)]
pub(crate) struct EntityClass {
    pub layout: StateLayout,
    /// Counts teleports, so that one shows even if its own state is lost.
    pub teleports: Cell,
    /// Set if the state before this one lasted longer than [`REST_TICKS`].
    pub rested: Cell,
    recipient: Cell,
    /// The fields that are withheld from others, and from the team, if any are.
    withheld: [Option<Selection>; 2],
    pub has_team_fields: bool,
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
        let [teleports, recipient] = [3, 2].map(|bits| layout.add_flag_cell(bits));
        let withheld = [Audience::Others, Audience::Team].map(|audience| {
            let is_withheld = |field: usize| fields[field].to > audience;
            (0..fields.len()).any(is_withheld).then(|| layout.select(is_withheld))
        });
        let mut defaults = Vec::new();
        if withheld[0].is_some() {
            layout.flatten(&default_bytes(fields)?, &mut defaults).ok()?;
        }
        let has_team_fields = fields.iter().any(|field| field.to == Audience::Team);
        Some(Self { layout, teleports, rested, recipient, withheld, has_team_fields, defaults })
    }

    #[inline]
    fn withheld(&self, recipient: Recipient) -> Option<&Selection> {
        self.withheld.get(recipient.audience() as usize)?.as_ref()
    }

    pub fn recipient(&self, state: &[u64]) -> Recipient {
        match self.recipient.get(state) {
            0 => Recipient::Other,
            1 => Recipient::Owner,
            3 if self.has_team_fields => Recipient::Team,
            _ => Recipient::Recorder,
        }
    }

    /// Replaces `out` with `state` as `recipient` gets it.
    ///
    /// Withheld fields travel as zeros, because defaults are outside the fingerprint.
    pub fn state_for(&self, recipient: Recipient, state: &[u64], out: &mut Vec<u64>) {
        let recipient = if recipient == Recipient::Team && !self.has_team_fields {
            Recipient::Other
        } else {
            recipient
        };
        match self.withheld(recipient) {
            Some(withheld) => self.layout.overlay(state, self.layout.zero(), withheld, out),
            None => state.clone_into(out),
        }
        self.recipient.set(out, recipient as u64);
    }

    /// Sets the `rested` flag of a state that comes `ticks` after `last`, and returns whether the two
    /// differ in anything else.
    #[inline]
    pub fn follow(&self, state: &mut [u64], last: &[u64], ticks: u64) -> bool {
        self.rested.set(state, self.rested.get(last));
        let is_changed = state != last;
        self.rested.set(state, (ticks > REST_TICKS).into());
        is_changed
    }

    /// Gives `state` the flags of `source`, which is the same entity in another version's `class`.
    /// Its fields already hold defaults, so it counts as withholding nothing.
    pub fn copy_flags(&self, class: &Self, source: &[u64], state: &mut [u64]) {
        let is_owned = class.recipient(source) == Recipient::Owner;
        self.recipient
            .set(state, if is_owned { Recipient::Owner } else { Recipient::Recorder } as u64);
        self.teleports.set(state, class.teleports.get(source));
        self.rested.set(state, class.rested.get(source));
    }

    /// Replaces `out` with the encoded fields of a recipient's state, with defaults for what it withholds.
    pub fn unflatten(&self, state: &[u64], scratch: &mut Vec<u64>, out: &mut Vec<u8>) {
        match self.withheld(self.recipient(state)) {
            Some(withheld) => {
                self.layout.overlay(state, &self.defaults, withheld, scratch);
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
