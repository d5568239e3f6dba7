//! A type as a field or an alias writes it: a name, its options, and what wraps it.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;

use super::complexity::Complexity;
use super::properties::Properties;
use super::reporter::did_you_mean;
use super::{Resolved, Validator, scalars};
use crate::keys::TYPE_WORDS;
use crate::tree::Span;
use crate::{
    Category, Diagnostic, Kind, Outside, RustType, Size, Type, fewest_bits, limits, quoted,
};

/// The keys that make many of a type, of which one declaration has at most one.
const COLLECTIONS: [(&str, &str); 4] =
    [("array", "an array"), ("list", "a list"), ("map", "a map"), ("set", "a set")];

impl<'a> Validator<'a> {
    pub(super) fn read_type(&mut self, properties: &Properties<'a>) -> Option<(Type, Complexity)> {
        let rust = self.rust_type(properties);
        let is_one_collection = self.check_collections(properties);
        let (mut ty, mut complexity) = self.base_type(properties.text("type")?, properties)?;
        if !is_one_collection || COLLECTIONS.iter().any(|(key, _)| properties.is_broken(key)) {
            return None;
        }
        if properties.has("map") || properties.has("set") {
            (ty, complexity) = self.read_map((ty, complexity), properties)?;
        } else if let Some(len) = properties.int("array") {
            self.check_item(complexity, properties.key_span("array"))?;
            (ty, complexity) =
                (Kind::Array { item: Box::new(ty), len }.into(), complexity.repeated(len));
        } else if let Some(max) = properties.int("list") {
            self.check_item(complexity, properties.key_span("list"))?;
            (ty, complexity) =
                (Kind::List { item: Box::new(ty), max }.into(), complexity.repeated(1));
        }
        if properties.flag("optional") {
            (ty, complexity) = (Kind::Optional(Box::new(ty)).into(), complexity.wrapped());
        }
        if properties.flag("clamp") && !can_clamp(&ty) {
            let help = "put it on a number, a string or a list; it does not reach into a struct or an enum";
            self.reporter.error(
                properties.key_span("clamp"),
                "this type has nothing to clamp",
                help,
            );
        }
        set_on_layers(&mut ty, properties.flag("clamp"), properties.outside());
        match properties.outside() {
            Some(Outside::Refuse) => complexity.refusal = Some(properties.value_span("outside")),
            Some(_) if ty.innermost().kind.category() != Category::Declared => {
                complexity.refusal = None
            }
            _ => {}
        }
        Some((Type { rust, ..ty }, complexity))
    }

    fn check_collections(&mut self, properties: &Properties) -> bool {
        if properties.node("key").is_some() && !properties.has("map") {
            let help =
                "add the most entries, as in `map = 256`; a set's `type` is that of its keys";
            self.reporter.error(properties.key_span("key"), "`key` needs `map`", help);
        }
        let mut given = COLLECTIONS.iter().filter(|(key, _)| properties.node(key).is_some());
        let (Some((first, noun)), Some((second, _))) = (given.next(), given.next()) else {
            return true;
        };
        let message = format!("a type cannot be both `{first}` and `{second}`");
        let help = "keep one; to nest them, declare the inner one as a `[type.Name]`";
        let mistake = Diagnostic::new(properties.key_span(second), message, help);
        self.reporter.add(mistake.beside(properties.key_span(first), format!("also {noun}")));
        false
    }

    fn rust_type(&mut self, properties: &Properties) -> Option<RustType> {
        if properties.node("with").is_some() && !properties.has("rust") {
            let help = "add the type that the module converts, as in `rust = \"glam::Quat\"`";
            self.reporter.error(properties.key_span("with"), "`with` needs `rust`", help);
        }
        Some(RustType {
            path: properties.text("rust")?.into(),
            with: properties.text("with").map(String::from),
        })
    }

    /// Items of no bits would let a few bytes make a decoder build any number of values.
    pub(super) fn check_item(&mut self, item: Complexity, span: Span) -> Option<()> {
        if !item.takes_bits {
            let help = "send a count as an integer instead";
            return self.reporter.fail(span, "the items take no bits, so they carry nothing", help);
        }
        if item.zero_bit_values > limits::ZERO_BIT_VALUES {
            let message =
                format!("each item holds more than {} values of no bits", limits::ZERO_BIT_VALUES);
            return self.reporter.fail(
                span,
                message,
                "remove the fields that can have only one value",
            );
        }
        Some(())
    }

    fn base_type(
        &mut self,
        name: &'a str,
        properties: &Properties<'a>,
    ) -> Option<(Type, Complexity)> {
        let span = properties.value_span("type");
        let argument = |head| name.strip_prefix(head)?.strip_suffix('>').map(str::trim);
        let kind = if name == "ref" {
            Kind::Ref { entity: None, slot_bits: self.slot_bits() }
        } else if let Some(entity) = argument("ref<") {
            self.target(entity, "entity", span)?;
            Kind::Ref { entity: Some(entity.into()), slot_bits: self.slot_bits() }
        } else if let Some(table) = argument("entry<") {
            let declared = self.target(table, "table", span)?;
            let index_bits = fewest_bits((declared.int("max")? - 1).into());
            let stamp_bits = if declared.flag("keep") { 1 } else { 8 };
            Kind::Entry { table: table.into(), index_bits, stamp_bits }
        } else if TYPE_WORDS.contains(&name) || scalars::integer(name).is_some() {
            scalars::check_options(name, properties, "remove it", &mut self.reporter);
            let ty = Type::from(scalars::read(name, properties, &mut self.reporter)?);
            let takes_bits = Size::of_type(&ty, 0).max_bits > 0;
            return Some((ty, Complexity::leaf(takes_bits)));
        } else {
            return self.declared_type(name, properties);
        };
        scalars::check_options(name, properties, "remove it", &mut self.reporter);
        Some((kind.into(), Complexity::leaf(true)))
    }

