//! A stand-in for the Agones sidecar, on loopback. The arena's tests use it too.

pub mod swagger;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{io, thread};

use serde_json::{Value, json};
use socket2::{Domain, Socket, Type};

use self::swagger::Swagger;

/// Polls until the condition holds. The limit is only reached by a test that fails.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "it never happened");
        thread::sleep(Duration::from_millis(5));
    }
}

/// What becomes of new requests.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    /// They get status 503.
    Unavailable,
    /// Their connections are closed.
    HangUp,
    /// They are never answered.
    Silence,
    /// They work up to a `/ready`, which takes effect and is the first to be hung up on.
    LoseReadyAnswer,
}

#[derive(Default)]
pub struct World {
    pub fault: Fault,
    /// The path of each request.
    pub received: Vec<String>,
    /// The path of each request that took effect.
    pub done: Vec<String>,
    pub resource: Value,
    /// What did not fit the swagger files. It fails the test.
    pub violations: Vec<String>,
    pub watchers: Vec<TcpStream>,
    swagger: Option<Swagger>,
    is_closed: bool,
}

pub struct Sidecar {
    pub port: u16,
    /// Bound from the start, so that the port stays ours while connections are refused.
    socket: Socket,
    world: Arc<Mutex<World>>,
}

impl Sidecar {
    /// A sidecar that is not up yet.
    pub fn new(swagger: Option<Swagger>) -> Self {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into()).unwrap();
        let port = socket.local_addr().unwrap().as_socket().unwrap().port();
        let resource = json!({
            "object_meta": {"name": "arena-1", "deletion_timestamp": "0", "labels": {}},
            "spec": {"health": {"disabled": false, "period_seconds": 5}},
            "status": {
                "state": "Scheduled",
                "address": "192.0.2.1",
                "ports": [{"name": "game", "port": 7042}],
                "counters": {"players": {"count": "0", "capacity": "16"}},
            },
        });
        let world = Arc::new(Mutex::new(World { resource, swagger, ..World::default() }));
        Self { port, socket, world }
    }

    pub fn listen(&self) {
        self.socket.listen(128).unwrap();
        let (socket, world) = (self.socket.try_clone().unwrap(), Arc::clone(&self.world));
        thread::spawn(move || {
            while let Ok((stream, _)) = socket.accept()
                && !world.lock().unwrap().is_closed
            {
                let world = Arc::clone(&world);
                thread::spawn(move || serve(&stream.into(), &world));
            }
        });
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    pub fn count(&self, path: &str) -> usize {
        self.world().done.iter().filter(|done| *done == path).count()
    }

    pub fn state(&self) -> Value {
        self.world().resource["status"]["state"].clone()
    }

    pub fn players(&self) -> Value {
        self.world().resource["status"]["counters"]["players"]["count"].clone()
    }

    /// Changes the resource, as the cluster does.
    pub fn update(&self, change: impl FnOnce(&mut Value)) {
        let mut world = self.world();
        change(&mut world.resource);
        world.publish();
    }
}

impl Drop for Sidecar {
    fn drop(&mut self) {
        let Ok(mut world) = self.world.lock() else { return };
        world.is_closed = true;
        world.watchers.clear();
        // Wakes the thread that accepts.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
        assert!(thread::panicking() || world.violations.is_empty(), "{:?}", world.violations);
    }
}

impl World {
    /// Sends text down every watch, as one chunk.
    pub fn stream(&mut self, text: &str) {
        let chunk = format!("{:x}\r\n{text}\r\n", text.len());
        self.watchers.retain_mut(|watcher| watcher.write_all(chunk.as_bytes()).is_ok());
    }

    fn publish(&mut self) {
        let update = json!({"result": self.resource});
        self.check(|swagger| swagger.check_answer("GET", "/watch/gameserver", &update));
        let line = format!("{update}\n");
        let (start, end) = line.split_at(10);
        self.stream(start);
        self.stream(end);
    }

    fn check(&mut self, check: impl FnOnce(&Swagger) -> Result<(), String>) -> bool {
        let violation = self.swagger.as_ref().and_then(|swagger| check(swagger).err());
        self.violations.extend(violation.clone());
        violation.is_none()
    }

    fn apply(&mut self, path: &str, body: &Value) -> Result<Value, (u16, String)> {
        let mut answer = json!({});
        match path.split('/').collect::<Vec<_>>()[1..] {
            ["health"] => return Ok(answer),
            ["ready"] => self.resource["status"]["state"] = json!("Ready"),
            ["allocate"] => self.resource["status"]["state"] = json!("Allocated"),
            ["shutdown"] => self.resource["status"]["state"] = json!("Shutdown"),
            ["metadata", kind] => {
                let key = body["key"].as_str().filter(|key| !key.contains(' '));
                let key = format!("agones.dev/sdk-{}", key.ok_or((400, "invalid key".into()))?);
                self.resource["object_meta"][format!("{kind}s")][key] = body["value"].clone();
            }
            ["v1beta1", "counters", name] => {
                let counter = self.resource["status"]["counters"].get_mut(name);
                let counter = counter.ok_or((500, format!("counter not found: {name}")))?;
                counter["count"] = body["count"].clone();
                answer = counter.clone();
            }
            _ => return Err((404, "Not Found".into())),
        }
        self.publish();
        Ok(answer)
    }
}

fn serve(mut stream: &TcpStream, world: &Mutex<World>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    loop {
        let head = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<String> = head.take_while(|line| !line.is_empty()).collect();
        let first = head.first().map_or(Vec::new(), |line| line.split(' ').collect());
        let [method, path, _] = first[..] else { return Ok(()) };
        let header = |name: &str| {
            let mut fields = head.iter().filter_map(|line| line.split_once(": "));
            fields.find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
        };
        let mut body = vec![0; header("content-length").parse().unwrap_or(0)];
        reader.read_exact(&mut body)?;
        let body = String::from_utf8_lossy(&body);

        let mut world = world.lock().unwrap();
        world.received.push(path.to_owned());
        let is_valid = world
            .check(|swagger| swagger.check_request(method, path, header("content-type"), &body));
        let outcome = match world.fault {
            _ if world.is_closed => return Ok(()),
            Fault::HangUp => return Ok(()),
            Fault::Silence => continue,
            Fault::Unavailable => Err((503, "not\x1b[2J now".to_owned())),
            _ if !is_valid => Err((400, "see the violations".to_owned())),
            _ if path == "/watch/gameserver" => {
                stream.write_all(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")?;
                world.watchers.push(stream.try_clone()?);
                world.publish();
                return Ok(());
            }
            _ => world.apply(path, &serde_json::from_str(&body).unwrap_or_default()),
        };
        if let Ok(answer) = &outcome {
            world.done.push(path.to_owned());
            world.check(|swagger| swagger.check_answer(method, path, answer));
        }
        if world.fault == Fault::LoseReadyAnswer && path == "/ready" {
            world.fault = Fault::HangUp;
            return Ok(());
        }
        let (status, answer) = match outcome {
            Ok(answer) => (200, answer.to_string()),
            Err((status, message)) => (status, json!({"code": 2, "message": message}).to_string()),
        };
        let length = answer.len();
        let reply = format!("HTTP/1.1 {status} X\r\nContent-Length: {length}\r\n\r\n{answer}");
        stream.write_all(reply.as_bytes())?;
    }
}
