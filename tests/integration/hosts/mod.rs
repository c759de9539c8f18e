//! Each host: its payloads, and the real client against a scripted model.

mod claude;
mod codex;
mod gemini;
mod payloads;
