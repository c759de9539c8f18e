//! The ways to an inbox and to its database, each across a real boundary.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};

use super::namespaces::{Host, REMOTE, SERVER};
use super::*;
use crate::common::postgres::Postgres;

/// Makes `ca.pem`, which signs `server.pem` for `name`, and an unrelated `other.pem`, in the project.
fn make_certificates(world: &World, name: &str) {
    world.sh(&format!(
        "make() {{ openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$1 \
             -keyout $1.key -out $1.pem \"${{@:2}}\"; }}
        make ca; make other
        make server -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName={name}"
    ));
}

/// A request of `machine`'s is listed at `inbox`, is approved there, and its call is undone from there.
fn decide_and_undo(inbox: &World, machine: &World, variables: &[(&str, &str)]) {
    let call = machine.bash("rm -rf notes");
    let hook = machine.hook_with(&[], variables, &call);
    let request = inbox.pending(1).remove(0);
    assert_eq!(request["machine"], "devbox");
    inbox.ok(&["approve", &text(&request["id"])]);
    assert_eq!(hook.finish().decision(), "allow");

    machine.sh("rm -r notes");
    machine.hook_with(&[], variables, &event(&call, "PostToolUse")).finish();
    assert_has(&inbox.ok(&["undo", &text(&request["id"])]), "Restored 2 files");
    assert_eq!(machine.read("notes/todo.md"), "- ship\n");
}

#[test]
#[ignore = "needs user namespaces; tests/run runs it"]
fn a_container_without_a_network_needs_only_the_mount_and_the_variable() {
    let laptop = World::new();
    let added = laptop.json(&["machines", "add", "devbox"]);
    let container = Host::new(&format!(
        "mount -t tmpfs none /run; mkdir /run/holdpoint; mount --bind -o ro '{}' /run/holdpoint
        mount -t tmpfs none '{}'",
        text(&added["mount"]),
        laptop.root.path().display()
    ));
    let sees = format!("ls -A /run/holdpoint '{}/'; ip -o route", laptop.root.path().display());
    let seen = succeed(&mut container.shell(&sees));
    assert_eq!(
        seen.lines().filter(|line| !line.is_empty() && !line.ends_with(':')).collect::<Vec<_>>(),
        ["machines.sock"]
    );
    let code = text(&added["code"]);
    let variables = [("HOLDPOINT_JOIN", code.as_str())];
    decide_and_undo(&laptop, &container, &variables);

    // The mount is of the folder, so it outlasts the socket.
    laptop.ok(&["daemon", "stop"]);
    let hook = container.hook_with(&[], &variables, &container.bash("git reset --hard"));
    laptop.ok(&["deny", &text(&laptop.pending(1)[0]["id"])]);
    assert_eq!(hook.finish().decision(), "deny");

    let _hook = container.hook_with(&[], &variables, &container.bash("npm publish"));
    let id = text(&laptop.pending(1)[0]["id"]);
    drop(container);
    laptop.pending(0);
    assert_eq!(laptop.show(&id)["status"], "withdrawn");
}

#[test]
#[ignore = "needs user namespaces and OpenSSH; tests/run runs it"]
fn an_ssh_host_joins_through_the_tunnel_that_is_printed() {
    let ((mut laptop, mut devbox), programs) = (Host::pair(), fetched(".servers/bin"));
    let printed = laptop.ok(&["machines", "add", "devbox"]);
    let after = |words: &str| printed.lines().find_map(|line| Some(line.split_once(words)?.1)).unwrap();
    let (code, ssh) = (after("holdpoint join "), after("connect with: "));
    assert_has(&devbox.refused(&["join", code]), "cannot reach the inbox");

    let (programs, keys) = (programs.display(), devbox.home.display().to_string());
    devbox.sh(&format!(
        "cd; for key in host user; do '{programs}/ssh-keygen' -q -t ed25519 -N '' -f $key; done"
    ));
    laptop.write("known", format!("remote.test {}", devbox.read(devbox.home.join("host.pub"))));
    // As root, it would want to change to another user, and the namespace has none.
    devbox.serve(&format!(
        "unshare --map-user=1000 --map-group=1000 '{programs}/sshd' -De -f /dev/null -h '{keys}/host' \
         -o ListenAddress={REMOTE}:2222 -o AuthorizedKeysFile=user.pub -o StrictModes=no -o PidFile=none"
    ));
    devbox.wait_for_port("2222");
    let host = format!("-N -F none -o UserKnownHostsFile=known -i '{keys}/user' -p 2222 dev@remote.test");
    laptop.serve(&format!("'{programs}'/{} {host}", ssh.strip_suffix("HOST").unwrap()));
    devbox.wait_for_port(after("http://127.0.0.1:").trim_end_matches('.'));

    assert_has(&devbox.ok(&["join", code]), "Joined the inbox");
    decide_and_undo(&laptop, &devbox, &[]);
}

