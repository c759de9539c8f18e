//! Installing, upgrading and checking an installation.

mod claude_plugin;
mod doctor;
mod formats;
mod packages;
mod purge;
mod script;
mod settings;
mod upgrade;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::common::*;

fn settings_path(world: &World) -> PathBuf {
    world.home.join(".claude/settings.json")
}

fn settings(world: &World) -> Value {
    serde_json::from_str(&world.read(settings_path(world))).unwrap()
}

fn handlers(world: &World, event: &str) -> Vec<Value> {
    settings(world)["hooks"][event]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|group| group["hooks"].as_array().unwrap().clone())
        .collect()
}

fn install_from(world: &World, folder: &str) -> (PathBuf, String) {
    let binary = world.home.join(folder).join("holdpoint");
    copy_binary(&binary);
    let summary = succeed(world.program(&binary).arg("install"));
    (binary, summary)
}

fn run_registered(world: &World, command: &str) -> Reply {
    let mut shell = world.program("/bin/sh");
    shell
        .args(["-c", &text(&handlers(world, "PreToolUse")[0]["command"])])
        .env("PATH", "")
        .env("HOLDPOINT_WINDOW", "0");
    Hook::start(&mut shell, world.bash(command).to_string().as_bytes()).finish()
}
