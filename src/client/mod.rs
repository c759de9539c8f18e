//! Talks to the daemon, and starts it.

mod agents;
mod events;
mod failure;
pub mod launch;
pub mod link;
pub mod team_policy;
mod transport;

use std::io::{BufReader, Read};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{self, Method};

pub use self::failure::Failure;
pub use self::transport::ANSWER_TIMEOUT;
use crate::checkpoint::{News, Question};
use crate::model::link::UndoForm;
use crate::model::{DecisionForm, Draft, Ending, Parked, Request, UndoOutcome, Wait};
use crate::state::instance::{self, DaemonStatus, Instance, NONCE_HEADER};
use crate::state::{Paths, join, notes};

/// For what the daemon may have to pass on to another machine, and wait for.
const RELAY_TIMEOUT: Duration = Duration::from_secs(12);

pub struct Client {
    agent: ureq::Agent,
    nonce: String,
    paths: Paths,
}

impl Client {
    /// Starts the daemon if none runs, or if an older one does.
    pub fn start(paths: &Paths) -> Result<Self> {
        Ok(Self::to(paths, launch::ensure(paths)?))
    }

    /// The daemon that is running, of whatever build.
    pub fn running(paths: &Paths) -> Option<Self> {
        Instance::running(paths).map(|instance| Self::to(paths, instance))
    }

    /// `None` if nothing can be pending, which spares starting a daemon just to hear so.
    pub fn if_pending(paths: &Paths) -> Result<Option<Self>> {
        let worth_asking =
            Instance::running(paths).is_some() || notes::any_deferred(paths) || join::has_machines(paths);
        worth_asking.then(|| Self::start(paths)).transpose()
    }

    /// For a request by id, which can exist only if a daemon has run before.
    pub fn for_request(paths: &Paths, id: &str) -> Result<Self> {
        ensure!(instance::database(paths).exists(), "there is no request {id:?}; nothing has been held yet");
        Self::start(paths)
    }

    fn to(paths: &Paths, instance: Instance) -> Self {
        Self { agent: transport::agent(instance::socket(paths)), nonce: instance.nonce, paths: paths.clone() }
    }

    pub fn status(&self) -> Result<DaemonStatus, Failure> {
        self.get("/v1/status")
    }

    pub fn pending(&self) -> Result<Vec<Request>, Failure> {
        self.get_from_any("/v1/requests")
    }

    pub fn request(&self, id: &str) -> Result<Request, Failure> {
        self.get_from_any(&request_path("/v1", id)?)
    }

    pub fn decide(&self, id: &str, form: &DecisionForm) -> Result<Request, Failure> {
        self.post(&format!("{}/decision", request_path("/v1", id)?), form, self.acting_timeout())
    }

    pub fn park(&self, draft: &Draft) -> Result<Parked, Failure> {
        self.post("/internal/requests", draft, ANSWER_TIMEOUT)
    }

    /// Returns when the request is no longer pending, or the time is up.
    pub fn wait(&self, id: &str, wait: Wait) -> Result<Parked, Failure> {
        self.post(&format!("{}/wait", request_path("/internal", id)?), &wait, wait.time + ANSWER_TIMEOUT)
    }

    pub fn close(&self, id: &str, ending: &Ending) -> Result<(), Failure> {
        self.post(&format!("{}/close", request_path("/internal", id)?), ending, ANSWER_TIMEOUT)
    }

    /// Records that a rule denies the call as it was approved.
    pub fn overrule(&self, id: &str, reason: &str) -> Result<(), Failure> {
        self.post(&format!("{}/overrule", request_path("/internal", id)?), &reason, ANSWER_TIMEOUT)
    }

    /// Adds the request's rule to the config, and approves the request if it is pending.
    pub fn stop_asking(&self, seen: &Request) -> Result<Request, Failure> {
        let body = serde_json::json!({"rule": seen.asked.rule});
        self.post(&format!("{}/stop-asking", request_path("/v1", &seen.id)?), &body, self.acting_timeout())
    }

    /// Has the daemon approve the pending requests that grants now cover, and returns them.
    pub fn apply_grants(&self) -> Result<Vec<Request>, Failure> {
        self.post("/internal/grants/apply", &(), ANSWER_TIMEOUT)
    }

    /// Has the daemon exchange grants with the hub, if there is one. Says whether the two now agree. If not, the
    /// daemon goes on trying.
    pub fn exchange_grants(paths: &Paths) -> bool {
        let exchange = |client: Self| client.post("/internal/grants/exchange", &(), ANSWER_TIMEOUT).ok();
        join::has_hub(paths) && Self::start(paths).ok().and_then(exchange) == Some(true)
    }

