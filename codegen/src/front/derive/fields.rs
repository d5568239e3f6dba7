//! Lowers a field: its Rust type gives the wrappers, and its options describe what is inside them.

use heck::ToUpperCamelCase;
use quote::{ToTokens, format_ident, quote};
use sendtable_schema::keys::TYPE_WORDS;
use sendtable_schema::tree::{Data, Node, Pair, Span};
use syn::Type;
use syn::ext::IdentExt;

use super::layers::{self, Layer};
use super::lowering::{Lowering, Usage};
use super::options::{Setting, SettingData, Settings};

/// The options that describe the innermost type. The others belong to the field as a whole.
const INNERMOST: &[&str] =
    &["min", "max", "step", "bits", "allow_nan", "prefix", "array", "optional"];

/// As much of a type as one field or alias can declare: a base, then perhaps a collection, then an
/// optional, then a Rust type.
struct TypeDeclaration {
    span: Span,
    pairs: Vec<Pair>,
}

impl TypeDeclaration {
    fn has(&self, keys: &[&str]) -> bool {
        self.pairs.iter().any(|pair| keys.contains(&pair.key.as_str()))
    }
}

/// The keys that one layer of a field's Rust type adds, and the type that it holds.
struct Wrapper<'a> {
    pairs: Vec<Pair>,
    held: &'a Type,
}

/// The values of an option that has one for each such layer, outermost first.
struct Limits(std::vec::IntoIter<Setting>);

impl Limits {
    fn take(settings: &mut Settings, key: &str) -> Self {
        let all = settings.take(key).map(|Setting { key, value }| {
            value
                .into_items()
                .into_iter()
                .map(|value| Setting { key: key.clone(), value })
                .collect::<Vec<_>>()
        });
        Self(all.unwrap_or_default().into_iter())
    }

    fn is_empty(&self) -> bool {
        self.0.len() == 0
    }
}

struct Collections {
    list: Limits,
    map: Limits,
    key: Limits,
    set: Limits,
}

