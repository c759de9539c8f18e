//! The places where a person sees and decides requests.

mod demo;
mod watch;
mod web;
