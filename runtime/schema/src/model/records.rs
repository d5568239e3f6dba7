//! Declarations made of fields.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::expression::Expr;
use crate::tree::{Node, Pair, Span};
use crate::{Outside, Type, Value};

/// Named fields: a struct, flags, a message, an entity, the input or an enum's variant.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// Its name.
    pub name: String,
    /// Its documentation.
    pub doc: Option<String>,
    /// Where its name is declared.
    pub span: Span,
    /// Its names in older versions.
    pub renamed_from: Vec<String>,
    /// Its fields in wire order.
    pub fields: Vec<Field>,
    /// Values for fields that only older versions have. Their types are in the lock.
    pub removed: Vec<Pair>,
    /// How its fields follow from the previous release's, and back.
    pub conversions: Conversions,
    /// Whether it is declared as flags. Each field is then a `bool` whose default is `false`.
    pub is_flags: bool,
    /// Of an entity: who sees it at its spawn.
    pub visible: Visibility,
    /// Of an entity: which of its fields says where it is.
    pub position: Option<usize>,
    /// Of an entity: which of its fields says when it took its state. Only training looks at it.
    pub clock: Option<usize>,
    /// Extra derives.
    pub derives: Vec<String>,
}

/// A declaration's `upgrade` and `downgrade`, each in order of field name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversions {
    /// Fields of this version, from those of the previous release.
    pub upgrade: Vec<Conversion>,
    /// Fields of the previous release, from those of this version.
    pub downgrade: Vec<Conversion>,
}

/// The expression that makes one field. Equality ignores places.
#[derive(Clone, Debug)]
pub struct Conversion {
    /// The field's name.
    pub field: String,
    /// The expression as the front end gave it, with its place.
    pub tree: Node,
    /// The same, read. Its names and types are checked when two versions are compared.
    pub expression: Expr,
}

impl PartialEq for Conversion {
    fn eq(&self, other: &Self) -> bool {
        self.field == other.field && self.expression == other.expression
    }
}

/// A field.
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its documentation.
    pub doc: Option<String>,
    /// Where its name is declared.
    pub span: Span,
    /// Its names in older versions.
    pub renamed_from: Vec<String>,
    /// Its type.
    pub ty: Type,
    /// Its value for a peer that lacks it or may not see it. It fits `ty`.
    pub default: Option<Value>,
    /// `predict = "linear"`: every number in it tends to keep its speed.
    pub predict_linear: bool,
    /// Whether clients blend it between snapshots.
    pub interpolate: bool,
    /// The name of the field that says how fast it changes. Only training looks at it.
    pub rate: Option<String>,
    /// The widest audience that is sent it. Only an entity's own fields have any but the widest.
    pub to: Audience,
}

/// Who an entity's state is for. Each gets all the fields that those before it get.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Audience {
    /// Anyone else.
    #[default]
    Others,
    /// The members of its team.
    Team,
    /// Its owner.
    Owner,
}

impl Audience {
    /// A field's `to`, unless that is the default.
    pub fn word(self) -> Option<&'static str> {
        [None, Some("team"), Some("owner")][self as usize]
    }
}

/// Which peers see an entity, of those for which the game has not decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Visibility {
    /// Every peer.
    #[default]
    All,
    /// No peer, not even its owner.
    None,
    /// Its owner, its team, and the peers that have it in a view.
    Nearby,
}

impl Record {
    /// Whether any field has `to = "team"`.
    pub fn has_team_fields(&self) -> bool {
        self.fields.iter().any(|field| field.to == Audience::Team)
    }
}

impl Field {
    /// A field with no options.
    pub(crate) fn new(name: &str, span: Span, ty: Type) -> Self {
        Self {
            name: name.into(),
            doc: None,
            span,
            renamed_from: Vec::new(),
            ty,
            default: None,
            predict_linear: false,
            interpolate: false,
            rate: None,
            to: Audience::Others,
        }
    }

    /// The map or set that it is, optional or not.
    pub fn map(&self) -> Option<&crate::Map> {
        let required = self.ty.layers().find(|it| !matches!(it.kind, crate::Kind::Optional(_)))?;
        if let crate::Kind::Map(map) = &required.kind { Some(map) } else { None }
    }

    /// What a peer sees in place of this field: its default, or else its value nearest zero.
    pub fn stand_in(&self) -> Value {
        self.default.clone().unwrap_or_else(|| Value::nearest_zero(&self.ty))
    }
}

/// An enum.
#[derive(Clone, Debug)]
pub struct Enum {
    /// Its name.
    pub name: String,
    /// Its documentation.
    pub doc: Option<String>,
    /// Where its name is declared.
    pub span: Span,
    /// The width of the variant index, at most 32.
    pub bits: u8,
    /// At least one variant, in wire order.
    pub variants: Vec<Variant>,
    /// Variants that only older versions have, each with the variant that replaces it.
    pub removed: Vec<(String, String)>,
    /// What becomes of a variant that another version lacks and that has no fallback.
    pub outside: Option<Outside>,
    /// Extra derives.
    pub derives: Vec<String>,
}

impl Enum {
    /// Whether no variant has fields.
    pub fn is_plain(&self) -> bool {
        self.variants.iter().all(|variant| variant.record.fields.is_empty())
    }

    /// Whether any variant's `value` is not its position.
    pub fn has_values(&self) -> bool {
        (0..).zip(&self.variants).any(|(position, variant)| variant.value != position)
    }
}

/// An enum's variant.
#[derive(Clone, Debug)]
pub struct Variant {
    /// Its number in generated code and in conversions. The wire holds its position.
    pub value: i128,
    /// Its name and fields.
    pub record: Arc<Record>,
    /// The variant that a version without this one sees. Fallbacks form no cycle.
    pub fallback: Option<String>,
    /// What becomes of this variant in a version that lacks it, if it has no fallback.
    pub outside: Option<Outside>,
}

/// A type with its options, named once.
#[derive(Clone, Debug)]
pub struct Alias {
    /// Its name.
    pub name: String,
    /// Its documentation.
    pub doc: Option<String>,
    /// Where its name is declared.
    pub span: Span,
    /// What it stands for.
    pub ty: Type,
}