impl Lowering {
    /// The `fields` key of the struct or the variant at `owner`, inside the type called `parent`.
    pub fn fields(&mut self, parent: &str, owner: Span, fields: &syn::Fields) -> Pair {
        let mut nodes = Vec::new();
        for (field, member) in fields.iter().zip(fields.members()) {
            let mut settings = self.settings(&field.attrs);
            if let Some(skip) = settings.take("skip") {
                if !settings.all.is_empty()
                    || !matches!(skip.value.data, SettingData::Plain(Data::Bool(true)))
                {
                    self.error(
                        skip.key,
                        "`skip` stands alone: the field is not sent, and arrives as its `Default`",
                    );
                }
                self.emitter
                    .hints
                    .skipped
                    .entry(owner)
                    .or_default()
                    .push(member.into_token_stream());
                continue;
            }
            let (name, place) = match &member {
                syn::Member::Named(ident) => (ident.unraw().to_string(), quote!(#ident)),
                syn::Member::Unnamed(at) => (format!("_{}", at.index), field.ty.to_token_stream()),
            };
            let stem = format!("{parent}{}", name.to_upper_camel_case());
            let name = self.member_name(&mut settings, name, place, member);
            nodes.push(self.field(parent, &stem, name, &field.ty, settings));
        }
        Pair::new("fields", Data::List(nodes))
    }

    pub fn field(
        &mut self,
        parent: &str,
        stem: &str,
        name: Pair,
        ty: &Type,
        settings: Settings,
    ) -> Node {
        let mut node = self.typed(parent, stem, ty, settings);
        if let Data::Map(pairs) = &mut node.data {
            pairs.insert(0, name);
        }
        node
    }

    /// The `name` key of a field or a variant that Rust spells as `member`.
    pub fn member_name(
        &mut self,
        settings: &mut Settings,
        usual: String,
        place: impl ToTokens,
        member: impl ToTokens,
    ) -> Pair {
        let name = match settings.take("name") {
            Some(setting) => self.option(setting),
            None => self.implied("name", Data::Text(usual), place),
        };
        self.emitter.members.insert(name.value.span, member.into_token_stream());
        name
    }

    /// The table for a value of `ty`. Any aliases that it needs are named after `stem`.
    pub fn typed(&mut self, parent: &str, stem: &str, ty: &Type, mut settings: Settings) -> Node {
        self.refuse(&mut settings, &["rust"], "the field's own type is its Rust type");
        let (declared, with) = (settings.take("type"), settings.take("with"));
        let [list, map, key, set] =
            ["list", "map", "key", "set"].map(|key| Limits::take(&mut settings, key));
        let mut limits = Collections { list, map, key, set };
        let constants_before = self.constants.len();

        let word = declared.as_ref().and_then(|it| it.value.text());
        let (mut wrappers, mut inner) = (Vec::new(), ty);
        while let Some((layer, held)) = layers::peel(inner) {
            let is_innermost = match (layer, &word) {
                // With `type`, these may instead be converted as a whole.
                (Layer::Map(_), Some(_)) => limits.map.is_empty(),
                (Layer::Set, Some(_)) => limits.set.is_empty(),
                (Layer::Box, Some(_)) => with.is_some() || layers::peel(held).is_none(),
                (Layer::BoxedSlice, Some(_)) => with.is_some() || limits.list.is_empty(),
                (_, Some(word)) => layers::is_rust_type_of(inner, word),
                (_, None) => limits.list.is_empty() && layers::is_rust_type_of(inner, "bytes"),
            };
            if is_innermost {
                break;
            }
            wrappers.push(Wrapper {
                pairs: self.wrapper(parent, stem, layer, inner, &mut limits),
                held,
            });
            inner = held;
        }

        let (mut declaration, is_opaque) = match declared {
            None if with.is_none() => self.undeclared(parent, stem, inner, &mut settings),
            declared => self.innermost(parent, inner, declared, with),
        };
        let Collections { list, map, key, set } = limits;
        let unused = [list, map, key, set].into_iter().flat_map(|it| it.0);
        for setting in
            INNERMOST.iter().flat_map(|key| settings.take(key)).chain(unused).collect::<Vec<_>>()
        {
            self.add_option(&mut declaration, inner, setting);
        }
        let is_one_number =
            wrappers.iter().all(|it| it.pairs.iter().all(|pair| pair.key == "optional"))
                && layers::built_in(inner).is_some_and(|word| word.starts_with(['u', 'i', 'f']));
        for wrapper in wrappers.into_iter().rev() {
            declaration = self.wrap(stem, declaration, wrapper);
        }
        if is_opaque || self.constants.len() > constants_before {
            self.opaque_fields.insert(declaration.span);
        }
        if is_one_number && let Some(default) = settings.take("default") {
            let is_named = !matches!(default.value.data, SettingData::Plain(_))
                && !matches!(default.value.text().as_deref(), Some("NaN" | "inf"));
            declaration.pairs.push(
                match is_named.then(|| self.numeric(&default.value)).flatten() {
                    Some(constant) => self.implied("default", constant, &default.value.tokens),
                    None => self.option(default),
                },
            );
        }
        declaration.pairs.extend(self.pairs(settings));
        Node { span: declaration.span, data: Data::Map(declaration.pairs) }
    }

    /// As [`Self::typed`], for a key or a reply. The emitter finds constants by field or by alias,
    /// and these are neither.
    pub fn typed_part(&mut self, parent: &str, stem: &str, ty: &Type, settings: Settings) -> Node {
        let constants_before = self.constants.len();
        let node = self.typed(parent, stem, ty, settings);
        let is_plain = self.constants.len() == constants_before && node.get("optional").is_none();
        match node.data {
            Data::Map(pairs) if !is_plain => {
                let TypeDeclaration { span, pairs } =
                    self.alias(stem, TypeDeclaration { span: node.span, pairs }, ty);
                Node { span, data: Data::Map(pairs) }
            }
            data => Node { data, ..node },
        }
    }

    fn wrapper(
        &mut self,
        parent: &str,
        stem: &str,
        layer: Layer<'_>,
        ty: &Type,
        limits: &mut Collections,
    ) -> Vec<Pair> {
        let (limit, noun, example) = match layer {
            Layer::Optional => return vec![self.implied("optional", Data::Bool(true), ty)],
            Layer::Array(len) => {
                let count =
                    layers::literal_length(len).map_or_else(|| self.constant(len), Data::Int);
                return vec![self.implied("array", count, len)];
            }
            Layer::Box | Layer::BoxedSlice => {
                let rust = self.register_source(ty);
                if let Data::Text(key) = &rust {
                    let codec = if matches!(layer, Layer::Box) { "Boxed" } else { "BoxedSlice" };
                    self.emitter.hints.boxes.insert(key.clone(), format_ident!("{codec}"));
                }
                return vec![self.implied("rust", rust, ty)];
            }
            Layer::List => (
                limits.list.0.next(),
                "list",
                "list = 16)]`, or for lists inside lists `list = [16, 4]`, outermost first",
            ),
            Layer::Map(_) => (limits.map.0.next(), "map", "map = 256)]`"),
            Layer::Set => (limits.set.0.next(), "set", "set = 256)]`"),
        };
        let Some(limit) = limit else {
            self.error(ty, format!("this {noun} has no limit\nhelp: add `#[sendtable({example}"));
            return Vec::new();
        };
        let mut pairs = vec![self.option(limit)];
        if let Layer::Map(key) = layer {
            let settings =
                limits.key.0.next().map(|it| it.value.into_settings()).unwrap_or_default();
            let value = self.typed_part(parent, &format!("{stem}Key"), key, settings);
            pairs.push(Pair { key: "key".into(), key_span: value.span, value });
        }
        pairs
    }

    fn wrap(
        &mut self,
        stem: &str,
        mut declaration: TypeDeclaration,
        wrapper: Wrapper<'_>,
    ) -> TypeDeclaration {
        let conflicts: &[_] = match wrapper.pairs.first().map(|pair| pair.key.as_str()) {
            None => return declaration,
            Some("rust") => &["rust"],
            Some("optional") => &["rust", "optional"],
            Some(_) => &["rust", "optional", "array", "list", "map", "set"],
        };
        if declaration.has(conflicts) {
            declaration = self.alias(stem, declaration, wrapper.held);
        }
        if conflicts == ["rust"] {
            self.conversions.insert(declaration.span);
        }
        declaration.pairs.extend(wrapper.pairs);
        declaration
    }

    /// As [`Self::innermost`], for a type that has no `type`.
    fn undeclared(
        &mut self,
        parent: &str,
        stem: &str,
        ty: &Type,
        settings: &mut Settings,
    ) -> (TypeDeclaration, bool) {
        // Without options a `Duration` is `Wire`, as is a type of the user's that has its name.
        let is_duration = layers::is_rust_type_of(ty, "duration")
            && (settings.has("max") || settings.has("step"));
        let Some(name) = self
            .declare_unnamed(parent, stem, ty, settings)
            .or(is_duration.then(|| "duration".into()))
        else {
            return self.innermost(parent, ty, None, None);
        };
        let pairs = vec![self.implied("type", Data::Text(name), ty)];
        (TypeDeclaration { span: self.place(ty), pairs }, !is_duration)
    }

    /// The `type` of what the wrappers hold, its conversion, and whether it is a placeholder.
    fn innermost(
        &mut self,
        parent: &str,
        ty: &Type,
        declared: Option<Setting>,
        with: Option<Setting>,
    ) -> (TypeDeclaration, bool) {
        let span = self.place(ty);
        let Some(declared) = declared else {
            if let Some(with) = with {
                let message = "`with` needs `type`, to say what the module converts to";
                self.error(with.key, format!("{message}\nhelp: add it, as in `type = \"quat\"`"));
            }
            let (name, is_opaque) = self.inferred(parent, ty);
            let pairs = vec![self.implied("type", Data::Text(name), ty)];
            return (TypeDeclaration { span, pairs }, is_opaque);
        };

        let word = declared.value.text().unwrap_or_default();
        let is_built_in = TYPE_WORDS.contains(&word.as_str())
            || !word.contains("::") && !word.starts_with(|c: char| c.is_ascii_uppercase());
        let mut is_same = layers::is_rust_type_of(ty, &word);
        let mut is_opaque = false;
        let mut pairs = Vec::new();
        if is_built_in && !word.contains('<') {
            pairs.push(self.option(declared));
        } else if let Some(wire) = self.ok(declared_type(&declared, &word)) {
            is_same = quote!(#wire).to_string() == quote!(#ty).to_string();
            let is_handle = layers::named(&wire).is_some_and(|(_, argument)| argument.is_some());
            let name =
                if is_handle { self.inferred(parent, &wire).0 } else { self.held(parent, &wire) };
            is_opaque = true;
            pairs.push(self.implied("type", Data::Text(name), &declared.value.tokens));
        }
        if !is_same || with.is_some() {
            self.conversions.insert(span);
            let rust = self.register_source(ty);
            pairs.push(self.implied("rust", rust, ty));
        }
        if let Some(module) = with.and_then(|with| self.ok(with.value.path())) {
            let with = self.register_source(&module);
            pairs.push(self.implied("with", with, module));
        }
        (TypeDeclaration { span, pairs }, is_opaque)
    }

    /// The schema's name for a Rust type, and whether only the runtime can check its values.
    fn inferred(&mut self, parent: &str, ty: &Type) -> (String, bool) {
        if layers::is_rust_type_of(ty, "bytes") {
            return ("bytes".into(), false);
        } else if let Some(word) = layers::built_in(ty) {
            return (word, false);
        } else if let Some(message) = layers::why_unsupported(ty) {
            self.error(ty, message);
        }
        let mut handle = |head, usage, target: &Type| {
            let wanted = layers::named(target).map(|(name, _)| name).unwrap_or_default();
            format!("{head}<{}>", self.placeholder(usage, &wanted, target.to_token_stream()))
        };
        let name = match layers::named(ty) {
            Some((name, Some(target))) if name == "Id" => handle("ref", Usage::Entity, target),
            Some((name, Some(target))) if name == "Entry" => handle("entry", Usage::Table, target),
            _ => self.held(parent, ty),
        };
        (name, true)
    }

    /// The name of a type that is held by value.
    fn held(&mut self, parent: &str, ty: &Type) -> String {
        let unboxed = layers::unboxed(ty);
        let spelt = unboxed.to_token_stream().to_string();
        if spelt == parent || spelt == "Self" {
            return parent.into();
        }
        let wanted = layers::named(unboxed).map(|(name, _)| name).unwrap_or_default();
        self.placeholder(Usage::Value, &wanted, ty.to_token_stream())
    }

    fn add_option(&mut self, declaration: &mut TypeDeclaration, ty: &Type, setting: Setting) {
        let wrapper = match setting.name().as_str() {
            "list" => "a `Vec`",
            "map" | "key" => "a map",
            "set" => "a set",
            "array" => "an array",
            "optional" => "an `Option`",
            _ => "",
        };
        // Only a conversion can hide a wrapper that the Rust type does not show.
        let is_hidden = declaration.has(&["rust"]) && !matches!(wrapper, "a map" | "a set");
        if wrapper.is_empty() || is_hidden {
            declaration.pairs.push(self.option(setting));
        } else {
            let name = layers::named(ty).map_or_else(|| "this".into(), |it| format!("`{}`", it.0));
            let message = format!(
                "`{}` has nothing to apply to: {name} is not {wrapper}\nhelp: remove it; \
                 arrays and optionals follow from the field's type",
                setting.name()
            );
            self.error(setting.key, message);
        }
    }

    /// Turns `declaration`, which is that of `ty`, into an alias, and starts a new one that names it.
    fn alias(&mut self, stem: &str, declaration: TypeDeclaration, ty: &Type) -> TypeDeclaration {
        let name = self.fresh_name(&format!("{stem}Item"));
        let value = Node { span: declaration.span, data: Data::Map(declaration.pairs) };
        self.emitter.paths.insert(name.clone(), ty.to_token_stream());
        self.unnamed.push(Pair { key: name.clone(), key_span: declaration.span, value });
        TypeDeclaration {
            span: self.place(ty),
            pairs: vec![self.implied("type", Data::Text(name), ty)],
        }
    }
}

/// The Rust type that a `type` option names, if it is not a plain built-in.
fn declared_type(declared: &Setting, word: &str) -> syn::Result<Type> {
    let span = syn::spanned::Spanned::span(&declared.value.tokens);
    let rust = word.replacen("ref<", "Id<", 1).replacen("entry<", "Entry<", 1);
    syn::LitStr::new(&rust, span).parse().map_err(|_| {
        let message = "expected a built-in type, or the path of a type that derives `Wire`";
        syn::Error::new_spanned(&declared.value.tokens, message)
    })
}
