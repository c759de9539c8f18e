//! Who gets into the web inbox.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::web_client::{Inbox, Response};
use crate::common::*;

#[test]
fn nothing_is_served_without_the_token() {
    let world = World::new();
    let (mut hook, id) = world.park(&world.bash("git reset --hard"));
    let inbox = Inbox::of(&world);
    assert!(inbox.address.starts_with("127.0.0.1:"));
    let (page, decision) = (format!("GET /requests/{id}"), format!("POST /v1/requests/{id}/decision"));
    let wrong_cookie = inbox.sign_in(&[]).cookie() + "x";
    for line in [
        "GET /",
        "GET /history",
        "GET /timeline",
        "GET /timeline/a",
        "GET /v1/timeline",
        "GET /inbox/diff/a?path=b",
        "POST /inbox/dismiss/a",
        "GET /grants",
        "GET /v1/requests",
        "GET /v1/events",
        "GET /inbox/events",
        "GET /inbox/assets/main.js",
        "POST /inbox/undo/a",
        "GET /inbox/requests/a",
        "POST /inbox/requests/a/decision",
        "GET /sign-in",
        "GET /sign-in?token=",
        &page,
        &decision,
    ] {
        for header in ["Accept: text/html", "Authorization: Bearer wrong", &wrong_cookie] {
            let response = inbox.send(line, &[header], r#"{"decision": "approve"}"#);
            assert_eq!(response.status, 401, "{line} with {header}");
            assert_has(&response.body, "holdpoint inbox");
            assert!(!response.head.contains("set-cookie") && !response.body.contains(&inbox.token));
        }
    }
    assert!(hook.is_waiting());
    assert_eq!(inbox.send(&decision, &[&inbox.bearer()], r#"{"decision": "approve"}"#).status, 200);
    hook.finish().assert("allow", "approved by web");
}

#[test]
fn the_cookie_alone_changes_nothing_and_reads_no_secret() {
    let world = World::new();
    let (password, entry) = ("wombat-Turnip-90210-x", world.accident("rm notes/todo.md"));
    world.write(".env", format!("DB_PASSWORD={password}\n"));
    let (mut hook, id) = world.park(&world.bash(&format!("echo {password}; git reset --hard")));
    let inbox = Inbox::of(&world);
    let cookie = inbox.sign_in(&[]).cookie();
    let as_token = format!("Authorization: Bearer {}", cookie.rsplit('=').next().unwrap());
    let origin = format!("Origin: http://{}", inbox.address);
    for line in [
        &*format!("POST /v1/requests/{id}/decision"),
        &format!("POST /inbox/requests/{id}/decision"),
        &format!("POST /inbox/undo/{entry}"),
        &format!("POST /inbox/dismiss/{entry}"),
        "DELETE /v1/grants/a",
        "POST /v1/agents/session-1/messages",
        "POST /v1/agents/session-1/stop",
        "GET /v1/agents",
        "GET /v1/events",
        "GET /inbox/events",
        &format!("GET /inbox/requests/{id}"),
        &format!("GET /inbox/diff/{entry}?path=notes/todo.md"),
        "GET /sign-in",
    ] {
        let response = inbox.send(line, &[&cookie, &as_token, &origin], r#"{"decision": "approve"}"#);
        assert_eq!(response.status, 401, "{line}");
        assert!(!response.head.contains(&inbox.token), "{line}");
    }
    assert!(hook.is_waiting() && !cookie.contains(&inbox.token));

    let (page, request) = (format!("/requests/{id}"), format!("/v1/requests/{id}"));
    let pages = ["/", &page, "/history", "/grants", "/timeline"];
    for path in
        pages.into_iter().chain([&request, "/v1/requests", "/v1/grants", "/v1/timeline", "/v1/status"])
    {
        let Response { status, body, .. } = inbox.get(path, &[&cookie]);
        assert_eq!(status, 200, "{path}");
        assert!(!body.contains(password) && !body.contains("lost_lines"), "{path}: {body}");
    }
    assert_has(&inbox.get(&request, &[&cookie]).body, "git reset --hard");
    let whole = inbox.get(&request, &[&inbox.bearer()]).body;
    assert!(whole.contains(password) && whole.contains("lost_lines"), "{whole}");
}

#[test]
fn a_cookie_from_the_first_release_is_replaced_and_cannot_decide_meanwhile() {
    let world = World::new();
    let (_hook, id) = world.park(&world.bash("git reset --hard"));
    let inbox = Inbox::of(&world);
    let current = inbox.sign_in(&[]).cookie();
    let old = format!("{}={}", current.rsplit_once('=').unwrap().0, inbox.token);
    assert_eq!(inbox.get("/", &[&old, "Accept: text/html"]).cookie(), current);
    let decision = format!("POST /v1/requests/{id}/decision");
    assert_eq!(inbox.send(&decision, &[&old], r#"{"decision": "approve"}"#).status, 401);
}

#[test]
fn signing_out_replaces_the_token_and_keeps_the_port_and_the_requests() {
    let world = World::with_config(&format!("listen = '{}'", spare_address()));
    let (hook, id) = world.park(&world.bash("git reset --hard"));
    let old = Inbox::of(&world);
    let cookie = old.sign_in(&[]).cookie();
    world.configure("");
    world.ok(&["inbox", "--sign-out"]);
    for credential in [cookie, old.bearer()] {
        assert_eq!(old.get("/v1/status", &[&credential]).status, 401);
    }
    let new = Inbox::of(&world);
    assert_eq!(new.address, old.address);
    new.send(&format!("POST /v1/requests/{id}/decision"), &[&new.bearer()], r#"{"decision": "approve"}"#);
    hook.finish().assert("allow", "approved");
}

#[test]
fn a_wrong_sign_in_link_says_so_whether_or_not_the_browser_is_signed_in() {
    let world = World::new();
    let inbox = Inbox::of(&world);
    let cookie = inbox.sign_in(&[]).cookie();
    for (other, is_signed_in) in [("Cookie: a=b", false), (&*cookie, true)] {
        let page = inbox.get("/sign-in?token=wrong", &["Accept: text/html", other]).body;
        assert_has(&page, "This sign-in link does not work");
        assert_eq!(page.contains("still signed in"), is_signed_in);
    }
}

#[test]
fn the_hooks_routes_are_not_served_even_with_the_token() {
    let world = World::new();
    let inbox = Inbox::of(&world);
    assert_eq!(inbox.send("POST /internal/grants/apply", &[&inbox.bearer()], "").status, 404);
}

#[test]
fn the_cookie_and_the_port_outlast_the_daemon() {
    let world = World::with_config(&format!("listen = '{}'", spare_address()));
    let inbox = Inbox::of(&world);
    world.configure("");
    let signed_in = inbox.sign_in(&[]);
    assert_eq!(signed_in.status, 303);
    assert_has(&signed_in.head, "HttpOnly; SameSite=Lax");
    assert_eq!(fs::metadata(world.state.join("inbox.json")).unwrap().permissions().mode() & 0o777, 0o600);
    world.ok(&["daemon", "stop"]);
    assert_eq!(Inbox::of(&world).address, inbox.address);
    let page = inbox.get("/", &[&signed_in.cookie()]);
    assert_eq!(page.status, 200);
    assert_has(&page.head, "content-security-policy: default-src 'none'; script-src 'self';");
}

#[test]
fn another_host_or_origin_is_refused_even_with_the_cookie() {
    let world = World::new();
    let inbox = Inbox::of(&world);
    let cookie = inbox.sign_in(&[]).cookie();
    for (headers, status) in [
        (&["Host: rebound.example"][..], 403),
        (&["Host: localhost.rebound.example"], 403),
        (&["Origin: https://other.example"], 403),
        (&["Origin: http://127.0.0.1:3"], 403),
        (&["Origin: null"], 403),
        (&[&format!("Origin: http://{}", inbox.address)], 200),
        (&["Host: localhost:9", "Origin: http://localhost:9"], 200),
    ] {
        assert_eq!(inbox.get("/v1/requests", &[headers, &[&cookie]].concat()).status, status, "{headers:?}");
    }
}

#[test]
fn a_public_url_takes_effect_at_the_next_sign_in() {
    let world = World::new();
    let inbox = Inbox::of(&world);
    world.configure("public_url = 'https://box.example/'");
    assert_eq!(
        world.ok(&["inbox", "--print"]),
        format!("https://box.example/sign-in?token={}\n", inbox.token)
    );
    let signed_in = inbox.sign_in(&["Host: box.example"]);
    assert_has(&signed_in.head, "; Secure");
    let from = |origin| inbox.get("/", &["Host: box.example", origin, &signed_in.cookie()]).status;
    assert_eq!((from("Origin: https://box.example"), from("Origin: http://box.example")), (200, 403));
}

#[test]
fn a_kept_port_that_is_taken_gives_way_but_a_chosen_one_is_an_error() {
    let world = World::with_config(&format!("listen = '{}'", spare_address()));
    let address = Inbox::of(&world).address;
    world.configure("");
    world.ok(&["daemon", "stop"]);
    let _squatter = TcpListener::bind(&address).unwrap();
    assert_ne!(Inbox::of(&world).address, address);

    world.configure(&format!("listen = '{address}'"));
    let refusal = world.refused(&["inbox", "--print"]);
    assert_has(&refusal, &format!("cannot listen on {address}"));
    assert_has(&refusal, "change `listen`");
    world.hook(&world.bash("git reset --hard")).finish().assert("ask", &address);
}

#[test]
fn a_bad_setting_or_filter_says_what_to_write() {
    let world = World::new();
    let inbox = Inbox::of(&world);
    let page = inbox.get("/history?since=soon", &[&inbox.bearer()]);
    assert_eq!(page.status, 400);
    assert_has(&page.body, "is not a time");
    for path in ["/history?page=1&page=2", "/timeline?limit=many"] {
        assert_has(&inbox.get(path, &[&inbox.bearer()]).body, "filters in this address are not valid");
    }
    for (config, advice) in [("listen = 'localhost'", "127.0.0.1:7070"), ("public_url = 'box'", "https://")] {
        world.configure(config);
        assert_has(&world.refused(&["inbox"]), advice);
    }
}

#[test]
fn the_browser_gets_a_ticket_that_works_once_and_never_the_token() {
    let world = World::new();
    let (browser, opened) = (world.home.join("browser"), world.home.join("opened"));
    // Written by a shell: held open here, another test's fork could make it busy.
    succeed(
        world
            .program("sh")
            .args(["-c", r#"printf '#!/bin/sh\necho "$1" >"$HOME/opened"\n' >"$0"; chmod +x "$0""#])
            .arg(&browser),
    );
    assert_has(&succeed(world.command(&["inbox"]).env("BROWSER", &browser)), "Opened the inbox");
    let ticket = Inbox::at(&eventually("the browser", || {
        fs::read_to_string(&opened).ok().filter(|url| url.ends_with('\n'))
    }));
    let token = Inbox::of(&world).token;
    assert_ne!(ticket.token, token);
    assert_eq!(ticket.get("/", &[&ticket.sign_in(&[]).cookie()]).status, 200);
    assert_eq!(ticket.sign_in(&[]).status, 401);
    assert_has(&world.ok(&["inbox"]), &token);
}

#[test]
fn a_guarded_agent_cannot_get_the_token() {
    let world = World::new();
    let token = Inbox::of(&world).token;
    let file = world.state.join("inbox.json");
    for call in [world.bash("holdpoint inbox --print"), world.call("Read", json!({"file_path": file}))] {
        assert_eq!(world.outcome(&call), "deny");
    }
    assert!(!world.ok(&["daemon", "status", "--json"]).contains(&token));
    world.write(world.state.join("agents/a"), json!({"variable": "AGENT_SESSION=1"}).to_string());
    for args in [&["inbox"][..], &["inbox", "--print"], &["inbox", "--sign-out"]] {
        assert_has(&fail(world.command(args).env("AGENT_SESSION", "1")), "a person must do this");
    }
}
