//! Simulated machines, each a thread that speaks the protocol as a daemon does. The benchmark uses this file too.
//!
//! Each keeps the same number of requests waiting: when one is decided, it makes another.
#![allow(dead_code, reason = "the test and the benchmark each use their own share")]

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::time::Duration;
use std::{mem, thread};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::common::hub::{Api, Hub};
use crate::common::{eventually, text, with};

/// A decision, with words that tell it from every other.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Decision {
    pub request: String,
    pub approves: bool,
    pub words: String,
}

impl Decision {
    pub fn random(request: &str) -> Self {
        Self {
            request: request.into(),
            approves: fastrand::bool(),
            words: format!("No{}", fastrand::u64(..)),
        }
    }

    /// The status of the hub's reply, or `None` if the connection broke.
    pub fn send(&self, person: &Client) -> Option<u16> {
        let form = match self.approves {
            true => json!({"decision": "approve", "note": self.words}),
            false => json!({"decision": "deny", "reason": self.words}),
        };
        let reply = person.post(&format!("/v1/requests/{}/decision", self.request), &form.to_string(), 60);
        reply.map(|(status, _)| status)
    }

    pub fn status(&self) -> &'static str {
        if self.approves { "approved" } else { "denied" }
    }
}

/// An [`Api`] that keeps its connection.
pub struct Client(Api, ureq::Agent);

impl Client {
    pub fn new(url: &str, token: &str) -> Self {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.input_buffer_size(64 << 10).output_buffer_size(8 << 10).build().into();
        Self(Api { url: url.into(), token: token.into() }, agent)
    }

    fn post(&self, path: &str, body: &str, seconds: u64) -> Option<(u16, String)> {
        let request = self.1.configure_request(self.0.request("POST", path).body(body).unwrap());
        let mut response =
            self.1.run(request.timeout_global(Some(Duration::from_secs(seconds))).build()).ok()?;
        Some((response.status().as_u16(), response.body_mut().read_to_string().ok()?))
    }

    /// Tries until it succeeds, with a daemon's timeouts and pauses. `None` once `is_over`.
    fn insist(&self, route: &str, body: &str, is_over: &AtomicBool) -> Option<String> {
        let mut pause = 100;
        while !is_over.load(Ordering::Relaxed) {
            match self.post(&format!("/machine/{route}"), body, if route == "wait" { 30 } else { 10 }) {
                Some((200, reply)) => return Some(reply),
                _ => thread::sleep(Duration::from_millis(fastrand::u64(pause / 2..pause))),
            }
            pause = (pause * 2).min(2000);
        }
        None
    }
}

/// Its machines stop when it is dropped.
pub struct Fleet {
    pub machines: Vec<Arc<Machine>>,
    is_over: Arc<AtomicBool>,
}

pub struct Machine {
    pub name: String,
    pub owner: Api,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub waiting: BTreeSet<String>,
    pub decided: BTreeMap<String, Decision>,
    /// The orders that it was sent though it had them already, or that were about another's request.
    pub stray: Vec<Value>,
    /// Whether the hub has all that it has to say.
    pub is_settled: bool,
    epoch: String,
    taken: Vec<String>,
}

impl Fleet {
    /// `count` machines named `prefix` and a number, which go to the `people` in turn.
    pub fn start(
        hub: &Hub,
        (prefix, count): (&str, usize),
        people: &[Api],
        requests_each: usize,
        url_of: impl Fn(usize) -> String,
    ) -> Self {
        let limit = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
        // `machines add` would start a process for each. A machine's token is its name.
        hub.postgres.as_ref().unwrap().sql(&format!(
            "INSERT INTO machines (name, owner, token, keeps_grants, created)
             SELECT '{prefix}' || n, 'person' || n % {}, encode(sha256(CAST('{prefix}' || n AS bytea)), 'hex'), 0, 0
             FROM generate_series(0, {count} - 1) n",
            people.len()
        ));
        let is_over = Arc::new(AtomicBool::new(false));
        let start = |number: usize| {
            let state = State { waiting: (0..requests_each).map(|_| new_id()).collect(), ..State::default() };
            let (name, owner) = (format!("{prefix}{number}"), people[number % people.len()].clone());
            let machine = Arc::new(Machine { name, owner, state: state.into() });
            let (own, client, is_over) =
                (machine.clone(), Client::new(&url_of(number), &machine.name), is_over.clone());
            thread::spawn(move || while own.take_turn(&client, &is_over).is_some() {});
            // A few at a time, as a crowd would only queue until it timed out.
            if number % 20 == 19 {
                machine.settle();
            }
            machine
        };
        let fleet = Self { machines: (0..count).map(start).collect(), is_over };
        fleet.machines.iter().for_each(|machine| machine.settle());
        fleet
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Relaxed);
    }
}

