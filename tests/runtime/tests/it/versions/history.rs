//! Comparisons that depend on a schema's shape or on the releases in between.

use sendtable_schema::{
    Rule, Schema, Side, Translator, Value, Verdict, VersionError, Versions, compare, dynamic,
};

/// Version `number` of a protocol with the message `Shot`, whose table ends with `rest`.
fn version(number: u32, rest: &str) -> Schema {
    crate::versions::parse(&format!(
        "[protocol]\nname = 'Game'\nversion = {number}\n[channel.Events]\ndelivery = 'ordered'\n\
         [message.Shot]\nfrom = 'client'\nchannel = 'Events'\n{rest}"
    ))
}

fn translate(
    translator: &Translator,
    source: &Schema,
    target: &Schema,
    values: &[i128],
) -> Vec<Value> {
    let (mut bytes, mut translated) = (Vec::new(), Vec::new());
    dynamic::encode_message(source, &source.messages[0], &ints(values), &mut bytes).unwrap();
    translator.message(Side::Client, &bytes, &mut translated).unwrap();
    dynamic::decode_message(target, Side::Client, &translated).unwrap().1
}

fn ints(values: &[i128]) -> Vec<Value> {
    values.iter().copied().map(Value::Int).collect()
}

fn breaking_rules(result: Result<Versions, VersionError>) -> Vec<(u32, Rule)> {
    let Err(VersionError::Untranslatable(reports)) = result else { panic!("{result:?}") };
    let changes = reports
        .iter()
        .flat_map(|(version, report)| report.changes.iter().map(move |it| (*version, it)));
    changes
        .filter(|(_, it)| it.verdict == Verdict::Breaking)
        .map(|(version, it)| (version, it.rule))
        .collect()
}

#[test]
fn swapped_fields_and_a_moved_min_change_the_fingerprint_and_keep_their_meaning() {
    let old = version(
        1,
        "fields = [{ name = 'a', type = 'u8', max = 15 }, { name = 'b', type = 'u8', max = 15 }]",
    );
    let swapped = version(
        2,
        "fields = [{ name = 'b', type = 'u8', max = 15 }, { name = 'a', type = 'u8', max = 15 }]",
    );
    let moved = version(
        2,
        "fields = [{ name = 'a', type = 'u8', min = 2, max = 17, outside = 'clamp' }, { name = 'b', type = 'u8', max = 15 }]",
    );
    for (new, expected) in [(swapped, [9, 3]), (moved, [3, 9])] {
        assert_ne!(old.fingerprint(), new.fingerprint());
        let translation = compare(&old, &[], &new).translation.unwrap();
        assert_eq!(translate(&translation.up, &old, &new, &[3, 9]), ints(&expected));
        assert_eq!(translate(&translation.down, &new, &old, &expected), ints(&[3, 9]));
    }
}

#[test]
fn a_nested_enum_that_grows_is_reported_with_every_message_it_reaches() {
    let with = |variants: &[&str]| {
        version(
            1,
            &format!(
                "fields = [{{ name = 'hit', type = 'Hit' }}]\n\
             [message.Blast]\nfrom = 'server'\nchannel = 'Events'\nfields = [{{ name = 'hits', type = 'Hit', list = 3 }}]\n\
             [message.Ping]\nfrom = 'server'\nchannel = 'Events'\n\
             [struct.Hit]\nfields = [{{ name = 'with', type = 'Weapon' }}]\n[enum.Weapon]\nvariants = {variants:?}"
            ),
        )
    };
    let names = ["A", "B", "C", "D", "E"];
    for count in [3, 4] {
        let report = compare(&with(&names[..count]), &[], &with(&names[..=count])).report;
        let change = report.changes.iter().find(|it| it.rule == Rule::VariantAdded).unwrap();
        assert_eq!(
            (change.verdict, &*change.place),
            (Verdict::Breaking, &*format!("Weapon.{}", names[count]))
        );
        assert_eq!(change.reaches, ["Blast", "Shot"]);
        assert_eq!(
            report.sizes.len(),
            if count == 4 { 2 } else { 0 },
            "only the fifth variant takes another bit"
        );
    }
}

#[test]
fn a_name_that_comes_back_with_another_type_is_breaking() {
    let first = || {
        version(
            1,
            "fields = [{ name = 'a', type = 'u8' }, { name = 'b', type = 'u8', default = 0 }]",
        )
    };
    let second = || version(2, "fields = [{ name = 'a', type = 'u8' }]");
    for field in ["type = 'bool', default = false", "type = 'u16', default = 0, outside = 'clamp'"]
    {
        let third = version(
            3,
            &format!("fields = [{{ name = 'a', type = 'u8' }}, {{ name = 'b', {field} }}]"),
        );
        assert!(
            breaking_rules(Versions::new(third.clone(), vec![first(), second()]))
                .contains(&(1, Rule::NameReused))
        );
        let versions =
            Versions::new(Schema { oldest: Some(2), ..third }, vec![first(), second()]).unwrap();
        assert_eq!(versions.served().iter().map(|it| it.version).collect::<Vec<_>>(), [3, 2]);
    }
}

