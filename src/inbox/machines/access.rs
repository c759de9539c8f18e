//! Lets a machine in by its token, and signs what it is told.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use super::key::signing_key;
use crate::inbox::limits;
use crate::inbox::refusal::Refusal;
use crate::inbox::shared::Inbox;
use crate::inbox::store::{Link, Machine};
use crate::model::link::{PROTOCOL, header, signed_text};
use crate::model::text;

/// Kept with a request that waits, so that it can be checked again.
#[derive(Clone)]
pub struct Token(pub String);

pub async fn middleware(
    State(inbox): State<Arc<Inbox>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let headers = request.headers();
    let token = Token(value(headers, AUTHORIZATION.as_str()).trim_start_matches("Bearer ").to_owned());
    let machine = machine(&inbox, &token).await?;
    inbox.limiter.check(&format!("the machine {}", machine.name), Instant::now())?;
    check_protocol(value(headers, header::PROTOCOL))?;
    // From the token, so that no machine can name another's link.
    let id = text::sha256(format!("{} {}", token.0, value(headers, header::DAEMON)));
    let link = Link { id, machine, version: text::one_line(value(headers, header::VERSION), 40) };
    let nonce = value(headers, header::NONCE).to_owned();

    let mut request = limits::with_body_read(request).await?;
    request.extensions_mut().insert(link);
    request.extensions_mut().insert(token.clone());
    let (parts, body) = next.run(request).await.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.map_err(anyhow::Error::from)?;
    let key = inbox.machines.key.get().filter(|_| parts.status.is_success());
    let signature = key.map(|key| key.sign(&signed_text(&token.0, &nonce, &body)));
    let signature =
        signature.map(|signature| [(header::SIGNATURE, BASE64_URL_SAFE_NO_PAD.encode(signature))]);
    Ok((parts, signature, body).into_response())
}

pub async fn machine(inbox: &Arc<Inbox>, Token(token): &Token) -> Result<Machine, Refusal> {
    let token = token.clone();
    let find = move |inbox: &Inbox| {
        let machine = inbox.store.machine_with(&token)?;
        if machine.is_some() && inbox.machines.key.get().is_none() {
            let _ = inbox.machines.key.set(signing_key(&inbox.store)?);
        }
        anyhow::Ok(machine)
    };
    inbox.blocking(find).await?.ok_or_else(|| {
        Refusal::Unauthorized(
            "this machine is unknown or was removed; get a new code with `holdpoint machines add`".into(),
        )
    })
}

fn check_protocol(spoken: &str) -> Result<(), Refusal> {
    let (version, spoken) = (env!("CARGO_PKG_VERSION"), spoken.parse().unwrap_or(0));
    let advice = match PROTOCOL.cmp(&spoken) {
        std::cmp::Ordering::Equal => return Ok(()),
        std::cmp::Ordering::Greater => format!("upgrade holdpoint on this machine to {version}"),
        std::cmp::Ordering::Less => format!("upgrade the inbox, which runs holdpoint {version}"),
    };
    Err(Refusal::Invalid(format!(
        "this machine speaks protocol {spoken}, and the inbox {PROTOCOL}; {advice}"
    )))
}

fn value<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
