//! A request in words. `show`, `watch`, the web page and the channels each lay this out, and word nothing
//! themselves.
//!
//! Every `String` here is on one line, with its hidden characters spelled out. The [`Body`] is the agent's own
//! text, whole, which a front end must make visible.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use super::asked::{Dialog, Diff, Kind};
use super::state::{Decided, Decider, Delivery, Lapse, State};
use super::whole::Request;
use crate::model::decision::Decision;
use crate::model::effect::{Effect, EffectId};
use crate::model::question::Question;
use crate::model::review::Opinion;
use crate::model::scope::Scope;
use crate::model::status::Status;
use crate::model::{text, units};

pub struct View<'a> {
    pub title: String,
    /// "shop (feature)", or "shop (feature) on devbox".
    pub project: String,
    /// "claude 68ba0e40, subagent Explore".
    pub agent: String,
    /// What would be lost, and whether it can be undone. No line repeats the title.
    pub stakes: Vec<Line>,
    /// The reviewer's opinion, or why it has none.
    pub advice: Option<Line>,
    /// Why the agent wants this: its own description of the call, and its task.
    pub context: Vec<Line>,
    pub body: Body<'a>,
    /// The rule, folder, branch and session, for whoever looks closer.
    pub facts: Vec<Line>,
    pub actions: Actions,
    /// What else a person should know of a pending request.
    pub remark: Option<&'static str>,
    /// `None` while it is pending.
    pub outcome: Option<Outcome>,
}

#[derive(Debug, PartialEq)]
pub struct Line {
    /// Empty for an effect, which is shown as a bullet.
    pub label: &'static str,
    pub text: String,
    pub tone: Tone,
    pub effect: Option<EffectId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Good,
    Warning,
    Bad,
}

pub enum Body<'a> {
    /// With the parts of it that are held.
    Command {
        line: &'a str,
        held: &'a [String],
    },
    Diffs(&'a [Diff]),
    Questions(&'a [Question]),
    /// In Markdown.
    Plan(&'a str),
    Input {
        tool: &'a str,
        input: &'a Value,
    },
}

/// The words for what a person can do.
pub struct Actions {
    pub yes: &'static str,
    pub no: &'static str,
    /// Asks for the reason that goes with a no.
    pub reason_hint: &'static str,
    /// `None` where the agent has no prompt to take over.
    pub hand_back: Option<&'static str>,
    /// For a plan, the mode that a plain yes leads to, as a sentence.
    pub default_mode: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct Outcome {
    /// "Denied".
    pub word: &'static str,
    /// "Denied by web".
    pub headline: String,
    /// What was decided on, for a one-line report. It is the title, unless that would mislead: the title is of
    /// the agent's own call, and not of an edit or of a rule's denial of one.
    pub subject: String,
    pub tone: Tone,
    /// The person's reason, note, edit or answers.
    pub said: Option<String>,
    /// What followed from it, as sentences.
    pub details: Vec<String>,
}

impl Request {
    pub fn view(&self) -> View<'_> {
        View::of(self)
    }
}

impl<'a> View<'a> {
    fn of(request: &'a Request) -> Self {
        let asked = &request.asked;
        let subagent = asked.agent.as_ref().map(|id| asked.agent_name.clone().unwrap_or(text::session(id)));
        let subagent = subagent.map(|name| format!(", subagent {name}")).unwrap_or_default();
        let quoted = asked.description.as_ref().map(|words| format!("“{words}”"));
        Self {
            title: flat(&asked.title),
            project: text::place(asked.project.as_deref(), asked.branch.as_deref(), asked.machine.as_deref()),
            agent: flat(format!("{} {}{subagent}", asked.host, text::session(&asked.session))),
            stakes: stakes(request),
            advice: advice(request),
            context: lines([("The agent says", quoted), ("Its task", asked.task.clone())]),
            body: body(request),
            facts: facts(request),
            actions: actions(request),
            remark: match (&request.state, asked.dialog) {
                (State::Deferred, _) => {
                    Some("The agent has stopped, and gets the decision when its session is resumed.")
                }
                (State::Waiting, Dialog::Open) => {
                    Some("The agent's terminal is asking too. The first answer wins.")
                }
                _ => None,
            },
            outcome: outcome(request),
        }
    }
}

impl Line {
    fn new(label: &'static str, text: impl AsRef<str>, tone: Tone) -> Self {
        Self { label, text: flat(text), tone, effect: None }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.label {
            "" => write!(f, "• {}", self.text),
            label => write!(f, "{label}: {}", self.text),
        }
    }
}

impl Outcome {
    /// "Denied by web: Delete 2 untracked files in notes/".
    pub fn report(&self) -> String {
        format!("{}: {}", self.headline, self.subject)
    }
}

/// "Denied by web: not on a Friday".
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline)?;
        self.said.iter().try_for_each(|said| write!(f, ": {said}"))
    }
}

