//! What expressions compute, which ones are refused, and the changes of type that need none.

use sendtable_schema::tree::{Data, Node, Pair};
use sendtable_schema::{Audience, Schema, Translator, Value, Versions, compare, dynamic};

const TYPES: &str = "
[enum.Team]
variants = [{ name = 'Spectator', value = -1 }, 'Red', { name = 'Blue', value = 5 }]
[enum.Weapon]
variants = ['Fist', { name = 'Gun', fields = [{ name = 'ammo', type = 'u8' }] }]
[flags.Buttons]
names = ['Jump', 'Fire', 'Duck']
[struct.Pose]
fields = [{ name = 'x', type = 'i8' }, { name = 'label', type = 'string', max = 4, default = 'none' }]
[entity.Other]
";

const OLD_FIELDS: &str = "
    { name = 'a', type = 'i16', default = 7 }, { name = 'b', type = 'i16', default = -2 },
    { name = 'name', type = 'string', max = 8, default = 'ada' },
    { name = 'half', type = 'f32', default = 2.5 }, { name = 'on', type = 'bool', default = true },
    { name = 'big', type = 'u64', default = 9223372036854775807 },
    { name = 'at', type = 'vec3', default = [1, 2, 3] },
    { name = 'items', type = 'u8', list = 4, default = [10, 20] },
    { name = 'maybe', type = 'u8', optional = true, default = 4 },
    { name = 'team', type = 'Team', default = 'Blue' },
    { name = 'weapon', type = 'Weapon', default = { Gun = { ammo = 9 } } },
    { name = 'buttons', type = 'Buttons', default = ['Jump', 'Duck'] },
    { name = 'pose', type = 'Pose', default = { x = -3, label = 'up' } },
    { name = 'wait', type = 'duration', step = 0.01, default = 1.5 },
    { name = 'type', type = 'u8', default = 1 }, { name = 'secret', type = 'u8', to = 'owner', default = 6 }";

fn text(number: u32, ship: &str) -> String {
    format!("[protocol]\nname = 'Game'\nversion = {number}\n{TYPES}[entity.Ship]\n{ship}")
}

fn version(number: u32, ship: &str) -> Schema {
    crate::versions::parse(&text(number, ship))
}

/// One value as TOML.
fn inline(value: &Node) -> String {
    let table = Data::Map(vec![Pair::new("it", value.clone())]);
    let text = sendtable_schema::to_toml(&Data::Map(vec![Pair::new("protocol", table)]).into());
    text.split_once(" = ").unwrap().1.trim_end().into()
}

/// What becomes of a ship with these values, in the form of a `default`.
fn translate(
    translator: &Translator,
    source: &Schema,
    target: &Schema,
    values: &[Value],
) -> String {
    let [from, to] = [source, target].map(|schema| &schema.entities[1].fields);
    let (mut bytes, mut translated) = (Vec::new(), Vec::new());
    dynamic::encode_fields(from, values, &mut bytes).unwrap();
    translator.entity(1, Audience::Owner, &bytes, &mut translated).unwrap();
    let values = dynamic::decode_fields(to, &translated).unwrap();
    Vec::from_iter(values.iter().zip(to).map(|(value, field)| inline(&value.to_tree(&field.ty))))
        .join("; ")
}

fn defaults(schema: &Schema) -> Vec<Value> {
    schema.entities[1].fields.iter().map(|field| field.stand_in()).collect()
}

/// The value of an expression of the old fields' defaults, or why it has none.
fn evaluate(expression: &str, ty: &str) -> Result<String, String> {
    let ship =
        format!("upgrade = {{ out = '''{expression}''' }}\nfields = [{{ name = 'out', {ty} }}]");
    let new = sendtable_codegen::__private::parse(&text(2, &ship)).map_err(|it| it.to_string())?;
    let old = version(1, &format!("fields = [{OLD_FIELDS}]"));
    // A demo holds the binary form, and a lock the text.
    let wire = sendtable_schema::export(&new, sendtable_schema::Detail::Wire);
    let forms = [
        Schema::from_binary(&new.to_binary()).unwrap(),
        crate::versions::parse(&sendtable_schema::to_toml(&wire)),
    ];
    assert!(forms.iter().all(|it| it.entities[1].conversions == new.entities[1].conversions));
    let comparison = compare(&old, &[], &new);
    let translation =
        comparison.translation.ok_or(comparison.report.only_breaking().to_string())?;
    Ok(translate(&translation.up, &old, &new, &defaults(&old)))
}

