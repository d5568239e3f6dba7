//! The fingerprint is what docs/wire/fingerprint.md says, for ever.

use std::fs;

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

#[test]
fn the_manuals_example_holds() {
    let page = include_str!("../../../../../docs/wire/fingerprint.md").replace('\r', "");
    let example = page.split_once("## Example").unwrap().1;
    let schema = crate::versions::parse(between(example, "```toml\n", "```"));
    assert_eq!(schema.canonical(), between(example, "```text\n", "```"));
    assert_eq!(format!("{:016x}", schema.fingerprint()), between(example, "fingerprint is `", "`"));
}

#[test]
fn every_type_has_its_pinned_canonical_form() {
    let schema = crate::versions::parse(
        "[protocol]\nname = 'All'\nmax_entities = 100\nid_bits = 3\n[channel.Fast]\ndelivery = 'sequenced'\n\
         [table.Names]\nmax = 9\nmax_len = 5\nkeep = true\ndata = 'u2'\n[input.Keys]\nfields = [{ name = 'on', type = 'bool' }]\n\
         [entity.Ship]\nfields = [{ name = 'x', type = 'i9', predict = 'linear', to = 'owner' }]\n\
         [struct.Pair]\nfields = [{ name = 'v', type = 'varint' }, { name = 's', type = 'svarint' }]\n\
         [enum.Mode]\nvariants = ['Off', { name = 'On', fields = [{ name = 'at', type = 'tick' }] }]\n\
         [message.M]\nfrom = 'both'\nchannel = 'Fast'\nid = 5\nmax_size = 99\nfields = [\
         { name = 'a', type = 'i8', min = -1 }, { name = 'b', type = 'f64', allow_nan = true }, { name = 'c', type = 'f32' },\
         { name = 'd', type = 'vec2', min = -0.0, max = 0.1, step = 0.05 }, { name = 'e', type = 'angle', bits = 8 },\
         { name = 'f', type = 'quat', bits = 9 }, { name = 'g', type = 'normal', bits = 7 }, { name = 'h', type = 'string', max = 1 },\
         { name = 'i', type = 'bytes', max = 2 }, { name = 'j', type = 'cstring', max = 3 }, { name = 'k', type = 'bits', max = 4 },\
         { name = 'l', type = 'bits', max = 4, prefix = 'varint' }, { name = 'm', type = 'Pair', array = 2 },\
         { name = 'n', type = 'Mode', list = 2, optional = true }, { name = 'o', type = 'ref' }, { name = 'p', type = 'ref<Ship>' },\
         { name = 'q', type = 'entry<Names>' }]",
    );
    let expected = "protocol 3 100\nchannel Fast sequenced 1024\ntable Names 9 5 keep {data:int(0,3);}\n\
        message M both 5 Fast 99 {a:int(-1,127);b:f64(nan);c:f32;d:vec(2,f32(0000000000000000,3fb99999a0000000,3fa999999999999a));\
        e:angle(8);f:quat(9);g:normal(7);h:string(1);i:bytes(2);j:cstring(3);k:bits(4);l:bits(4,varint);\
        m:array(2,{v:varint;s:svarint;});n:optional(list(2,enum(1,Off{},On{at:tick;})));o:ref();p:ref(Ship);q:entry(Names);}\n\
        entity Ship {x:signed(9) linear owner;}\ninput Keys {on:bool;}\n";
    assert_eq!(schema.canonical(), expected);
}

#[test]
fn a_struct_that_is_renamed_moved_to_an_include_and_documented_keeps_the_fingerprint() {
    let with = |name: &str| {
        format!(
            "[protocol]\nname = 'Game'\n[channel.Events]\ndelivery = 'ordered'\n\
             [message.Shot]\nfrom = 'client'\nchannel = 'Events'\nfields = [{{ name = 'hit', type = '{name}' }}]\n"
        )
    };
    let before = crate::versions::parse(
        &(with("Hit") + "[struct.Hit]\nfields = [{ name = 'damage', type = 'u8' }]"),
    );
    let folder = tempfile::tempdir().unwrap();
    let included = "[struct.Wound]\ndoc = 'Ouch.'\nfields = [{ name = 'damage', type = 'u8', doc = 'How much.' }]";
    fs::write(folder.path().join("common.toml"), included).unwrap();
    fs::write(
        folder.path().join("game.toml"),
        format!("include = ['common.toml']\n{}", with("Wound")),
    )
    .unwrap();
    assert_eq!(
        crate::versions::load(&folder.path().join("game.toml")).fingerprint(),
        before.fingerprint()
    );
}
