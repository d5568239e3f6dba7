//! The macros of sendtable. Use them through its `derive` feature.

use proc_macro::TokenStream;
use sendtable_codegen::__private::{Derive, expand_derive, expand_protocol};

/// Gives a struct or an enum a layout on the wire, so that it can be a message or part of one.
///
/// `#[sendtable(..)]` takes the options of the schema language. `Option`, `Vec` and arrays follow
/// from a field's type, and the options describe what is inside them.
#[proc_macro_derive(Wire, attributes(sendtable))]
pub fn derive_wire(input: TokenStream) -> TokenStream {
    expand_derive(Derive::Wire, input.into()).into()
}

/// Like `Wire`, for a struct that `protocol!` lists as an `entity`.
///
/// Its fields may also have `to = "owner"`, and each gets a constant for change events.
#[proc_macro_derive(Entity, attributes(sendtable))]
pub fn derive_entity(input: TokenStream) -> TokenStream {
    expand_derive(Derive::Entity, input.into()).into()
}

/// Like `Wire`, for the struct that `protocol!` lists as the `input`.
#[proc_macro_derive(Input, attributes(sendtable))]
pub fn derive_input(input: TokenStream) -> TokenStream {
    expand_derive(Derive::Input, input.into()).into()
}

/// Ties derived types into a protocol.
///
/// It generates the protocol's marker type, a marker for each table, `FromClient`, `FromServer`,
/// `ServerHandler` and `ClientHandler`, exactly as a schema file would.
#[proc_macro]
pub fn protocol(input: TokenStream) -> TokenStream {
    expand_protocol(input.into()).into()
}
