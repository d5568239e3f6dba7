//! What is passed inwards while a field's type is planned, one array, list or optional at a time.

use super::findings::Place;
use crate::{Outside, Value};

/// What a layer of a field's type knows about the field.
#[derive(Clone)]
pub(super) struct LayerContext<'c> {
    pub(super) place: &'c Place,
    /// The nearest `outside` among the layers around this one.
    pub(super) outside: Option<Outside>,
    /// This layer's part of the field's default in the new version.
    pub(super) new_default: Option<Value>,
    /// The same in the old version.
    pub(super) old_default: Option<Value>,
}

impl LayerContext<'_> {
    /// The context for the items of an array or a list: the item at `index`, or else the last.
    pub(super) fn for_item(&self, index: Option<usize>) -> Self {
        let item = |default: &Option<Value>| match default {
            Some(Value::List(items)) => {
                index.and_then(|index| items.get(index)).or(items.last()).cloned()
            }
            _ => None,
        };
        Self { new_default: item(&self.new_default), old_default: item(&self.old_default), ..*self }
    }

    /// The context inside a list that the other version has as one value.
    pub(super) fn for_first(&self, is_new_list: bool) -> Self {
        let (item, one) = (self.for_item(Some(0)), self.inside_optional());
        let (new, old) = if is_new_list { (item, one) } else { (one, item) };
        Self { new_default: new.new_default, old_default: old.old_default, ..*self }
    }

    /// The context for a part that the field's default says nothing of.
    pub(super) fn without_defaults(&self) -> Self {
        Self { new_default: None, old_default: None, ..*self }
    }

    /// The context inside a layer that one or both versions make optional.
    pub(super) fn inside_optional(&self) -> Self {
        let inner = |default: &Option<Value>| match default {
            Some(Value::Optional(value)) => value.as_deref().cloned(),
            required => required.clone(),
        };
        Self {
            new_default: inner(&self.new_default),
            old_default: inner(&self.old_default),
            ..*self
        }
    }
}
