//! `#[derive(Wire)]`, `#[derive(Entity)]` and `#[derive(Input)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use sendtable_schema::keys;
use sendtable_schema::tree::{Data, Node, Pair};
use syn::DeriveInput;
use syn::ext::IdentExt;

use super::lowering::Lowering;
use super::options::Settings;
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
        let routing = ["from", "channel", "id", "max_size", "timing"];
        self.refuse(&mut settings, &routing, "give it to the `message` in `protocol!`");
        let transparent = settings.take("transparent");

        let (role, members) = match (&input.data, derive) {
            (syn::Data::Struct(data), _) => {
                let role =
                    if derive == Derive::Wire { "Struct".into() } else { format!("{derive:?}") };
                (role, self.fields(&name, &data.fields))
            }
            (syn::Data::Enum(data), Derive::Wire) => {
                ("Enum".into(), self.variants(&name, &input.ident, data))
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
        let is_checked = |pair: &&Pair| role != "Struct" || pair.key != "renamed_from";
        let checked = Data::Map(body.iter().filter(is_checked).cloned().collect());
        let declaration = self.implied(&name, checked, &input.ident);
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
            }
        }
        impls.extend(schema.enums.iter().map(|choice| emitter.enum_impl(choice, &extras)));
        Some(emitter.private_block(&impls))
    }

    fn variants(&mut self, parent: &str, ident: &syn::Ident, data: &syn::DataEnum) -> Pair {
        let mut nodes = Vec::new();
        for (index, variant) in (0..).zip(&data.variants) {
            let number = variant.discriminant.as_ref().map(|(_, number)| number);
            if let Some(number) =
                number.filter(|it| super::layers::literal_length(it) != Some(index))
            {
                let message = format!(
                    "this variant is sent as {index}, its position\nhelp: remove the discriminant, \
                     or send the enum as an integer with `type` and `From` on the field"
                );
                self.error(number, message);
            }
            let mut settings = self.settings(&variant.attrs);
            self.refuse(&mut settings, &["fields"], "write it in Rust");
            let ident = &variant.ident;
            let name = self.member_name(&mut settings, ident.unraw().to_string(), ident, ident);
            let span = name.value.span;
            let mut pairs = vec![name, self.fields(parent, &variant.fields)];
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
