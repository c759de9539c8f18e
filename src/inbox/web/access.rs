//! Authentication, and the security headers of every response.
//!
//! Any local user and any web page can reach a loopback port. So a request must name one of our hosts
//! (against DNS rebinding), come from our origin if it comes from a page, and carry a [`Credential`].
//!
//! There are two credentials because a browser sends a host's cookies to all of its ports, so an agent's
//! development server can get ours. The cookie is therefore only a hash of the token: it opens the pages,
//! reads only what has its secrets masked, and changes nothing. The token itself stays in the browser's
//! storage, which is separate for each port, and the page's script adds it to its calls.
//!
//! A daemon has one token, its owner's. On a hub each person has their own.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use axum::Json;
use axum::body::Body;
use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::StreamExt;
use maud::Markup;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{assets, views};
use crate::inbox::caller::Caller;
use crate::inbox::limits;
use crate::inbox::refusal::Refusal;
use crate::inbox::role::is_hub;
use crate::inbox::shared::Inbox;
use crate::inbox::store::Credential;
use crate::model::text;
use crate::state::inbox::{cookie_for, is_same_secret, redeem};
use crate::state::inbox_address::PublicUrl;

/// The longest that browsers keep a cookie, in seconds.
const COOKIE_MAX_AGE: u32 = 400 * 86_400;

/// The page sends the token in this header, which leaves `Authorization` to a proxy's own sign-in.
const TOKEN_HEADER: HeaderName = HeaderName::from_static("holdpoint-token");

pub struct Access {
    inbox: Arc<Inbox>,
    /// `None` on a hub.
    token: Option<String>,
    address: SocketAddr,
    public_url: Option<PublicUrl>,
    /// Cookies ignore ports, so each inbox on a host needs a name of its own.
    cookie_name: String,
    content_security_policy: String,
}