/// Versions 1 to `texts.len()`, of which all but the last are released.
fn history(texts: &[&str]) -> Result<Versions, VersionError> {
    let mut schemas: Vec<_> = (1..).zip(texts).map(|(number, it)| version(number, it)).collect();
    Versions::new(schemas.pop().unwrap(), schemas)
}

/// A field, a variant, a message, an entity and a table, each with the rule for renaming it, and
/// the text without it. `NAME`, `TYPE` and `HINT` are to be filled in.
const NAMED: [(Rule, &str, &str); 5] = [
    (
        Rule::FieldRenamed,
        "",
        "[[message.Shot.fields]]\nname = 'NAME'\ntype = 'TYPE'\ndefault = 0\noutside = 'clamp'\nHINT",
    ),
    (
        Rule::VariantRenamed,
        "fields = [{ name = 'a', type = 'E' }]\n[enum.E]\nvariants = ['A']\nremoved = { Health = 'A' }",
        "fields = [{ name = 'a', type = 'E' }]\n[enum.E]\nvariants = ['A', { name = 'NAME', fallback = 'A', \
         fields = [{ name = 'a', type = 'TYPE', outside = 'clamp' }], HINT }]",
    ),
    (
        Rule::MessageRenamed,
        "",
        "[message.NAME]\nfrom = 'server'\nchannel = 'Events'\nfields = [{ name = 'a', type = 'TYPE', outside = 'clamp' }]\nHINT",
    ),
    (
        Rule::EntityRenamed,
        "",
        "[entity.NAME]\nfields = [{ name = 'a', type = 'TYPE', outside = 'clamp' }]\nHINT",
    ),
    (
        Rule::TableRenamed,
        "",
        "[table.NAME]\nmax = 2\nmax_len = 2\ndata = { type = 'TYPE', outside = 'clamp' }\nHINT",
    ),
];

fn fill(template: &str, name: &str, ty: &str, hint: &str) -> String {
    template.replace("NAME", name).replace("TYPE", ty).replace("HINT", hint)
}

#[test]
fn a_name_may_come_back_for_the_same_thing_or_for_one_that_says_it_is_new() {
    for (rule, without, template) in NAMED {
        let (narrow, wide) =
            (fill(template, "Health", "u8", ""), fill(template, "Health", "u9", ""));
        assert!(history(&[&narrow, without, &narrow, &wide]).is_ok(), "{rule:?}");

        // Without a further change this would have the first version's fingerprint.
        let new = fill(template, "Health", "u8", "renamed_from = []") + "\n[input.Command]";
        assert!(history(&[&narrow, without, &new]).is_ok(), "{rule:?}");
        assert_eq!(breaking_rules(history(&[&narrow, without, &wide])), [(1, Rule::NameReused)]);
    }
}

#[test]
fn a_wrong_renamed_from_does_not_pass_as_a_removal_and_an_addition() {
    for (rule, _, template) in NAMED {
        let old = fill(template, "Health", "u8", "");
        for (ty, hint) in [("u8", "Energy"), ("u9", "Helath")] {
            let new = fill(template, "Life", ty, &format!("renamed_from = '{hint}'"));
            let result = history(&[&old, &new]);
            let error = result.clone().unwrap_err().to_string();
            assert!(
                error.contains(&format!("`Health` renamed, and the old version has no `{hint}`")),
                "{error}"
            );
            assert_eq!(breaking_rules(result), [(1, rule)]);
        }
        assert!(history(&[&old, &fill(template, "Life", "u9", "renamed_from = 'Health'")]).is_ok());
    }
}

#[test]
fn undoing_a_release_serves_the_one_before_it_untranslated() {
    let both = "fields = [{ name = 'a', type = 'u8' }, { name = 'b', type = 'u8', default = 0 }]";
    let released = vec![version(1, both), version(2, "fields = [{ name = 'a', type = 'u8' }]")];
    let versions = Versions::new(version(3, both), released.clone()).unwrap();
    assert_eq!(versions.served().len(), 2);
    assert_eq!(versions.current().fingerprint, released[0].fingerprint());
}

#[test]
fn the_lock_remembers_hints_that_the_schema_has_dropped() {
    let first =
        version(1, "fields = [{ name = 'hp', type = 'u8' }, { name = 'ammo', type = 'u8' }]");
    let second = version(
        2,
        "removed = { ammo = 30 }\nfields = [\
        { name = 'health', type = 'u16', renamed_from = 'hp', outside = 'clamp' }, { name = 'shield', type = 'u8', default = 7 }]",
    );
    let third = version(
        3,
        "fields = [{ name = 'shield', type = 'u8' }, { name = 'life', type = 'u16', renamed_from = 'health' }]",
    );
    assert_eq!(compare(&first, &[], &third).report.verdict(), Verdict::Breaking);

    let versions = Versions::new(third.clone(), vec![first.clone(), second]).unwrap();
    let translation = versions.served()[2].translation.as_ref().unwrap();
    assert_eq!(translate(&translation.up, &first, &third, &[90, 1]), ints(&[7, 90]));
    assert_eq!(translate(&translation.down, &third, &first, &[1, 1000]), ints(&[255, 30]));
}

