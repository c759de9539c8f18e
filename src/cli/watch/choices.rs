//! The ways in which a request can be approved, which `Mode::Choose` lists: a plan's modes, or a call's scopes.

use crate::model::{DecisionForm, NextMode, Request, Scope, Verb, text};

pub struct Choice {
    pub name: String,
    pub meaning: &'static str,
    pub form: DecisionForm,
}

pub fn of(Request { asked, .. }: &Request) -> Vec<Choice> {
    let approve = || DecisionForm::new(Verb::Approve);
    let by_mode = |next: &NextMode| Choice {
        name: text::one_line(&next.label, 60),
        meaning: "",
        form: DecisionForm { mode: Some(next.mode.clone()), ..approve() },
    };
    let by_scope = |scope: &Scope| Choice {
        name: scope.to_string(),
        meaning: scope.reach(asked.follows),
        form: DecisionForm { scope: Some(*scope), ..approve() },
    };
    match asked.modes.is_empty() {
        true => asked.scopes.iter().map(by_scope).collect(),
        false => asked.modes.iter().map(by_mode).collect(),
    }
}
