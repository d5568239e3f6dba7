//! The master server. docs/online/master.md is its manual.

fn main() -> std::process::ExitCode {
    sendtable_online::master::main()
}