pub async fn middleware(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let mut response = access.respond(request, next).await.into_response();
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
    pub fn new(
        inbox: Arc<Inbox>,
        token: Option<String>,
        address: SocketAddr,
        public_url: Option<PublicUrl>,
    ) -> Self {
        // The signed-out page may fetch nothing, so it carries the stylesheet inline.
        let style = BASE64_STANDARD.encode(Sha256::digest(assets::BASE_STYLE));
        let content_security_policy = format!(
            "default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{style}'; img-src 'self'; \
             connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
        );
        let cookie_name = token
            .as_ref()
            .map_or("holdpoint-hub".to_owned(), |token| format!("holdpoint-{:.8}", text::sha256(token)));
        Self { inbox, token, address, public_url, cookie_name, content_security_policy }
    }

    async fn respond(self: &Arc<Self>, mut request: Request, next: Next) -> Result<Response, Refusal> {
        let (headers, uri) = (&request.headers().clone(), request.uri().clone());
        let host = value(headers, header::HOST).unwrap_or_default().to_ascii_lowercase();
        let forbid = |why: &str| Err(Refusal::Forbidden(why.to_owned()));
        if !self.is_our_host(&host) {
            return forbid(
                "the inbox is not served under this host name; to allow it, set `public_url` in config.toml",
            );
        }
        if headers.get(header::ORIGIN).is_some_and(|origin| !self.is_our_origin(origin, &host)) {
            return forbid("the inbox takes no requests from other sites");
        }
        let (is_get, path) = (matches!(*request.method(), Method::GET | Method::HEAD), uri.path());
        if is_get && path == "/sign-in" {
            return self.sign_in(&uri, headers, &host).await;
        }
        // In 0.1.0 the cookie was the token itself. Replace it before another port is sent it again.
        let is_cookie =
            |token: &&String| self.cookies(headers).iter().any(|cookie| is_same_secret(token, cookie));
        if let Some(token) = self.token.as_ref().filter(is_cookie).filter(|_| is_get && wants_page(headers)) {
            return Ok(self.signed_in(&host, token));
        }
        let (needs_masking, (credential, caller)) = match self.identify(headers).await? {
            Some(known @ (Credential::Token(_), _)) => (false, known),
            Some(known) if is_get && path.starts_with("/v1/requests") => (true, known),
            Some(known) if is_get && has_no_secrets(path) => (false, known),
            _ => return Ok(unauthorized(headers, views::page::signed_out)),
        };
        if let Some(person) = caller.person.as_ref().filter(|_| !is_get) {
            self.inbox.limiter.check(person, Instant::now())?;
            request = limits::with_body_read(request).await?;
        }
        request.extensions_mut().insert(caller);
        let response = next.run(request).await;
        match value(response.headers(), header::CONTENT_TYPE) {
            _ if needs_masking => self.masked(response).await,
            Some("text/event-stream") if is_hub() => {
                let end = self.clone().until_signed_out(credential);
                Ok(response.map(|body| Body::from_stream(body.into_data_stream().take_until(end))))
            }
            _ => Ok(response),
        }
    }

    /// Any port will do, as an SSH tunnel has its own. DNS rebinding needs a foreign name, not a port.
    fn is_our_host(&self, host: &str) -> bool {
        let is_ours = |ip: IpAddr| ip.is_loopback() || ip == self.address.ip();
        let is_local =
            |name: &str| name == "localhost" || name.trim_matches(['[', ']']).parse().is_ok_and(is_ours);
        host.parse::<Authority>().is_ok_and(|authority| is_local(authority.host()))
            || self.public_url.as_ref().is_some_and(|public| public.host == host)
    }

    /// Here the port matters: to `SameSite`, a development server on this host is the same site.
    fn is_our_origin(&self, origin: &HeaderValue, host: &str) -> bool {
        match &self.public_url {
            Some(public) if *origin == String::from(public.clone()) => true,
            Some(public) if public.host == host => false,
            _ => *origin == format!("http://{host}"),
        }
    }

    /// The first credential that is good, tokens before cookies, and whose it is.
    async fn identify(&self, headers: &HeaderMap) -> Result<Option<(Credential, Caller)>, Refusal> {
        let bearer = value(headers, header::AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .and_then(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer").then_some(token));
        let tokens = bearer
            .into_iter()
            .chain(value(headers, TOKEN_HEADER))
            .map(|token| Credential::Token(token.into()));
        let offered: Vec<Credential> =
            tokens.chain(self.cookies(headers).into_iter().map(Credential::Cookie)).collect();
        for credential in offered {
            if let Some(caller) = self.caller_with(&credential).await? {
                return Ok(Some((credential, caller)));
            }
        }
        Ok(None)
    }

    async fn caller_with(&self, credential: &Credential) -> Result<Option<Caller>, Refusal> {
        let caller = |person| Caller { by: "web".into(), pid: None, person };
        let Some(token) = &self.token else {
            let credential = credential.clone();
            let person = self.inbox.blocking(move |inbox| inbox.store.person_with(&credential)).await?;
            return Ok(person.map(|person| caller(Some(person))));
        };
        let is_good = match credential {
            Credential::Token(offered) => is_same_secret(token, offered),
            Credential::Cookie(offered) => {
                is_same_secret(&cookie_for(token), offered) || is_same_secret(token, offered)
            }
        };
        Ok(is_good.then(|| caller(None)))
    }

    /// The values of those with our name.
    fn cookies(&self, headers: &HeaderMap) -> Vec<String> {
        // Other servers on this host set cookies too, and theirs need not be ASCII.
        let jar = headers.get(header::COOKIE).map(|jar| String::from_utf8_lossy(jar.as_bytes()));
        let cookies =
            jar.iter().flat_map(|jar| jar.split(';')).filter_map(|each| each.trim().split_once('='));
        cookies
            .filter(|(name, _)| *name == self.cookie_name)
            .map(|(_, value)| value.to_owned())
            .take(4)
            .collect()
    }

    /// Ends a stream when its reader is removed, or the hub shuts down. So does a doubt, as the page reconnects.
    async fn until_signed_out(self: Arc<Self>, credential: Credential) {
        let mut settings = self.inbox.store.changes.settings.subscribe();
        while let Ok(Some(_)) = self.caller_with(&credential).await {
            tokio::select! {
                _ = settings.changed() => {}
                () = self.inbox.closing() => return,
            }
        }
    }

    /// Takes a token or a one-time ticket. The cookie will not do, since the reply holds the token.
    async fn sign_in(
        &self,
        uri: &axum::http::Uri,
        headers: &HeaderMap,
        host: &str,
    ) -> Result<Response, Refusal> {
        #[derive(Deserialize)]
        struct SignIn {
            token: String,
        }

        let offered = Query::try_from_uri(uri).map(|Query(SignIn { token })| token).unwrap_or_default();
        if self.caller_with(&Credential::Token(offered.clone())).await?.is_some() {
            return Ok(self.signed_in(host, &offered));
        }
        if let Some(token) = self.token.as_ref().filter(|_| redeem(&self.inbox.paths, &offered)) {
            return Ok(self.signed_in(host, token));
        }
        let was_signed_in = self.identify(headers).await?.is_some();
        Ok(unauthorized(headers, || views::page::wrong_link(was_signed_in)))
    }

    /// Sets the cookie, and hands the token to `assets/api.js` in the fragment, which no server is sent.
    fn signed_in(&self, host: &str, token: &str) -> Response {
        let is_https = self.public_url.as_ref().is_some_and(|public| public.https && public.host == host);
        let secure = if is_https { "; Secure" } else { "" };
        // Lax, so that a link in a chat message opens signed in.
        let cookie = format!(
            "{}={}; Path=/; Max-Age={COOKIE_MAX_AGE}; HttpOnly; SameSite=Lax{secure}",
            self.cookie_name,
            cookie_for(token)
        );
        ([(header::SET_COOKIE, cookie)], Redirect::to(&format!("/#token={token}"))).into_response()
    }

    /// A response that holds a request or a list of them, with no more in it than a webhook is sent.
    async fn masked(&self, response: Response) -> Result<Response, Refusal> {
        let status = response.status();
        let body =
            axum::body::to_bytes(response.into_body(), usize::MAX).await.map_err(anyhow::Error::from)?;
        let mut body: Value = serde_json::from_slice(&body).map_err(anyhow::Error::from)?;
        let requests = match &mut body {
            Value::Array(requests) => requests.as_mut_slice(),
            request => std::slice::from_mut(request),
        };
        for request in requests {
            request.as_object_mut().and_then(|fields| fields.shift_remove("lost_lines"));
            let (machine, root) =
                (request["machine"].as_str(), request["project_root"].as_str().map(Path::new));
            *request = self.inbox.secrets(machine, root).mask_json(request);
        }
        Ok((status, Json(body)).into_response())
    }
}

/// The pages and their assets, and the routes that give what those pages show.
fn has_no_secrets(path: &str) -> bool {
    let is_page = !path.starts_with("/v1/") && !path.starts_with("/inbox/");
    is_page
        || path.starts_with("/inbox/assets/")
        || ["/v1/status", "/v1/grants", "/v1/timeline"].contains(&path)
}

fn unauthorized(headers: &HeaderMap, page: impl FnOnce() -> Markup) -> Response {
    let body = if wants_page(headers) {
        page().into_response()
    } else {
        let advice = if is_hub() { "open your invitation link" } else { "run `holdpoint inbox`" };
        Json(json!({"error": format!("the token is missing or wrong; {advice} to sign in")})).into_response()
    };
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], body).into_response()
}

pub fn wants_page(headers: &HeaderMap) -> bool {
    value(headers, header::ACCEPT).is_some_and(|accept| accept.contains("text/html"))
}

fn value(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}