    fn slot_bits(&self) -> u8 {
        fewest_bits((self.max_entities() - 1).into())
    }

    /// The entity or the table that a handle names.
    fn target(
        &mut self,
        name: &str,
        keyword: &'static str,
        span: Span,
    ) -> Option<&'a Properties<'a>> {
        let advice = format!("declare it as `[{keyword}.Name]`");
        match self.declared.types.get(name) {
            Some(found) if found.keyword == keyword => return found.properties.as_ref(),
            Some(found) => {
                let message = format!(
                    "{} is {}, and this handle names only `[{keyword}]`s",
                    quoted(name),
                    found.noun
                );
                self.reporter.add(
                    Diagnostic::new(span, message, advice).beside(found.span, "declared here"),
                );
            }
            None => {
                let names = self
                    .declared
                    .types
                    .values()
                    .map(|it| if it.keyword == keyword { it.name } else { "" });
                let help = self.reporter.suggest(name, names, advice);
                self.reporter.error(span, format!("there is no {keyword} {}", quoted(name)), help);
            }
        }
        None
    }

    fn declared_type(
        &mut self,
        name: &'a str,
        properties: &Properties<'a>,
    ) -> Option<(Type, Complexity)> {
        let span = properties.value_span("type");
        let Some(declaration) = self.declared.types.get(name) else {
            let help = self.remedy_for_unknown(name);
            return self.reporter.fail(span, format!("there is no type {}", quoted(name)), help);
        };
        if declaration.keyword == "const" {
            let message = format!("{} is a constant, and not a type", quoted(name));
            return self.reporter.fail(span, message, "name it in a bound, such as `max`");
        }
        let handle = [("entity", "ref"), ("table", "entry")]
            .into_iter()
            .find(|it| it.0 == declaration.keyword);
        if let Some((_, handle)) = handle {
            let message =
                format!("{} is {}, which cannot be sent by value", quoted(name), declaration.noun);
            return self.reporter.fail(
                span,
                message,
                format!("send a handle: {}", quoted(&format!("{handle}<{name}>"))),
            );
        }
        scalars::check_options(
            name,
            properties,
            "its options belong where it is declared",
            &mut self.reporter,
        );
        let (resolved, complexity) = self.resolve(declaration, span)?;
        let ty = match resolved {
            Resolved::Record(record) => Kind::Struct(record).into(),
            Resolved::Enum(choice) => Kind::Enum(choice).into(),
            Resolved::Alias(alias) => {
                Type { rust: None, alias: Some(alias.clone()), ..alias.ty.clone() }
            }
        };
        Some((ty, complexity))
    }

    fn remedy_for_unknown(&mut self, name: &str) -> String {
        let starts = |heads: &[&str]| heads.iter().any(|head| name.starts_with(head));
        let tidy = name.trim().to_ascii_lowercase();
        match name {
            "str" | "text" => did_you_mean("string"),
            "float" => did_you_mean("f32"),
            "double" => did_you_mean("f64"),
            "int" | "isize" => did_you_mean("i32"),
            "uint" | "usize" => did_you_mean("u32"),
            "byte" => did_you_mean("u8"),
            "boolean" => did_you_mean("bool"),
            "Duration" => did_you_mean("duration"),
            _ if starts(&["HashMap<", "BTreeMap<", "map<", "HashSet<", "BTreeSet<", "set<"]) => {
                "name the value's type and add `key` and `map = N`, or for a set `set = N`".into()
            }
            "entry" => "name its table, as in `entry<Assets>`".into(),
            _ if starts(&["Option<", "optional<"]) => {
                "name the inner type and add `optional = true`".into()
            }
            _ if starts(&["Vec<", "list<", "array<", "["]) || name.ends_with(']') => {
                "name the item's type and add `list = N` (up to N) or `array = N` (exactly N)"
                    .into()
            }
            _ if scalars::integer(&tidy).is_some() => did_you_mean(&tidy),
            _ => {
                let names = self.declared.types.keys().chain(TYPE_WORDS).copied();
                let advice = "declare it as a `[struct.Name]`, `[enum.Name]` or `[type.Name]`, or include its file";
                self.reporter.suggest(name, names, advice)
            }
        }
    }
}

fn can_clamp(ty: &Type) -> bool {
    ty.layers().any(|layer| match layer.kind.category() {
        Category::Number | Category::Blob => true,
        Category::Wrapper => matches!(layer.kind, Kind::List { .. }),
        Category::Int128
        | Category::Bool
        | Category::Tick
        | Category::Handle
        | Category::Declared => false,
    })
}

/// Sets `clamp` and `outside` on every layer, over those of any alias.
fn set_on_layers(ty: &mut Type, clamp: bool, outside: Option<Outside>) {
    ty.clamp |= clamp;
    ty.outside = outside.or(ty.outside);
    match &mut ty.kind {
        Kind::Array { item, .. } | Kind::List { item, .. } | Kind::Optional(item) => {
            set_on_layers(item, clamp, outside);
        }
        Kind::Map(map) => set_on_layers(&mut map.value, clamp, outside),
        _ => {}
    }
}
