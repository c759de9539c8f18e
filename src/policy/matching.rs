//! Whether a rule matches a part. A rule that stops a call matches generously, and one that lets a
//! call through matches only what it plainly says.

use std::path::{Path, PathBuf};

use crate::model::{Action, Call, Effect, EffectId, Part, Rule, ToolPattern, address};
use crate::wildcard;

/// The folders that a rule's paths start from.
#[derive(Clone, Copy)]
pub struct Roots<'a> {
    pub project: Option<&'a Path>,
    pub home: Option<&'a Path>,
}

pub fn matches(rule: &Rule, call: &Call, part: &Part, effect: Option<&Effect>, roots: Roots) -> bool {
    let id = effect.map(|effect| effect.id);
    if rule.effect.as_ref().is_some_and(|pattern| !id.is_some_and(|id| pattern.matches(id))) {
        return false;
    }
    let Some(tool) = &rule.tool else { return true };
    let may_be_redirect = part.redirects
        && matches!(id, Some(EffectId::FsOverwrite | EffectId::FsWriteOutside | EffectId::GuardSettings));
    if may_be_redirect && is_for_command(rule) && !rule.action.stops() {
        return false;
    }
    tool_matches(tool, rule.action.stops(), call, part, roots)
}

/// Whether the rule is like `Bash(echo *)`, which says nothing of where the output goes.
pub fn is_for_command(rule: &Rule) -> bool {
    rule.effect.is_none() && rule.tool.as_ref().is_some_and(|tool| tool.specifier.is_some())
}

fn tool_matches(pattern: &ToolPattern, tightens: bool, call: &Call, part: &Part, roots: Roots) -> bool {
    let specifier = pattern.specifier.as_deref();
    let paths_match = |paths: &[PathBuf]| match specifier {
        None => true,
        Some(glob) if tightens => paths.iter().any(|path| path_matches(glob, path, roots)),
        Some(glob) => !paths.is_empty() && paths.iter().all(|path| path_matches(glob, path, roots)),
    };
    // A command that PowerShell may not run is off limits in `pwsh -c` too.
    let stops_powershell =
        pattern.name == "PowerShell" && tightens && specifier.is_some() && part.in_powershell;
    match (pattern.name.as_str(), &call.action) {
        (name, Action::Shell { .. }) if name == "Bash" || name == call.tool || stops_powershell => specifier
            .is_none_or(|specifier| {
                let unwrapped_forms = part.unwrapped_forms.iter().filter(|_| tightens);
                part.exact_forms
                    .iter()
                    .chain(unwrapped_forms)
                    .any(|spelling| command_matches(specifier, spelling))
            }),
        (name, Action::Change(_)) if name == "Edit" || name == call.tool => paths_match(&part.writes),
        ("Read", Action::Read(_) | Action::Search { .. }) => paths_match(&part.reads),
        ("WebFetch", Action::Fetch(_)) => {
            specifier.is_none_or(|specifier| domain_matches(specifier, &part.text))
        }
        // A path that is off limits to the file tools is off limits to every tool.
        ("Edit" | "Write", _) if tightens && specifier.is_some() => paths_match(&part.writes),
        ("Read", _) if tightens && specifier.is_some() => paths_match(&part.reads),
        (name, Action::Mcp { server, .. }) if name.strip_prefix("mcp__") == Some(server) => true,
        (name, _) => specifier.is_none() && wildcard::text(name, &call.tool),
    }
}

/// A final ` *` or `:*` stands for any further words, or none.
fn command_matches(pattern: &str, command: &str) -> bool {
    match pattern.strip_suffix(" *").or_else(|| pattern.strip_suffix(":*")) {
        Some(start) => wildcard::text(start, command) || wildcard::text(&format!("{start} *"), command),
        None => wildcard::text(pattern, command),
    }
}

/// As in `.gitignore`, from the project's root; `~/` is home and `//` the file system's root.
fn path_matches(pattern: &str, path: &Path, roots: Roots) -> bool {
    let (base, rest) = match (pattern.strip_prefix("//"), pattern.strip_prefix("~/")) {
        (Some(rest), _) => (Some(Path::new("/")), rest),
        (_, Some(rest)) => (roots.home, rest),
        _ => (roots.project, pattern),
    };
    let Some(inside) = base.and_then(|base| path.strip_prefix(base).ok()) else { return false };
    let at_any_depth = !pattern.trim_end_matches('/').contains('/');
    let names = rest.split('/').filter(|name| !matches!(*name, "" | "."));
    let pattern: Vec<&str> = at_any_depth.then_some("**").into_iter().chain(names).collect();
    let inside = inside.to_string_lossy();
    let names: Vec<&str> = inside.split('/').collect();
    // A pattern that names a folder covers what is in it.
    (1..=names.len()).any(|depth| wildcard::path(&pattern, &names[..depth]))
}

fn domain_matches(specifier: &str, url: &str) -> bool {
    // The hosts fetch as a browser does, to which a backslash is a slash.
    let url = &url.replace('\\', "/");
    let domain = specifier.trim_start_matches("domain:").trim();
    wildcard::text(&domain.to_lowercase(), &address::host(url).trim_end_matches('.').to_lowercase())
}
