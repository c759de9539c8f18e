//! An agent's notice in words.

use std::time::Duration;

use jiff::Timestamp;

use super::notification::{self, fit, join_lines};
use crate::model::{Agent, text, units};

/// "shop (main): Asks a question".
pub fn title(agent: &Agent) -> String {
    notification::title(&agent.place(), &agent.status)
}

/// Its last words, its task and its name. With `width` 200 this fits an ntfy message.
pub fn details(agent: &Agent, width: usize) -> String {
    let age = units::show_time(units::between(agent.since, Timestamp::now()).max(Duration::from_secs(1)));
    let words = agent.last_words(width).map(|words| format!("It last said: “{words}”"));
    let task = agent.task.as_ref().map(|task| format!("Its task: {}", fit(&text::one_line(task, 200), 200)));
    join_lines(words.into_iter().chain(task).chain([format!("{}, for {age}", fit(&agent.name(), 60))]))
}
