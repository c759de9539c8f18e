//! A hub with its people, and machines that have joined it or a daemon. Each machine is a world of its own.

use std::fs::File;
use std::net::SocketAddr;
use std::process::{Child, Command};

use serde_json::{Value, json};

use super::postgres::Postgres;
use super::{World, eventually, signal, spare_address, succeed, text};

pub struct Hub {
    pub replicas: Vec<Replica>,
    pub postgres: Option<Postgres>,
    pub world: World,
}

pub struct Replica {
    pub address: SocketAddr,
    pub process: Child,
}

impl Hub {
    pub fn on_sqlite() -> Self {
        Self::start(World::new(), None)
    }

    pub fn on_postgres() -> Self {
        Self::start(World::new(), Some(Postgres::start()))
    }

    pub fn start(world: World, postgres: Option<Postgres>) -> Self {
        let mut hub = Self { replicas: Vec::new(), postgres, world };
        hub.add_replica(spare_address());
        hub
    }

    pub fn add_replica(&mut self, address: SocketAddr) {
        let log = File::options().create(true).append(true).open(self.world.home.join("hub.log")).unwrap();
        let process = self.command(&["hub", "--listen", &address.to_string()]).stderr(log).spawn().unwrap();
        self.replicas.push(Replica { address, process });
        let visitor = Api { url: format!("http://{address}"), token: String::new() };
        eventually("the hub's start", || {
            visitor.try_call("GET", "/health", "").filter(|(status, _)| *status == 200)
        });
    }

    /// Returns its address, once it has exited.
    pub fn end_replica(&mut self, index: usize, signal_name: &str) -> SocketAddr {
        let mut replica = self.replicas.remove(index);
        signal(replica.process.id(), signal_name);
        let status = replica.process.wait().unwrap();
        assert!(status.success() || signal_name == "KILL", "{status}");
        replica.address
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.world.command(args);
        command.envs(self.postgres.iter().map(|postgres| ("HOLDPOINT_DATABASE", postgres.url())));
        command
    }

    pub fn ok(&self, args: &[&str]) -> String {
        succeed(&mut self.command(args))
    }

    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat())).unwrap()
    }

    pub fn add_person(&self, name: &str) -> Api {
        Api::at(&text(&self.json(&["people", "add", name])["url"]))
    }

    pub fn add_machine(&self, name: &str, owner: &str) -> String {
        text(&self.json(&["machines", "add", name, "--owner", owner])["code"])
    }

    pub fn joined(&self, name: &str, owner: &str) -> World {
        joined(&self.add_machine(name, owner))
    }

    pub fn log(&self) -> String {
        self.world.read(self.world.home.join("hub.log"))
    }

    /// Its database and every file that it has written.
    pub fn everything_stored(&self) -> String {
        let files =
            self.world.sh("find \"$HOLDPOINT_HOME\" -type f -exec cat {} + 2>/dev/null | tr -cd '[:print:]'");
        files + &self.log() + &self.postgres.as_ref().map(Postgres::dump).unwrap_or_default()
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn joined(code: &str) -> World {
    let world = World::new();
    world.ok(&["join", code]);
    world
}

/// Someone who calls an inbox's API with their token.
#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub token: String,
}

impl Api {
    pub fn at(sign_in_url: &str) -> Self {
        let (url, token) = sign_in_url.trim().split_once("/sign-in?token=").unwrap();
        Self { url: url.into(), token: token.into() }
    }

    /// With a machine's token in place of a person's.
    pub fn of_machine(code: &str) -> Self {
        use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
        let code: Value =
            serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(&code[4..]).unwrap()).unwrap();
        Self { url: text(&code["address"]), token: text(&code["token"]) }
    }

    pub fn request(&self, method: &str, path: &str) -> ureq::http::request::Builder {
        let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        request.header("authorization", format!("Bearer {}", self.token)).header("holdpoint-protocol", "1")
    }

    pub fn send(
        request: ureq::http::request::Builder,
        body: &str,
    ) -> Option<ureq::http::Response<ureq::Body>> {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0);
        ureq::Agent::from(config.build()).run(request.body(body).unwrap()).ok()
    }

    /// `None` if the connection failed. A body that is not JSON comes as a string.
    pub fn try_call(&self, method: &str, path: &str, body: &str) -> Option<(u16, Value)> {
        let mut response = Self::send(self.request(method, path), body)?;
        let body = response.body_mut().read_to_string().ok()?;
        Some((response.status().as_u16(), serde_json::from_str(&body).unwrap_or(Value::String(body))))
    }

    pub fn post(&self, path: &str, body: &Value) -> (u16, Value) {
        self.try_call("POST", path, &body.to_string()).unwrap()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        let (status, body) = self.try_call("GET", path, "").unwrap();
        assert_eq!(status, 200, "{body}");
        body
    }

    pub fn status_of(&self, path: &str) -> u16 {
        self.try_call("GET", path, "").unwrap().0
    }

    /// Waits until the list at `path` has `count` items.
    #[track_caller]
    pub fn list_of(&self, path: &str, count: usize) -> Vec<Value> {
        eventually(&format!("{count} in {path}"), || {
            self.get(path).as_array().filter(|list| list.len() == count).cloned()
        })
    }

    #[track_caller]
    pub fn pending(&self, count: usize) -> Vec<Value> {
        self.list_of("/v1/requests", count)
    }

    pub fn decide(&self, id: &str, decision: &str) -> (u16, Value) {
        self.post(&format!("/v1/requests/{id}/decision"), &json!({"decision": decision}))
    }
}