    /// What has changed in a large tree. `None` if the daemon cannot watch it.
    pub fn watch(&self, question: &Question) -> Result<Option<News>, Failure> {
        // A scan would be quicker than a longer wait.
        self.post("/internal/watch", question, Duration::from_secs(1))
    }

    /// Has the inbox and the channels show the notice of this entry of the timeline.
    pub fn announce_loss(&self, id: &str) -> Result<(), Failure> {
        self.post("/internal/losses", &id, ANSWER_TIMEOUT)
    }

    /// Takes back an entry of another machine's timeline.
    pub fn undo(&self, id: &str, what: &UndoForm) -> Result<UndoOutcome, Failure> {
        self.post(&format!("/internal/losses/{id}/undo"), what, Duration::from_mins(1))
    }

    /// Has the daemon see what this process has changed in its database.
    pub fn reload(&self) -> Result<(), Failure> {
        self.post("/internal/reload", &(), ANSWER_TIMEOUT)
    }

    fn acting_timeout(&self) -> Duration {
        if join::has_machines(&self.paths) { RELAY_TIMEOUT } else { ANSWER_TIMEOUT }
    }

    pub fn dismiss_loss(&self, id: &str) -> Result<(), Failure> {
        self.post(&format!("/internal/losses/{id}/dismiss"), &(), self.acting_timeout())
    }

    /// Has any open inbox drop the notices that no longer stand. One that misses this is merely out of date.
    pub fn refresh_losses(paths: &Paths) {
        if let Some(client) = Self::running(paths) {
            let _: Result<(), _> = client.post("/internal/losses/refresh", &(), ANSWER_TIMEOUT);
        }
    }

    /// Has the daemon read the channels' settings again.
    pub fn refresh_channels(&self) -> Result<(), Failure> {
        self.post("/internal/channels/refresh", &(), ANSWER_TIMEOUT)
    }

    /// If the daemon is replaced just then, as by an upgrade, its successor has the same requests.
    fn get_from_any<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        match self.get(path) {
            Err(lost @ Failure::Lost(_)) => Self::start(&self.paths).map_err(|_| lost)?.get(path),
            got => got,
        }
    }

    fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        parse(self.send(Method::GET, path, Vec::new(), Some(ANSWER_TIMEOUT))?)
    }

    fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
        timeout: Duration,
    ) -> Result<T, Failure> {
        let body = serde_json::to_vec(body).map_err(|error| Failure::Refused(error.to_string()))?;
        parse(self.send(Method::POST, path, body, Some(timeout))?)
    }

    /// The body of a successful response from our own daemon.
    fn send(
        &self,
        method: Method,
        path: &str,
        body: Vec<u8>,
        timeout: Option<Duration>,
    ) -> Result<impl Read + use<>, Failure> {
        let request = http::Request::builder().method(method).uri(format!("http://holdpoint{path}"));
        let request = request.body(body).map_err(ureq::Error::from)?;
        let response =
            self.agent.run(self.agent.configure_request(request).timeout_global(timeout).build())?;
        match response.headers().get(NONCE_HEADER) {
            Some(nonce) if *nonce == self.nonce => {}
            Some(_) => {
                return Err(Failure::Lost(std::io::Error::other("another daemon has taken its place")));
            }
            None => return Err(Failure::Nonsense("another program is answering on its socket".into())),
        }
        let status = response.status();
        let body = BufReader::new(response.into_body().into_reader());
        if status.is_success() {
            return Ok(body);
        }
        let refusal: Value = parse(body)?;
        Err(Failure::Refused(refusal["error"].as_str().map_or_else(|| status.to_string(), str::to_owned)))
    }
}

fn request_path(prefix: &str, id: &str) -> Result<String, Failure> {
    let is_id = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_id.then(|| format!("{prefix}/requests/{id}")).ok_or_else(|| {
        Failure::Refused(format!(
            "there is no request {id:?}; `holdpoint pending` lists those that are waiting"
        ))
    })
}

fn parse<T: DeserializeOwned>(mut body: impl Read) -> Result<T, Failure> {
    let mut bytes = Vec::new();
    body.read_to_end(&mut bytes).map_err(ureq::Error::from)?;
    serde_json::from_slice(&bytes).map_err(|error| Failure::Nonsense(error.to_string()))
}
