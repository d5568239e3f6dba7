//! The ids of a schema's types, and the library's calls with those types filled in.

use sendtable_schema::{Record, Side, Table};

use super::Emitter;
use crate::emit::common::declared::{self, Sent};
use crate::emit::common::names::snake;

const VALUE: &str = "const sendtable_value flat = {value, sizeof *value};";

impl Emitter<'_> {
    pub(super) fn calls(&mut self) {
        let schema = self.schema;
        declared::messages(schema).for_each(|sent| self.message(sent));
        schema.entities.iter().enumerate().for_each(|(kind, entity)| self.entity(kind, entity));
        schema.tables.iter().enumerate().for_each(|(id, table)| self.table(id, table));
        schema.input.iter().for_each(|input| self.input(input));
    }

    /// A function that returns a status, and whose first parameter is `endpoint`.
    fn call(&mut self, name: &str, like: &str, parameters: &str, body: &str) {
        let name = self.global(name);
        self.code.comment(None, &format!("See `{like}`."));
        self.code.line(format_args!(
            "static inline sendtable_status {name}(sendtable_endpoint *endpoint, {parameters}) {{\n\
             {body}\n}}\n"
        ));
    }

    /// A call that has a parameter `value`, which its arguments name as `flat`.
    fn call_with(&mut self, name: &str, like: &str, parameters: &str, arguments: &str) {
        self.call(
            name,
            like,
            parameters,
            &format!("{VALUE}\nreturn {like}(endpoint, {arguments});"),
        );
    }

    /// A call that lends a `ty`.
    fn call_for(&mut self, name: &str, like: &str, ty: &str, parameters: &str, arguments: &str) {
        let body = format!(
            "const void *flat = NULL;\n\
             const sendtable_status status = {like}(endpoint, {arguments}, buffer, value ? &flat : NULL);\n\
             if (value) {{\n*value = (const {ty} *)flat;\n}}\nreturn status;"
        );
        self.call(
            name,
            like,
            &format!("{parameters}, sendtable_buffer *buffer, const {ty} **value"),
            &body,
        );
    }

    /// A function that gives an event's value if `kinds` and the id are the event's.
    fn event_value(&mut self, name: &str, doc: &str, ty: &str, id: &str, kinds: &[&str]) {
        let name = self.global(&format!("event_{name}"));
        let kinds = kinds.iter().map(|kind| format!("event->kind == SENDTABLE_EVENT_KIND_{kind}"));
        self.code.comment(None, &format!("{doc}, or null for any other event."));
        self.code.line(format_args!(
            "static inline const {ty} *{name}(const sendtable_event *event) {{\n\
             const bool fits = event->type_id == {id} && ({});\n\
             return fits ? (const {ty} *)event->value.data : NULL;\n}}\n",
            kinds.collect::<Vec<_>>().join(" || ")
        ));
    }

    fn type_id(&mut self, group: &str, name: &str, id: usize) -> String {
        self.code.comment(None, &format!("The `type_id` of `{name}`."));
        self.define_constant(&format!("{group}_{}", snake(name)), format_args!("{id}u\n"))
    }

    fn message(&mut self, sent: Sent<'_>) {
        let (name, ty) = (snake(sent.name()), self.types[sent.name()].clone());
        let id = self.type_id("message", sent.name(), sent.type_id);
        let answer = sent.answer.map(|answer| self.type_of(answer));
        self.event_value(&name, "The message", &ty, &id, &["MESSAGE", "REQUEST"]);
        if let Some(answer) = &answer {
            self.event_value(&format!("{name}_answer"), "The answer", answer, &id, &["REPLY"]);
        }
        let peer =
            |side| if side == Side::Server { ("uint64_t peer, ", "peer") } else { ("", "0") };
        for (side, other) in [(Side::Client, Side::Server), (Side::Server, Side::Client)] {
            let (sender, (parameter, argument)) = (side.name(), peer(side));
            match &answer {
                _ if !sent.is_from(side) => {}
                None => self.call_with(
                    &format!("{sender}_send_{name}"),
                    "sendtable_send",
                    &format!("{parameter}const {ty} *value"),
                    &format!("{argument}, {id}, flat"),
                ),
                Some(answer) => {
                    self.call_with(
                        &format!("{sender}_call_{name}"),
                        "sendtable_call",
                        &format!(
                            "{parameter}const {ty} *value, uint64_t timeout_ns, uint32_t *call"
                        ),
                        &format!("{argument}, {id}, flat, timeout_ns, call"),
                    );
                    let (parameter, argument) = peer(other);
                    self.call_with(
                        &format!("{}_reply_{name}", other.name()),
                        "sendtable_reply",
                        &format!("{parameter}uint32_t call, const {answer} *value"),
                        &format!("{argument}, {id}, call, flat"),
                    );
                }
            }
        }
        let to_many =
            [("broadcast", "except"), ("send_to_group", "group"), ("send_to_viewers", "entity")];
        for (call, to) in
            to_many.into_iter().filter(|_| sent.is_from(Side::Server) && answer.is_none())
        {
            self.call_with(
                &format!("server_{call}_{name}"),
                &format!("sendtable_server_{call}"),
                &format!("uint64_t {to}, const {ty} *value"),
                &format!("{to}, {id}, flat"),
            );
        }
    }

    fn entity(&mut self, kind: usize, entity: &Record) {
        let (name, ty) = (snake(&entity.name), self.types[&entity.name].clone());
        let id = self.type_id("entity", &entity.name, kind);
        for (bit, field) in entity.fields.iter().enumerate() {
            self.code.comment(None, "The field's bit in a change event.");
            self.define_constant(
                &format!("{name}_field_{}", snake(&field.name)),
                format_args!("{bit}u\n"),
            );
        }
        let kinds = ["ENTITY_SPAWNED", "ENTITY_HIDDEN", "ENTITY_DESPAWNED"];
        self.event_value(&name, "The entity's first or last state", &ty, &id, &kinds);
        self.call_with(
            &format!("server_spawn_{name}"),
            "sendtable_server_spawn",
            &format!("const {ty} *value, uint64_t *entity"),
            &format!("0, 0, {id}, flat, entity"),
        );
        self.call_with(
            &format!("server_spawn_for_{name}"),
            "sendtable_server_spawn",
            &format!("uint64_t peer, uint64_t input, const {ty} *value, uint64_t *entity"),
            &format!("peer, input, {id}, flat, entity"),
        );
        self.call_with(
            &format!("server_set_{name}"),
            "sendtable_server_set",
            &format!("uint64_t entity, const {ty} *value"),
            &format!("entity, {id}, flat"),
        );
        let reading = "sendtable_reading reading, uint64_t peer";
        let (parameters, arguments) =
            (format!("{reading}, uint64_t entity"), format!("reading, peer, {id}, entity"));
        self.call_for(&format!("read_{name}"), "sendtable_read", &ty, &parameters, &arguments);

        let list = self.global(&format!("{name}_list"));
        self.code.comment(None, "Entities with their ids.");
        self.code.line(format_args!(
            "typedef struct {{\nconst uint64_t *ids;\nconst {ty} *states;\nsize_t len;\n}} {list};\n"
        ));
        let body = format!(
            "sendtable_entity_list flat = {{NULL, NULL, 0}};\n\
             const sendtable_status status = \
             sendtable_read_all(endpoint, reading, peer, {id}, buffer, list ? &flat : NULL);\n\
             if (list) {{\nlist->ids = flat.ids;\nlist->states = (const {ty} *)flat.states;\n\
             list->len = flat.len;\n}}\nreturn status;"
        );
        let parameters = format!("{reading}, sendtable_buffer *buffer, {list} *list");
        self.call(&format!("read_all_{name}"), "sendtable_read_all", &parameters, &body);
        if let Some(input) = &self.schema.input {
            let input = self.types[&input.name].clone();
            self.prediction(&name, &ty, &id, &input);
        }
    }

    fn prediction(&mut self, name: &str, ty: &str, id: &str, input: &str) {
        let like = "sendtable_as_received";
        self.as_received(&format!("as_received_{name}"), like, ty, &format!("{id}, flat"));

        let like = "sendtable_client_predict_blended";
        let body = format!(
            "sendtable_value stepped = {{NULL, 0}};\n\
             sendtable_step next;\n\
             {ty} state;\n\
             for (;;) {{\n\
             const sendtable_status status = \
             {like}(endpoint, {id}, entity, stepped, buffer, value && step ? &next : NULL);\n\
             if (status != SENDTABLE_STATUS_OK) {{\nreturn status;\n}}\n\
             if (!next.input) {{\n*value = (const {ty} *)next.state;\nreturn status;\n}}\n\
             state = *(const {ty} *)next.state;\n\
             step(&state, (const {input} *)next.input, context);\n\
             stepped.data = &state;\nstepped.size = sizeof state;\n}}"
        );
        let parameters = format!(
            "uint64_t entity, void (*step)({ty} *, const {input} *, void *), void *context, \
             sendtable_buffer *buffer, const {ty} **value"
        );
        self.call(&format!("client_predict_blended_{name}"), like, &parameters, &body);
    }

    /// A call that replaces a `ty` with what the library lends.
    fn as_received(&mut self, name: &str, like: &str, ty: &str, arguments: &str) {
        let body = format!(
            "{VALUE}\nconst void *received = NULL;\n\
             const sendtable_status status = {like}(endpoint, {arguments}, buffer, &received);\n\
             if (received) {{\n*value = *(const {ty} *)received;\n}}\nreturn status;"
        );
        self.call(name, like, &format!("{ty} *value, sendtable_buffer *buffer"), &body);
    }

    fn table(&mut self, index: usize, table: &Table) {
        self.code.comment(table.doc.as_deref(), "");
        let (name, id) = (snake(&table.name), self.type_id("table", &table.name, index));
        let Some(data) = &table.data else { return };
        let ty = self.type_of(&data.ty);
        self.call_with(
            &format!("server_intern_{name}"),
            "sendtable_server_intern",
            &format!("sendtable_text text, const {ty} *value, uint64_t *entry"),
            &format!("{id}, text, flat, entry"),
        );
        self.call_with(
            &format!("server_set_data_{name}"),
            "sendtable_server_set_data",
            &format!("uint64_t entry, const {ty} *value"),
            &format!("{id}, entry, flat"),
        );
        let (name, arguments) = (format!("entry_data_{name}"), format!("{id}, entry"));
        self.call_for(&name, "sendtable_entry_data", &ty, "uint64_t entry", &arguments);
    }

    fn input(&mut self, input: &Record) {
        let parameters = format!("const {} *value, uint64_t *number", self.types[&input.name]);
        self.call_with(
            "client_send_input",
            "sendtable_client_send_input",
            &parameters,
            "flat, number",
        );
        let ty = self.types[&input.name].clone();
        self.as_received("input_as_received", "sendtable_input_as_received", &ty, "flat");
    }
}
