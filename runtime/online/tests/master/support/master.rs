//! The master's process, and Valkey's.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Command, Stdio};

use sendtable::SecretKey;
use sendtable_online::{JoinCode, MasterAddress};
use serde_json::Value;
use tempfile::TempDir;

use super::{PATIENCE, Running, steady_port, until};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_sendtable-master");
pub const KEY: SecretKey = SecretKey::from_bytes([0xAB; 32]);

/// Files for a master's flags, saved as an editor on Windows would.
pub struct Files(TempDir);

impl Files {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn write(&self, name: &str, text: &str) -> String {
        let path = self.0.path().join(name);
        std::fs::write(&path, format!("\u{FEFF}{}\r\n", text.replace('\n', "\r\n"))).unwrap();
        path.to_str().unwrap().to_owned()
    }

    pub fn key(&self) -> String {
        self.write("key", &"ab".repeat(32))
    }
}

pub struct Master {
    pub process: Running,
    pub udp: SocketAddr,
    pub http: SocketAddr,
    pub valve: Option<SocketAddr>,
    ip: String,
    flags: Vec<String>,
}

pub struct Response {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: String,
}

impl Master {
    pub fn start(flags: &[&str]) -> Self {
        Self::start_at("127.0.0.1", steady_port(), flags)
    }

    pub fn start_at(ip: &str, port: u16, flags: &[&str]) -> Self {
        let mut command = Command::new(PROGRAM);
        command.args(["--listen", &format!("{ip}:{port}"), "--http", &format!("{ip}:0")]);
        let mut process = Running::spawn(command.args(flags).stdout(Stdio::piped()));
        let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let mut address = |prefix: &str| {
            let found = lines.find_map(|line| line.unwrap().strip_prefix(prefix)?.parse().ok());
            found.expect("the master starts")
        };
        let master = Self {
            udp: address("listening on "),
            http: address("http on "),
            valve: flags.contains(&"--valve").then(|| address("valve queries on ")),
            process,
            ip: ip.to_owned(),
            flags: flags.iter().map(|&flag| flag.to_owned()).collect(),
        };
        until("the master is healthy", || master.get("/healthz").status == 200);
        master
    }

    /// Kills it, and starts another on its UDP port.
    pub fn restart(&mut self) {
        self.process.kill();
        let flags: Vec<_> = self.flags.iter().map(String::as_str).collect();
        *self = Self::start_at(&self.ip, self.udp.port(), &flags);
    }

    pub fn address(&self) -> MasterAddress {
        self.udp.to_string().parse().unwrap()
    }

    pub fn get(&self, target: &str) -> Response {
        self.request(&format!("GET {target} HTTP/1.0\r\n\r\n"))
    }

    pub fn request(&self, request: &str) -> Response {
        let mut stream = TcpStream::connect(self.http).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let mut bytes = Vec::new();
        // A server that closes with part of the request unread resets the stream after its answer.
        let _ = stream.read_to_end(&mut bytes);
        let text = String::from_utf8(bytes).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").expect("a response");
        let status = head[9..12].parse().unwrap();
        Response { status, head: head.to_lowercase(), body: body.to_owned() }
    }

    pub fn page(&self, query: &str) -> Value {
        let response = self.get(&format!("/servers?{query}"));
        assert_eq!(response.status, 200, "{}", response.body);
        serde_json::from_str(&response.body).unwrap()
    }

    /// The names on a page, sorted.
    pub fn names(&self, query: &str) -> Vec<String> {
        let page = self.page(query);
        let servers = page["servers"].as_array().unwrap().iter();
        let mut names: Vec<_> = servers.map(|it| it["name"].as_str().unwrap().to_owned()).collect();
        names.sort();
        names
    }

    pub fn entry(&self, code: JoinCode) -> Option<Value> {
        let page = self.page("");
        page["servers"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["code"] == code.to_string())
            .cloned()
    }

    pub fn metric(&self, name: &str) -> u64 {
        let (text, prefix) = (self.get("/metrics").body, format!("sendtable_master_{name} "));
        text.lines().find_map(|line| line.strip_prefix(&prefix)).unwrap().parse().unwrap()
    }
}

pub struct Valkey {
    pub process: Running,
    port: u16,
}

impl Valkey {
    pub fn start() -> Self {
        Self::start_at(steady_port())
    }

    fn start_at(port: u16) -> Self {
        let mut command = Command::new("valkey-server");
        command.args(["--bind", "127.0.0.1", "--save", "", "--requirepass", "sesame", "--port"]);
        Self { process: Running::spawn(command.arg(port.to_string()).stdout(Stdio::null())), port }
    }

    pub fn restart(&mut self) {
        self.process.kill();
        *self = Self::start_at(self.port);
    }

    pub fn url(&self) -> String {
        format!("redis://:sesame@127.0.0.1:{}", self.port)
    }
}