/// Whole, but with no line break by which it could pose as another field.
fn flat(text: impl AsRef<str>) -> String {
    text::one_line(text.as_ref(), usize::MAX)
}

fn lines<const N: usize>(pairs: [(&'static str, Option<String>); N]) -> Vec<Line> {
    pairs.into_iter().filter_map(|(label, text)| Some(Line::new(label, text?, Tone::Plain))).collect()
}

fn stakes(Request { asked, .. }: &Request) -> Vec<Line> {
    let changed = asked.changed.iter().map(|changed| Line::new("Asked again", changed, Tone::Warning));
    let effect = |(index, effect): (usize, &Effect)| {
        let is_in_title = index == 0 && asked.title.starts_with(&effect.title);
        let text = if is_in_title { effect.particulars() } else { effect.to_string() };
        (!text.is_empty()).then(|| Line { effect: Some(effect.id), ..Line::new("", text, Tone::Bad) })
    };
    let undo = asked.undo.iter().map(|undo| match undo.possible {
        true => Line::new("Can be undone", &undo.detail, Tone::Good),
        false => Line::new("Cannot be undone", &undo.detail, Tone::Bad),
    });
    let approvers = Some(asked.approvers.join(", ")).filter(|names| !names.is_empty());
    let limits = [
        ("Can be approved only by", approvers),
        ("Can be approved only on its machine", asked.incomplete.clone()),
    ];
    let limits = limits.into_iter().filter_map(|(label, text)| Some(Line::new(label, text?, Tone::Warning)));
    changed.chain(asked.effects.iter().enumerate().filter_map(effect)).chain(undo).chain(limits).collect()
}

fn advice(request: &Request) -> Option<Line> {
    let Some(review) = &request.review else {
        return Some(Line::new("The reviewer gave no advice", request.review_error.as_ref()?, Tone::Plain));
    };
    let is_wary = review.drifted || review.opinion != Opinion::Approve;
    Some(Line::new("A model advises", review.to_string(), if is_wary { Tone::Warning } else { Tone::Plain }))
}

fn body(Request { asked, .. }: &Request) -> Body<'_> {
    match (asked.kind, &asked.command) {
        (Kind::Question, _) => Body::Questions(&asked.questions),
        (Kind::Plan, _) => {
            let plan = asked.plan.as_deref().filter(|plan| !plan.trim().is_empty());
            Body::Plan(plan.unwrap_or("(The agent sent no text.)"))
        }
        (_, Some(line)) => Body::Command { line, held: &asked.held },
        _ if !asked.diffs.is_empty() => Body::Diffs(&asked.diffs),
        _ => Body::Input { tool: &asked.tool, input: &asked.input },
    }
}

fn facts(Request { id, asked, .. }: &Request) -> Vec<Line> {
    let subagent = asked.agent.as_ref().map(|id| match &asked.agent_name {
        Some(name) => format!("{name} ({id})"),
        None => id.clone(),
    });
    lines([
        ("Held by", (asked.kind == Kind::Approval).then(|| asked.reason.clone())),
        ("Machine", asked.machine.clone()),
        ("Folder", asked.cwd.as_ref().map(|cwd| cwd.display().to_string())),
        ("Branch", asked.branch.clone()),
        ("Session", Some(format!("{} ({})", asked.session, asked.host))),
        ("Subagent", subagent),
        ("Request", Some(format!("{id} ({})", asked.tool))),
    ])
}

fn actions(Request { asked, .. }: &Request) -> Actions {
    let (yes, no, reason_hint) = match asked.kind {
        Kind::Approval => ("Approve", "Deny", "Message to the agent (optional)"),
        Kind::Question => ("Answer", "Decline", "Tell the agent why (optional)"),
        Kind::Plan => ("Approve plan", "Reject", "What should change? (optional)"),
    };
    let hand_back = (asked.dialog != Dialog::Absent).then_some("Hand back to terminal");
    let default_mode =
        asked.modes.first().map(|next| flat(format!("“{yes}” continues with: {}.", next.label)));
    Actions { yes, no, reason_hint, hand_back, default_mode }
}

fn outcome(request: &Request) -> Option<Outcome> {
    let (state, kind) = (&request.state, request.asked.kind);
    let (word, tone) = match (state.status(), kind) {
        (Status::Pending, _) => return None,
        (Status::Approved, _) => ("Approved", Tone::Good),
        (Status::Answered, _) => ("Answered", Tone::Good),
        (Status::Denied, Kind::Approval) => ("Denied", Tone::Bad),
        (Status::Denied, Kind::Question) => ("Declined", Tone::Bad),
        (Status::Denied, Kind::Plan) => ("Rejected", Tone::Bad),
        (Status::Released, _) => ("Handed back", Tone::Warning),
        (Status::Expired, _) => ("Expired", Tone::Warning),
        (Status::Withdrawn, _) => ("Withdrawn", Tone::Warning),
        (Status::Superseded, _) => ("Superseded", Tone::Warning),
    };
    let by = state.decided().map(|decided| format!(" {}", decided.by.phrase())).unwrap_or_default();
    let said = state.decided().and_then(|decided| decided.decision.typed());
    let is_of_edit = state.decided().is_some_and(|Decided { decision, by, .. }| {
        *by == Decider::Policy || matches!(decision, Decision::Approve { command: Some(_), .. })
    });
    let details = state.decided().and_then(|decided| terms(request, decided)).into_iter();
    Some(Outcome {
        word,
        headline: flat(format!("{word}{by}")),
        subject: flat(said.as_ref().filter(|_| is_of_edit).unwrap_or(&request.asked.title)),
        tone,
        said: said.map(flat),
        details: details.chain(consequence(request).map(str::to_owned)).map(flat).collect(),
    })
}

/// What an approval has set up beyond this call.
fn terms(Request { asked, .. }: &Request, decided: &Decided) -> Option<String> {
    match &decided.decision {
        Decision::Approve { mode: Some(mode), .. } => {
            let mode = asked.modes.iter().find(|offered| offered.mode == *mode)?;
            Some(format!("The agent goes on in this mode: {}.", mode.label))
        }
        Decision::Approve { scope, lasts, .. } if *scope != Scope::Once => {
            let lasts = lasts.map(|time| format!(", for {}", units::show_time(Duration::from_secs(time))));
            let (reach, covers) = (scope.reach(asked.follows), asked.covers.as_ref()?);
            Some(format!("Granted {reach}{}: {covers}", lasts.unwrap_or_default()))
        }
        _ => None,
    }
}

fn consequence(Request { state, asked, .. }: &Request) -> Option<&'static str> {
    Some(match state {
        State::Superseded(_) => "More was at stake than this showed, so a new request took its place.",
        State::Lapsed { why: Lapse::Withdrawn, .. } if asked.machine.is_some() => {
            "The agent stopped waiting, or its machine is out of reach."
        }
        State::Lapsed { why: Lapse::Withdrawn, .. } => "The agent stopped waiting.",
        State::Lapsed { .. } if asked.dialog == Dialog::Absent => {
            "Nobody decided in time, so the call did not run."
        }
        State::Lapsed { .. } => "Nobody decided in time.",
        State::Decided { delivery: Delivery::Overtaken, .. } => {
            "The terminal was answered first, so the decision made elsewhere did not count."
        }
        State::Decided { delivery: Delivery::Sent, .. } => "Sent to the agent.",
        State::Decided { delivery: Delivery::OnResume, ran: None, .. } => {
            "The agent gets this when its session is resumed."
        }
        _ => match (state.status(), asked.dialog, state.ran()) {
            (Status::Released, Dialog::Absent, _) => {
                "This agent cannot prompt you, so the call does not run."
            }
            (Status::Released, ..) => "The agent's terminal asks now.",
            (Status::Approved, _, Some(false)) => {
                "The call was then refused in the agent itself, and did not run."
            }
            _ => return None,
        },
    })
}

impl Decider {
    /// What follows "Approved": "in the agent's terminal", "by ntfy".
    pub fn phrase(&self) -> String {
        match self {
            Self::Terminal => "in the agent's terminal".to_owned(),
            Self::Reviewer => "by the reviewer".to_owned(),
            Self::Grant => "by a grant".to_owned(),
            Self::Policy => "by a rule".to_owned(),
            Self::Person { via, name: None } => format!("by {via}"),
            Self::Person { via, name: Some(name) } => format!("by {name} ({via})"),
        }
    }
}
