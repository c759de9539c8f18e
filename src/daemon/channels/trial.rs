//! `holdpoint channel test`: a real message through the daemon's own code, with no request behind it.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde_json::json;

use super::button::{self, Gesture, Ticket};
use super::notice::Notice;
use super::{Ear, Outlet, Reply, desktop};
use crate::model::{Decision, Request, Scope, Status, units};
use crate::state;
use crate::state::channels::{Name, Post, Settings, Sheet};

const TITLE: &str = "A test from holdpoint";
const TIME_TO_TAP: Duration = Duration::from_mins(2);

pub struct Trial {
    name: Name,
    outlet: Outlet,
}

impl Trial {
    pub fn new(settings: &Settings, token: Option<&str>) -> Result<Self> {
        if let (Name::Desktop, Some(why)) = (settings.name(), desktop::absence()) {
            bail!(why);
        }
        Ok(Self { name: settings.name(), outlet: Outlet::open(settings, token)? })
    }

    /// Checks that replies would come back, and says whether this channel has any.
    pub fn check_way_back(&self) -> Result<bool> {
        let Outlet::Person(channel) = &self.outlet else { return Ok(false) };
        Ok(channel.way_back().map(|way_back| way_back.check()).transpose()?.is_some())
    }

    /// Sends a message that needs no answer.
    pub fn say(&self) -> Result<()> {
        Ok(match &self.outlet {
            Outlet::Person(channel) => channel.say(TITLE, "Requests that wait for you will come here."),
            Outlet::Program(webhook) => webhook.post(
                &format!("msg_{}", state::new_id()?),
                "channel.test",
                Timestamp::now(),
                &json!({}),
            ),
        }?)
    }

    /// Sends an approval that approves nothing, calls `sent`, and waits for the person's decision.
    pub fn ask(&self, sent: impl FnOnce()) -> Result<Status> {
        let Outlet::Person(channel) = &self.outlet else { bail!("nobody can answer a {}", self.name) };
        let way_back =
            channel.way_back().with_context(|| format!("this {} channel has no buttons", self.name))?;
        let mut request = Request {
            id: state::new_id()?,
            title: TITLE.to_owned(),
            reason: "you ran `holdpoint channel test`".to_owned(),
            command: Some("Tap either button. Nothing will run.".to_owned()),
            scopes: vec![Scope::Once],
            ..Request::default()
        };
        let (key, mut post) = (state::random_text(52)?, Post::default());
        channel.send(&Notice::new(&request, None, &key)?, &mut post)?;
        sent();

        let (started, cursor, decision) = (Instant::now(), Cell::default(), RefCell::default());
        let waiter = Waiter { request: &request, key: &key, post: &post, started, cursor, decision };
        while waiter.is_listening() {
            way_back.listen(&waiter)?;
        }
        match waiter.decision.take() {
            Some(decision) => request.settle(decision, &self.name.to_string(), Timestamp::now()),
            None => request.lapse(Status::Expired, Timestamp::now()),
        }
        let _ = channel.revise(&Notice::new(&request, None, &key)?, &post);
        if request.status == Status::Expired {
            bail!(
                "no tap came back within {}; did the message reach your phone?",
                units::show_time(TIME_TO_TAP)
            );
        }
        Ok(request.status)
    }
}

struct Waiter<'a> {
    request: &'a Request,
    key: &'a str,
    post: &'a Post,
    started: Instant,
    cursor: Cell<Option<i64>>,
    decision: RefCell<Option<Decision>>,
}

impl Ear for Waiter<'_> {
    fn hear(&self, reply: Reply) -> Option<String> {
        let gesture = match reply {
            Reply::Tap(ticket) => Gesture::Press(Ticket::parse(ticket)?.redeem(self.key, self.request)?),
            Reply::Text(message, text) => {
                self.post.messages.contains(&message).then_some(Gesture::Write(text))?
            }
        };
        let form = button::apply(gesture, self.request, &mut Sheet::default()).ok()??;
        self.decision.replace(form.check(self.request).ok());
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
