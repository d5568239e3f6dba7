//! The handler, the values that stand for messages, entities and tables, and the client.

use std::sync::Arc;

use sendtable_schema::{Kind, Record, Side, Type};

use super::{Emitter, WASM, properties, quoted};
use crate::emit::common::declared::{self, Sent};
use crate::emit::common::describe;
use crate::emit::common::names::{Scope, pascal};

/// Lets a bundler leave out a value that the game does not use.
const PURE: &str = "/* @__PURE__ */";

fn type_of_record(record: &Arc<Record>) -> Type {
    Kind::Struct(Arc::clone(record)).into()
}

fn type_of_message(sent: Sent<'_>) -> Type {
    type_of_record(sent.message.declared().unwrap_or(&sent.message.record))
}

impl<'a> Emitter<'a> {
    /// What the server sends, each with its handler's method. Answers end promises instead.
    fn methods(&self) -> Vec<(Sent<'a>, String)> {
        let received: Vec<_> =
            declared::messages(self.schema).filter(|it| it.is_from(Side::Server)).collect();
        let wanted = received.iter().map(|sent| format!("on{}", pascal(sent.name())));
        let names = Scope::new(|_| false).claim_all(wanted);
        received.into_iter().zip(names).collect()
    }

    pub(super) fn handler(&mut self) {
        self.comment(
            None,
            "Has a method for each message that a client gets, and any of the hooks.",
        );
        if self.methods().is_empty() {
            return self.code.line("export type ClientHandler = st.ClientHooks;\n");
        }
        self.code.line("export interface ClientHandler extends st.ClientHooks {");
        for (sent, method) in self.methods() {
            self.comment(
                sent.message.record.doc.as_deref(),
                &describe::route(self.schema, sent.message),
            );
            let message = &self.types[sent.name()];
            self.code.line(match sent.answer.map(|answer| self.type_of(answer)) {
                Some(answer) => {
                    format!("{method}(request: {message}): {answer} | Promise<{answer}>;")
                }
                None => format!("{method}(message: {message}): void;"),
            });
        }
        self.code.line("}\n");
    }

    pub(super) fn client(&mut self, oldest_version: u32, embedded: &[u8]) {
        self.messages();
        self.entities();
        self.tables();
        let input = self.schema.input.as_ref().map(type_of_record);
        let input_name = input.as_ref().map_or("never".to_owned(), |input| self.type_of(input));
        self.code
            .line(format_args!("const protocol: gen.Protocol<ClientHandler, {input_name}> = {{"));
        let (name, version) = (quoted(&self.schema.name), self.schema.version);
        self.code.line(format_args!(
            "name: {name},\nversion: {version},\noldestVersion: {oldest_version},"
        ));
        self.code.line("embedded: new Uint8Array([");
        self.code.bytes(embedded);
        self.code.line("]),");
        if let Some(input) = input {
            let (write, read) = (self.writable(&input), self.reader(&input));
            self.code.line(format_args!("input: {{ {write}, read: {read} }},"));
        }
        self.deliver();
        self.code.line("};\n");

        self.comment(self.schema.doc.as_deref(), &format!("A client of `{}`.", self.schema.name));
        self.code
            .line(format_args!("export type Client = st.Client<ClientHandler, {input_name}>;\n"));
        self.comment(None, "Makes clients, and finds servers for them.");
        self.code.line("export const Client = {");
        self.comment(
            None,
            "The version of the protocol that this code speaks without translation.",
        );
        self.code.line(format_args!("version: {version},"));
        self.comment(None, "Loads the wasm file, and makes a client that is not connected.");
        self.code.line("create: (config?: st.ClientConfig): Promise<Client> => gen.createClient(protocol, config),");
        self.comment(
            None,
            "Asks a master, at its HTTP URL, for the servers that this code can join.",
        );
        self.code.line("listServers: (master: string | URL, filter?: st.Filter): Promise<st.ListedServer[]> => gen.listServers(protocol, master, filter),");
        self.comment(None, "Asks a master for the server with a join code, be it listed or not.");
        self.code.line("findServer: (master: string | URL, code: string): Promise<st.ListedServer> => gen.findServer(protocol, master, code),");
        self.code.line("} as const;");
    }

    /// The properties of a `Writable`.
    fn writable(&mut self, ty: &Type) -> String {
        format!("size: {}, write: {}", WASM.layout(ty).size, self.writer(ty))
    }

    fn messages(&mut self) {
        for sent in declared::messages(self.schema).filter(|it| it.is_from(Side::Client)) {
            let (name, id) = (self.types[sent.name()].clone(), sent.type_id);
            let write = self.writable(&type_of_message(sent));
            let (verb, value) = match sent.answer {
                Some(answer) => {
                    let (ty, read) = (self.type_of(answer), self.reader(answer));
                    (
                        "call",
                        format!(
                            "gen.requestType<{name}, {ty}>({{ request: {id}, {write}, answer: {read} }})"
                        ),
                    )
                }
                None => ("send", format!("gen.messageType<{name}>({{ message: {id}, {write} }})")),
            };
            self.comment(None, &format!("Pass it to the client's `{verb}`."));
            self.code.line(format_args!("export const {name} = {PURE} {value};\n"));
        }
    }

    fn entities(&mut self) {
        for (kind, entity) in self.schema.entities.iter().enumerate() {
            let (name, ty) = (self.types[&entity.name].clone(), type_of_record(entity));
            let (write, read) = (self.writable(&ty), self.reader(&ty));
            let fields: Vec<_> = properties(entity, false).iter().map(|it| quoted(it)).collect();
            self.comment(None, "Pass it to the client's `get`, `interpolatedAll` and the like.");
            self.code.line(format_args!(
                "export const {name} = {PURE} gen.entityType<{name}>({{\nentity: {kind},\nfields: [{}],\n{write}, read: {read},\n}});\n",
                fields.join(", ")
            ));
        }
    }

    fn tables(&mut self) {
        for (index, table) in self.schema.tables.iter().enumerate() {
            let (name, own) = (self.types[&table.name].clone(), quoted(&table.name));
            let data = table.data.as_ref().map(|data| {
                (
                    format!(", {}", self.type_of(&data.ty)),
                    format!(", data: {}", self.reader(&data.ty)),
                )
            });
            let (ty, data) = data.unwrap_or_default();
            self.comment(table.doc.as_deref(), "A string table. Pass it to the client's `text`.");
            self.code.line(format_args!(
                "export const {name} = {PURE} gen.tableType<{own}{ty}>({{ table: {index}{data} }});\n"
            ));
        }
    }

    fn deliver(&mut self) {
        let methods = self.methods();
        if methods.is_empty() {
            return;
        }
        let reply =
            if methods.iter().any(|(sent, _)| sent.answer.is_some()) { ", reply" } else { "" };
        self.code.line(format_args!(
            "deliver(handler, {{ typeId, flat, at{reply} }}) {{\nswitch (typeId) {{"
        ));
        for (sent, method) in methods {
            let mut call =
                format!("handler.{method}({})", self.read_new(&type_of_message(sent), "at"));
            if let Some(answer) = sent.answer {
                call = format!(
                    "reply<{}>({{ {} }}, {call})",
                    self.type_of(answer),
                    self.writable(answer)
                );
            }
            self.code.line(format_args!("case {}: {call}; break;", sent.type_id));
        }
        self.code.line("}\n},");
    }
}
