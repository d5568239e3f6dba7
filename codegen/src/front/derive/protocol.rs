//! `protocol!`, which ties derived types into a protocol.

use std::path::{Path, PathBuf};

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use sendtable_schema::tree::{Data, Node, Pair};
use sendtable_schema::{Schema, hex};
use syn::spanned::Spanned;

use super::declarations::{Declaration, Declarations};
use super::lowering::Lowering;
use super::options::{Setting, Settings};
use super::standard_traits;
use crate::emit::rust::{self, SourceHints, number};
use crate::sources::Disk;
use crate::{Error, lock, model};

/// The code for a `protocol!`, or its errors.
pub fn expand_protocol(input: TokenStream) -> TokenStream {
    let mut lowering = Lowering::new();
    let declarations = lowering.ok(syn::parse2::<Declarations>(input));
    declarations.and_then(|it| lowering.protocol(it.0)).unwrap_or_else(|| lowering.compile_errors())
}

/// The options of `protocol` that are not the schema's.
#[derive(Default)]
struct ProtocolOptions {
    visibility: TokenStream,
    derives: Vec<syn::Path>,
    released: Vec<Schema>,
    model: Option<Pair>,
    /// Makes the compiler run the macro again when the lock or the model changes.
    dependencies: TokenStream,
}