#[track_caller]
fn check(ty: &str, cases: &[(&str, &str)]) {
    for &(expression, expected) in cases {
        assert_eq!(evaluate(expression, ty).as_deref(), Ok(expected), "{expression}");
    }
}

#[test]
fn integers_are_exact_at_the_ends_of_64_bits() {
    check(
        "type = 'i64'",
        &[
            ("b", "-2"),
            ("b << 62", "-9223372036854775808"),
            ("b << 63", "-9223372036854775808"),
            ("(b << 62) / -1", "9223372036854775807"),
            ("(b << 62) % -1", "0"),
            ("(a << 61) >> 60", "14"),
            ("b >> 100", "-1"),
            ("a * 4611686018427387904 - a * 4611686018427387904 + b", "-2"),
        ],
    );
}

#[test]
fn integers_follow_rust_but_round_and_clamp_and_never_fail() {
    check(
        "type = 'i16', min = -100, max = 1000",
        &[
            ("a + b * 3", "1"),
            ("(a + b) * -3", "-15"),
            ("a - (b - 1)", "10"),
            ("a / b", "-3"),
            ("-a % 4", "-3"),
            ("a / 0 + a % 0", "0"),
            ("half / 0.0", "0"),
            ("half", "3"),
            ("-half", "-3"),
            ("half as i8", "2"),
            ("(a * 100) as u8", "255"),
            ("a / 2.0", "4"),
            ("big * big * big", "1000"),
            ("-big * big * big", "-100"),
            ("1 << 200", "1000"),
            ("(a << 4 | 3) & 0x3f ^ 1", "50"),
            ("min(a, b) + a.max(9) + abs(b)", "9"),
            ("len(name) * 10 + items.len()", "32"),
            ("items[1] + items[3] + items[a]", "20"),
            ("at.z * at[1] + pose.x", "3"),
            ("team + buttons + on as u8", "11"),
            ("wait * 100", "150"),
            ("r#type", "1"),
            ("1 + if a > b && !on { 1 } else if name == \"ada\" { 2 } else { 3 }", "3"),
            ("match a { ..0 => 1, 1 | 2 => 2, n if n > 9 => 3, n => n * 2 }", "14"),
            ("match weapon { Fist => 0, Weapon::Gun { ammo: 0 } => 1, Gun { ammo } => ammo }", "9"),
            ("match maybe { Some(n) => n, None => 99 }", "4"),
            ("match name { \"bob\" => 1, _ => 2 }", "2"),
        ],
    );
}

#[test]
fn every_sort_of_field_can_be_made() {
    check(
        "type = 'f32'",
        &[("a / b", "-3.5"), ("a / 0", "0.0"), ("1e300 * 1e300", "3.4028235e38")],
    );
    check("type = 'f32', min = 0, max = 1, step = 0.25", &[("a / 10", "0.75"), ("b", "0.0")]);
    check("type = 'angle', bits = 2", &[("a", "0.0")]);
    check(
        "type = 'duration', max = 5, step = 0.1",
        &[("a / 10", "0.7"), ("a", "5.0"), ("wait", "1.5")],
    );
    check("type = 'u128'", &[("big * 4", "\"36893488147419103228\""), ("b", "\"0\"")]);
    check("type = 'bool'", &[("team == Blue", "true"), ("buttons.Fire || maybe == None", "false")]);
    check(
        "type = 'Team'",
        &[
            ("b", "\"Spectator\""),
            ("2", "\"Red\""),
            ("if on { Team::Blue } else { Red }", "\"Blue\""),
        ],
    );
    check("type = 'Buttons'", &[("a + 3", "[\"Fire\"]"), ("Buttons { Duck: on }", "[\"Duck\"]")]);
    check(
        "type = 'Weapon'",
        &[("Gun { ammo: a }", "{ Gun = { ammo = 7 } }"), ("Fist", "\"Fist\"")],
    );
    check(
        "type = 'Pose'",
        &[
            ("Pose { x: a }", "{ x = 7, label = \"none\" }"),
            ("Pose { label: name, x: 300 }", "{ x = 127, label = \"ada\" }"),
        ],
    );
    check(
        "type = 'string', max = 2",
        &[("name", "\"ad\""), ("if on { \"é\" } else { name }", "\"é\"")],
    );
    check("type = 'vec2'", &[("[at.x, at.z / 2]", "[1.0, 1.5]"), ("at", "[1.0, 2.0]")]);
    check(
        "type = 'u8', list = 3",
        &[("[a, b]", "[7, 0]"), ("items", "[10, 20]"), ("maybe", "[4]")],
    );
    check(
        "type = 'u8', optional = true",
        &[("a", "7"), ("Some(a)", "7"), ("None", "{ \"$null\" = true }")],
    );
    check("type = 'u8', to = 'owner'", &[("secret + a", "13")]);
}

