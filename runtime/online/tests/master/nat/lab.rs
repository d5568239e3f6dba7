//! A small internet in network namespaces.
//!
//! ```text
//! host -- home ------ net ------ away -- player
//!         NAT    master, coturn  NAT
//! ```

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;

use nix::sched::{CloneFlags, setns};

use crate::support::master::{Files, Master};
use crate::support::{Running, output_of, until};

/// How long the NATs remember an idle flow. Linux's own times are 30 and 120 s.
pub const MAPPING_SECONDS: u32 = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum Nat {
    /// Keeps a socket's port, and lets in only replies.
    PortRestricted,
    /// The same, but remembers a packet that comes too early, and then avoids that port.
    Tracking,
    /// Picks a new port for each destination.
    Symmetric,
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub home: Nat,
    /// Without one, the player is beside the host. No NAT here lets its own machines meet outside.
    pub away: Option<Nat>,
    /// Whether both sides also have IPv6, behind a firewall that lets in only replies.
    pub has_ipv6: bool,
    /// The secret that the master has, if it offers a relay. coturn's is `right`.
    pub turn_secret: Option<&'static str>,
}

pub struct Lab {
    number: u32,
    files: Files,
    plan: Plan,
}

impl Lab {
    pub fn build(plan: Plan) -> Self {
        static LABS: AtomicU32 = AtomicU32::new(0);
        let lab = Self { number: LABS.fetch_add(1, Ordering::Relaxed), files: Files::new(), plan };
        for place in ["net", "home", "away", "host", "player"] {
            output_of(Command::new("ip").args(["netns", "add", &lab.name(place)]));
            lab.set(place, "ipv6/conf/default/accept_dad", 0);
            lab.ip(place, "link set lo up");
        }
        lab.forward("net");
        let services = ["198.51.100.1", "198.51.100.2", "198.51.100.3", "2001:db8:f::1"];
        lab.ip("net", &services.map(|it| format!("address add {it} dev lo")).join("\n"));
        lab.add_nat("home", 1, plan.home);
        lab.add_machine("host", "home", 1, 10);
        match plan.away {
            Some(nat) => {
                lab.add_nat("away", 2, nat);
                lab.add_machine("player", "away", 2, 20);
            }
            None => lab.add_machine("player", "home", 1, 20),
        }
        lab
    }

    fn add_nat(&self, place: &str, site: u8, nat: Nat) {
        let (name, outer, inner) = (self.name(place), 4 * site + 1, 4 * site + 2);
        self.ip(
            "net",
            &format!(
                "link add to-{place} up type veth peer name wan netns {name}
             address add 203.0.113.{outer}/30 dev to-{place}
             address add 2001:db8:e{site}::1/64 dev to-{place}
             route add 2001:db8:{site}::/64 via 2001:db8:e{site}::2"
            ),
        );
        self.ip(
            place,
            &format!(
                "link set wan up
             address add 203.0.113.{inner}/30 dev wan
             address add 2001:db8:e{site}::2/64 dev wan
             route add default via 203.0.113.{outer}
             route add ::/0 via 2001:db8:e{site}::1
             link add lan up type bridge
             address add 192.168.1.1/24 dev lan
             address add 2001:db8:{site}::1/64 dev lan"
            ),
        );
        self.forward(place);
        let ports = if nat == Nat::Symmetric { "fully-random" } else { "" };
        let early = if nat == Nat::Tracking { "accept" } else { "drop" };
        let rules = format!(
            "table inet nat {{
               chain post {{ type nat hook postrouting priority srcnat; \
                 meta nfproto ipv4 oifname wan masquerade {ports}; }}
               chain in {{ type filter hook input priority filter; \
                 iifname wan ct state new {early}; }}
               chain through {{ type filter hook forward priority filter; \
                 iifname wan ct state new drop; }}
             }}"
        );
        self.within(place, || output_of(Command::new("nft").arg(rules)));
        self.set(place, "netfilter/nf_conntrack_udp_timeout", MAPPING_SECONDS);
        self.set(place, "netfilter/nf_conntrack_udp_timeout_stream", MAPPING_SECONDS);
    }

    fn add_machine(&self, place: &str, nat: &str, site: u8, number: u8) {
        let name = self.name(place);
        self.ip(
            nat,
            &format!("link add {place} up master lan type veth peer name eth netns {name}"),
        );
        self.ip(
            place,
            &format!(
                "link set eth up
             address add 192.168.1.{number}/24 dev eth
             route add default via 192.168.1.1"
            ),
        );
        if self.plan.has_ipv6 {
            self.ip(
                place,
                &format!(
                    "address add 2001:db8:{site}::{number}/64 dev eth
                 route add ::/0 via 2001:db8:{site}::1"
                ),
            );
        }
    }

    pub fn start_master(&self) -> Master {
        let secret = self.plan.turn_secret.map(|secret| self.files.write("secret", secret));
        let relay =
            ["--turn", "198.51.100.2:3478", "--turn-relay", "198.51.100.3", "--turn-secret-file"];
        let flags: Vec<_> = secret.iter().flat_map(|it| [&relay[..], &[it]].concat()).collect();
        self.within("net", || Master::start_at("198.51.100.1", 27900, &flags))
    }

    /// Starts coturn with the manual's settings.
    pub fn start_coturn(&self) -> Running {
        let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/online/hosting.md");
        let page = fs::read_to_string(page).unwrap();
        let (settings, _) = page.split_once("```ini").unwrap().1.split_once("```").unwrap();
        let path = format!("/run/{}.conf", self.number);
        fs::write(&path, settings.replace("THE-TEXT-OF-turn.secret", "right")).unwrap();
        let mut command = Command::new("turnserver");
        command.args(["-c", &path, "-L", "198.51.100.2", "-E", "198.51.100.3", "-m", "1"]);
        command.args(["-l", "stdout"]).stdout(Stdio::null()).stderr(Stdio::null());
        command.args(["--db", &format!("/run/{}.db", self.number)]);
        command.args(["--pidfile", &format!("/run/{}.pid", self.number)]);
        let process = self.within("net", || Running::spawn(&mut command));
        until("coturn listens", || self.udp_sockets_at("198.51.100.2") > 0);
        process
    }

    pub fn udp_sockets_at(&self, ip: &str) -> usize {
        self.within("net", || output_of(Command::new("ss").args(["-Huan", "src", ip])))
            .lines()
            .count()
    }

    /// Sockets, threads and processes that `work` makes stay in that place.
    pub fn within<T: Send>(&self, place: &str, work: impl FnOnce() -> T + Send) -> T {
        let namespace = File::open(format!("/run/netns/{}", self.name(place))).unwrap();
        let builder = thread::Builder::new().name(thread::current().name().unwrap().to_owned());
        thread::scope(|scope| {
            let inside = || {
                setns(namespace, CloneFlags::CLONE_NEWNET).unwrap();
                work()
            };
            builder.spawn_scoped(scope, inside).unwrap().join().unwrap()
        })
    }

    fn name(&self, place: &str) -> String {
        format!("{place}{}", self.number)
    }

    fn ip(&self, place: &str, lines: &str) {
        for line in lines.lines() {
            self.within(place, || output_of(Command::new("ip").args(line.split_whitespace())));
        }
    }

    fn forward(&self, place: &str) {
        self.set(place, "ipv4/ip_forward", 1);
        self.set(place, "ipv6/conf/all/forwarding", 1);
    }

    fn set(&self, place: &str, setting: &str, value: u32) {
        let path = format!("/proc/sys/net/{setting}");
        self.within(place, || fs::write(&path, value.to_string()).expect(&path));
    }
}
