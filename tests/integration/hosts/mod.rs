//! Each host: its payloads, and the real client against a scripted model.

mod callers;
mod claude;
mod codex;
mod copilot;
mod droid;
mod entries;
mod gemini;
mod payloads;
mod recognition;
