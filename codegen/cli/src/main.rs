//! The `sendtable` command.

fn main() {}
