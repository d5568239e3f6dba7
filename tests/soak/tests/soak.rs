//! The heap is measured for the whole process, so this file has one test.

#[test]
fn a_game_under_every_fault_converges() {
    test_soak::run(test_soak::client::v1::in_format_1);
}
