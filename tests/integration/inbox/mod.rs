//! The places where a person sees and decides requests.

mod demo;
mod watch;
mod web_access;
mod web_client;
mod web_pages;
mod web_timeline;
