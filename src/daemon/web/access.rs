//! Who gets in. Any local user and any web page can reach a loopback port, so every request must
//! name our host, come from our origin and carry the token.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{assets, views};
use crate::daemon::api::Caller;
use crate::daemon::refusal::Refusal;
use crate::model::text;
use crate::state::Paths;
use crate::state::inbox::{self, Inbox};

/// The longest that browsers keep a cookie, in seconds.
const COOKIE_LASTS: u32 = 400 * 86_400;

pub struct Access {
    paths: Paths,
    inbox: Inbox,
    /// Cookies ignore ports, so each inbox on a host needs a name of its own.
    cookie: String,
    policy: String,
}

pub async fn admit(State(access): State<Arc<Access>>, mut request: Request, next: Next) -> Response {
    let mut response = match access.turn_away(&request) {
        Some(response) => response,
        None => {
            request.extensions_mut().insert(Caller { name: "web", pid: None });
            next.run(request).await
        }
    };
    for (name, value) in [
        ("content-security-policy", access.policy.as_str()),
        ("cache-control", "no-store"),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
    ] {
        response
            .headers_mut()
            .extend(HeaderValue::from_str(value).map(|value| (HeaderName::from_static(name), value)));
    }
    response
}

impl Access {
    pub fn new(paths: Paths, inbox: Inbox) -> Self {
        // The signed-out page may fetch nothing, so it carries the stylesheet inline.
        let style = BASE64_STANDARD.encode(Sha256::digest(assets::BASE_STYLE));
        let policy = format!(
            "default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{style}'; img-src 'self'; \
             connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
        );
        Self { paths, cookie: format!("holdpoint-{:.8}", text::sha256(&inbox.token)), inbox, policy }
    }

    /// The response to a request that goes no further.
    fn turn_away(&self, request: &Request) -> Option<Response> {
        let headers = request.headers();
        let host = value(headers, header::HOST).unwrap_or_default().to_ascii_lowercase();
        let refuse = |why: &str| Some(Refusal::Forbidden(why.to_owned()).into_response());
        if !self.is_our_host(&host) {
            return refuse(
                "the inbox does not answer to this host; to use it, set `public_url` in config.toml",
            );
        }
        if headers.get(header::ORIGIN).is_some_and(|origin| !self.is_our_origin(origin, &host)) {
            return refuse("the inbox takes no requests from other sites");
        }
        if request.method() == Method::GET && request.uri().path() == "/sign-in" {
            return Some(self.sign_in(request, &host));
        }
        (!self.has_token(headers)).then(|| signed_out(headers))
    }

    /// Any port will do, as an SSH tunnel has its own. It is a name that could be rebound to us.
    fn is_our_host(&self, host: &str) -> bool {
        let is_ours = |ip: IpAddr| ip.is_loopback() || ip == self.inbox.address.ip();
        let is_local =
            |name: &str| name == "localhost" || name.trim_matches(['[', ']']).parse().is_ok_and(is_ours);
        host.parse::<Authority>().is_ok_and(|authority| is_local(authority.host()))
            || self.inbox.public_url.as_ref().is_some_and(|public| public.host == host)
    }

    /// Here the port matters: to `SameSite`, a development server on this host is the same site.
    fn is_our_origin(&self, origin: &HeaderValue, host: &str) -> bool {
        match &self.inbox.public_url {
            Some(public) if *origin == String::from(public.clone()) => true,
            Some(public) if public.host == host => false,
            _ => *origin == format!("http://{host}"),
        }
    }

    fn has_token(&self, headers: &HeaderMap) -> bool {
        let bearer = value(headers, header::AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        // Other servers on this host set cookies too, and theirs need not be ASCII.
        let jar = headers
            .get(header::COOKIE)
            .map(|jar| String::from_utf8_lossy(jar.as_bytes()))
            .unwrap_or_default();
        let cookies = jar.split(';').filter_map(|cookie| cookie.trim().split_once('='));
        cookies
            .filter(|(name, _)| *name == self.cookie)
            .chain(bearer)
            .any(|(_, token)| inbox::is_same_secret(&self.inbox.token, token))
    }

    /// Trades the token or a ticket for the cookie, and takes it out of the address bar.
    fn sign_in(&self, request: &Request, host: &str) -> Response {
        #[derive(Deserialize)]
        struct SignIn {
            token: String,
        }

        let is_good = Query::try_from_uri(request.uri()).is_ok_and(|Query(SignIn { token })| {
            inbox::is_same_secret(&self.inbox.token, &token) || inbox::redeem(&self.paths, &token)
        });
        if !is_good && !self.has_token(request.headers()) {
            return signed_out(request.headers());
        }
        let is_https =
            self.inbox.public_url.as_ref().is_some_and(|public| public.https && public.host == host);
        let secure = if is_https { "; Secure" } else { "" };
        // Lax, so that a link in a chat message opens signed in. No GET changes anything.
        let cookie = format!(
            "{}={}; Path=/; Max-Age={COOKIE_LASTS}; HttpOnly; SameSite=Lax{secure}",
            self.cookie, self.inbox.token
        );
        ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response()
    }
}

fn signed_out(headers: &HeaderMap) -> Response {
    let body = if wants_page(headers) {
        views::page::signed_out().into_response()
    } else {
        Json(json!({"error": "the token is missing or wrong; run `holdpoint inbox` to sign in"}))
            .into_response()
    };
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], body).into_response()
}

pub fn wants_page(headers: &HeaderMap) -> bool {
    value(headers, header::ACCEPT).is_some_and(|accept| accept.contains("text/html"))
}

fn value(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}