#[test]
fn a_wrong_expression_names_its_cause() {
    let (deep, long) = (format!("{}a", "-".repeat(30)), ["a"; 1500].join(" + "));
    let nested = format!("{}a{}", "(".repeat(2000), ")".repeat(2000));
    let chained = ["a"; 1000].join("+");
    let doubling = "match a + a { a => ".repeat(15) + "a" + &" }".repeat(15);
    for (expression, cause) in [
        ("nmae", "the previous release has no field `nmae`"),
        ("nmae", "did you mean `name`?"),
        ("match team { red => 1, Blue => 2 }", "`Blue` comes after all values are matched"),
        ("pose.y", "has no field `y`"),
        ("name + 1", "`string` stands where a number is needed"),
        ("on", "write `as u8`"),
        ("maybe + 1", "take it apart with `match`"),
        ("if a { 1 } else { 2 }", "compare it"),
        ("if on { 1 }", "needs an `else`"),
        ("half & 1", "a float stands where an integer is needed"),
        ("items[4]", "never has an item 4"),
        ("match team { Red | Blue => 1 }", "does not cover `Spectator`"),
        ("match a { n @ 1 => n, _ => 0 }", "cannot have `@`"),
        ("secret", "the private field `secret` would reach"),
        ("if secret > 0 { 1 } else { 0 }", "the private field `secret` would reach"),
        ("loop { }", "cannot have `loop`"),
        ("a = 1", "compare with `==`"),
        ("sqrt(a)", "a call of `sqrt`"),
        ("type", "`r#type`"),
        ("a +", "is not Rust"),
        (&deep, "nested more than 24 deep"),
        (&nested, "nested more than 24 deep"),
        (&chained, "nested more than 24 deep"),
        (&long, "longer than 4096 bytes"),
        (&doubling, "more than 16384 steps"),
    ] {
        let error = evaluate(expression, "type = 'u8'").unwrap_err();
        assert!(error.contains(cause), "{expression:.40}: {error:.400}");
    }
}

#[test]
fn some_changes_of_type_need_no_expression() {
    // Each default crosses to the other version.
    for (old, new, up, down) in [
        (
            "'u8', max = 9, default = 4",
            "'f32', min = 0, max = 9, step = 0.5, default = 6.5",
            "4.0",
            "7",
        ),
        ("'i8', default = -9", "'f32', outside = 'clamp', default = 1e9", "-9.0", "127"),
        (
            "'u64', default = 5",
            "'u128', outside = 'clamp', default = '99999999999999999999'",
            "\"5\"",
            "18446744073709551615",
        ),
        (
            "'vec2', default = [1, 2]",
            "'vec3', default = [4, 5, 6]",
            "[1.0, 2.0, 6.0]",
            "[4.0, 5.0]",
        ),
        ("'u8', default = 3", "'u8', list = 4, outside = 'clamp', default = [8, 9]", "[3]", "8"),
        ("'u8', default = 3", "'u8', list = 4, outside = 'clamp'", "[3]", "3"),
        ("'u8', optional = true", "'u8', list = 1, default = [8]", "[]", "8"),
        (
            "'u8', list = 4, default = [7, 2, 7]",
            "'u9', set = 4, outside = 'clamp', default = [300, 1]",
            "[7, 2]",
            "[255, 1]",
        ),
        (
            "'ref<Other>', default = { slot = 1, generation = 2 }",
            "'ref'",
            "{ slot = 1, generation = 2 }",
            "{ slot = 0, generation = 0 }",
        ),
        (
            "'duration', step = 1, default = 2",
            "'duration', step = 0.1, default = 2.6",
            "2.0",
            "3.0",
        ),
        (
            "'u8', key = 'u8', map = 2, default = [[1, 2]]",
            "'u8', key = 'u9', map = 2, outside = 'clamp', default = [[300, 1], [5, 6]]",
            "[[1, 2]]",
            "[[5, 6]]",
        ),
    ] {
        let [old, new] =
            [old, new].map(|it| version(1, &format!("fields = [{{ name = 'it', type = {it} }}]")));
        let comparison = compare(&old, &[], &new);
        let translation = comparison.translation.unwrap_or_else(|| panic!("{}", comparison.report));
        assert_eq!(translate(&translation.up, &old, &new, &defaults(&old)), up);
        assert_eq!(translate(&translation.down, &new, &old, &defaults(&new)), down);
    }
}

