//! `holdpoint channel test`: sends a real message with the daemon's own code, and waits for a tap.
//!
//! It runs in the command's process, with a made-up request that is in no queue.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde_json::json;

use super::button::{self, ButtonToken, Input};
use super::channel::{Ignored, Reply, ReplyHandler};
use super::desktop;
use super::destination::Destination;
use super::notification::Notification;
use super::service::{ChannelError, Retry};
use crate::model::{Asked, Decision, Lapse, Request, Scope, Status, Trigger, units};
use crate::state;
use crate::state::channels::{Name, PartialAnswers, Post, Settings};

const TITLE: &str = "A test from holdpoint";
const TIME_TO_TAP: Duration = Duration::from_mins(2);

/// The Telegram group's new id, if that is why a test failed.
pub fn moved_chat(error: &anyhow::Error) -> Option<i64> {
    match error.downcast_ref::<ChannelError>()?.retry {
        Retry::ChatMoved(chat) => Some(chat),
        _ => None,
    }
}

pub struct ChannelTest {
    name: Name,
    destination: Destination,
}

impl ChannelTest {
    pub fn new(settings: &Settings, token: Option<&str>) -> Result<Self> {
        if let (Name::Desktop, Some(why)) = (settings.name(), desktop::unavailable_because()) {
            bail!(why);
        }
        Ok(Self { name: settings.name(), destination: Destination::open(settings, token)? })
    }

    /// Checks that replies would come back, and says whether this channel has any.
    pub fn check_replies(&self) -> Result<bool> {
        let Destination::Person(channel) = &self.destination else { return Ok(false) };
        Ok(channel.reply_source().map(|reply_source| reply_source.check()).transpose()?.is_some())
    }

    /// Sends a message that needs no answer.
    pub fn send_text(&self) -> Result<()> {
        Ok(match &self.destination {
            Destination::Person(channel) => {
                channel.send_text(TITLE, "Requests that wait for you will come here.")
            }
            Destination::Program(webhook) => webhook.post(
                &format!("msg_{}", state::new_id()?),
                "channel.test",
                Timestamp::now(),
                &json!({}),
            ),
        }?)
    }

    /// Sends a request that runs nothing, calls `sent`, and waits for the person's decision.
    pub fn ask(&self, sent: impl FnOnce()) -> Result<Status> {
        let Destination::Person(channel) = &self.destination else {
            bail!("a {} takes no answers", self.name)
        };
        let reply_source =
            channel.reply_source().with_context(|| format!("this {} channel has no buttons", self.name))?;
        let mut request = Request {
            id: state::new_id()?,
            asked: Asked {
                title: TITLE.to_owned(),
                project: Some("holdpoint".to_owned()),
                host: "holdpoint".to_owned(),
                reason: "you ran `holdpoint channel test`".to_owned(),
                command: Some("Tap either button. Nothing will run.".to_owned()),
                scopes: vec![Scope::Once],
                ..Asked::default()
            },
            ..Request::default()
        };
        let (key, mut post) = (state::random_text(52)?, Post::default());
        channel.send(&Notification::new(&request, &Default::default(), None, &key)?, &mut post)?;
        sent();

        let (started, cursor, decision) = (Instant::now(), Cell::default(), RefCell::default());
        let waiter = TapWaiter { request: &request, key: &key, post: &post, started, cursor, decision };
        while waiter.is_listening() {
            reply_source.listen(&waiter)?;
        }
        match waiter.decision.take() {
            Some(decision) => {
                request.apply(Trigger::Decide(decision, self.name.to_string().into()), Timestamp::now())
            }
            None => request.apply(Trigger::Lapse(Lapse::Expired), Timestamp::now()),
        };
        let _ = channel.update(&Notification::new(&request, &Default::default(), None, &key)?, &post);
        if request.state.status() == Status::Expired {
            bail!(
                "no tap came back within {}; did the message reach your phone?",
                units::show_time(TIME_TO_TAP)
            );
        }
        Ok(request.state.status())
    }
}

struct TapWaiter<'a> {
    request: &'a Request,
    key: &'a str,
    post: &'a Post,
    started: Instant,
    cursor: Cell<Option<i64>>,
    decision: RefCell<Option<Decision>>,
}

impl ReplyHandler for TapWaiter<'_> {
    fn handle(&self, reply: Reply) -> Option<Ignored> {
        let input = match reply {
            Reply::Tap(token) => Input::Press(ButtonToken::parse(token)?.verify(self.key, self.request)?),
            Reply::Text(message, text) => {
                self.post.messages.contains(&message).then_some(Input::Write(text))?
            }
        };
        let form = button::apply(input, self.request, &mut PartialAnswers::default()).ok()??;
        self.decision.replace(form.check(&self.request.asked).ok());
        None
    }

    fn is_listening(&self) -> bool {
        self.decision.borrow().is_none() && self.started.elapsed() < TIME_TO_TAP
    }

    fn cursor(&self) -> Option<i64> {
        self.cursor.get()
    }

    fn advance(&self, next: i64) {
        self.cursor.set(Some(next));
    }
}
