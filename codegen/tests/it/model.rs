//! What a valid schema resolves to.

use std::fs;

use sendtable_codegen::__private::{Disk, load, parse};
use sendtable_schema::{Category, Kind, Outside, Schema, Type};

use crate::{EVERYTHING, HEAD, schema};

fn message(name: &str, from: &str, more: &str) -> String {
    format!("message.{name} = {{ from = \"{from}\", channel = \"Events\"{more} }}\n")
}

fn ids(schema: &Schema) -> Vec<(&str, u32)> {
    schema.messages.iter().map(|it| (it.record.name.as_str(), it.id)).collect()
}

#[test]
fn messages_take_the_lowest_free_ids_in_order_of_name_with_both_first() {
    let mut lines = [
        message("A", "client", ""),
        message("B", "server", ""),
        message("C", "client", ", id = 1"),
        message("D", "server", ""),
        message("Y", "both", ""),
        message("Z", "both", ""),
    ];
    for seed in 0..8 {
        fastrand::Rng::with_seed(seed).shuffle(&mut lines);
        let schema = schema(&lines.concat());
        assert_eq!(ids(&schema), [("A", 3), ("B", 1), ("C", 1), ("D", 3), ("Y", 0), ("Z", 2)]);
        assert_eq!(schema.id_bits, 2);
    }
    assert_eq!(schema(&(message("A", "client", "") + &message("B", "server", ""))).id_bits, 0);
}

#[test]
fn what_is_left_out_has_its_documented_default() {
    let schema =
        schema("channel.Fast.delivery = \"sequenced\"\nchannel.Last.delivery = \"latest\"");
    assert_eq!((schema.version, schema.oldest, schema.max_entities), (1, None, 4096));
    let channels: Vec<_> = schema.channels.iter().map(|it| (it.max_size, it.priority)).collect();
    assert_eq!(channels, [(262_144, 1), (1024, 1), (262_144, 1)]);
}

#[test]
fn timing_is_for_a_server_s_messages_and_outside_the_fingerprint() {
    let timed = |from| message("Hit", from, ", timing = \"display\"");
    let plain = schema(&message("Hit", "server", ""));
    assert_eq!(schema(&timed("server")).canonical(), plain.canonical());
    assert!(crate::mistakes(&timed("client")).contains("comes from a client, so it has no timing"));
}

#[test]
fn handles_take_their_widths_from_the_schema() {
    let schema = parse(EVERYTHING).unwrap();
    let fields = &schema.messages[0].record.fields;
    assert!(matches!(fields[1].ty.kind, Kind::Entry { index_bits: 9, stamp_bits: 8, .. }));
    assert!(matches!(fields[2].ty.kind, Kind::Entry { index_bits: 4, stamp_bits: 1, .. }));
    assert!(matches!(fields[3].ty.kind, Kind::Ref { slot_bits: 7, entity: None }));
}

#[test]
fn optional_wraps_the_list_and_hints_reach_the_items_of_an_alias() {
    let schema = schema(
        r#"type.Row = { type = "u8", max = 9, list = 4, outside = "refuse" }
        type.Rows = { type = "Row", array = 2, optional = true, clamp = true, outside = "clamp" }"#,
    );
    let Kind::Optional(array) = &schema.aliases[1].ty.kind else { panic!() };
    let Kind::Array { item: row, len: 2 } = &array.kind else { panic!() };
    let Kind::List { item, max: 4 } = &row.kind else { panic!() };
    assert_eq!((item.clamp, item.outside), (true, Some(Outside::Clamp)));
    assert_eq!(
        (schema.aliases[0].ty.clamp, schema.aliases[0].ty.outside),
        (false, Some(Outside::Refuse))
    );
}

#[test]
fn a_file_included_along_two_ways_is_read_once() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    fs::create_dir(folder.path().join("données")).unwrap();
    write("main.toml", &format!("include = ['données\\a.toml', 'shared.toml']\n{HEAD}"));
    write("données/a.toml", "include = ['../shared.toml']\ntype.A.type = 'Shared'");
    write("shared.toml", "type.Shared.type = 'u3'");
    let loaded = load(&folder.path().join("main.toml"), &Disk).unwrap();
    assert_eq!((loaded.schema.aliases.len(), loaded.sources.paths().count()), (2, 3));
}

#[test]
fn a_walk_reaches_every_type_inside_another() {
    let schema = sendtable_codegen::__private::parse(
        r#"
        protocol.name = "P"
        enum.Order.variants = [
          "Wait",
          { name = "Follow", fields = [{ name = "leader", type = "ref", optional = true }] },
          { name = "Hold", fields = [{ name = "until", type = "tick" }] },
        ]
        struct.Squad.fields = [{ name = "orders", type = "Order", list = 4, optional = true }]
        "#,
    )
    .unwrap();
    let category = |ty: &Type| ty.kind.category();
    let orders = &schema.structs[0].fields[0].ty;
    let layers: Vec<_> = orders.layers().map(category).collect();
    assert_eq!(layers, [Category::Wrapper, Category::Wrapper, Category::Declared]);
    let children: Vec<_> = orders.innermost().children().map(category).collect();
    assert_eq!(children, [Category::Wrapper, Category::Tick]);
    assert!(orders.any(|ty| category(ty) == Category::Handle));
    assert!(!orders.any(|ty| category(ty) == Category::Number));
}
