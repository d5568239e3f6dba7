//! Joining through real NATs and a real TURN server.

mod lab;

use std::net::UdpSocket;
use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use sendtable::Udp;
use sendtable_online::host::{HostConfig, HostStatus};
use sendtable_online::join::{JoinError, Path};

use self::lab::Nat::{PortRestricted, Symmetric, Tracking};
use self::lab::{Lab, MAPPING_SECONDS, Nat, Plan};
use crate::support::game::{FRAME_RATE, Hosted, Life, Player, named};
use crate::support::master::Master;
use crate::support::rogue::{Rogue, count_datagrams};
use crate::support::{Running, in_parallel, output_of, until};

const OUTER: &str = "SENDTABLE_OUTER_NAMESPACE";
const LATENESS: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, PartialEq)]
enum Late {
    Neither,
    Host,
    Player,
}

#[derive(Clone, Copy)]
enum Case {
    Joins(Path, Late),
    Fails(fn(&JoinError) -> bool),
    ClaimsAStrangersAddress,
}

fn cases() -> Vec<(&'static str, Plan, Case)> {
    let plan = |home, away: Nat| Plan {
        home,
        away: Some(away),
        has_ipv6: false,
        turn_secret: Some("right"),
    };
    let (easy, tracking) = (plan(PortRestricted, PortRestricted), plan(Tracking, Tracking));
    let hard = plan(Symmetric, Symmetric);
    let by = |path| Case::Joins(path, Late::Neither);
    vec![
        ("port-restricted", easy, by(Path::Punched)),
        ("port-restricted, late host", easy, Case::Joins(Path::Punched, Late::Host)),
        ("port-restricted, late player", easy, Case::Joins(Path::Punched, Late::Player)),
        ("tracking, late host", tracking, Case::Joins(Path::Punched, Late::Host)),
        ("tracking, late player", tracking, Case::Joins(Path::Punched, Late::Player)),
        ("one NAT", Plan { away: None, ..easy }, by(Path::Lan)),
        ("symmetric host", plan(Symmetric, PortRestricted), by(Path::Relay)),
        ("symmetric player", plan(PortRestricted, Symmetric), by(Path::Relay)),
        ("both symmetric", hard, by(Path::Relay)),
        ("both symmetric, with IPv6", Plan { has_ipv6: true, ..hard }, by(Path::Ipv6)),
        (
            "no relay",
            Plan { turn_secret: None, ..hard },
            Case::Fails(|error| matches!(error, JoinError::NoRelay)),
        ),
        (
            "wrong TURN secret",
            Plan { turn_secret: Some("wrong"), ..hard },
            Case::Fails(|error| matches!(error, JoinError::RelayRefused)),
        ),
        ("false IPv6 address", Plan { has_ipv6: true, ..easy }, Case::ClaimsAStrangersAddress),
    ]
}

#[test]
#[ignore = "needs unshare, ip, nft, turnserver and user namespaces"]
fn players_reach_hosts_behind_nats() {
    let namespace = std::fs::read_link("/proc/self/ns/net").unwrap().into_os_string();
    let Some(outer) = std::env::var_os(OUTER) else {
        let mut command = Command::new("unshare");
        command.arg("-rnm").arg(std::env::current_exe().unwrap()).env(OUTER, namespace);
        command.args([
            "--exact",
            "nat::players_reach_hosts_behind_nats",
            "--ignored",
            "--nocapture",
        ]);
        let text = output_of(&mut command);
        println!("{text}");
        return assert!(text.contains("1 passed"));
    };
    assert_ne!(namespace, outer, "this must not run on a real network");
    output_of(Command::new("mount").args(["-t", "tmpfs", "tmpfs", "/run"]));

    // Building takes many processes, so it is all done before any join is timed.
    let scenes = Mutex::new(Vec::new());
    in_parallel(cases().into_iter().map(|(name, plan, case)| {
        let scenes = &scenes;
        (name, move || {
            let scene = Scene::new(plan);
            scenes.lock().unwrap().push((name, scene, case));
        })
    }));
    in_parallel(scenes.into_inner().unwrap().into_iter().map(|(name, scene, case)| {
        (name, move || match case {
            Case::Joins(path, late) => scene.play(path, late),
            Case::Fails(is_expected) => {
                let error = scene.join(Late::Neither).err().unwrap();
                assert!(is_expected(&error), "{error}");
            }
            Case::ClaimsAStrangersAddress => scene.claim_a_strangers_address(),
        })
    }));
}

