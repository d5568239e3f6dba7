//! What is passed inwards while a field's type is planned, one array, list or optional at a time.

use super::findings::Place;
use crate::{Outside, Value};

/// What a layer of a field's type knows about the field.
#[derive(Clone)]
pub(super) struct LayerContext<'c> {
    pub(super) place: &'c Place,
    /// The nearest `outside` among the layers around this one.
    pub(super) outside: Option<Outside>,
    /// This layer's part of the field's default, in the new and in the old version.
    pub(super) defaults: [Option<Value>; 2],
}

impl<'c> LayerContext<'c> {
    pub(super) fn new(
        place: &'c Place,
        new_default: Option<Value>,
        old_default: Option<Value>,
    ) -> Self {
        Self { place, outside: None, defaults: [new_default, old_default] }
    }

    /// The context one layer further in, for the versions whose layer `is_entered`.
    pub(super) fn inner(&self, is_entered: [bool; 2]) -> Self {
        let defaults = [0, 1].map(|side| match &self.defaults[side] {
            Some(Value::List(items)) if is_entered[side] => items.last().cloned(),
            Some(Value::Optional(value)) if is_entered[side] => value.as_deref().cloned(),
            default => default.clone(),
        });
        Self { defaults, ..*self }
    }
}
