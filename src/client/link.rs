//! Calls the inbox that this machine has joined, and believes only what that inbox has signed.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::signature::{ED25519, UnparsedPublicKey};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{Request, StatusCode};

use super::transport;
use crate::model::link::{
    self, GrantChanges, Known, News, Publication, Receipt, StandingGrants, Welcome, header,
};
use crate::model::text;
use crate::state::join::Code;
use crate::{outbound, state};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct LinkClient {
    code: Code,
    agent: ureq::Agent,
    base: String,
    daemon: String,
}

#[derive(Debug)]
struct Refused(StatusCode, String);

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.1)
    }
}

impl std::error::Error for Refused {}

/// Whether the inbox no longer knows this machine.
pub fn is_shut_out(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Refused(StatusCode::UNAUTHORIZED, _)))
}

impl LinkClient {
    /// `daemon` tells this machine's daemon from others with the same code. Only `hello` needs none.
    pub fn new(code: Code, daemon: &str) -> Result<Self> {
        let (agent, base) = match code.socket() {
            Some(socket) => (transport::agent(socket), "http://holdpoint".to_owned()),
            None => (outbound::agent(&code.address)?, code.address.trim_end_matches('/').to_owned()),
        };
        Ok(Self { code, agent, base, daemon: daemon.to_owned() })
    }

    /// A hook may be waiting on this, so it gives up soon.
    pub fn hello(&self) -> Result<Welcome> {
        self.call("hello", &(), CONNECT_TIMEOUT)
    }

    pub fn publish(&self, publication: &Publication) -> Result<Receipt> {
        self.call("publish", publication, TIMEOUT)
    }

    /// Returns when there is news, or after a while without any.
    pub fn wait(&self, known: &Known) -> Result<News> {
        self.call("wait", known, link::POLL + TIMEOUT)
    }

    pub fn exchange_grants(&self, changes: &GrantChanges) -> Result<StandingGrants> {
        self.call("grants", changes, TIMEOUT)
    }

    pub fn token_hash(&self) -> String {
        text::sha256(&self.code.token)
    }

    pub fn leave(&self) -> Result<()> {
        self.call("leave", &(), CONNECT_TIMEOUT)
    }

    /// Posts to one of the routes for machines.
    pub fn call<T: DeserializeOwned>(
        &self,
        route: &str,
        body: &impl Serialize,
        timeout: Duration,
    ) -> Result<T> {
        let (place, nonce) = (self.code.place(), state::new_token()?);
        let request = Request::post(format!("{}/machine/{route}", self.base))
            .header("authorization", format!("Bearer {}", self.code.token))
            .header("content-type", "application/json")
            .header(header::PROTOCOL, link::PROTOCOL)
            .header(header::VERSION, env!("CARGO_PKG_VERSION"))
            .header(header::DAEMON, &self.daemon)
            .header(header::NONCE, &nonce)
            .body(serde_json::to_vec(body)?)?;
        let request = self.agent.configure_request(request).timeout_connect(Some(CONNECT_TIMEOUT));
        let unreachable = |error: ureq::Error| {
            let advice = match error.to_string().contains("UnknownIssuer") {
                true => {
                    "; if a private CA has signed it, add that to this machine's certificates, or name its file in SSL_CERT_FILE"
                }
                false => "",
            };
            anyhow!("cannot reach the inbox at {place}: {error}{advice}")
        };
        let mut response =
            self.agent.run(request.timeout_global(Some(timeout)).build()).map_err(unreachable)?;
        let body = response.body_mut().read_to_vec().map_err(unreachable)?;

        if !response.status().is_success() {
            let why = format!("the inbox at {place} {}", refusal(response.status(), &body));
            return Err(Refused(response.status(), why).into());
        }
        let decode = |text: &[u8]| BASE64_URL_SAFE_NO_PAD.decode(text).unwrap_or_default();
        let signature = response.headers().get(header::SIGNATURE).map(|value| decode(value.as_bytes()));
        UnparsedPublicKey::new(&ED25519, decode(self.code.key.as_bytes()))
            .verify(&link::signed_text(&self.code.token, &nonce, &body), &signature.unwrap_or_default())
            .map_err(|_| anyhow!("what answers at {place} is not the inbox that made this machine's code"))?;
        serde_json::from_slice(&body)
            .context("the inbox's reply cannot be read; upgrade holdpoint on this machine")
    }
}

fn refusal(status: StatusCode, body: &[u8]) -> String {
    match serde_json::from_slice::<Value>(body).unwrap_or_default()["error"].as_str() {
        Some(why) => format!("says: {}", text::one_line(why, 300)),
        None => format!("answers {status}"),
    }
}
