//! Lowers a field: its Rust type gives the wrappers, and its options describe what is inside them.

use heck::ToUpperCamelCase;
use quote::{ToTokens, quote};
use sendtable_schema::keys::TYPE_WORDS;
use sendtable_schema::tree::{Data, Node, Pair, Span};
use syn::Type;
use syn::ext::IdentExt;

use super::layers::{self, Layer};
use super::lowering::{Lowering, Usage};
use super::options::{Setting, Settings};

/// The options that describe the innermost type. The others belong to the field as a whole.
const INNERMOST: &[&str] =
    &["min", "max", "step", "bits", "allow_nan", "prefix", "array", "optional"];

/// As much of a type as one field or alias can declare: a base, then perhaps an array or a list,
/// then an optional.
struct TypeDeclaration {
    span: Span,
    pairs: Vec<Pair>,
}

impl TypeDeclaration {
    fn has(&self, keys: &[&str]) -> bool {
        self.pairs.iter().any(|pair| keys.contains(&pair.key.as_str()))
    }
}

impl Lowering {
    /// The `fields` key of a struct or a variant, inside the type called `parent`.
    pub fn fields(&mut self, parent: &str, fields: &syn::Fields) -> Pair {
        let mut nodes = Vec::new();
        for (field, member) in fields.iter().zip(fields.members()) {
            let mut settings = self.settings(&field.attrs);
            let (name, place) = match &member {
                syn::Member::Named(ident) => (ident.unraw().to_string(), quote!(#ident)),
                syn::Member::Unnamed(at) => (format!("_{}", at.index), field.ty.to_token_stream()),
            };
            let stem = format!("{parent}{}", name.to_upper_camel_case());
            let name = self.member_name(&mut settings, name, place, member);
            let mut node = self.typed(parent, &stem, &field.ty, settings);
            if let Data::Map(pairs) = &mut node.data {
                pairs.insert(0, name);
            }
            nodes.push(node);
        }
        Pair::new("fields", Data::List(nodes))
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
        let mut limits = Vec::new();
        if let Some(Setting { key, value }) = settings.take("list") {
            let setting = |value| Setting { key: key.clone(), value };
            limits.extend(value.into_items().into_iter().map(setting));
        }
        let mut limits = limits.into_iter();

        let word = declared.as_ref().and_then(|it| it.value.text());
        let mut wrappers = Vec::new();
        let mut inner = ty;
        let is_innermost = |inner: &Type, has_limit: bool| match &word {
            Some(word) => layers::is_rust_type_of(inner, word),
            None => !has_limit && layers::is_rust_type_of(inner, "bytes"),
        };
        while let Some((layer, item)) = layers::peel(inner)
            && !is_innermost(inner, limits.len() > 0)
        {
            wrappers.extend(self.wrapper(layer, inner, &mut limits));
            inner = item;
        }

        let (mut declaration, is_opaque) = self.innermost(parent, inner, declared, with);
        let rest = INNERMOST.iter().flat_map(|key| settings.take(key)).chain(limits);
        for setting in rest.collect::<Vec<_>>() {
            self.add_option(&mut declaration, inner, setting);
        }
        for wrapper in wrappers.into_iter().rev() {
            let conflicts: &[_] = match wrapper.key.as_str() {
                "optional" => &["rust", "optional"],
                _ => &["rust", "optional", "array", "list"],
            };
            if declaration.has(conflicts) {
                declaration = self.alias(stem, declaration, ty);
            }
            declaration.pairs.push(wrapper);
        }
        if is_opaque {
            self.opaque_fields.insert(declaration.span);
        }
        declaration.pairs.extend(self.pairs(settings));
        Node { span: declaration.span, data: Data::Map(declaration.pairs) }
    }

    fn wrapper(
        &mut self,
        layer: Layer<'_>,
        ty: &Type,
        limits: &mut impl Iterator<Item = Setting>,
    ) -> Option<Pair> {
        let (place, message) = match layer {
            Layer::Optional => return Some(self.implied("optional", Data::Bool(true), ty)),
            Layer::List => match limits.next() {
                Some(limit) => return Some(self.option(limit)),
                None => (
                    ty.to_token_stream(),
                    "this list has no limit\nhelp: add `#[sendtable(list = 16)]`, or for lists \
                     inside lists `list = [16, 4]`, outermost first",
                ),
            },
            Layer::Array(len) => match layers::literal_length(len) {
                Some(count) => return Some(self.implied("array", Data::Int(count), len)),
                None => (
                    len.to_token_stream(),
                    "a macro cannot see the value of a constant: write the number here",
                ),
            },
        };
        self.error(place, message);
        None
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
            "array" => "an array",
            "optional" => "an `Option`",
            _ => "",
        };
        // Only a conversion can hide a wrapper that the Rust type does not show.
        if wrapper.is_empty() || declaration.has(&["rust"]) {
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

    /// Turns `declaration` into an alias, and starts a new declaration that names it.
    fn alias(&mut self, stem: &str, declaration: TypeDeclaration, ty: &Type) -> TypeDeclaration {
        let name = self.fresh_name(&format!("{stem}Item"));
        let value = Node { span: declaration.span, data: Data::Map(declaration.pairs) };
        self.aliases.push(Pair { key: name.clone(), key_span: declaration.span, value });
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