const TENTHS: &str = "upgrade = { size = 'size * 10' }\ndowngrade = { size = 'size / 10' }\n";

fn sized(number: u32, hints: &str, ty: &str) -> Schema {
    version(number, &format!("{hints}fields = [{{ name = 'size', type = '{ty}' }}]"))
}

#[test]
fn a_conversion_that_is_left_in_the_schema_applies_once() {
    let (first, second) = (sized(1, "", "u8"), sized(2, TENTHS, "u12"));
    let third =
        version(3, &format!("{TENTHS}fields = [{{ name = 'size', type = 'u12' }}]\n[input.Keys]"));
    let versions = Versions::new(third.clone(), vec![first, second]).unwrap();
    for (served, expected) in versions.served()[1..].iter().zip(["20", "200"]) {
        let up = &served.translation.as_ref().unwrap().up;
        assert_eq!(translate(up, &served.schema, &third, &[Value::Int(20)]), expected);
    }
}

#[test]
fn a_conversion_that_could_never_run_or_was_edited_after_its_release_is_refused() {
    let error = Versions::new(sized(2, TENTHS, "u8"), vec![sized(1, "", "u8")]).unwrap_err();
    assert!(error.to_string().contains("peers with the same wire never translate"), "{error}");
    let released = vec![sized(1, "", "u8"), sized(2, TENTHS, "u12")];
    assert!(Versions::new(sized(2, "", "u12"), released.clone()).is_ok());
    let error = Versions::new(sized(2, &TENTHS.replace("10", "8"), "u12"), released).unwrap_err();
    assert!(error.to_string().contains("change it in the lock too"), "{error}");
}

#[test]
fn a_leftover_conversion_is_refused_once_its_constant_or_its_name_has_changed() {
    let released = vec![sized(1, "", "u8"), sized(2, TENTHS, "u12")];
    let renamed = "upgrade = { mass = 'size * 10' }\n\
                   fields = [{ name = 'mass', type = 'u12', renamed_from = 'size' }]";
    for third in [sized(3, &TENTHS.replace("10", "20"), "u16"), version(3, renamed)] {
        let error = Versions::new(third, released.clone()).unwrap_err();
        assert!(error.to_string().contains("looks left over"), "{error}");
    }
    let third = sized(3, &TENTHS.replace("10", "10 + 0"), "u16");
    let versions = Versions::new(third.clone(), released).unwrap();
    let first = &versions.served()[2];
    let up = &first.translation.as_ref().unwrap().up;
    assert_eq!(translate(up, &first.schema, &third, &[Value::Int(2)]), "200");
}

/// What the defaults of each version become in the other. The text may declare types after the fields.
fn crossed(old: &str, new: &str) -> [String; 2] {
    let (old, new) = (version(1, old), version(2, new));
    let comparison = compare(&old, &[], &new);
    let both = comparison.translation.unwrap_or_else(|| panic!("{}", comparison.report));
    [
        translate(&both.up, &old, &new, &defaults(&old)),
        translate(&both.down, &new, &old, &defaults(&new)),
    ]
}

#[test]
fn a_u128_is_split_and_joined_without_loss() {
    let [up, down] = crossed(
        "fields = [{ name = 'hi', type = 'u64', default = 18446744073709551615 }, \
                   { name = 'lo', type = 'u64', default = 5 }]",
        "upgrade = { id = 'hi << 64 | lo' }\n\
         downgrade = { hi = 'id >> 64', lo = 'id & 0xffff_ffff_ffff_ffff' }\n\
         fields = [{ name = 'id', type = 'u128', default = '340282366920938463444927863358058659845' }]",
    );
    assert_eq!(up, "\"340282366920938463444927863358058659845\"");
    assert_eq!(down, "18446744073709551615; 5");
}

