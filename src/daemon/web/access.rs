//! Authentication, and the security headers of every response.
//!
//! Any local user and any web page can reach a loopback port. So a request must name one of our hosts
//! (against DNS rebinding), come from our origin if it comes from a page, and carry a [`Credential`].
//!
//! There are two credentials because a browser sends a host's cookies to all of its ports, so an agent's
//! development server can get ours. The cookie is therefore only a hash of the token: it opens the pages,
//! reads only what has its secrets masked, and changes nothing. The token itself stays in the browser's
//! storage, which is separate for each port, and the page's script adds it to its calls.

use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::Markup;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{assets, views};
use crate::daemon::api::Caller;
use crate::daemon::refusal::Refusal;
use crate::model::text;
use crate::state::inbox::{self, Inbox, is_same_secret};
use crate::state::{Paths, env_files};

/// The longest that browsers keep a cookie, in seconds.
const COOKIE_MAX_AGE: u32 = 400 * 86_400;

/// The page sends the token in this header, which leaves `Authorization` to a proxy's own sign-in.
const TOKEN_HEADER: HeaderName = HeaderName::from_static("holdpoint-token");

pub struct Access {
    paths: Paths,
    inbox: Inbox,
    /// Cookies ignore ports, so each inbox on a host needs a name of its own.
    cookie_name: String,
    cookie_value: String,
    content_security_policy: String,
}

enum Credential {
    Token,
    Cookie,
}

pub async fn middleware(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let mut response = access.respond(request, next).await;
    for (name, value) in [
        ("content-security-policy", access.content_security_policy.as_str()),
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
        let content_security_policy = format!(
            "default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{style}'; img-src 'self'; \
             connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
        );
        Self {
            paths,
            cookie_name: format!("holdpoint-{:.8}", text::sha256(&inbox.token)),
            cookie_value: text::sha256(format!("cookie {}", inbox.token)),
            content_security_policy,
            inbox,
        }
    }

    async fn respond(&self, mut request: Request, next: Next) -> Response {
        let headers = request.headers();
        let host = value(headers, header::HOST).unwrap_or_default().to_ascii_lowercase();
        let forbid = |why: &str| Refusal::Forbidden(why.to_owned()).into_response();
        if !self.is_our_host(&host) {
            return forbid(
                "the inbox is not served under this host name; to allow it, set `public_url` in config.toml",
            );
        }
        if headers.get(header::ORIGIN).is_some_and(|origin| !self.is_our_origin(origin, &host)) {
            return forbid("the inbox takes no requests from other sites");
        }
        let (is_get, path) = (matches!(*request.method(), Method::GET | Method::HEAD), request.uri().path());
        if is_get && path == "/sign-in" {
            return self.sign_in(&request, &host);
        }
        // In 0.1.0 the cookie was the token itself. Replace it before another port is sent it again.
        if is_get && wants_page(headers) && self.has_cookie(headers, &self.inbox.token) {
            return self.signed_in(&host);
        }
        let needs_masking = match self.credential(headers) {
            Some(Credential::Token) => false,
            Some(Credential::Cookie) if is_get && path.starts_with("/v1/requests") => true,
            Some(Credential::Cookie) if is_get && has_no_secrets(path) => false,
            _ => return unauthorized(headers, views::page::signed_out),
        };
        request.extensions_mut().insert(Caller { name: "web", pid: None });
        let response = next.run(request).await;
        if needs_masking { masked(response).await.into_response() } else { response }
    }

    /// Any port will do, as an SSH tunnel has its own. DNS rebinding needs a foreign name, not a port.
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

    fn credential(&self, headers: &HeaderMap) -> Option<Credential> {
        let bearer = value(headers, header::AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .and_then(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer").then_some(token));
        let mut offered = bearer.into_iter().chain(value(headers, TOKEN_HEADER));
        if offered.any(|token| is_same_secret(&self.inbox.token, token)) {
            return Some(Credential::Token);
        }
        let has_cookie =
            [&self.cookie_value, &self.inbox.token].iter().any(|each| self.has_cookie(headers, each));
        has_cookie.then_some(Credential::Cookie)
    }

    fn has_cookie(&self, headers: &HeaderMap, expected: &str) -> bool {
        // Other servers on this host set cookies too, and theirs need not be ASCII.
        let jar = headers.get(header::COOKIE).map(|jar| String::from_utf8_lossy(jar.as_bytes()));
        let mut cookies =
            jar.iter().flat_map(|jar| jar.split(';')).filter_map(|each| each.trim().split_once('='));
        cookies.any(|(name, value)| name == self.cookie_name && is_same_secret(expected, value))
    }

    /// Takes the token or a one-time ticket. The cookie will not do, since the reply holds the token.
    fn sign_in(&self, request: &Request, host: &str) -> Response {
        #[derive(Deserialize)]
        struct SignIn {
            token: String,
        }

        let is_valid = Query::try_from_uri(request.uri()).is_ok_and(|Query(SignIn { token })| {
            is_same_secret(&self.inbox.token, &token) || inbox::redeem(&self.paths, &token)
        });
        if is_valid {
            return self.signed_in(host);
        }
        let was_signed_in = self.credential(request.headers()).is_some();
        unauthorized(request.headers(), || views::page::wrong_link(was_signed_in))
    }

    /// Sets the cookie, and hands the token to `assets/api.js` in the fragment, which no server is sent.
    fn signed_in(&self, host: &str) -> Response {
        let is_https =
            self.inbox.public_url.as_ref().is_some_and(|public| public.https && public.host == host);
        let secure = if is_https { "; Secure" } else { "" };
        // Lax, so that a link in a chat message opens signed in.
        let cookie = format!(
            "{}={}; Path=/; Max-Age={COOKIE_MAX_AGE}; HttpOnly; SameSite=Lax{secure}",
            self.cookie_name, self.cookie_value
        );
        ([(header::SET_COOKIE, cookie)], Redirect::to(&format!("/#token={}", self.inbox.token)))
            .into_response()
    }
}

/// The pages and their assets, and the routes that give what those pages show.
fn has_no_secrets(path: &str) -> bool {
    let is_page = !path.starts_with("/v1/") && !path.starts_with("/inbox/");
    is_page
        || path.starts_with("/inbox/assets/")
        || ["/v1/status", "/v1/grants", "/v1/timeline"].contains(&path)
}

/// A response that holds a request or a list of them, with no more in it than a webhook is sent.
async fn masked(response: Response) -> Result<Response, Refusal> {
    let status = response.status();
    let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.map_err(anyhow::Error::from)?;
    let mut body: Value = serde_json::from_slice(&body).map_err(anyhow::Error::from)?;
    let requests = match &mut body {
        Value::Array(requests) => requests.as_mut_slice(),
        request => std::slice::from_mut(request),
    };
    for request in requests {
        request.as_object_mut().and_then(|fields| fields.shift_remove("lost_lines"));
        *request = env_files::secrets(request["project_root"].as_str().map(Path::new)).mask_json(request);
    }
    Ok((status, Json(body)).into_response())
}

fn unauthorized(headers: &HeaderMap, page: impl FnOnce() -> Markup) -> Response {
    let body = if wants_page(headers) {
        page().into_response()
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
