//! `#[derive(Wire)]`, `#[derive(Entity)]` and `#[derive(Input)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use sendtable_schema::keys;
use sendtable_schema::tree::{Data, Node, Pair};
use syn::DeriveInput;
use syn::ext::IdentExt;

use super::attributes::NEEDS_LITERAL;
use super::layers;
use super::lowering::Lowering;
use super::options::{Setting, SettingData, Settings};
use crate::emit::rust::ImplExtras;

/// Which derive was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derive {
    /// A struct, an enum or a message.
    Wire,
    /// An entity.
    Entity,
    /// The input.
    Input,
}

/// The code for one derive, or its errors.
pub fn expand_derive(derive: Derive, input: TokenStream) -> TokenStream {
    let input: DeriveInput = match syn::parse2(input) {
        Ok(input) => input,
        Err(error) => return error.into_compile_error(),
    };
    let mut lowering = Lowering::new();
    let mut settings = lowering.settings(&input.attrs);
    lowering.take_crate_path(&mut settings);
    lowering.derived(derive, &input, settings).unwrap_or_else(|| {
        let (errors, error_impl) = (lowering.compile_errors(), lowering.error_impl(&input));
        quote!(#errors #error_impl)
    })
}

/// The words in a type's `#[repr(..)]`.
fn reprs(input: &DeriveInput) -> Vec<syn::Ident> {
    let lists = input
        .attrs
        .iter()
        .filter(|it| it.path().is_ident("repr"))
        .filter_map(|it| it.meta.require_list().ok());
    let words = lists.flat_map(|list| list.tokens.clone());
    words
        .filter_map(|token| if let TokenTree::Ident(word) = token { Some(word) } else { None })
        .collect()
}

impl Lowering {
    fn derived(
        &mut self,
        derive: Derive,
        input: &DeriveInput,
        mut settings: Settings,
    ) -> Option<TokenStream> {
        if !input.generics.params.is_empty() {
            let message = "a generic type has no one layout on the wire\n\
                           help: declare a type for each use, with the parameters filled in";
            self.error(&input.generics, message);
            return None;
        }
        let name = input.ident.unraw().to_string();
        self.taken_names.insert(name.clone());
        self.emitter.paths.insert(name.clone(), input.ident.to_token_stream());
        self.refuse(&mut settings, &["fields", "variants", "derive"], "write it in Rust");
        let routing =
            ["from", "channel", "id", "max_size", "timing", "reply", "reply_id", "key", "max_keys"];
        self.refuse(&mut settings, &routing, "give it to the `message` in `protocol!`");
        let transparent = settings.take("transparent");

        let (span, reprs) = (self.place(&input.ident), reprs(input));
        self.emitter.hints.is_packed = reprs.iter().any(|it| it == "packed");

        let (role, members) = match (&input.data, derive) {
            (syn::Data::Struct(data), Derive::Wire) if settings.has("names") => {
                ("Flags".into(), self.flag_names(&data.fields, settings.take("names")?))
            }
            (syn::Data::Struct(data), _) => {
                let role =
                    if derive == Derive::Wire { "Struct".into() } else { format!("{derive:?}") };
                (role, self.fields(&name, span, &data.fields))
            }
            (syn::Data::Enum(data), Derive::Wire) => {
                if let Some(bits) = settings.all.iter().find(|it| it.name() == "bits")
                    && !matches!(bits.value.data, SettingData::Plain(Data::Int(_) | Data::Float(_)))
                {
                    self.error(&bits.value.tokens, NEEDS_LITERAL);
                }
                let repr = reprs.into_iter().find(|it| it.to_string().starts_with(['u', 'i']));
                (
                    "Enum".into(),
                    self.variants(&input.ident, data, &repr.unwrap_or(format_ident!("isize"))),
                )
            }
            (syn::Data::Enum(data), _) => {
                let message = "must be a struct\nhelp: derive `Wire` here, and hold it in a field";
                self.error(data.enum_token, format!("an `{derive:?}` {message}"));
                return None;
            }
            (syn::Data::Union(data), _) => {
                self.error(
                    data.union_token,
                    "a union has no layout on the wire\nhelp: use an enum",
                );
                return None;
            }
        };
        let alias = transparent.and_then(|it| self.alias_body(&it.key, &role, &members, &settings));
        let mut body = self.pairs(settings);
        body.push(members);

        // Only a message has old names, and only `protocol!` knows whether a struct is one.
        // A position whose type is declared elsewhere is checked with the whole protocol.
        let is_position_foreign = self.is_position_foreign(&body);
        let is_checked = |pair: &&Pair| match pair.key.as_str() {
            "renamed_from" => role != "Struct",
            "position" | "visible" => !is_position_foreign,
            _ => true,
        };
        let checked = Data::Map(body.iter().filter(is_checked).cloned().collect());
        let declaration =
            Pair { key: name.clone(), key_span: span, value: Node { span, data: checked } };
        let protocol = vec![
            Pair::new("name", Data::Text(self.fresh_name("Protocol"))),
            Pair::new("max_entities", Data::Int(1)),
        ];
        let schema = self.check(vec![
            Pair::new("protocol", Data::Map(protocol)),
            Pair::new(role.to_lowercase(), Data::Map(vec![declaration])),
        ])?;

        let fragment = match alias {
            Some(alias) => self.fragment("Alias", &name, alias),
            None => self.fragment(&role, &name, Data::Map(body).into()),
        };
        let items = quote!(const WIRE_FRAGMENT: &'static __wire::Fragment = #fragment;);
        let (emitter, extras) =
            (&self.emitter, ImplExtras { blends: derive != Derive::Input, items });
        let mut records = schema.structs.iter().chain(&schema.entities).chain(&schema.input);
        let mut impls = TokenStream::new();
        if let Some(record) = records.find(|record| record.name == name) {
            impls.extend(emitter.struct_impl(record, &extras));
            if derive == Derive::Entity {
                impls.extend(emitter.field_constants(record, &input.vis.to_token_stream()));
            } else if let (true, syn::Data::Struct(data)) = (record.is_flags, &input.data) {
                let int = &data.fields.iter().next()?.ty;
                impls.extend(emitter.flags_members(record, &input.ident, int));
            }
        }
        impls.extend(
            schema
                .enums
                .iter()
                .filter(|it| it.name == name)
                .map(|choice| emitter.enum_impl(choice, &extras)),
        );
        Some(emitter.private_block(&impls))
    }

    fn is_position_foreign(&self, body: &[Pair]) -> bool {
        let value = |key: &str| Some(&body.iter().find(|pair| pair.key == key)?.value.data);
        let (Some(name), Some(Data::List(fields))) = (value("position"), value("fields")) else {
            return false;
        };
        let field =
            fields.iter().find(|field| field.get("name").is_some_and(|it| it.data == *name));
        let Some(Node { data: Data::Text(ty), .. }) = field.and_then(|field| field.get("type"))
        else {
            return false;
        };
        self.is_placeholder(ty)
    }

    /// The `names` of a struct around one unsigned integer.
    fn flag_names(&mut self, fields: &syn::Fields, names: Setting) -> Pair {
        let (key, names) = (names.key.clone(), self.option(names));
        let width = match fields {
            syn::Fields::Unnamed(it) if it.unnamed.len() == 1 => {
                layers::built_in(&it.unnamed[0].ty)
            }
            _ => None,
        };
        let width = width.and_then(|word| word.strip_prefix('u')?.parse::<usize>().ok());
        let count = if let Data::List(items) = &names.value.data { items.len() } else { 0 };
        if !width.is_some_and(|width| (count..=64).contains(&width)) {
            self.error(key, "`names` needs a struct around one of `u8` to `u64` with a bit for each, as in `struct Buttons(u8);`");
        }
        names
    }

    fn variants(&mut self, ident: &syn::Ident, data: &syn::DataEnum, repr: &syn::Ident) -> Pair {
        let (parent, mut nodes) = (ident.unraw().to_string(), Vec::new());
        for variant in &data.variants {
            let mut settings = self.settings(&variant.attrs);
            self.refuse(&mut settings, &["fields", "value"], "write it in Rust");
            let ident = &variant.ident;
            let name = self.member_name(&mut settings, ident.unraw().to_string(), ident, ident);
            let span = name.value.span;
            let mut pairs = vec![name, self.fields(&parent, span, &variant.fields)];
            if let Some((_, number)) = &variant.discriminant {
                let constant =
                    || self.constant(quote!(::core::convert::identity::<#repr>(#number)));
                let value = layers::literal_length(number).map_or_else(constant, Data::Int);
                pairs.push(self.implied("value", value, number));
            }
            pairs.extend(self.pairs(settings));
            nodes.push(Node { span, data: Data::Map(pairs) });
        }
        self.implied("variants", Data::List(nodes), ident)
    }

    /// The alias that a `transparent` struct is: its one field's type.
    fn alias_body(
        &mut self,
        key: &syn::Ident,
        role: &str,
        members: &Pair,
        settings: &Settings,
    ) -> Option<Node> {
        if let ("Struct", Data::List(fields)) = (role, &members.value.data)
            && let [Node { span, data: Data::Map(pairs) }] = fields.as_slice()
        {
            let is_of_a_field = |key: &str| {
                key != "name" && keys::FIELD.key(key).is_some() && keys::ALIAS.key(key).is_none()
            };
            if let Some(pair) = pairs.iter().find(|pair| is_of_a_field(&pair.key)) {
                let message = "belongs on the fields that hold this type, as it is `transparent`";
                self.error(key, format!("`{}` {message}", pair.key));
            }
            let doc = Pair::new("doc", Data::Text(settings.doc.join("\n")));
            let is_of_the_type = |pair: &&Pair| !matches!(pair.key.as_str(), "name" | "doc");
            let doc = (!settings.doc.is_empty()).then_some(doc);
            let pairs = pairs.iter().filter(is_of_the_type).cloned().chain(doc);
            return Some(Node { span: *span, data: Data::Map(pairs.collect()) });
        }
        self.error(key, "`transparent` needs a struct of one field that derives `Wire`");
        None
    }

    /// An impl that keeps a type's mistakes from being reported again wherever it is used.
    fn error_impl(&self, input: &DeriveInput) -> TokenStream {
        let (ident, (parameters, arguments, bounds)) =
            (&input.ident, input.generics.split_for_impl());
        self.emitter.private_block(&quote! {
            impl #parameters __wire::Wire for #ident #arguments #bounds {
                const WIRE_NAME: &'static str = "";
                const WIRE_EXTENT: __wire::Extent = __wire::Extent::new(0, 0);
                const WIRE_FRAGMENT: &'static __wire::Fragment = &__wire::Fragment::bare(__wire::Role::Broken);
                fn write_fields(&self, _: &mut __wire::Writer<'_>) -> __wire::Step<()> {
                    ::core::unreachable!()
                }
                fn read_fields(_: &mut __wire::Reader<'_>) -> __wire::Step<Self> {
                    ::core::unreachable!()
                }
            }
        })
    }
}
