//! A property test of a request's life. It plays a host, its hook and the people around them in random orders,
//! and compares what the request says at the end with what really happened.
//!
//! The trials run on the transition function here, and on the daemon's queue in its own tests.

use fastrand::Rng;
use jiff::Timestamp;

use super::asked::{Asked, Dialog};
use super::state::{Decider, Ending, Lapse, State, Trigger};
use super::whole::Request;
use crate::model::decision::Decision;
use crate::model::scope::Scope;
use crate::model::status::Status;

const COMMAND: &str = "rm -r notes";
const EDITED: &str = "rm notes/old.md";

/// Whatever keeps a request.
pub trait Keeper {
    fn park(&mut self, request: Request);
    fn request(&self) -> Request;
    /// Says whether a decision was acknowledged as new.
    fn apply(&mut self, trigger: Trigger) -> bool;
    fn restart(&mut self);
    fn has_grant(&self) -> bool;
    /// The outcome in the log, who decided, and whether the call ran.
    fn logged(&self) -> (String, Option<String>, Option<bool>);
}

/// What the host did with the call, and on whose word.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Done {
    ran: Option<&'static str>,
    by_terminal: bool,
}

#[derive(Default)]
struct Trial {
    is_dialog_up: bool,
    is_hook_waiting: bool,
    done: Option<Done>,
    /// The remote decisions that were acknowledged.
    acknowledged: Vec<Decision>,
    steps: Vec<String>,
}

pub fn run(keeper: &mut impl Keeper, seed: u64) {
    let mut random = Rng::with_seed(seed);
    let dialog = random.choice([Dialog::Open, Dialog::Later, Dialog::Absent]).unwrap();
    let (command, scopes) = (Some(COMMAND.to_owned()), vec![Scope::Once, Scope::Always]);
    let asked = Asked { dialog, command, scopes, created_at: Timestamp::now(), ..Asked::default() };
    keeper.park(Request { id: format!("r{seed}x"), asked, ..Request::default() });
    let mut trial = Trial { is_dialog_up: dialog == Dialog::Open, is_hook_waiting: true, ..Trial::default() };
    for _ in 0..random.usize(1..14) {
        trial.step(keeper, &mut random, dialog);
    }
    trial.wake_hook(keeper, &mut random, dialog);
    trial.report(keeper);
    trial.check(keeper, &format!("seed {seed}, {dialog:?}"));
}

impl Trial {
    fn step(&mut self, keeper: &mut impl Keeper, random: &mut Rng, dialog: Dialog) {
        match random.u8(..12) {
            0..=2 => {
                let decision = decision(random);
                if self.send(keeper, Trigger::Decide(decision.clone(), "web".to_owned().into())) {
                    self.acknowledged.push(decision);
                }
            }
            3 | 4 if self.is_dialog_up => {
                self.host_acts(Done { ran: random.bool().then_some(COMMAND), by_terminal: true });
            }
            5 | 6 => self.wake_hook(keeper, random, dialog),
            7 => self.report(keeper),
            8 => _ = self.send(keeper, Trigger::Lapse(Lapse::Expired)),
            9 if dialog == Dialog::Absent => {
                let trigger = random.choice([Trigger::Defer, Trigger::Resume { expires_at: None }]);
                self.send(keeper, trigger.unwrap());
            }
            // The host ends the hook when its dialog is answered, and when it is killed itself.
            10 if self.is_hook_waiting => {
                self.is_hook_waiting = false;
                let trigger =
                    random.choice([Trigger::Lapse(Lapse::Withdrawn), Trigger::End(Ending::Unknown)]);
                self.send(keeper, trigger.unwrap());
            }
            _ => {
                let before = keeper.request().state;
                keeper.restart();
                assert_eq!(keeper.request().state, before, "{:#?}", self.steps);
            }
        }
    }

    fn wake_hook(&mut self, keeper: &mut impl Keeper, random: &mut Rng, dialog: Dialog) {
        let request = keeper.request();
        if !self.is_hook_waiting || request.is_pending() {
            return;
        }
        self.is_hook_waiting = false;
        let by_hook = |ran| Done { ran, by_terminal: false };
        match request.state.decided().map(|decided| &decided.decision) {
            Some(Decision::Approve { .. }) if random.u8(..6) == 0 => {
                self.send(keeper, Trigger::Overrule("a rule".into()));
                self.host_acts(by_hook(None));
            }
            // The call's life goes on in another request.
            Some(Decision::Approve { .. }) if self.done.is_none() && random.u8(..6) == 0 => {
                self.send(keeper, Trigger::Supersede);
                self.is_dialog_up = false;
            }
            Some(Decision::Approve { command, .. }) => {
                self.host_acts(by_hook(Some(if command.is_some() { EDITED } else { COMMAND })));
            }
            Some(Decision::Deny { .. }) => self.host_acts(by_hook(None)),
            _ if dialog == Dialog::Absent => self.host_acts(by_hook(None)),
            _ => self.is_dialog_up = self.done.is_none(),
        }
    }

