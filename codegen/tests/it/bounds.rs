//! A schema cannot cost much more than its size, and a large honest one is accepted.

use sendtable_schema::{Schema, binary};

use crate::{mistakes, schema};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn fields(count: usize, options: &str) -> String {
    format!("[{}]", lines(count, |index| format!("{{ name = 'f{index}', {options} }},")))
}

/// Structs `S0` to `S{levels}`, each holding the next `width` times.
fn tower(levels: usize, width: usize) -> String {
    let level =
        |n| format!("struct.S{n}.fields = {}", fields(width, &format!("type = 'S{}'", n + 1)));
    lines(levels, level) + &format!("struct.S{levels}.fields = {}\n", fields(1, "type = 'u1'"))
}

#[track_caller]
fn assert_refused(declarations: &str, cause: &str) {
    let said = mistakes(declarations);
    assert!(said.contains(cause), "{}", said.chars().take(2000).collect::<String>());
}

#[test]
fn depth_is_bounded_in_either_order_of_names() {
    schema(&tower(30, 1));
    assert_refused(&tower(31, 1), "nested more than 32 deep");
    assert_refused(&tower(2000, 1), "nested more than 32 deep");
    let upwards = lines(100, |n| format!("type.A{:03}.type = 'A{n:03}'", n + 1));
    assert_refused(&format!("type.A000.type = 'u8'\n{upwards}"), "nested more than 32 deep");
}

#[test]
fn doubling_at_every_level_is_refused_before_it_is_walked() {
    assert_refused(&tower(30, 2), "more than 65536 fields and variants");
    let users = lines(200, |n| format!("type.T{n}.type = 'S0'"));
    assert_refused(&(tower(14, 2) + &users), "the schema has more than 4194304");
}

#[test]
fn items_that_are_nearly_free_are_refused() {
    let constants = fields(65, "type = 'u8', max = 0");
    let item = format!(
        "struct.Free.fields = {constants}\ntype.Item = {{ type = 'Free', optional = true }}\n"
    );
    assert_refused(&(item + "type.Many = { type = 'Item', list = 1000 }"), "values of no bits");
    assert_refused("struct.Unit = {}\ntype.Many = { type = 'Unit', array = 9 }", "take no bits");
}

#[test]
fn the_report_is_bounded() {
    let said = mistakes(&format!("struct.Wide.fields = {}", fields(1000, "type = 'Nothing'")));
    assert_eq!(said.matches("error: there is no type").count(), 200);
    assert!(said.contains("800 more mistakes"));
}

#[test]
fn deep_text_and_deep_bytes_are_errors() {
    assert_refused(&format!("x = {}", "[".repeat(50_000)), "invalid TOML");
    let key = ["a"; 70].join(".");
    assert_refused(
        &format!("x = {}1{}", format!("{{ {key} = ").repeat(70), " }".repeat(70)),
        "nests more than",
    );
    let nested = [&[1][..], &[6, 1].repeat(100_000)].concat();
    assert!(binary::read(&nested).unwrap_err().to_string().contains("nested too deeply"));
    let claims_much = b"\x01\x06\xff\xff\xff\xff\x0f";
    assert!(binary::read(claims_much).unwrap_err().to_string().contains("ends early"));
}

#[test]
fn the_256th_channel_is_refused() {
    let channels = |count| lines(count, |n| format!("channel.C{n}.delivery = 'latest'"));
    assert_eq!(schema(&channels(254)).channels.len(), 255);
    assert_refused(&channels(255), "at most 255 channels");
}

#[test]
fn two_thousand_messages_fit() {
    let fields = fields(4, "type = 'S0'");
    let message =
        |n| format!("message.M{n} = {{ from = 'both', channel = 'Events', fields = {fields} }}");
    let schema = schema(&(tower(2, 5) + &lines(2000, message)));
    assert_eq!(Schema::from_binary(&schema.to_binary()).unwrap().id_bits, 11);
}
