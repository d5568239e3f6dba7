//! The manifests, in a dry run on a real Kubernetes API server that has Agones' CRDs and no nodes.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::mock::swagger::data;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct ApiServer {
    _processes: [Running; 2],
    folder: TempDir,
    port: u16,
}

fn command(folder: &Path, line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    // Nothing of the user's own clusters may be read.
    command.args(words).current_dir(folder).env("KUBECONFIG", "none").env("HOME", folder);
    command
}

impl ApiServer {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let log = File::create(folder.path().join("log")).unwrap();
        let spawn = |line: &str| {
            let child = command(folder.path(), line).stderr(log.try_clone().unwrap()).spawn();
            Running(child.unwrap_or_else(|error| panic!("{line}: {error}")))
        };
        assert!(spawn("openssl genrsa -out accounts.key 2048").0.wait().unwrap().success());
        fs::write(folder.path().join("tokens.csv"), "test,test,test,system:masters\n").unwrap();
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [client, peer, port] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let etcd = spawn(&format!(
            "etcd --unsafe-no-fsync --log-level error --listen-client-urls http://127.0.0.1:{client}
            --advertise-client-urls http://127.0.0.1:{client}
            --listen-peer-urls http://127.0.0.1:{peer}"
        ));
        let api = spawn(&format!(
            "kube-apiserver --etcd-servers http://127.0.0.1:{client} --cert-dir certs
            --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port {port}
            --endpoint-reconciler-type none --service-cluster-ip-range 192.0.2.0/24
            --token-auth-file tokens.csv --service-account-issuer test
            --service-account-key-file accounts.key --service-account-signing-key-file accounts.key"
        ));
        let server = Self { _processes: [api, etcd], folder, port };
        server.retry("get --raw /readyz");
        server.retry("get namespace default");
        server
    }

    fn kubectl(&self, arguments: &str) -> Result<String, String> {
        let line = format!(
            "kubectl --server https://127.0.0.1:{} --insecure-skip-tls-verify --token test {arguments}",
            self.port
        );
        let output = command(self.folder.path(), &line).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if output.status.success() { Ok(text) } else { Err(text) }
    }

    fn retry(&self, arguments: &str) {
        let start = Instant::now();
        while let Err(error) = self.kubectl(arguments) {
            let log = || fs::read_to_string(self.folder.path().join("log")).unwrap();
            assert!(start.elapsed() < Duration::from_secs(180), "{error}\n{}", log());
            thread::sleep(Duration::from_millis(500));
        }
    }

    fn create(&self, manifest: &str, flags: &str) -> Result<String, String> {
        fs::write(self.folder.path().join("manifest"), manifest).unwrap();
        self.kubectl(&format!("create -f manifest {flags}"))
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver, kubectl, openssl and the CRDs in SENDTABLE_DATA"]
fn the_manifests_are_valid_and_mistakes_in_them_are_not() {
    let server = ApiServer::start();
    server.create(&fs::read_to_string(data("crds.json")).unwrap(), "--validate=false").unwrap();
    server.retry("get fleets,fleetautoscalers");
    let dry_run = |manifest: &str| server.create(manifest, "--dry-run=server --validate=strict");

    let [fleet, master] =
        ["deploy/fleet.yaml", "deploy/master.yaml"].map(|path| fs::read_to_string(path).unwrap());
    for manifest in [&fleet, &master] {
        let report = dry_run(manifest).unwrap();
        let objects = manifest.lines().filter(|line| line.starts_with("kind:")).count();
        let is_created = |line: &str| line.ends_with("created (server dry run)");
        assert!(report.lines().all(is_created) && report.lines().count() == objects, "{report}");
    }

    for (manifest, right, wrong, expected) in [
        (&fleet, "portPolicy:", "portPolicey:", "unknown field"),
        (&fleet, "terminationGracePeriodSeconds:", "gracePeriod:", "unknown field"),
        (&fleet, "capacity: 16", "capacity: many", "must be of type integer"),
        (&fleet, "type: Buffer", "type: Bigger", "Unsupported value"),
        (&master, "readinessProbe:", "readyProbe:", "unknown field"),
        (&master, "replicas: 2", "replicas: two", "cannot unmarshal string"),
    ] {
        let error = dry_run(&manifest.replace(right, wrong)).unwrap_err();
        assert!(error.contains(expected), "{wrong}: {error}");
    }
}
