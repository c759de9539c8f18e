//! Hosts of the test's own: each a world in network, mount and process namespaces, inside a user namespace.
//!
//! They need no root, cannot reach or change this machine's network, and end with all their processes when dropped.

use std::io::{BufRead, BufReader};
use std::ops::Deref;
use std::process::{Child, Command, Stdio};

use super::*;

/// Their names are in each host's `/etc/hosts`, as `server.test` and `remote.test`.
pub const SERVER: &str = "192.0.2.1";
pub const REMOTE: &str = "192.0.2.2";

pub struct Host {
    /// Its holdpoint runs on the host. Its other programs do not, unless they go through `shell`.
    world: World,
    /// Keeps the namespaces for as long as its stdin is open.
    holder: Child,
    servers: Vec<Child>,
}

impl Host {
    /// With no network but loopback. `setup` is a script that changes its mounts.
    pub fn new(setup: &str) -> Self {
        let world = World::new();
        let mut unshare = world.program("unshare");
        unshare.args(["--user", "--map-root-user"]);
        Self::start(world, unshare, setup)
    }

    /// Two hosts with a cable between them, at [`SERVER`] and [`REMOTE`].
    pub fn pair() -> (Self, Self) {
        let (server, world) = (Self::new(""), World::new());
        let unshare = server.entering(&["--user"], "unshare");
        let remote = Self::start(world, unshare, "");
        let ip = |host: &Self, line: &str| {
            succeed(host.entering(&["--user", "--net"], "ip").args(line.split(' ')))
        };
        ip(&server, &format!("link add name cable type veth peer name cable netns {}", remote.holder.id()));
        for (host, address) in [(&server, SERVER), (&remote, REMOTE)] {
            ip(host, &format!("address add {address}/24 dev cable"));
            ip(host, "link set dev cable up");
        }
        (server, remote)
    }

    fn start(mut world: World, mut unshare: Command, setup: &str) -> Self {
        let (root, home) = (world.root.path().to_owned(), world.home.display());
        world.write(
            root.join("hosts"),
            format!("127.0.0.1 localhost\n{SERVER} server.test\n{REMOTE} remote.test\n"),
        );
        world.write(
            root.join("passwd"),
            format!("root:*:0:0::{home}:/bin/sh\ndev:*:1000:1000::{home}:/bin/sh\n"),
        );
        let script = format!(
            "mount --bind hosts /etc/hosts; mount --bind passwd /etc/passwd; ip link set dev lo up
            {setup}
            echo ready; exec cat"
        );
        unshare.args(["--net", "--mount", "--pid", "--kill-child", "--mount-proc", "sh", "-ec", &script]);
        let mut holder =
            unshare.current_dir(&root).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let ready = BufReader::new(holder.stdout.as_mut().unwrap()).lines().next();
        assert!(ready.is_some(), "cannot make namespaces; this system must allow user namespaces");

        let id = holder.id();
        let enter =
            format!("nsenter -t {id} --preserve-credentials -U -n -m --pid=/proc/{id}/ns/pid_for_children");
        world.script(root.join("enter"), &format!(r#"exec {enter} env -C "$PWD" "$@""#));
        world.script(root.join("holdpoint"), &format!(r#"exec '{}/enter' '{BINARY}' "$@""#, root.display()));
        world.binary = root.join("holdpoint");
        Self { world, holder, servers: Vec::new() }
    }

    /// A program in only these of its namespaces.
    fn entering(&self, namespaces: &[&str], program: &str) -> Command {
        let mut nsenter = self.world.program("nsenter");
        nsenter
            .args(["--preserve-credentials", "-t", &self.holder.id().to_string()])
            .args(namespaces)
            .arg(program);
        nsenter
    }

    /// A shell line on the host, in its project.
    pub fn shell(&self, line: &str) -> Command {
        let mut shell = self.world.program(self.root.path().join("enter"));
        shell.args(["sh", "-ec", line]);
        shell
    }

    /// Leaves a shell line running.
    pub fn serve(&mut self, line: &str) {
        let log =
            std::fs::File::create(self.home.join(format!("server-{}.log", self.servers.len()))).unwrap();
        self.servers.push(self.shell(line).stdout(Stdio::null()).stderr(log).spawn().unwrap());
    }

    pub fn wait_for_port(&self, port: &str) {
        let is_open = || succeed(&mut self.shell(&format!("ss -Hltn sport = :{port}"))).contains(port);
        eventually(&format!("port {port}"), || is_open().then_some(()));
    }
}

impl Deref for Host {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // Once the holder has gone, its process id could be another's.
        self.world.binary = "true".into();
        let _ = self.holder.wait();
        for (number, server) in self.servers.iter_mut().enumerate() {
            let _ = server.wait();
            eprint!("{}", self.world.read(self.world.home.join(format!("server-{number}.log"))));
        }
    }
}
