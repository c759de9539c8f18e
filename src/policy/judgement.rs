//! A verdict together with how it came about.

use std::fmt;

use crate::model::{AtRisk, Effect, EffectId, Part, Rule, Stakes, Verdict};

#[derive(Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    pub parts: Vec<Part>,
    /// At least one for each effect, and for each part that has none.
    pub findings: Vec<Finding>,
    /// A team's policy stops the call, so the verdict counts in every mode.
    pub by_team: bool,
    /// For a held call, the people who alone can approve it: those whom all its rules with approvers name.
    pub approvers: Vec<String>,
}

#[derive(Debug)]
pub struct Finding {
    /// An index into the judgement's parts.
    pub part: usize,
    /// An index into that part's effects.
    pub effect: Option<usize>,
    pub verdict: Verdict,
    pub basis: Basis,
}

/// What gave a verdict.
#[derive(Debug, Clone, PartialEq)]
pub enum Basis {
    Nothing,
    BuiltIn(EffectId),
    Rule {
        name: String,
        reason: Option<String>,
        approvers: Vec<String>,
    },
    /// The call's rules name approvers, and have none in common. With the name of each rule.
    NoCommonApprover(Vec<String>),
    Grant(String),
    UnlistedProgram,
    UnlistedByTeam,
    ReadOutside,
    /// It would pass if it could be undone. With why it cannot.
    NotKept(String),
    /// It would be held, but for `when_undoable = "notify"`.
    Undoable,
}

impl Basis {
    pub(super) fn rule(source: &str, rule: &Rule) -> Self {
        let (name, approvers) = (format!("{source} {}", rule.name()), rule.approvers().to_vec());
        Self::Rule { name, reason: rule.reason.clone(), approvers }
    }

    fn approvers(&self) -> Option<&Vec<String>> {
        match self {
            Self::Rule { approvers, .. } if !approvers.is_empty() => Some(approvers),
            _ => None,
        }
    }
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => write!(f, "nothing would be lost"),
            Self::BuiltIn(id) => write!(f, "built-in {id}"),
            Self::Rule { name, reason, .. } => {
                f.write_str(name)?;
                self.approvers()
                    .iter()
                    .try_for_each(|names| write!(f, ", for {} to approve", names.join(" or ")))?;
                reason.iter().try_for_each(|reason| write!(f, ": {reason}"))
            }
            Self::NoCommonApprover(rules) => {
                let rules = rules.join(", and ");
                write!(
                    f,
                    "nobody is an approver of all of {rules}; split the command, so that each call meets one"
                )
            }
            Self::UnlistedByTeam => write!(f, "the team's strict mode: the program is not in its `programs`"),
            Self::Grant(id) => write!(f, "grant {id}"),
            Self::UnlistedProgram => write!(f, "strict mode: the program is not in `programs`"),
            Self::NotKept(why) => write!(f, "{why}"),
            Self::Undoable => write!(f, "it can be undone, and `when_undoable` is \"notify\""),
            Self::ReadOutside => write!(f, "strict mode: a read outside the project"),
        }
    }
}

impl Judgement {
    /// The strictest finding wins. But `allow` skips the host's own prompt, so every part must be
    /// allowed or harmless for it to stand.
    pub(super) fn new(parts: Vec<Part>, mut findings: Vec<Finding>, by_team: bool) -> Self {
        let mut approvers = common_approvers(&mut findings);
        let vouched = |finding: &Finding| {
            let part = &parts[finding.part];
            finding.verdict == Verdict::Allow || (part.read_only && part.effects.is_empty())
        };
        let verdict = match findings.iter().map(|finding| finding.verdict).max() {
            Some(Verdict::Allow) if !findings.iter().all(vouched) => Verdict::Pass,
            strictest => strictest.unwrap_or(Verdict::Pass),
        };
        approvers.retain(|_| verdict == Verdict::Hold);
        Self { verdict, parts, findings, by_team, approvers }
    }

    /// Holds each part that passes only because a checkpoint would keep what it removes.
    pub fn hold_excused(&mut self, basis: &Basis) {
        for (part, _) in self.parts.iter().enumerate().filter(|(_, part)| !part.removes_own.is_empty()) {
            self.findings.push(Finding { part, effect: None, verdict: Verdict::Hold, basis: basis.clone() });
            self.verdict = self.verdict.max(Verdict::Hold);
        }
    }