const NGINX: &str = "
user root root; daemon off; master_process off; pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp;
    fastcgi_temp_path temp; scgi_temp_path temp; uwsgi_temp_path temp;
    server {
        listen 443 ssl;
        listen 8080;
        ssl_certificate server.pem;
        ssl_certificate_key server.key;
        location / {
            proxy_pass http://127.0.0.1:7420;
            proxy_set_header Host $http_host;
            proxy_buffering off;
        }
    }
}";

#[test]
#[ignore = "needs user namespaces and nginx; tests/run runs it"]
fn a_remote_host_reaches_a_hub_by_tls_that_it_trusts_or_by_plain_http_that_it_agreed_to() {
    let (mut server, remote) = Host::pair();
    make_certificates(&server, "DNS:server.test");
    server.configure("public_url = 'https://server.test'");
    server.write("nginx.conf", NGINX);
    server.serve(&format!("'{BINARY}' hub"));
    server.serve(&format!(
        "'{}' -e stderr -p \"$PWD\" -c nginx.conf",
        fetched(".servers/sbin/nginx").display()
    ));
    ["7420", "8080", "443"].into_iter().for_each(|port| server.wait_for_port(port));
    let ann = Api::at(&text(&server.json(&["people", "add", "ann"])["url"]));
    let code = text(&server.json(&["machines", "add", "devbox", "--owner", "ann"])["code"]);
    let as_ann = |path: &str, options: &str| -> Value {
        let curl =
            format!("curl -sS --cacert ca.pem --oauth2-bearer {} {options} {}{path}", ann.token, ann.url);
        serde_json::from_str(&succeed(&mut server.shell(&curl))).unwrap()
    };
    let approve_a_call = || {
        let (hook, id) = remote.park(&remote.bash("rm -rf notes"));
        eventually("the request", || (as_ann("/v1/requests", "")[0]["id"] == id).then_some(()));
        let decided = as_ann(&format!("/v1/requests/{id}/decision"), r#"-d '{"decision": "approve"}'"#);
        assert_eq!(decided["status"], "approved", "{decided}");
        hook.finish().assert("allow", "approved by ann");
    };
    let join = |ca: &str, options: &[&str]| {
        let mut join = remote.command(&["join", &code]);
        join.args(options).env("SSL_CERT_FILE", server.project.join(ca));
        join
    };

    for untrusting in [&mut remote.command(&["join", &code]), &mut join("other.pem", &[])] {
        assert_has(&fail(untrusting), "name its file in SSL_CERT_FILE");
    }
    assert_has(
        &fail(&mut join("ca.pem", &["--address", &format!("https://{SERVER}")])),
        "not valid for name",
    );
    assert_has(&succeed(&mut join("ca.pem", &[])), "Joined the inbox at https://server.test as devbox");
    approve_a_call();

    let plain = ["join", &code, "--address", "http://server.test:8080"];
    assert_has(&remote.refused(&plain), "--allow-http");
    assert_has(&remote.ok(&[&plain[..], &["--allow-http"]].concat()), "at http://server.test:8080");
    approve_a_call();
}

#[test]
#[ignore = "needs PostgreSQL; tests/run runs it"]
fn the_database_is_reached_by_tls_only_if_its_certificate_is_right() {
    let (world, mut postgres) = (World::new(), Postgres::start());
    make_certificates(&world, "IP:127.0.0.1");
    postgres.stop();
    let data = postgres.folder.path().join("data");
    for (from, to) in [("server.pem", "server.crt"), ("server.key", "server.key")] {
        fs::copy(world.project.join(from), data.join(to)).unwrap();
        chown(data.join(to), Some(data.metadata().unwrap().uid()), None).unwrap();
    }
    fs::write(data.join("pg_hba.conf"), "hostssl all all 127.0.0.1/32 trust\n").unwrap();
    postgres.resume(&["-c", "ssl=on"]);
    let people = |url: String| {
        let mut people = world.command(&["people", "--json"]);
        people.env("HOLDPOINT_DATABASE", url);
        people
    };
    let (url, by_name) = (postgres.url(), postgres.url().replace("127.0.0.1", "localhost"));

    for (url, why) in [
        (format!("{url}?sslmode=disable"), "no encryption"),
        (format!("{url}?sslmode=verify-full"), "UnknownIssuer"),
        (format!("{url}?sslmode=require&sslrootcert=other.pem"), "UnknownIssuer"),
        (format!("{by_name}?hostaddr=127.0.0.1&sslmode=require&sslrootcert=ca.pem"), "not valid for name"),
    ] {
        assert_has(&fail(&mut people(url)), why);
    }
    assert_eq!(succeed(&mut people(format!("{url}?sslmode=verify-full&sslrootcert=ca.pem"))).trim(), "[]");
    succeed(people(format!("{url}?sslmode=require")).env("SSL_CERT_FILE", "ca.pem"));
}
