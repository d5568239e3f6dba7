//! The master in a process of its own, and what it costs.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use nix::unistd::{SysconfVar, sysconf};

use crate::Result;

/// With this variable set, the benchmark's program is `sendtable-master`.
pub const ROLE: &str = "BENCH_IS_MASTER";

pub struct Master {
    process: Child,
    pub udp: SocketAddr,
    http: SocketAddr,
}

impl Master {
    pub fn start(servers: usize) -> Result<Self> {
        let key = tempfile::NamedTempFile::new()?;
        fs::write(&key, "ab".repeat(32))?;
        let mut command = Command::new(env::current_exe()?);
        command.args([
            "--listen",
            "127.0.0.1:0",
            "--http",
            "127.0.0.1:0",
            "--max-requests",
            "1000",
        ]);
        command
            .args(["--max-servers", &servers.max(20_000).to_string(), "--key-file"])
            .arg(key.path());
        let mut process = command.env(ROLE, "1").stdout(Stdio::piped()).spawn()?;
        let mut lines = BufReader::new(process.stdout.take().expect("it is piped")).lines();
        let mut address = || lines.next()?.ok()?.rsplit(' ').next()?.parse().ok();
        let (udp, http) = address().zip(address()).ok_or("the master did not start")?;
        Ok(Self { process, udp, http })
    }

    /// The body of a response, on a new connection.
    pub fn get(&self, target: &str) -> Result<String> {
        let (mut stream, mut text) = (TcpStream::connect(self.http)?, String::new());
        stream.write_all(format!("GET {target} HTTP/1.0\r\n\r\n").as_bytes())?;
        stream.read_to_string(&mut text)?;
        let parts = text.split_once("\r\n\r\n").filter(|(head, _)| head.contains(" 200 "));
        Ok(parts.ok_or_else(|| format!("{target}: {text}"))?.1.to_owned())
    }

    pub fn metric(&self, name: &str) -> Result<usize> {
        let (text, prefix) = (self.get("/metrics")?, format!("sendtable_master_{name} "));
        Ok(text.lines().find_map(|line| line.strip_prefix(&prefix)).ok_or(name)?.parse()?)
    }

    /// The time that all its threads have run, in the kernel and outside.
    pub fn cpu_time(&self) -> Result<Duration> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.process.id()))?;
        let times = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(11).take(2);
        let ticks = times.map(str::parse::<f64>).sum::<std::result::Result<f64, _>>()?;
        let rate = sysconf(SysconfVar::CLK_TCK)?.ok_or("no clock rate")?;
        Ok(Duration::from_secs_f64(ticks / rate as f64))
    }

    pub fn peak_resident_bytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("no VmHWM")?;
        Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
    }
}

impl Drop for Master {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