struct Scene {
    hosted: Hosted,
    master: Master,
    _coturn: Running,
    lab: Lab,
}

impl Scene {
    fn new(plan: Plan) -> Self {
        let lab = Lab::build(plan);
        let (master, coturn) = (lab.start_master(), lab.start_coturn());
        let config = HostConfig::new(master.address()).listed(false);
        let start = || Hosted::on(Udp::bind("[::]:27015").unwrap(), config, &named("at home"));
        let hosted = lab.within("host", start);
        hosted.code();
        Self { hosted, master, _coturn: coturn, lab }
    }

    /// The late side stands still from the moment at which the master introduces the two.
    fn join(&self, late: Late) -> Result<Player, JoinError> {
        let (code, mut introduced_at) = (self.hosted.code(), None);
        if late != Late::Neither {
            self.hosted.set(Life::Frozen);
        }
        let each_frame = || match (late, introduced_at) {
            (Late::Neither, _) => {}
            (_, None) if self.master.metric("introductions_total") == 0 => {}
            (Late::Host, None) => introduced_at = Some(Instant::now()),
            (Late::Player, None) => {
                introduced_at = Some(Instant::now());
                self.hosted.set(Life::Running);
                std::thread::sleep(LATENESS);
            }
            (_, Some(at)) if at.elapsed() >= LATENESS => self.hosted.set(Life::Running),
            (_, Some(_)) => {}
        };
        self.lab.within("player", || Player::join_with(&self.master.address(), code, each_frame))
    }

    fn play(self, path: Path, late: Late) {
        let start = Instant::now();
        let mut player = self.join(late).unwrap();
        let name = std::thread::current().name().unwrap().to_owned();
        println!("{name}: {} after {:.2?}", player.route.path(), start.elapsed());
        assert_eq!(
            (player.route.path(), player.client.server_key()),
            (path, Some(self.hosted.key))
        );
        assert!(player.frames <= 3 * FRAME_RATE, "{} frames", player.frames);
        let status = self.hosted.host.status();
        assert!(matches!(status, HostStatus::Registered { is_direct: false, .. }), "{status:?}");

        // The game says nothing for two of the NAT's timeouts, and neither does a flow beside it.
        let far = self.lab.within("net", || UdpSocket::bind("198.51.100.1:9").unwrap());
        let near = self.lab.within("player", || UdpSocket::bind("0.0.0.0:0").unwrap());
        near.send_to(b"open", far.local_addr().unwrap()).unwrap();
        let (_, mapped) = far.recv_from(&mut [0; 4]).unwrap();
        far.send_to(b"soon", mapped).unwrap();
        let seconds = std::env::var("SENDTABLE_RELAY_SECONDS").ok().filter(|_| path == Path::Relay);
        let seconds = seconds.map(|it| it.parse().unwrap());
        for _ in 0..seconds.unwrap_or(2 * MAPPING_SECONDS) * FRAME_RATE {
            player.frame();
        }
        far.send_to(b"late", mapped).unwrap();
        assert_eq!(count_datagrams(&near), 1, "the NAT forgets an idle flow");
        player.echo(&"many full packets ".repeat(1000));

        // The host's way to the master has lasted too.
        assert_eq!(self.join(Late::Neither).unwrap().route.path(), path);
        assert_eq!(self.lab.within("net", || self.master.metric("registrations_total")), 1);
        drop(self.master);
        player.echo("with no master");
        assert!(path != Path::Relay || self.lab.udp_sockets_at("198.51.100.3") > 0);
        drop(player);
        until("the relay's ports are free", || self.lab.udp_sockets_at("198.51.100.3") == 0);
    }

    fn claim_a_strangers_address(self) {
        let stranger = self.lab.within("net", || UdpSocket::bind("[2001:db8:f::1]:9").unwrap());
        for _ in 0..10 {
            let mut rogue = self.lab.within("player", || Rogue::connect(self.master.udp));
            let found = rogue.join(self.hosted.code(), stranger.local_addr().ok());
            assert_eq!(found.interfaces.lan, [], "the host's LAN is no business of outsiders");
        }
        assert!((1..=8).contains(&count_datagrams(&stranger)));
    }
}
