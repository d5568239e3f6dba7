//! The Agones client against a mock sidecar, and the manifests against a real API server.

mod manifests;
mod mock;
mod scenarios;

use std::thread;
use std::time::Duration;

use sendtable_online::agones::{Agones, Config, Error};
use serde_json::json;

use crate::mock::Sidecar;
use crate::mock::swagger::Swagger;

/// The scenarios mostly wait, so they run side by side.
fn run_scenarios(swagger: Option<&Swagger>) {
    thread::scope(|scope| {
        for scenario in scenarios::ALL {
            scope.spawn(move || scenario(&Sidecar::new(swagger.cloned())));
        }
    });
}

#[test]
fn the_scenarios_pass() {
    run_scenarios(None);
}

#[test]
#[ignore = "needs the swagger files in SENDTABLE_DATA"]
fn every_request_and_answer_of_the_scenarios_fits_the_swagger_files() {
    run_scenarios(Some(&Swagger::load()));
}

#[test]
#[ignore = "needs the swagger files in SENDTABLE_DATA"]
fn the_mock_notices_what_does_not_fit_the_swagger_files() {
    const JSON: &str = "application/json";
    let counter = "/v1beta1/counters/players";
    let swagger = Swagger::load();
    for (method, path, content_type, body, expected) in [
        ("POST", "/healthy", JSON, "{}", "there is no POST"),
        ("PUT", "/health", JSON, "{}", "there is no PUT"),
        ("POST", "/health", JSON, "", "needs JSON"),
        ("POST", "/health", "text/plain", "{}", "does not take"),
        ("GET", "/gameserver", JSON, "{}", "takes no body"),
        ("PUT", "/metadata/label", JSON, r#"{"name":"a"}"#, "no member name"),
        ("PATCH", counter, JSON, r#"{"count":3}"#, "is no string"),
        ("PATCH", counter, JSON, r#"{"count":"many"}"#, "int64"),
    ] {
        let error = swagger.check_request(method, path, content_type, body).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    let camel_case = json!({"result": {"objectMeta": {}}});
    assert!(swagger.check_answer("GET", "/watch/gameserver", &camel_case).is_err());

    let sidecar = Sidecar::new(Some(swagger));
    sidecar.listen();
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let request = agent.post(format!("http://127.0.0.1:{}/health", sidecar.port));
    assert!(matches!(request.content_type(JSON).send(""), Err(ureq::Error::StatusCode(400))));
    assert_eq!(std::mem::take(&mut sidecar.world().violations), ["/health needs JSON"]);
}

#[test]
fn wrong_settings_are_named() {
    let sidecar = Sidecar::new(None);
    let config = || Config::new(sidecar.port);
    for (config, name) in [
        (config().health_interval(Duration::ZERO), "health_interval"),
        (config().request_timeout(Duration::MAX), "request_timeout"),
        (config().player_counter(Some("../shutdown")), "player_counter"),
        (config().player_counter(Some("")), "player_counter"),
    ] {
        assert!(matches!(Agones::start(config), Err(Error::Config(rule)) if rule.contains(name)));
    }
}
