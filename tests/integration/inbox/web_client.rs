//! A bare HTTP client for the web inbox, which can send any header.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::common::*;

pub struct Inbox {
    pub address: String,
    pub token: String,
}

pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Inbox {
    pub fn of(world: &World) -> Self {
        Self::at(&world.ok(&["inbox", "--print"]))
    }

    pub fn at(url: &str) -> Self {
        let parts = url.trim().strip_prefix("http://").and_then(|url| url.split_once("/sign-in?token="));
        let (address, token) = parts.expect("a sign-in URL");
        Self { address: address.into(), token: token.into() }
    }

    /// `line` is a method and a path. The host is the inbox's own unless a header says otherwise.
    pub fn send(&self, line: &str, headers: &[&str], body: &str) -> Response {
        let own = format!("Host: {}", self.address);
        let host = headers.iter().all(|header| !header.starts_with("Host:")).then_some(own.as_str());
        let headers: String =
            headers.iter().copied().chain(host).map(|header| format!("{header}\r\n")).collect();
        let request = format!("{line} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        let (mut stream, mut response) =
            (TcpStream::connect(&self.address).expect("a listener"), String::new());
        stream
            .write_all(request.as_bytes())
            .and_then(|()| stream.read_to_string(&mut response))
            .expect("a response");
        let (head, body) = response.split_once("\r\n\r\n").expect("a head");
        Response { status: head[9..12].parse().expect("a status"), head: head.into(), body: body.into() }
    }

    pub fn get(&self, path: &str, headers: &[&str]) -> Response {
        self.send(&format!("GET {path}"), headers, "")
    }

    pub fn sign_in(&self, headers: &[&str]) -> Response {
        self.get(&format!("/sign-in?token={}", self.token), headers)
    }

    pub fn bearer(&self) -> String {
        format!("Authorization: Bearer {}", self.token)
    }
}

impl Response {
    /// The header that a browser would send back.
    pub fn cookie(&self) -> String {
        let set = self.head.lines().find_map(|line| line.strip_prefix("set-cookie: ")?.split(';').next());
        format!("Cookie: theme=é; {}", set.expect("a cookie"))
    }
}
