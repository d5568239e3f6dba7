//! Tickets from another implementation.

use std::collections::BTreeMap;
use std::fs::read_to_string;
use std::process::Command;
use std::time::SystemTime;

use sendtable::SecretKey;
use sendtable_online::tickets::{KeySet, KeySetError, TicketError, Verifier};

#[test]
fn the_manual_shows_the_backend_that_is_tested() {
    let [manual, backend] = ["../../docs/online/tickets.md", "examples/backend.py"]
        .map(|path| read_to_string(path).unwrap().replace('\r', ""));
    assert!(manual.contains(&backend));
}

#[test]
#[ignore = "needs Python with pyjwt[crypto]"]
fn tickets_of_pyjwt_pass_and_its_bad_ones_are_refused() {
    let server_key = SecretKey::generate().unwrap().public_key();
    let output = Command::new("python3")
        .args(["-B", "tests/tickets/mint.py", &server_key.to_string()])
        .env("PYTHONPATH", "examples")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let minted: BTreeMap<String, BTreeMap<String, String>> =
        serde_json::from_slice(&output.stdout).unwrap();

    let check = |group: &str, cases: &[(&str, Result<(), TicketError>)]| {
        let keys = KeySet::from_jwks(&minted[group]["keys"]).unwrap();
        let mut verifier = Verifier::new(keys, server_key);
        for (case, expected) in cases {
            let outcome = verifier.redeem(minted[group][*case].as_bytes(), SystemTime::now());
            let outcome = outcome.map(|ticket| assert_eq!(ticket.subject(), Some("account-7")));
            assert_eq!(outcome, *expected, "{group}, {case}");
        }
    };
    check("backend", &[("old", Ok(())), ("new", Ok(())), ("new", Err(TicketError::Reused))]);
    for algorithm in ["EdDSA", "ES256", "RS256"] {
        let cases = [
            ("expired", Err(TicketError::Expired)),
            ("wrong audience", Err(TicketError::WrongAudience)),
            ("wrong key", Err(TicketError::BadSignature)),
            ("none", Err(TicketError::WrongAlgorithm)),
            ("hmac", Err(TicketError::WrongAlgorithm)),
            ("good", Ok(())),
            ("good", Err(TicketError::Reused)),
        ];
        check(algorithm, &cases);
        let private = KeySet::from_jwks(&minted[algorithm]["private keys"]);
        assert_eq!(private.unwrap_err(), KeySetError::Secret(1));
    }
}
