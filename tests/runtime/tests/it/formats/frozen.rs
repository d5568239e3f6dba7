//! The files that stand for what released programs have written, wherever their tests are.

use std::path::Path;

/// Each with its CRC-32C. Add to this list, and change nothing in it.
const FIXTURES: &[(&str, u32)] = &[
    ("codegen/cli/tests/chat.lock", 0xa08d_a108),
    ("tests/demo/fixtures/format-1.demo", 0xecbb_6a7f),
    ("tests/formats/fixtures/format-1.demo", 0xce67_c87a),
    ("tests/formats/fixtures/format-1.packets", 0x8e10_2398),
    ("tests/formats/fixtures/showcase.toml", 0x0155_1baa),
    ("tests/transport/golden/checksummed.txt", 0x24dd_1d3b),
    ("tests/transport/golden/encrypted.txt", 0x377c_fed8),
    ("tests/versions/releases/v1.lock", 0xbb5b_33db),
    ("tests/versions/releases/v2.lock", 0xf276_d2b3),
    ("tests/versions/releases/v3.lock", 0x34e5_f1b8),
];

#[test]
fn no_fixture_has_changed() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for &(path, crc) in FIXTURES {
        let bytes = std::fs::read(checkout.join(path)).expect(path);
        assert_eq!(crc32c::crc32c(&bytes), crc, "restore {path}: every release must accept it");
    }
}
