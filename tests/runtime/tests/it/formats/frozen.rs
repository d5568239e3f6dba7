//! The files that stand for what released programs have written, wherever their tests are.

use std::path::Path;

/// Each with its CRC-32C. Add to this list, and change nothing in it.
const FIXTURES: &[(&str, u32)] = &[
    ("codegen/cli/tests/chat.lock", 0xa08d_a108),
    ("runtime/online/tests/master/store-1.jsonl", 0xa416_1a32),
    ("tests/bindings/released/c/conformance.h", 0x4f31_f5a0),
    ("tests/bindings/released/c/sendtable.h", 0xe737_de1f),
    ("tests/bindings/released/c/sendtable/types.h", 0x6361_dbe1),
    ("tests/bindings/released/conformance.rs", 0x8bbd_57da),
    ("tests/bindings/released/cpp/conformance.hpp", 0x7666_3ef6),
    ("tests/bindings/released/csharp/conformance.cs", 0x2e7f_fb10),
    ("tests/bindings/released/protocol.bin", 0x1f6e_f0a4),
    ("tests/bindings/typescript/released/ahead.ts", 0x0887_6779),
    ("tests/bindings/typescript/released/conformance.ts", 0x6502_f5a1),
    ("tests/bindings/typescript/released/everything.ts", 0x3754_08a4),
    ("tests/bindings/typescript/released/fleet3.ts", 0x0654_d39d),
    ("tests/bindings/typescript/released/format-1.txt", 0x7382_3701),
    ("tests/demo/fixtures/format-1.demo", 0xecbb_6a7f),
    ("tests/formats/fixtures/convoy.lock", 0x63ed_3742),
    ("tests/formats/fixtures/convoy.netmodel", 0xc43f_4a6e),
    ("tests/formats/fixtures/convoy.toml", 0x884a_2f73),
    ("tests/formats/fixtures/format-1.demo", 0xce67_c87a),
    ("tests/formats/fixtures/format-1.netmodel", 0xf908_8894),
    ("tests/formats/fixtures/format-1.packets", 0x8e10_2398),
    ("tests/formats/fixtures/format-2.demo", 0xfe41_eb10),
    ("tests/formats/fixtures/format-2.packets", 0xedd5_5191),
    ("tests/formats/fixtures/showcase.toml", 0x0155_1baa),
    ("tests/transport/golden/checksummed.txt", 0x24dd_1d3b),
    ("tests/transport/golden/encrypted.txt", 0x377c_fed8),
    ("tests/transport/golden/format-2-checksummed.txt", 0x5217_67ef),
    ("tests/transport/golden/format-2-encrypted.txt", 0x2bec_249a),
    ("tests/versions/fleet/fleet1.lock", 0x7820_04e8),
    ("tests/versions/fleet/fleet2.lock", 0xef39_380d),
    ("tests/versions/fleet/fleet3.lock", 0x9883_d8a4),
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