#[test]
fn a_fallback_takes_no_other_keys_entry() {
    let [_, down] = crossed(
        "fields = [{ name = 'it', type = 'u8', key = 'Tool', map = 4 }]\n\
         [enum.Tool]\nvariants = ['Sword', 'Bow']",
        "fields = [{ name = 'it', type = 'u8', key = 'Tool', map = 4, outside = 'clamp', \
                     default = [['Axe', 99], ['Sword', 1]] }]\n\
         [enum.Tool]\nvariants = ['Sword', 'Bow', { name = 'Axe', fallback = 'Sword' }]",
    );
    assert_eq!(down, "[[\"Sword\", 1]]");
}

#[test]
fn a_variant_in_lower_case_is_matched_and_not_bound() {
    let [up, _] = crossed(
        "fields = [{ name = 'it', type = 'Gun', default = 'rifle' }]\n\
         [enum.Gun]\nvariants = ['pistol', 'rifle']",
        "upgrade = { size = 'match it { pistol => 1, rifle => 2 }' }\n\
         fields = [{ name = 'size', type = 'u8' }]",
    );
    assert_eq!(up, "2");
}

#[test]
fn a_constant_keeps_its_fraction_for_a_float() {
    let schema = version(
        1,
        "fields = [{ name = 'a', type = 'f32', default = 'HZ / 8' }, \
                   { name = 'b', type = 'f32', default = 'STEP' }, \
                   { name = 'c', type = 'u8', default = 'HZ / 8' }]\n\
         [const]\nHZ = 60\nSTEP = { value = '15 / HZ', type = 'f32' }",
    );
    assert_eq!(defaults(&schema), [Value::Float(7.5), Value::Float(0.25), Value::Int(7)]);
}

#[test]
fn a_private_field_stays_private_through_a_conversion() {
    let with = |number, hints: &str, ty: &str| {
        version(
            number,
            &format!("{hints}fields = [{{ name = 'size', type = '{ty}', to = 'owner' }}]"),
        )
    };
    let (old, new) = (with(1, "", "u8"), with(2, TENTHS, "u12"));
    let (down, mut bytes) = (compare(&old, &[], &new).translation.unwrap().down, Vec::new());
    down.entity(1, Audience::Others, &[200, 0], &mut bytes).unwrap();
    down.entity(1, Audience::Owner, &[200, 0], &mut bytes).unwrap();
    assert_eq!(bytes, [0, 20]);
}

#[test]
fn warnings_leave_the_verdict_alone_and_a_conversion_answers_them() {
    let old = version(1, "fields = [{ name = 'size', type = 'u8', default = 1 }]");
    for (ship, expected) in [
        ("", &["constant"][..]),
        ("downgrade = { size = 1 }", &[]),
        ("fields = [{ name = 'size', type = 'u9', outside = 'clamp' }]", &["clamped"]),
        (
            "downgrade = { size = 'size' }\nfields = [{ name = 'size', type = 'u9', outside = 'clamp' }]",
            &[],
        ),
        ("fields = [{ name = 'mass', type = 'u8', default = 1 }]", &["rename"]),
        (
            "downgrade = { size = 'size / 2' }\nfields = [{ name = 'size', type = 'u9', outside = 'clamp' }]",
            &["one-way"],
        ),
    ] {
        let comparison = compare(&old, &[], &version(2, ship));
        let kinds = Vec::from_iter(comparison.report.warnings.iter().map(|it| it.kind.name()));
        assert!(
            comparison.translation.is_some() && kinds.starts_with(expected),
            "{ship}: {}",
            comparison.report
        );
        assert_eq!(kinds.is_empty(), expected.is_empty(), "{ship}: {}", comparison.report);
    }
}

mod derived {
    use sendtable::Entity;

    const FACTOR: u16 = 10;

    #[derive(Clone, Entity)]
    #[sendtable(upgrade = { size = size * FACTOR }, downgrade = { size = "size / FACTOR" })]
    pub struct Ship {
        #[sendtable(type = "u12")]
        pub size: u16,
    }

    sendtable::protocol! {
        pub protocol Game { version = 2 }
        entity Ship;
    }
}

#[test]
fn a_derive_gives_the_same_conversions() {
    let derived = <derived::Game as sendtable::Protocol>::schema().unwrap();
    assert_eq!(derived.entities[0].conversions, sized(2, TENTHS, "u12").entities[1].conversions);
}
