//! Runs the property test in `model::trials` against the queue, with a real database, grants file and log.

use super::*;
use crate::model::trials::{self, Keeper};
use crate::model::{Subject, Terms, Verb};

struct StoredRequest {
    queue: Queue,
    id: String,
}

fn open(folder: &std::path::Path) -> Queue {
    let paths = Paths { home: None, state: folder.into(), config: folder.join("config.toml") };
    Queue::open(paths.clone(), Store::of_daemon(&paths).unwrap().into(), 100).unwrap()
}

impl Keeper for StoredRequest {
    fn park(&mut self, request: Request) {
        self.id.clone_from(&request.id);
        audit::append(&self.queue.paths, &LogEntry::of(&request)).unwrap();
        let terms = Terms { grants: vec![Subject::Program { program: self.id.clone() }], ..Terms::default() };
        assert!(self.queue.park(Draft { request, terms }, Process::find(std::process::id())).is_ok());
    }

    fn request(&self) -> Request {
        self.queue.find(&self.id).ok().unwrap().request
    }

    fn apply(&mut self, trigger: Trigger) -> bool {
        let Trigger::Decide(decision, by) = trigger else {
            return self.queue.apply(&self.id, trigger).is_ok();
        };
        let form = match decision {
            Decision::Approve { scope, command, .. } => {
                DecisionForm { scope: Some(scope), command, ..DecisionForm::new(Verb::Approve) }
            }
            Decision::Deny { reason } => DecisionForm { reason, ..DecisionForm::new(Verb::Deny) },
            _ => DecisionForm::new(Verb::Release),
        };
        // Repeating the decision that stands succeeds too, but makes no event.
        let events = self.queue.store.changes.events.subscribe();
        self.queue.decide(&self.id, form, by).is_ok() && events.has_changed().unwrap()
    }

    fn restart(&mut self) {
        self.queue = open(&self.queue.paths.state);
    }

    fn has_grant(&self) -> bool {
        grants::load(&self.queue.paths).unwrap().iter().any(|grant| grant.request.as_ref() == Some(&self.id))
    }

    fn logged(&self) -> (String, Option<String>, Option<bool>) {
        let entry = audit::read(&self.queue.paths).unwrap().entries.pop().unwrap();
        (entry.outcome.to_string(), entry.decided_by, entry.ran)
    }
}

#[test]
fn in_any_order_of_events_the_grants_and_the_log_follow_the_request() {
    let folder = tempfile::tempdir().unwrap();
    let mut stored = StoredRequest { queue: open(folder.path()), id: String::new() };
    (0..200).for_each(|seed| trials::run(&mut stored, seed));
}

#[test]
fn a_grant_whose_approval_was_never_stored_goes_at_the_next_start() {
    let folder = tempfile::tempdir().unwrap();
    let mut stored = StoredRequest { queue: open(folder.path()), id: String::new() };
    stored.park(Request { id: "a".into(), ..Request::default() });
    let subjects = [Subject::Program { program: "make".into() }];
    grants::add(&stored.queue.paths, &subjects, Scope::Always, &Default::default(), None, Some("a")).unwrap();
    assert!(stored.has_grant());
    stored.restart();
    assert!(!stored.has_grant() && stored.request().is_pending());
}