    /// Lets a held call pass if all that it is held for is a loss that a checkpoint would take back. A hold
    /// by a rule stands, and so does one for a change outside the project or to the gate.
    pub fn pass_if_undoable(&mut self) {
        use EffectId::{
            DbDeleteRows, DbDrop, DbReset, FsDelete, FsOverwrite, GitDeleteRef, GitDiscard, GitDropStash,
            GitRewrite,
        };
        let is_undoable = |finding: &Finding| {
            let is_loss = matches!(
                finding.basis,
                Basis::BuiltIn(
                    FsDelete
                        | FsOverwrite
                        | GitDiscard
                        | GitDropStash
                        | GitDeleteRef
                        | GitRewrite
                        | DbDrop
                        | DbDeleteRows
                        | DbReset
                )
            );
            is_loss && self.effect(finding).is_some_and(Effect::is_reversible)
        };
        if self.verdict == Verdict::Hold && !self.by_team && self.deciding().all(is_undoable) {
            for finding in self.findings.iter_mut().filter(|finding| finding.verdict == Verdict::Hold) {
                (finding.verdict, finding.basis) = (Verdict::Pass, Basis::Undoable);
            }
            self.verdict = Verdict::Pass;
        }
    }

    /// The findings that gave the verdict.
    pub fn deciding(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|finding| finding.verdict == self.verdict && finding.basis != Basis::Nothing)
    }

    /// The rules or grants that gave the verdict, in words.
    pub fn reason(&self) -> String {
        let reasons = distinct(self.deciding().map(|finding| self.reason_of(finding)));
        match reasons.is_empty() {
            false => reasons.join("; "),
            true if self.findings.iter().any(|finding| finding.verdict == Verdict::Allow) => {
                "only some parts are allowed, so the agent's own permission settings decide".to_owned()
            }
            true => Basis::Nothing.to_string(),
        }
    }

    /// What gave one finding its verdict, in words.
    pub fn reason_of(&self, finding: &Finding) -> String {
        match (&finding.basis, self.effect(finding)) {
            (Basis::BuiltIn(id), Some(effect)) if effect.is_from_tool_file => {
                format!("{id} from a tool file")
            }
            (basis, _) => basis.to_string(),
        }
    }

    pub fn effect(&self, finding: &Finding) -> Option<&Effect> {
        self.parts[finding.part].effects.get(finding.effect?)
    }

    /// Every effect of the call, those that gave the verdict first.
    pub fn effects(&self) -> Vec<Effect> {
        let mut findings: Vec<&Finding> = self.findings.iter().collect();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
        let mut seen = std::collections::HashSet::new();
        let effects = findings.into_iter().filter_map(|finding| self.effect(finding));
        effects.filter(|effect| seen.insert((effect.id, &effect.title, &effect.target))).cloned().collect()
    }

    /// The text of the parts that gave the verdict.
    pub fn deciding_parts(&self) -> Vec<String> {
        distinct(
            self.deciding()
                .map(|finding| self.parts[finding.part].text.clone())
                .filter(|text| !text.is_empty()),
        )
    }

    /// Everything that the call would cost, held or not.
    pub fn stakes(&self) -> Stakes {
        let mut stakes = Stakes::default();
        for finding in &self.findings {
            let effect = self.effect(finding);
            effect.into_iter().for_each(|effect| stakes.add_effect(effect));
            // An approval that was given without a rule's approvers does not cover the same effect under that rule.
            if finding.verdict.stops() && (effect.is_none() || finding.basis.approvers().is_some()) {
                stakes.add_reason(finding.basis.to_string());
            }
        }
        for part in &self.parts {
            part.script_digest.iter().for_each(|digest| stakes.add_scripts(&part.text, digest));
        }
        stakes
    }

    pub fn at_risk(&self) -> AtRisk {
        let effects = || self.parts.iter().flat_map(|part| &part.effects);
        let own = self.parts.iter().flat_map(|part| &part.removes_own);
        AtRisk {
            paths: distinct(effects().flat_map(|effect| &effect.loses).chain(own).cloned()),
            tips: distinct(effects().flat_map(|effect| &effect.strands).cloned()),
        }
    }
}

/// Those whom every rule with approvers names. If that is nobody, it adds a finding that denies the call.
fn common_approvers(findings: &mut Vec<Finding>) -> Vec<String> {
    let Some(last) = findings.iter().rposition(|finding| finding.basis.approvers().is_some()) else {
        return Vec::new();
    };
    let rules = || findings.iter().map(|finding| &finding.basis).filter(|basis| basis.approvers().is_some());
    let lists = distinct(rules().filter_map(Basis::approvers));
    let common =
        distinct(lists[0].iter().filter(|name| lists.iter().all(|list| list.contains(name))).cloned());
    if common.is_empty() {
        let name =
            |basis: &Basis| if let Basis::Rule { name, .. } = basis { Some(name.clone()) } else { None };
        let basis = Basis::NoCommonApprover(distinct(rules().filter_map(name)));
        findings.insert(last + 1, Finding { verdict: Verdict::Deny, basis, ..findings[last] });
    }
    common
}

/// The items in their order, each once.
fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = std::collections::HashSet::new();
    items.filter(|item| seen.insert(item.clone())).collect()
}
