//! The protocol's own type, its tables, its server and client, and their handlers.

use sendtable_schema::Side;
use sendtable_schema::flat::Platform;

use super::{Emitter, RUNTIME};
use crate::emit::common::declared::{self, Received};
use crate::emit::common::describe;
use crate::emit::common::names::{Scope, pascal};

impl Emitter<'_> {
    pub(super) fn endpoints(&mut self, embedded: &[u8]) {
        let (schema, protocol) = (self.schema, self.qualify("Protocol"));
        self.summary(schema.doc.as_deref(), "The protocol, with its released versions.");
        self.code.line("public sealed class Protocol\n{");
        self.summary(None, "The version that this build speaks without translation.");
        self.code.line(format_args!("public const uint Version = {};\n", schema.version));
        self.code.line("private Protocol()\n{\n}\n");
        self.code
            .line("internal static global::System.ReadOnlySpan<byte> Embedded => new byte[]\n{");
        self.code.bytes(embedded);
        self.code.line("};\n}\n");

        for (index, table) in schema.tables.iter().enumerate() {
            self.summary(table.doc.as_deref(), "A string table.");
            self.code.line(format_args!(
                "public struct {} : {RUNTIME}.ITable<{protocol}>\n{{\nuint {RUNTIME}.ITable.TypeId => {index};\n}}\n",
                self.types[&table.name]
            ));
        }
        for side in [Side::Server, Side::Client] {
            let received = declared::received_by(schema, side);
            let wanted = received.iter().map(|it| format!("On{}", pascal(&it.name())));
            let methods: Vec<_> =
                received.iter().copied().zip(Scope::new(|_| false).claim_all(wanted)).collect();
            self.handler(side, &methods);
            self.endpoint(side, &methods);
        }
    }

    fn handler(&mut self, side: Side, methods: &[(Received<'_>, String)]) {
        let (name, class) = (side.name(), pascal(side.name()));
        let endpoint = self.qualify(&class);
        let peer =
            if side == Side::Server { format!("{RUNTIME}.PeerId peer, ") } else { String::new() };
        self.summary(
            None,
            &format!("Has a method for each message that a {name} gets. Dispatch calls them."),
        );
        self.code.line(format_args!(
            "public interface I{class}Handler : {RUNTIME}.I{class}Hooks<{endpoint}>\n{{"
        ));
        for &(Received { sent, is_reply }, ref method) in methods {
            let message = self.declared(sent.name());
            let parameter = match sent.answer {
                None => format!("{message} message"),
                Some(_) if !is_reply => format!("{RUNTIME}.Request<{message}> request"),
                Some(answer) => {
                    format!("{RUNTIME}.Reply<{message}, {}> reply", self.type_of(answer))
                }
            };
            match is_reply {
                true => self.summary(None, &format!("The end of a call of {}.", sent.name())),
                false => self.summary(
                    sent.message.record.doc.as_deref(),
                    &describe::route(self.schema, sent.message),
                ),
            }
            self.code.line(format_args!("void {method}({endpoint} {name}, {peer}{parameter});"));
        }
        self.code.line("}\n");
    }

    fn endpoint(&mut self, side: Side, methods: &[(Received<'_>, String)]) {
        let (class, protocol) = (pascal(side.name()), self.qualify("Protocol"));
        let (this, handler) = (self.qualify(&class), self.qualify(&format!("I{class}Handler")));
        let config = format!("{RUNTIME}.{class}Config? config");
        self.summary(None, &format!("A {} of the protocol.", side.name()));
        self.code.line(format_args!(
            "public sealed class {class} : {RUNTIME}.{class}<{protocol}, {this}, {handler}>\n{{"
        ));
        self.summary(None, "Makes one that has no connection yet.");
        self.code.line(format_args!(
            "public {class}({config} = null) : base({protocol}.Embedded, config)\n{{\n}}\n"
        ));
        if side == Side::Client {
            self.code.line(format_args!("private Client(string demo, {config}) : base({protocol}.Embedded, config, demo)\n{{\n}}\n"));
            self.summary(
                None,
                "A client that plays a demo, and has Advance in place of Receive and Flush.",
            );
            self.code.line(format_args!("public static {this} OpenDemo(string path, {config} = null) => new {this}(path, config);\n"));
        }
        self.replies(side, methods);
        self.table_data(side);

        self.code.line(format_args!(
            "/// <inheritdoc/>\nprotected override void Deliver({handler} handler, in {RUNTIME}.Delivery delivery)\n\
             {{\nswitch (delivery.Method)\n{{"
        ));
        let peer = if side == Side::Server { "delivery.Peer, " } else { "" };
        for &(received @ Received { sent, is_reply }, ref method) in methods {
            let message = self.declared(sent.name());
            let argument = match sent.answer {
                None => format!("delivery.Value.Read<{message}>()"),
                Some(_) if !is_reply => format!("delivery.Request<{message}>()"),
                Some(answer) => {
                    let (ty, read) =
                        (self.type_of(answer), self.read(answer, "delivery.Value", "0"));
                    format!(
                        "delivery.Reply<{message}, {ty}>(delivery.IsAnswered ? {read} : default!)"
                    )
                }
            };
            self.code.line(format_args!(
                "case {}: handler.{method}(this, {peer}{argument}); break;",
                received.method()
            ));
        }
        self.code.line("default: break;\n}\n}\n}\n");
    }

    fn replies(&mut self, side: Side, methods: &[(Received<'_>, String)]) {
        let (parameter, peer) = match side {
            Side::Server => (format!("{RUNTIME}.PeerId peer, "), "peer"),
            Side::Client => (String::new(), "default"),
        };
        for &(Received { sent, is_reply }, _) in methods {
            let Some(answer) = sent.answer.filter(|_| !is_reply) else { continue };
            let (request, ty) = (self.declared(sent.name()), self.type_of(answer));
            let (size, write) =
                (Platform::WIDE.layout(answer).size, self.write(answer, "0", "answer"));
            let parameters = format!("{parameter}{RUNTIME}.Call<{request}> call, {ty} answer");
            let write = format!("var flat = StartValue({size});\n{write};");
            self.summary(None, "Answers a request, now or later, unless the caller has left.");
            self.code.line(format_args!(
                "public void Reply({parameters})\n{{\n{write}\nSendAnswer({peer}, call);\n}}\n"
            ));
            self.summary(None, "Returns the library's errors, such as a full queue.");
            self.code.line(format_args!(
                "public {RUNTIME}.Status TryReply({parameters})\n{{\n\
                 try\n{{\n{write}\nreturn TrySendAnswer({peer}, call);\n}}\n\
                 catch ({RUNTIME}.SendtableException unwritable)\n{{\nreturn unwritable.Status;\n}}\n}}\n"
            ));
        }
    }

    fn table_data(&mut self, side: Side) {
        for table in &self.schema.tables {
            let Some(data) = &table.data else { continue };
            let entry = format!("{RUNTIME}.Entry<{}> entry", self.declared(&table.name));
            let (ty, read) = (self.type_of(&data.ty), self.read(&data.ty, "flat", "0"));
            self.summary(
                None,
                "The data beside an entry's string, unless the entry names nothing.",
            );
            self.code.line(format_args!(
                "public bool TryGetData({entry}, out {ty} data)\n{{\n\
                 bool isFound = FindData(entry, out var flat);\ndata = isFound ? {read} : default!;\n\
                 global::System.GC.KeepAlive(this);\nreturn isFound;\n}}\n"
            ));
            if side == Side::Server {
                let (size, write) =
                    (Platform::WIDE.layout(&data.ty).size, self.write(&data.ty, "0", "data"));
                self.summary(None, "Changes an entry's data.");
                self.code.line(format_args!(
                    "public void SetData({entry}, {ty} data)\n{{\nvar flat = StartValue({size});\n{write};\nStoreData(entry);\n}}\n"
                ));
            }
        }
    }
}
