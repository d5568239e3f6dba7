//! Tuples and `Result`s, which the schema has as structs and enums of their own.

use quote::ToTokens;
use sendtable_schema::tree::{Data, Node, Pair};
use syn::Type;

use super::layers::{self, Members};
use super::lowering::Lowering;
use super::options::Settings;

/// The runtime has a codec for each length up to this.
const MAX_TUPLE_LEN: usize = 12;

impl Lowering {
    /// Declares a tuple or a `Result`, and returns its name. Its members take their options from
    /// `_0`, `_1` and so on, or from `ok` and `err`.
    pub fn declare_unnamed(
        &mut self,
        parent: &str,
        stem: &str,
        ty: &Type,
        settings: &mut Settings,
    ) -> Option<String> {
        let mut field = |lowering: &mut Self, name: &str, key: &str, ty: &Type| {
            let mut settings =
                settings.take(key).map(|it| it.value.into_settings()).unwrap_or_default();
            lowering.refuse(&mut settings, &["interpolate"], "give it to the whole field");
            let name = lowering.implied("name", Data::Text(name.into()), ty);
            lowering.field(parent, stem, name, ty, settings)
        };
        let members = match layers::members(ty)? {
            Members::Tuple(types) => {
                if types.len() > MAX_TUPLE_LEN {
                    self.error(
                        ty,
                        format!("a tuple has at most {MAX_TUPLE_LEN} fields\nhelp: use a struct"),
                    );
                }
                let names = (0..).map(|position| format!("_{position}"));
                let fields = names.zip(types).map(|(name, ty)| field(self, &name, &name, ty));
                Pair::new("fields", Data::List(fields.collect()))
            }
            Members::Result(sides) => {
                let variants = [("Ok", "ok"), ("Err", "err")].into_iter().zip(sides).map(|((name, key), ty)| {
                    let is_unit = matches!(layers::members(ty), Some(Members::Tuple(it)) if it.is_empty());
                    let fields = (!is_unit).then(|| field(self, "_0", key, ty)).into_iter().collect();
                    let pairs = vec![self.implied("name", Data::Text(name.into()), ty), Pair::new("fields", Data::List(fields))];
                    Node::from(Data::Map(pairs))
                });
                Pair::new("variants", Data::List(variants.collect()))
            }
        };
        let name = self.fresh_name(stem);
        let declaration = self.implied(&name, Data::Map(vec![members]), ty);
        self.unnamed.push(declaration);
        self.emitter.hints.unnamed.insert(name.clone());
        self.emitter.paths.insert(name.clone(), ty.to_token_stream());
        Some(name)
    }
}
