//! The state of one macro call: its places, its placeholders and its errors.

use std::collections::HashSet;
use std::fmt::Display;

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use sendtable_schema::tree::{Data, Node, Pair, Span};
use sendtable_schema::{Diagnostic, Schema, binary, keys, rust_names, validate};

use crate::emit::rust::Emitter;

/// Why a macro names a type that it cannot see.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    /// It holds a value of it.
    Value,
    /// It holds an `Id` of it.
    Entity,
    /// It holds an `Entry` of it.
    Table,
}

struct Placeholder {
    name: String,
    usage: Usage,
    tokens: TokenStream,
}

pub(super) struct Lowering {
    pub emitter: Emitter,
    /// A tree's span is an index into this.
    places: Vec<TokenStream>,
    errors: Vec<syn::Error>,
    pub taken_names: HashSet<String>,
    placeholders: Vec<Placeholder>,
    /// The types that have no name in Rust: tuples, `Result`s, and the inner levels of fields that
    /// nest more deeply than one declaration can.
    pub unnamed: Vec<Pair>,
    pub constants: Vec<TokenStream>,
    /// Fields whose `default` cannot be checked, because they hold a placeholder.
    pub opaque_fields: HashSet<Span>,
    /// The fields and aliases that quote Rust in `rust` and `with`.
    pub conversions: HashSet<Span>,
}

impl Lowering {
    pub fn new() -> Self {
        let reserved = rust_names::GENERATED.into_iter().chain(["Self"]);
        Self {
            emitter: Emitter::new(&syn::parse_quote!(::sendtable)),
            places: vec![TokenStream::new()],
            errors: Vec::new(),
            taken_names: reserved.map(String::from).collect(),
            placeholders: Vec::new(),
            unnamed: Vec::new(),
            constants: Vec::new(),
            opaque_fields: HashSet::new(),
            conversions: HashSet::new(),
        }
    }

    pub fn place(&mut self, tokens: impl ToTokens) -> Span {
        let start = self.places.len() as u32;
        self.places.push(tokens.into_token_stream());
        Span { file: 0, start, end: start }
    }

    /// A key that the user did not write, which takes its place from `tokens`.
    pub fn implied(&mut self, key: &str, data: Data, tokens: impl ToTokens) -> Pair {
        let span = self.place(tokens);
        Pair { key: key.into(), key_span: span, value: Node { span, data } }
    }

    pub fn error(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.errors.push(syn::Error::new_spanned(tokens, message));
    }

