//! What the hook learns of other processes.

use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::process::Stdio;
use std::ptr::null_mut;

use crate::common::*;
use serde_json::{Value, json};

/// The end of a new terminal that keeps it open, and the end that a program gets.
#[expect(unsafe_code, reason = "the standard library cannot make a terminal")]
fn terminal() -> [OwnedFd; 2] {
    let (mut outer, mut inner) = (0, 0);
    // SAFETY: the last three arguments are optional, and nothing else owns the two new descriptors.
    unsafe {
        assert_eq!(libc::openpty(&mut outer, &mut inner, null_mut(), null_mut(), null_mut()), 0);
        [outer, inner].map(|end| OwnedFd::from_raw_fd(end))
    }
}

#[test]
fn gemini_can_ask_only_if_both_its_input_and_its_output_are_a_terminal() {
    let world = World::with_config("window = 0");
    let call = json!({"cwd": world.project, "tool_input": {"command": "rm -r notes"}});
    world.write("../payload.json", with(&fixture("gemini/run_shell_command.json"), call).to_string());
    // A shell under that name plays the host.
    let gemini = world.home.join("gemini");
    symlink("/bin/bash", &gemini).unwrap();
    let script = r#"("$0" hook --host gemini < ~/payload.json > ~/reply.json); exit"#;
    let [_outer, terminal] = terminal();
    for (input, output, decision) in [(true, true, "ask"), (false, true, "deny"), (true, false, "deny")] {
        let end =
            |is_terminal| if is_terminal { terminal.try_clone().unwrap().into() } else { Stdio::piped() };
        let mut host = world.program(&gemini);
        host.args(["-c", script, BINARY]).stdin(end(input)).stdout(end(output)).stderr(end(true));
        assert!(host.status().unwrap().success());
        let reply: Value = serde_json::from_str(&world.read("../reply.json")).unwrap();
        assert_eq!(reply["decision"], decision, "input {input}, output {output}");
    }
}

/// The start time in a record of 0.1.0 is taken from where that release took it.
#[test]
fn a_daemon_is_found_by_a_record_of_the_first_release() {
    let world = World::new();
    let (hook, id) = world.park(&world.bash("rm -r notes"));
    let pid = world.daemon_pid().unwrap();
    let started = world.sh(&match cfg!(target_os = "macos") {
        true => format!("echo $(env -i /bin/ps -o lstart= -p {pid})"),
        false => format!("cut -d ' ' -f 22 /proc/{pid}/stat"),
    });
    let file = world.state.join("daemon.json");
    let record: Value = serde_json::from_str(&world.read(&file)).unwrap();
    let found_with = |started: &str| {
        world.write(&file, with(&record, json!({"process": {"pid": pid, "started": started}})).to_string());
        world.json(&["daemon", "status"])["pid"].clone()
    };
    assert_eq!([found_with("1"), found_with(started.trim())], [Value::Null, pid.into()]);
    world.ok(&["approve", &id]);
    assert_eq!(hook.finish().decision(), "allow");
}