    /// The host takes the first answer that reaches it.
    fn host_acts(&mut self, done: Done) {
        self.steps.push(format!("{done:?}"));
        self.done.get_or_insert(done);
        self.is_dialog_up = false;
    }

    /// A host may report on a call more than once.
    fn report(&mut self, keeper: &mut impl Keeper) {
        let ran = |command: &str| Ending::Ran { command: Some(command.into()), answers: Vec::new() };
        if let Some(done) = self.done {
            self.send(keeper, Trigger::End(done.ran.map_or(Ending::Refused, ran)));
        }
    }

    fn send(&mut self, keeper: &mut impl Keeper, trigger: Trigger) -> bool {
        self.steps.push(format!("{trigger:?}"));
        keeper.apply(trigger)
    }

    fn check(&self, keeper: &impl Keeper, name: &str) {
        let state = keeper.request().state;
        let story = format!("{name}: {:#?} ended as {state:#?}", self.steps);
        assert!(self.acknowledged.len() <= 1, "two decisions were acknowledged: {story}");

        let decided = state.decided();
        let by = state.last_decided().map(|decided| decided.by.to_string());
        let status =
            if state.status() == Status::Pending { "held".into() } else { state.status().to_string() };
        assert_eq!(keeper.logged(), (status, by, state.ran()), "the log differs: {story}");
        if let Some(remote) = decided.filter(|decided| matches!(decided.by, Decider::Person { .. })) {
            assert_eq!(self.acknowledged, std::slice::from_ref(&remote.decision), "invented: {story}");
        }

        let Some(done) = self.done else {
            assert!(decided.is_none_or(|decided| decided.by != Decider::Terminal), "invented: {story}");
            let has_lost =
                matches!(state, State::Superseded(_) | State::Lapsed { .. }) || self.acknowledged.is_empty();
            return assert!(!(has_lost && keeper.has_grant()), "a grant outlived its approval: {story}");
        };
        let said_to_run = match decided.map(|decided| &decided.decision) {
            Some(Decision::Approve { command, .. }) => Some(command.as_deref().unwrap_or(COMMAND)),
            _ => None,
        };
        assert_eq!((said_to_run, state.ran()), (done.ran, Some(done.ran.is_some())), "untrue: {story}");
        match decided.map(|decided| &decided.by) {
            Some(Decider::Terminal) => assert!(done.by_terminal, "the terminal said nothing: {story}"),
            // A remote decision that says the same as the terminal cannot be told from it.
            _ if done.by_terminal => {
                assert!(matches!(state.status(), Status::Approved | Status::Denied), "unrecorded: {story}");
            }
            _ => {}
        }
        let was_granted = matches!(self.acknowledged[..], [Decision::Approve { scope: Scope::Always, .. }]);
        let stands = decided.is_some_and(|decided| matches!(decided.by, Decider::Person { .. }));
        assert_eq!(keeper.has_grant(), was_granted && stands && done.ran.is_some(), "the grant: {story}");
    }
}

fn decision(random: &mut Rng) -> Decision {
    match random.u8(..5) {
        0 => Decision::approve_once(None),
        1 => Decision::approve_once(Some(EDITED.into())),
        2 => Decision::Approve { scope: Scope::Always, lasts: None, command: None, mode: None, note: None },
        3 => Decision::Deny { reason: Some("no".into()) },
        _ => Decision::Release { note: None },
    }
}

impl Keeper for Request {
    fn park(&mut self, request: Request) {
        *self = request;
    }

    fn request(&self) -> Request {
        self.clone()
    }

    fn apply(&mut self, trigger: Trigger) -> bool {
        Self::apply(self, trigger, Timestamp::now())
    }

    fn restart(&mut self) {
        *self = serde_json::from_str(&serde_json::to_string(self).unwrap()).unwrap();
    }

    fn has_grant(&self) -> bool {
        self.state.grants()
    }

    fn logged(&self) -> (String, Option<String>, Option<bool>) {
        let json = serde_json::to_value(self).unwrap();
        let status = json["status"].as_str().unwrap().replace("pending", "held");
        (status, json["decided_by"].as_str().map(str::to_owned), json["ran"].as_bool())
    }
}

#[test]
fn in_any_order_of_events_one_decision_stands_and_the_request_says_what_happened() {
    (0..20_000).for_each(|seed| run(&mut Request::default(), seed));
}
