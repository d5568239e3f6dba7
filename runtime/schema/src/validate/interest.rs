//! Who sees an entity at its spawn, and where it is.

use alloc::format;

use super::Validator;
use super::properties::Properties;
use crate::{Field, Kind, Visibility, quoted};

impl<'a> Validator<'a> {
    pub(super) fn read_visibility(&mut self, properties: &Properties<'a>) -> Visibility {
        match properties.text("visible") {
            Some("none") => Visibility::None,
            Some("nearby") => {
                if !properties.has("position") {
                    let message = "`visible = \"nearby\"` needs `position`";
                    let help =
                        "name the field that says where it is, as in `position = \"origin\"`";
                    self.reporter.error(properties.value_span("visible"), message, help);
                }
                Visibility::Nearby
            }
            _ => Visibility::All,
        }
    }

    pub(super) fn read_position(
        &mut self,
        properties: &Properties<'a>,
        fields: &[Field],
    ) -> Option<usize> {
        let (name, span) = (properties.text("position")?, properties.value_span("position"));
        let position = self.find_field(name, span, fields)?;
        match &fields[position].ty.kind {
            Kind::Vector { .. } => Some(position),
            Kind::Array { item, len: 2 | 3 }
                if matches!(item.kind, Kind::Int(_) | Kind::Float(_)) =>
            {
                Some(position)
            }
            _ => {
                let help = "use a `vec2`, a `vec3`, or an array of two or three integers or floats";
                self.reporter.fail(span, format!("{} is not a position", quoted(name)), help)
            }
        }
    }
}
