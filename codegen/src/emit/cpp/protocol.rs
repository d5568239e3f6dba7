//! The protocol's own type, the role of each declared type, and the handlers.

use sendtable_schema::Side;

use super::Emitter;
use crate::emit::common::declared::{self, Received};
use crate::emit::common::names::{Scope, snake};

impl Emitter<'_> {
    pub(super) fn protocol(&mut self, embedded: &[u8]) {
        let input = self.schema.input.as_ref().map(|input| self.qualified(&input.name));
        self.code.comment(None, "The protocol, with its released versions.");
        self.code.line(format_args!(
            "struct Protocol {{\nusing Input = {};\nstatic constexpr std::uint32_t version = {};\n\n\
             static sendtable_bytes embedded() {{\nstatic constexpr std::uint8_t bytes[] = {{",
            input.as_deref().unwrap_or("void"),
            self.schema.version
        ));
        self.code.bytes(embedded);
        self.code.line("};\nreturn {bytes, sizeof bytes};\n}\n};\n");
        self.code.line("using Server = sendtable::Server<Protocol>;");
        self.code.line("using Client = sendtable::Client<Protocol>;\n");
    }

    pub(super) fn traits(&mut self) {
        std::mem::take(&mut self.layouts).into_iter().for_each(|layout| self.code.line(layout));
        let (schema, scope) = (self.schema, format!("::{}::", self.namespace));
        for sent in declared::messages(schema) {
            let roles = match sent.answer {
                None => [(Side::Client, "kFromClient"), (Side::Server, "kFromServer")],
                Some(_) => [(Side::Client, "kClientRequest"), (Side::Server, "kServerRequest")],
            };
            let roles =
                roles.into_iter().filter_map(|(side, role)| sent.is_from(side).then_some(role));
            let answer = sent.answer.map(|answer| self.type_of(answer, &scope));
            self.role(sent.name(), &roles.collect::<Vec<_>>().join(" | "), sent.type_id, answer);
        }
        for (kind, entity) in schema.entities.iter().enumerate() {
            self.role(
                &entity.name,
                "kEntity",
                kind,
                Some(self.qualified(&format!("{}.", entity.name))),
            );
        }
        for (index, table) in schema.tables.iter().enumerate() {
            let data = table.data.as_ref().map(|data| self.type_of(&data.ty, &scope));
            self.role(&table.name, "kTable", index, data);
        }
        schema.input.iter().for_each(|input| self.role(&input.name, "kInput", 0, None));
        self.code.line("");
    }

    fn role(&mut self, name: &str, roles: &str, type_id: usize, extra: Option<String>) {
        self.code.line(format_args!(
            "template <> struct Info<{}> : Declared<::{}::Protocol, {roles}, {type_id}, {}> {{}};",
            self.qualified(name),
            self.namespace,
            extra.as_deref().unwrap_or("void")
        ));
    }

    pub(super) fn handlers(&mut self) {
        self.handler(
            Side::Server,
            "Server",
            "Server &server, sendtable::PeerId peer",
            "server, peer",
        );
        self.handler(Side::Client, "Client", "Client &client", "client");
    }

    fn handler(&mut self, side: Side, class: &str, parameters: &str, arguments: &str) {
        let received = declared::received_by(self.schema, side);
        let wanted = received.iter().map(|it| format!("on_{}", snake(&it.name())));
        let methods = Scope::new(|_| false).claim_all(wanted);
        let doc = format!(
            "Has a method for each message that a {} gets. `dispatch` calls them.",
            side.name()
        );
        self.code.comment(None, &doc);
        self.code.verbatim(&format!(
            "class {class}Handler : public sendtable::{class}Hooks<Protocol> {{"
        ));
        self.code.verbatim("public:");
        for (&one, method) in received.iter().zip(&methods) {
            let (form, name) = (form(one), &self.types[one.sent.name()]);
            let ty = match form {
                "message" => name.clone(),
                "request" => format!("sendtable::Request<{name}>"),
                _ => format!("sendtable::Reply<{name}>"),
            };
            self.code.verbatim(&format!(
                "  virtual void {method}({parameters}, const {ty} &{form}) = 0;"
            ));
        }
        self.code.verbatim("\nprivate:");
        let unused = if received.is_empty() { "[[maybe_unused]] " } else { "" };
        let parameters = format!("{parameters}, const sendtable_event &event");
        let parameters = format!("{unused}{}", parameters.replace(", ", &format!(", {unused}")));
        self.code.verbatim(&format!("  void deliver({parameters}) final {{"));
        if !received.is_empty() {
            self.code.verbatim("    switch (sendtable::detail::method_of(event)) {");
            for (&one, method) in received.iter().zip(&methods) {
                let (case, form, name) = (one.method(), form(one), &self.types[one.sent.name()]);
                self.code.verbatim(&format!(
                    "    case {case}:\n      return {method}({arguments}, sendtable::detail::{form}<{name}>(event));"
                ));
            }
            self.code.verbatim("    default:\n      return;\n    }");
        }
        self.code.verbatim("  }\n};\n");
    }

    fn qualified(&self, name: &str) -> String {
        format!("::{}::{}", self.namespace, self.types[name])
    }
}

fn form(received: Received<'_>) -> &'static str {
    match (received.is_reply, received.sent.answer) {
        (true, _) => "reply",
        (false, Some(_)) => "request",
        (false, None) => "message",
    }
}
