//! Pins each mistake's message and place. `TRYBUILD=overwrite` records new ones.

#[test]
fn each_mistake_points_at_the_user_s_own_token() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