impl Lowering {
    fn protocol(&mut self, mut declarations: Vec<Declaration>) -> Option<TokenStream> {
        if declarations.first().is_none_or(|first| first.keyword != "protocol") {
            let span = declarations.first().map_or_else(Span::call_site, |it| it.keyword.span());
            let message = "start with the protocol's name, as in `pub protocol Arena;`";
            return self.ok(Err(syn::Error::new(span, message)));
        }
        self.taken_names.extend(declarations.iter().map(Declaration::name));
        let mut options = ProtocolOptions::default();
        let root: Vec<_> =
            declarations.iter_mut().map(|it| self.declaration(it, &mut options)).collect();
        // Only the runtime sees a message's fields, so only it can check a key.
        let mut checked = root.clone();
        checked
            .iter_mut()
            .filter(|it| it.key == "message")
            .for_each(|it| remove_keys(&mut it.value));
        let schema = self.check(checked)?;

        let (emitter, visibility) = (&self.emitter, &options.visibility);
        // The message enums have no default variant, so `Default` is left out as for a schema file.
        let derives = options.derives.iter().filter(|path| {
            !standard_traits::includes(path) && !rust::is_default(&quote!(#path).to_string())
        });
        let mut items = emitter.markers(&schema, visibility);
        items.extend(emitter.direction_enums(
            &schema,
            visibility,
            &quote!(#[derive(#(#derives),*)]),
        ));
        let (runtime, handlers) = (&emitter.runtime, emitter.handlers(&schema, visibility));
        items.extend(quote!(#runtime::__with_net! { #handlers }));

        let fragment = self.fragment("Protocol", &schema.name, Data::Map(root).into());
        let listed = declarations.iter().filter(|it| it.is_listed());
        let members = listed.clone().map(|it| {
            let (name, path) = (it.name(), &it.path);
            quote!((#name, <#path as __wire::Wire>::WIRE_FRAGMENT))
        });
        let current = quote!(__wire::assemble(const { #fragment }, const { &[#(#members),*] }));
        let embedded = rust::embedded_items(&current, &options.released);
        let mut impls = emitter.protocol_impls(&schema, &embedded);
        impls.extend(standard_traits::impls(emitter, &schema));
        impls.extend(listed.map(|it| assertions(&schema, &emitter.hints, it)));
        impls.extend(options.dependencies);
        items.extend(emitter.private_block(&impls));
        Some(items)
    }

    /// One top-level key of the tree. A listed type's fields are added by the runtime.
    fn declaration(
        &mut self,
        declaration: &mut Declaration,
        options: &mut ProtocolOptions,
    ) -> Pair {
        let mut settings = self.settings(&declaration.attributes);
        settings.all.append(&mut declaration.options);
        let (name, keyword, ident) =
            (declaration.name(), declaration.keyword.to_string(), declaration.ident());
        let mut pairs = Vec::new();
        if keyword == "protocol" {
            self.read_protocol_options(&mut settings, options);
            // With the user's `pub`, an item counts as the user's own, and is reported if unused.
            let ours = |mut token: TokenTree| {
                token.set_span(Span::call_site());
                token
            };
            options.visibility =
                declaration.visibility.to_token_stream().into_iter().map(ours).collect();
            pairs.push(self.implied("name", Data::Text(name.clone()), ident));
            pairs.extend(options.model.take());
        }
        if declaration.is_listed() {
            let advice = "it belongs on the type itself";
            self.refuse(
                &mut settings,
                &["fields", "derive", "removed", "upgrade", "downgrade"],
                advice,
            );
            settings.doc.clear();
        }
        if keyword != "channel" {
            self.emitter.paths.insert(name.clone(), declaration.path.to_token_stream());
        }
        if let Some((attributes, ty)) = &declaration.data {
            let settings = self.settings(attributes);
            let data = self.typed("", &format!("{name}Data"), ty, settings);
            pairs.push(Pair { key: "data".into(), key_span: data.span, value: data });
        }
        if let Some(reply) = settings.take("reply") {
            let ty = self.ok(reply.value.ty());
            let value = ty
                .map(|ty| self.typed_part("", &format!("{name}Answer"), &ty, Settings::default()));
            pairs.extend(value.map(|value| Pair {
                key: "reply".into(),
                key_span: self.place(&reply.key),
                value,
            }));
        }
        pairs.extend(self.pairs(settings));
        if keyword == "protocol" {
            return self.implied("protocol", Data::Map(pairs), &declaration.keyword);
        }
        Pair::new(keyword, Data::Map(vec![self.implied(&name, Data::Map(pairs), ident)]))
    }

    fn read_protocol_options(&mut self, settings: &mut Settings, options: &mut ProtocolOptions) {
        self.take_crate_path(settings);
        let derives = settings.take("derive").into_iter().flat_map(|it| it.value.into_items());
        options.derives.extend(derives.filter_map(|it| self.ok(it.path())));
        if let Some((path, released)) =
            settings.take("lock").and_then(|it| self.ok(read_file(&it, "release", lock::read)))
        {
            options.released = released;
            options.dependencies.extend(dependency(&path));
        }
        if let Some(setting) = settings.take("model")
            && let Some((path, Some(model))) =
                self.ok(read_file(&setting, "train", |path| model::read(path, &Disk)))
        {
            options.model =
                Some(self.implied("model", Data::Text(hex(model.bytes())), &setting.key));
            options.dependencies.extend(dependency(&path));
        }
    }
}

fn remove_keys(messages: &mut Node) {
    let Data::Map(messages) = &mut messages.data else { return };
    for message in messages {
        if let Data::Map(pairs) = &mut message.value.data {
            pairs.retain(|pair| !matches!(&*pair.key, "key" | "max_keys"));
        }
    }
}

fn dependency(path: &Path) -> TokenStream {
    let path = path.to_string_lossy();
    quote!(
        const _: &[u8] = ::core::include_bytes!(#path);
    )
}

/// The full path of the file that a setting names, and what `read` makes of that. `maker` is the
/// command that writes it.
fn read_file<T>(
    setting: &Setting,
    maker: &str,
    read: impl FnOnce(&Path) -> Result<T, Error>,
) -> syn::Result<(PathBuf, T)> {
    let error = |message: String| syn::Error::new_spanned(&setting.value.tokens, message);
    let name = setting.value.text().ok_or_else(|| error("expected a file's name".into()))?;
    let path =
        PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(&name);
    // A misspelt name must not pass for an empty lock, which would check nothing.
    if !path.is_file() {
        let key = setting.name();
        return Err(error(format!(
            "there is no {key} {} beside Cargo.toml\nhelp: `sendtable {maker}` makes one from the \
             exported schema; until then, leave `{key}` out",
            sendtable_schema::quoted(&name)
        )));
    }
    let contents = read(&path).map_err(|cause| error(cause.to_string()))?;
    Ok((path, contents))
}

/// The checks on a listed type that constants can make, reported at its name.
fn assertions(schema: &Schema, hints: &SourceHints, listed: &Declaration) -> TokenStream {
    let (name, path) = (listed.name(), &listed.path);
    let (role, remedy) = match listed.keyword.to_string().as_str() {
        "message" => ("Struct", "be a struct that derives `Wire`, and not `transparent`"),
        "entity" => ("Entity", "derive `Entity`"),
        _ => ("Input", "derive `Input`"),
    };
    let (role, keyword) = (format_ident!("{role}"), &listed.keyword);
    let mut checks = vec![(
        quote!(<#path as __wire::Wire>::WIRE_FRAGMENT.can_be(__wire::Role::#role)),
        format!("the {keyword} `{name}` must {remedy}"),
    )];
    if let Some(message) = schema.message_named(&name)
        && message.max_size.is_none()
        && hints.option(message.record.span, "max_size").is_none()
    {
        let channel = &schema.channels[message.channel];
        let (id_bits, limit) = (number(schema.id_bits), number(channel.max_size));
        checks.push((
            quote!(!<#path as __wire::Wire>::WIRE_EXTENT.exceeds(#id_bits, #limit)),
            format!(
                "`{name}` can take more than the {limit} bytes that `{}` carries: lower its \
                 limits, raise the channel's `max_size`, or give the message a `max_size`",
                channel.name
            ),
        ));
    }
    let assertion = |(condition, message): (TokenStream, String)| quote_spanned!(path.span()=> const _: () = ::core::assert!(#condition, #message););
    checks.into_iter().map(assertion).collect()
}
