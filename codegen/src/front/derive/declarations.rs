//! The syntax of `protocol!`.
//!
//! ```text
//! pub protocol Name { options }
//! channel Name { options }
//! table Name(#[sendtable(options)] DataType) { options }
//! message path::To { options }
//! entity path::To;
//! input path::To;
//! ```

use proc_macro2::{Delimiter, Group, Ident};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Token, Visibility, parenthesized, token};

use super::options::{Setting, separated};

const KEYWORDS: [&str; 6] = ["protocol", "channel", "table", "message", "entity", "input"];

pub(super) struct Declarations(pub Vec<Declaration>);

pub(super) struct Declaration {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub keyword: Ident,
    pub path: syn::Path,
    pub data: Option<(Vec<Attribute>, syn::Type)>,
    pub options: Vec<Setting>,
}

impl Declaration {
    /// The last segment of its path, which is its name in the schema.
    pub fn ident(&self) -> &Ident {
        &self.path.segments.last().expect("a parsed path has a segment").ident
    }

    pub fn name(&self) -> String {
        self.ident().unraw().to_string()
    }

    /// Whether it lists a type that the user declared, rather than declaring one.
    pub fn is_listed(&self) -> bool {
        ["message", "entity", "input"].iter().any(|keyword| self.keyword == keyword)
    }
}

impl Parse for Declarations {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut declarations = Vec::new();
        while !input.is_empty() {
            declarations.push(input.parse()?);
        }
        Ok(Self(declarations))
    }
}

impl Parse for Declaration {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let expected = "expected `protocol`, `channel`, `table`, `message`, `entity` or `input`";
        let span = input.span();
        let keyword = input.call(Ident::parse_any).ok();
        let keyword = keyword
            .filter(|keyword| KEYWORDS.iter().any(|it| keyword == it))
            .ok_or_else(|| syn::Error::new(span, expected))?;
        let path = input.call(syn::Path::parse_mod_style)?;

        let mut data = None;
        if keyword == "table" && input.peek(token::Paren) {
            let content;
            parenthesized!(content in input);
            data = Some((content.call(Attribute::parse_outer)?, content.parse()?));
        }
        let options = if input.parse::<Option<Token![;]>>()?.is_some() {
            Vec::new()
        } else {
            let span = input.span();
            let group = input.parse::<Group>().ok().filter(|it| it.delimiter() == Delimiter::Brace);
            let expected = || syn::Error::new(span, "expected `;`, or options in braces");
            separated(group.ok_or_else(expected)?.stream())?
        };

        let declaration = Self { attributes, visibility, keyword, path, data, options };
        if !declaration.is_listed() && declaration.path.get_ident().is_none() {
            let message = "this declares a new name, so it cannot be a path";
            return Err(syn::Error::new_spanned(declaration.path, message));
        }
        if declaration.keyword != "protocol"
            && !matches!(declaration.visibility, Visibility::Inherited)
        {
            let message = "everything generated takes the visibility of `protocol`";
            return Err(syn::Error::new_spanned(declaration.visibility, message));
        }
        Ok(declaration)
    }
}
