//! Waits for what people at the inbox want done, and does it.
//!
//! They saw a masked copy. So a decision is first checked against the same copy, and then put into the terms of the
//! real request.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::backoff::Backoff;
use super::shared::Link;
use crate::client::link::is_shut_out;
use crate::inbox::log::report;
use crate::inbox::refusal::Refusal;
use crate::inbox::{Local, check_decision};
use crate::model::link::{Command, CommandResult, Known, News, Order};
use crate::model::{Answer, Decision, DecisionForm, MASK, Question, Request};

/// The inbox repeats a command until it has the result, so the latest are remembered.
const MOST_REMEMBERED: usize = 200;
/// In bytes. It leaves room for a copy of a request.
const LARGEST_RESULT: usize = 210 << 10;

pub fn run(link: &Arc<Link>) {
    let (mut epoch, mut taken, mut backoff) = (String::new(), VecDeque::new(), Backoff::default());
    loop {
        let known = Known {
            policy: link.policy_digest(),
            epoch: epoch.clone(),
            commands: taken.iter().cloned().collect(),
            grants: Some(link.daemon.grant_exchange.revision()),
        };
        match link.client.wait(&known).and_then(|news| take(link, news, &mut epoch, &mut taken)) {
            Ok(()) => backoff = Backoff::default(),
            Err(error) => {
                if is_shut_out(&error) {
                    link.daemon.grant_exchange.request();
                }
                thread::sleep(backoff.after(error));
            }
        }
    }
}

fn take(link: &Arc<Link>, news: News, epoch: &mut String, taken: &mut VecDeque<String>) -> Result<()> {
    // First, so that it applies to what is approved with it. If it fails, the commands still count.
    let saved = link.save_policy(news.policy.as_ref());
    link.daemon.grant_exchange.hear(news.grants);
    if news.epoch != *epoch {
        let pending = link.daemon.inbox.store.own_pending_ids(Timestamp::MAX)?;
        link.send(|outbox| outbox.add_everything(pending.into_iter().chain(news.pending)));
        *epoch = news.epoch;
    }
    for order in news.commands {
        let id = order["id"].as_str().unwrap_or_default().to_owned();
        if !taken.contains(&id) {
            let (link, own_id) = (link.clone(), id.clone());
            // An undo can take long, and must not hold up a decision.
            thread::Builder::new().spawn(move || answer(&link, own_id, order))?;
            taken.push_front(id);
            taken.truncate(MOST_REMEMBERED);
        }
    }
    saved
}

fn answer(link: &Link, id: String, order: Value) {
    let order = serde_json::from_value::<Order>(order);
    let request = order.as_ref().ok().and_then(|order| match &order.command {
        Command::Decide { request, .. } | Command::StopAsking { request, .. } => Some(request.clone()),
        _ => None,
    });
    let is_about_agent =
        matches!(order, Ok(Order { command: Command::Tell { .. } | Command::Stop { .. }, .. }));
    let order = order.map_err(|_| {
        Refusal::Invalid("that machine does not know this command; upgrade holdpoint there".into())
    });
    let (status, body) = match order.and_then(|order| carry_out(link, order)) {
        Ok(body) => (200, body),
        Err(refusal) => {
            let copy = refusal.request().and_then(|request| report(link.mask().copy(request)));
            let why = report(link.mask().json(&refusal.message()));
            (refusal.status().as_u16(), json!({"error": why, "request": copy}))
        }
    };
    let too_long = || {
        (
            400,
            json!({"error": "the result is too long to send; look at the machine itself to see what was done"}),
        )
    };
    let (status, body) = if body.to_string().len() > LARGEST_RESULT { too_long() } else { (status, body) };
    // Whoever has sent a message looks for it in the list at once.
    let agents = is_about_agent.then(|| report(link.daemon.agents(true))).flatten();
    link.send(|outbox| {
        agents.into_iter().for_each(|agents| outbox.set_agents(agents));
        outbox.add_result(CommandResult { id, status, body }, request);
    });
}

/// Returns the result, masked.
fn carry_out(link: &Link, mut order: Order) -> Result<Value, Refusal> {
    let with_copy = |id: &str| {
        let draft = link.daemon.inbox.store.own(id)?;
        let request = draft.ok_or_else(|| Refusal::no_request(id))?.request;
        Ok::<_, Refusal>((link.mask().copy(&request)?, request))
    };
    let is_about_request = match &mut order.command {
        Command::Decide { request, form } => {
            let (copy, real) = with_copy(request)?;
            **form = for_real_request((**form).clone(), order.person.as_deref(), &copy, &real)?;
            true
        }
        Command::StopAsking { request, rule, .. } => {
            let (copy, _) = with_copy(request)?;
            if rule.is_none() || *rule != copy.asked.rule || copy.asked.incomplete.is_some() {
                return Err(Refusal::Invalid(
                    "no rule can be added for this request from another machine".into(),
                ));
            }
            true
        }
        _ => false,
    };
    let result = link.daemon.clone().carry_out(&order)?;
    if !is_about_request {
        return Ok(link.mask().json(&result)?);
    }
    let decided: Request = serde_json::from_value(result).map_err(anyhow::Error::from)?;
    Ok(json!(link.mask().copy(&decided)?))
}

fn for_real_request(
    form: DecisionForm,
    person: Option<&str>,
    copy: &Request,
    real: &Request,
) -> Result<DecisionForm, Refusal> {
    let seen = DecisionForm { digest: Some(form.digest.clone().unwrap_or_default()), ..form.clone() };
    let decision =
        check_decision(copy, seen, person)?.or(copy.state.decided().map(|decided| decided.decision.clone()));
    let mut form = DecisionForm { digest: Some(real.asked.digest.clone()), ..form };
    match decision {
        Some(Decision::Approve { command: Some(edit), .. }) if edit.contains(MASK) => {
            let why =
                format!("the edited command still has {MASK} in it; replace that, or approve it unedited");
            return Err(Refusal::Invalid(why));
        }
        Some(Decision::Approve { command, .. }) => form.command = command,
        Some(Decision::Answer { answers }) => {
            let questions = copy.asked.questions.iter().zip(&real.asked.questions);
            form.answers = Some(questions.zip(&answers).map(real_answer).collect::<Map<_, _>>().into());
        }
        _ => {}
    }
    Ok(form)
}

/// Questions and options go by their position, as their texts may have been masked.
fn real_answer(((shown, real), answer): ((&Question, &Question), &Answer)) -> (String, Value) {
    let options = || shown.options.iter().zip(&real.options);
    let real_label =
        |label: &String| options().find(|(shown, _)| shown.label == *label).map(|(_, real)| &real.label);
    let labels: Vec<_> = answer.labels.iter().filter_map(real_label).collect();
    (real.question.clone(), json!({"labels": labels, "text": answer.text}))
}
