//! Verdicts, modes, and the rules that users write.

use anyhow::{Context, Error, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::effect::EffectId;
use super::link;

/// Ordered by strictness.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// No opinion: the host's own permissions decide.
    Pass,
    Allow,
    Hold,
    Deny,
}

impl Verdict {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Allow => "allow",
            Self::Hold => "hold",
            Self::Deny => "deny",
        }
    }

    /// Whether the call is kept from running, for now or for good.
    pub fn stops(self) -> bool {
        self >= Self::Hold
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Guard,
    Strict,
    /// Record, never stop.
    Observe,
    Off,
}

impl Mode {
    pub const fn stops_nothing(self) -> bool {
        matches!(self, Self::Observe | Self::Off)
    }
}

/// A `[[rule]]` entry. With both `match` and `effect`, both must fit.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(rename = "match")]
    pub tool: Option<ToolPattern>,
    pub effect: Option<EffectPattern>,
    pub action: Verdict,
    pub reason: Option<String>,
    /// The people on the hub who alone can approve what it holds.
    approvers: Option<Vec<String>>,
    /// Calls that the rule must match.
    #[serde(default)]
    pub examples: Vec<String>,
    /// Calls that it must not.
    #[serde(default)]
    pub not: Vec<String>,
}

impl Rule {
    /// Checks what each field by itself cannot show.
    pub fn check_all(rules: &[Self]) -> Result<()> {
        for (rule, number) in rules.iter().zip(1..) {
            ensure!(rule.tool.is_some() || rule.effect.is_some(), "rule {number} needs `match` or `effect`");
            let Some(names) = &rule.approvers else { continue };
            ensure!(
                rule.action == Verdict::Hold,
                "rule {number} has `approvers`, so its `action` must be \"hold\""
            );
            ensure!(
                !names.is_empty(),
                "rule {number} has nobody in `approvers`; name someone, or make it a deny"
            );
            let checked = names.iter().try_for_each(|name| link::check_name(name));
            checked.with_context(|| format!("the `approvers` of rule {number}"))?;
        }
        Ok(())
    }

    pub fn approvers(&self) -> &[String] {
        self.approvers.as_deref().unwrap_or_default()
    }

    pub fn has_approvers(&self) -> bool {
        self.approvers.is_some()
    }

    /// The rule as its author would recognise it.
    pub fn name(&self) -> String {
        let patterns =
            [self.tool.as_ref().map(|tool| &*tool.text), self.effect.as_ref().map(|effect| &*effect.0)];
        patterns.into_iter().flatten().collect::<Vec<_>>().join(" with ")
    }
}

/// `Tool` or `Tool(specifier)`, as in Claude Code's permission rules.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct ToolPattern {
    text: String,
    pub name: String,
    pub specifier: Option<String>,
}

impl TryFrom<String> for ToolPattern {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        const SPECIFIED: &[&str] =
            &["Bash", "Monitor", "PowerShell", "Read", "Edit", "Write", "NotebookEdit", "WebFetch"];

        let (name, specifier) = match text.trim().split_once('(') {
            None => (text.trim(), None),
            Some((name, rest)) => match rest.strip_suffix(')') {
                Some(specifier) => (name, Some(specifier.trim()).filter(|inner| !matches!(*inner, "" | "*"))),
                None => bail!("{text:?} lacks its closing parenthesis"),
            },
        };
        let is_name =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.*".contains(c));
        ensure!(is_name, "{text:?} does not start with a tool's name; write it like \"Bash(git push *)\"");
        if let Some(meant) =
            SPECIFIED.iter().find(|known| known.eq_ignore_ascii_case(name) && **known != name)
        {
            bail!("tool names are case-sensitive; write `{meant}`");
        }
        if let Some(specifier) = specifier {
            ensure!(SPECIFIED.contains(&name), "only {} take a pattern in parentheses", SPECIFIED.join(", "));
            let names_domain = name != "WebFetch" || specifier.starts_with("domain:");
            ensure!(names_domain, "write it like \"WebFetch(domain:example.com)\"");
        }
        let specifier = match name {
            "Bash" | "Monitor" | "PowerShell" => specifier.map(as_words).transpose()?,
            _ => specifier.map(str::to_owned),
        };
        Ok(Self { name: name.to_owned(), specifier, text: text.clone() })
    }
}

/// A command's pattern as parts are spelled: without quotes, and with one plain space between words.
fn as_words(pattern: &str) -> Result<String> {
    let words: Vec<&str> = pattern.split_whitespace().collect();
    let spaced = words.join(" ");
    if spaced.contains(['"', '\'']) {
        return Ok(shlex::split(&spaced).map_or(spaced, |words| words.join(" ")));
    }
    if let Some(operator) = words.iter().find(|word| matches!(**word, "|" | "||" | "&&")) {
        bail!(
            "a rule matches one command at a time, so one with `{operator}` never would; write it for one side"
        );
    }
    Ok(spaced)
}

/// An effect's id, or the start of some followed by `*`.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct EffectPattern(String);

impl EffectPattern {
    pub fn matches(&self, id: EffectId) -> bool {
        self.0.strip_suffix('*').map_or(self.names(id), |start| id.as_str().starts_with(start))
    }

    /// Whether it is this very id, which is what it takes to lift a built-in deny.
    pub fn names(&self, id: EffectId) -> bool {
        self.0 == id.as_str()
    }
}

impl TryFrom<String> for EffectPattern {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let pattern = Self(text);
        if !EffectId::ALL.iter().any(|id| pattern.matches(*id)) {
            let known: Vec<&str> = EffectId::ALL.iter().map(|id| id.as_str()).collect();
            bail!("{:?} matches no effect; the effects are {}", pattern.0, known.join(", "));
        }
        Ok(pattern)
    }
}
