//! What a team requires on each of its machines. Like a project's file, it can only tighten.

use serde::Deserialize;

use super::rule::{Mode, Rule, Verdict};
use super::text;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TeamPolicy {
    /// Where it comes from, for people.
    #[serde(skip)]
    pub source: String,
    #[serde(skip)]
    pub text: String,
    pub version: u32,
    /// The loosest mode that a machine can be in: `guard` or `strict`.
    pub mode: Option<Mode>,
    /// More programs that its strict mode lets through.
    pub programs: Vec<String>,
    #[serde(rename = "rule")]
    pub rules: Vec<Rule>,
}

impl TeamPolicy {
    /// Whether there are calls that the person at the terminal may not approve.
    pub fn limits_the_terminal(&self) -> bool {
        self.rules.iter().any(|rule| rule.action == Verdict::Deny || rule.has_approvers())
    }

    /// "2 rules, and strict mode".
    pub fn summary(&self) -> String {
        let mode = match self.mode {
            Some(Mode::Strict) => ", and strict mode",
            Some(_) => ", and at least guard mode",
            None => "",
        };
        format!("{}{mode}", text::count(self.rules.len(), "rule"))
    }
}