    pub fn ok<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.errors.push(error)).ok()
    }

    pub fn compile_errors(&self) -> TokenStream {
        self.errors.iter().map(syn::Error::to_compile_error).collect()
    }

    /// A valid declared name that resembles `wanted` and is not yet in use.
    pub fn fresh_name(&mut self, wanted: &str) -> String {
        let is_usable = wanted.starts_with(|c: char| c.is_ascii_uppercase())
            && wanted.len() < 90
            && wanted.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let stem = if is_usable { wanted } else { "Inner" };
        let mut name = stem.to_owned();
        for number in 2.. {
            if self.taken_names.insert(name.clone()) {
                break;
            }
            name = format!("{stem}{number}");
        }
        name
    }

    /// The name under which the tree refers to a type that is declared elsewhere.
    pub fn placeholder(&mut self, usage: Usage, wanted: &str, tokens: TokenStream) -> String {
        let text = tokens.to_string();
        let is_same = |it: &&Placeholder| it.usage == usage && it.tokens.to_string() == text;
        if let Some(known) = self.placeholders.iter().find(is_same) {
            return known.name.clone();
        }
        let name = self.fresh_name(wanted);
        self.emitter.paths.insert(name.clone(), tokens.clone());
        self.placeholders.push(Placeholder { name: name.clone(), usage, tokens });
        name
    }

    pub fn is_placeholder(&self, name: &str) -> bool {
        self.placeholders.iter().any(|it| it.name == name)
    }

    /// Keeps the user's tokens, and returns the key that stands for them in the tree.
    pub fn register_source(&mut self, tokens: impl ToTokens) -> Data {
        let key = format!("#{}", self.emitter.paths.len());
        self.emitter.paths.insert(key.clone(), tokens.into_token_stream());
        Data::Text(key)
    }

    /// Validates top-level keys with a placeholder declaration for each type that they only name.
    /// Each placeholder is as small as the real type can be, so this refuses nothing that the whole
    /// schema would accept.
    pub fn check(&mut self, mut root: Vec<Pair>) -> Option<Schema> {
        let map = |pairs| Node::from(Data::Map(pairs));
        let text = |key, text: &str| Pair::new(key, Data::Text(text.into()));
        let declare = |it: &Pair| Pair::new(keys::keyword_of(&it.value), map(vec![it.clone()]));
        root.extend(self.unnamed.iter().map(declare));
        for Placeholder { name, usage, .. } in &self.placeholders {
            let (keyword, body) = match usage {
                Usage::Value => {
                    let field = map(vec![text("name", "value"), text("type", "u1")]);
                    ("struct", vec![Pair::new("fields", Data::List(vec![field]))])
                }
                Usage::Entity => ("entity", Vec::new()),
                Usage::Table => {
                    let [max, len] = ["max", "max_len"].map(|key| Pair::new(key, Data::Int(1)));
                    ("table", vec![max, len, Pair::new("keep", Data::Bool(true))])
                }
            };
            root.push(Pair::new(keyword, map(vec![Pair::new(name, map(body))])));
        }
        let mut root = map(root);
        retain_keys(&mut root, &|parent, key| {
            !(self.opaque_fields.contains(&parent) && matches!(key, "default" | "outside"))
        });

        self.use_stand_ins(&mut root);

        // After a syntax error parts of the tree are missing, and the validator would report that
        // too.
        if !self.errors.is_empty() {
            return None;
        }
        validate(&root).map_err(|mistakes| mistakes.iter().for_each(|it| self.report(it))).ok()
    }

    fn report(&mut self, mistake: &Diagnostic) {
        let tokens = |span: Span| self.places[span.start as usize].clone();
        let text = in_rust_terms(&format!("{}\nhelp: {}", mistake.message, mistake.help));
        let mut error = syn::Error::new_spanned(tokens(mistake.span), text);
        for (span, role) in mistake.related.iter().filter(|(span, _)| span.start > 0) {
            error.combine(syn::Error::new_spanned(tokens(*span), format!("note: {role}")));
        }
        self.errors.push(error);
    }

    /// An expression for the `Fragment` that carries `body` to the runtime.
    pub fn fragment(&self, role: &str, name: &str, body: Node) -> TokenStream {
        let unnamed = Node::from(Data::Map(self.unnamed.clone()));
        let mut tree = Node::from(Data::List(vec![body, unnamed]));
        // The paths mean nothing outside the user's module, and no bit depends on them.
        retain_keys(&mut tree, &|parent, key| {
            !(self.conversions.contains(&parent) && matches!(key, "rust" | "with"))
        });
        let tree = Literal::byte_string(&binary::write(&tree));
        let uses = self.placeholders.iter().map(|Placeholder { name, usage, tokens }| {
            let used = match usage {
                Usage::Value => quote!(value(<#tokens as __wire::Wire>::WIRE_FRAGMENT)),
                Usage::Entity => quote!(entity::<#tokens>()),
                Usage::Table => quote!(Table(<#tokens as __wire::Table>::NAME)),
            };
            quote!((#name, __wire::Use::#used))
        });
        let (role, uses) = (quote::format_ident!("{role}"), self.constant_uses().chain(uses));
        quote! {
            &__wire::Fragment { role: __wire::Role::#role, name: #name, tree: #tree, uses: &[#(#uses),*] }
        }
    }
}

/// Keeps the keys for which `keep`, given their table's place, holds.
fn retain_keys(node: &mut Node, keep: &dyn Fn(Span, &str) -> bool) {
    match &mut node.data {
        Data::List(items) => items.iter_mut().for_each(|item| retain_keys(item, keep)),
        Data::Map(pairs) => {
            pairs.retain(|pair| keep(node.span, &pair.key));
            pairs.iter_mut().for_each(|pair| retain_keys(&mut pair.value, keep));
        }
        _ => {}
    }
}

/// Rewrites the TOML in those of the validator's remedies that a macro can meet.
fn in_rust_terms(text: &str) -> String {
    text.replace("`[channel.Name]` with a `delivery`", "`channel Name { delivery = \"ordered\" }`")
        .replace("as a `[type.Name]`", "as a struct of its own")
        .replace(
            "belong where it is declared",
            "belong where it is declared; for an alias of a number, add `type`",
        )
}
