//! Channels tell people about requests, lost work and agents wherever they are, and bring their decisions back.
//!
//! A [`Channel`] is one service: ntfy, Telegram or the desktop. It shows a [`Notification`], which is a
//! request's view with its secrets masked. One that can be answered also has a [`ReplySource`]. A webhook is
//! for programs, so it gets the queue's events instead.
//!
//! Each configured channel has a [`Worker`] with its own threads, so that a slow service delays nothing
//! else. One thread runs `sender`, which sends and updates messages when `pacing` says so. The other runs
//! `listener`, which turns replies into decisions. With nothing to do, both sleep without a timer.
//!
//! [`Channel`]: channel::Channel
//! [`Notification`]: notification::Notification
//! [`ReplySource`]: channel::ReplySource
//! [`Worker`]: worker::Worker

mod agent_text;
mod audience;
mod button;
mod channel;
pub mod desktop;
mod destination;
mod listener;
mod loss;
mod notices;
mod notification;
mod ntfy;
mod pacing;
mod sender;
mod service;
pub mod telegram;
pub mod test_message;
pub mod webhook;
mod worker;
mod workers;

pub use self::destination::validate;
pub use self::workers::{Workers, run_on_hub};