#[test]
fn a_renamed_fields_old_name_is_taken_until_its_versions_are_no_longer_served() {
    let first = version(1, "fields = [{ name = 'hp', type = 'u8' }]");
    let second = version(2, "fields = [{ name = 'health', type = 'u8', renamed_from = 'hp' }]");
    let third = version(
        3,
        "fields = [{ name = 'health', type = 'u8' }, { name = 'hp', type = 'u8', default = 0 }]",
    );
    assert_eq!(breaking_rules(Versions::new(third, vec![first, second])), [(1, Rule::NameReused)]);
}

#[test]
fn a_name_can_change_hands_when_the_hints_say_which_is_which() {
    let old = version(1, "fields = [{ name = 'a', type = 'u8' }, { name = 'b', type = 'u8' }]");
    for (rest, up, down) in [
        (
            "fields = [{ name = 'a', type = 'u9', outside = 'clamp', renamed_from = 'b' }, { name = 'b', type = 'u8', renamed_from = 'a' }]",
            [2, 1],
            [2, 1],
        ),
        (
            "removed = { b = 9 }\nfields = [{ name = 'c', type = 'u8', renamed_from = 'a' }, { name = 'a', type = 'u32', renamed_from = [], default = 7 }]",
            [1, 7],
            [1, 9],
        ),
        (
            "removed = { b = 9 }\nfields = [{ name = 'a', type = 'u8' }, { name = 'b', type = 'u32', renamed_from = [], default = 7 }]",
            [1, 7],
            [1, 9],
        ),
    ] {
        let new = version(2, rest);
        let later = version(3, &format!("{rest}\n[input.Keys]"));
        let versions = Versions::new(later.clone(), vec![old.clone(), new.clone()]).unwrap();
        let direct = compare(&old, &[], &new).translation.unwrap();
        for translation in [&direct, versions.served()[2].translation.as_deref().unwrap()] {
            assert_eq!(translate(&translation.up, &old, &new, &[1, 2]), ints(&up), "{rest}");
            assert_eq!(translate(&translation.down, &new, &old, &[1, 2]), ints(&down), "{rest}");
        }
    }
}

#[test]
fn an_empty_renamed_from_says_that_look_alikes_are_unrelated() {
    let old = version(1, "[message.Ping]\nfrom = 'client'\nchannel = 'Events'");
    let new =
        |hint| version(2, &format!("[message.Ready]\nfrom = 'client'\nchannel = 'Events'\n{hint}"));
    assert_eq!(compare(&old, &[], &new("")).report.verdict(), Verdict::Breaking);
    assert_eq!(compare(&old, &[], &new("renamed_from = []")).report.verdict(), Verdict::Compatible);
}

#[test]
fn a_fallback_takes_its_fields_by_name_and_then_from_defaults() {
    let with = |fuse: &str, added: &str| {
        version(
            1,
            &format!(
                "fields = [{{ name = 'with', type = 'Weapon' }}]\n[enum.Weapon]\nvariants = ['Pistol', \
             {{ name = 'Rocket', fields = [{{ name = 'fuse', type = 'u8'{fuse} }}, {{ name = 'speed', type = 'u8' }}] }}{added}]"
            ),
        )
    };
    let added = ", { name = 'Mortar', fallback = 'Rocket', fields = [{ name = 'speed', type = 'u8' }, { name = 'arc', type = 'u8' }] }";
    let (old, new) = (with("", ""), with(", default = 4", added));
    assert_eq!(compare(&old, &[], &with("", added)).report.verdict(), Verdict::Breaking);

    let (mut bytes, mut translated) = (Vec::new(), Vec::new());
    dynamic::encode_message(
        &new,
        &new.messages[0],
        &[Value::Variant(2, ints(&[50, 60]))],
        &mut bytes,
    )
    .unwrap();
    compare(&old, &[], &new)
        .translation
        .unwrap()
        .down
        .message(Side::Client, &bytes, &mut translated)
        .unwrap();
    assert_eq!(
        dynamic::decode_message(&old, Side::Client, &translated).unwrap().1,
        [Value::Variant(1, ints(&[4, 50]))]
    );
}

#[test]
fn a_released_version_cannot_change_or_be_gone_back_on() {
    let released = vec![version(2, "fields = [{ name = 'a', type = 'u8' }]")];
    let error =
        Versions::new(version(2, "fields = [{ name = 'a', type = 'u9' }]"), released.clone())
            .unwrap_err()
            .to_string();
    assert!(
        error.contains("Shot.a: goes from 0..=255 to 0..=511")
            && error.ends_with("raise `version` to 3"),
        "{error}"
    );
    assert!(matches!(
        Versions::new(version(1, ""), released),
        Err(VersionError::Behind { version: 1, released: 2 })
    ));
}