/// Named as `Fleet::start` expects.
pub fn add_people(hub: &Hub, count: usize) -> Vec<Api> {
    (0..count).map(|number| hub.add_person(&format!("person{number}"))).collect()
}

impl Machine {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn settle(&self) {
        eventually(&format!("{} to settle", self.name), || self.state().is_settled.then_some(()));
    }

    /// For one of its waiting requests.
    pub fn random_decision(&self) -> Decision {
        Decision::random(fastrand::choice(&self.state().waiting).unwrap())
    }

    fn take_turn(&self, client: &Client, is_over: &AtomicBool) -> Option<()> {
        let known = {
            let state = self.state();
            let policy = format!("{:x}", Sha256::digest(""));
            json!({"epoch": state.epoch, "commands": state.taken, "policy": policy, "grants": 0})
        };
        let news = client.insist("wait", &known.to_string(), is_over)?;
        let publications = self.state().take(&serde_json::from_str(&news).unwrap());
        for publication in publications {
            assert_eq!(client.insist("publish", &publication, is_over)?, r#"{"refused":[]}"#);
        }
        self.state().is_settled = true;
        Some(())
    }
}

impl State {
    /// Returns what to publish: the results and what has changed, and then the requests that take their place.
    fn take(&mut self, news: &Value) -> Vec<String> {
        let (mut changed, mut results, mut made) = (BTreeSet::new(), Vec::new(), BTreeSet::new());
        let is_new_epoch = mem::replace(&mut self.epoch, text(&news["epoch"])) != self.epoch;
        if is_new_epoch {
            changed.extend(news["pending"].as_array().unwrap().iter().map(text).chain(self.waiting.clone()));
        }
        for order in news["commands"].as_array().unwrap() {
            let (id, decide) = (text(&order["id"]), &order["command"]["decide"]);
            let (request, form) = (text(&decide["request"]), &decide["form"]);
            let approves = form["decision"] == "approve";
            let words = text(&form[if approves { "note" } else { "reason" }]);
            let decision = Decision { request: request.clone(), approves, words };
            if self.waiting.remove(&request) {
                self.decided.insert(request.clone(), decision.clone());
                made.insert(new_id());
            }
            if self.taken.contains(&id) || !self.decided.contains_key(&request) {
                self.stray.push(order.clone());
            }
            results.push(match self.decided.get(&request) == Some(&decision) {
                true => format!(r#"{{"id":"{id}","status":200,"body":{}}}"#, self.copy(&request)),
                false => format!(r#"{{"id":"{id}","status":400,"body":{{"error":"it is not waiting"}}}}"#),
            });
            self.taken.push(id);
            changed.insert(request);
        }
        self.taken.drain(..self.taken.len().saturating_sub(200));
        self.waiting.extend(made.clone());
        let due = [(changed, results, is_new_epoch), (made, Vec::new(), false)];
        let due = due.iter().filter(|(requests, _, is_due)| *is_due || !requests.is_empty());
        let publications: Vec<_> =
            due.map(|(requests, results, _)| self.publication(requests, results)).collect();
        self.is_settled &= publications.is_empty();
        publications
    }

    fn publication(&self, requests: &BTreeSet<String>, results: &[String]) -> String {
        let requests: Vec<String> = requests.iter().map(|id| self.copy(id)).collect();
        let (requests, results, revision) = (requests.join(","), results.join(","), self.decided.len());
        let agent = TEMPLATES["agent"].replace(r#"["REQUEST"]"#, &json!(self.waiting).to_string());
        format!(
            r#"{{"revision":{revision},"requests":[{requests}],"results":[{results}],"agents":[{agent}]}}"#
        )
    }

    fn copy(&self, id: &str) -> String {
        let (status, words) = self.decided.get(id).map_or(("pending", ""), |it| (it.status(), &it.words));
        TEMPLATES[status].replace("REQUEST", id).replace("WORDS", words)
    }
}

/// As text, so that the machines take little of the processor from the hub.
static TEMPLATES: LazyLock<HashMap<&str, String>> = LazyLock::new(|| {
    let sent = include_str!("../../fixtures/v3/publication.json").replace("k7f3q2ab", "REQUEST");
    let sent: Value = serde_json::from_str(&sent).unwrap();
    let request = &sent["requests"][0];
    let decided = |status, decision| {
        let at = &request["created_at"];
        (
            status,
            with(
                request,
                json!({"status": status, "decision": decision, "decided_by": "web", "decided_at": at}),
            ),
        )
    };
    let templates = [
        ("agent", sent["agents"][0].clone()),
        ("pending", request.clone()),
        decided("approved", json!({"decision": "approve", "scope": "once", "note": "WORDS"})),
        decided("denied", json!({"decision": "deny", "reason": "WORDS"})),
    ];
    templates.map(|(name, json)| (name, json.to_string())).into()
});

fn new_id() -> String {
    std::iter::repeat_with(fastrand::lowercase).take(12).collect()
}
