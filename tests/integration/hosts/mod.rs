//! Each host: its payloads, and the real client against a scripted model.

mod callers;
mod claude;
mod codex;
mod copilot;
mod droid;
mod entries;
mod gemini;
mod generic;
mod opencode;
mod payloads;
mod pi;
mod plugins;
mod recognition;
mod scenarios;
