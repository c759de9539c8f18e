//! The scripts of `package.json`: which packages a command means, and which of their scripts it runs.

mod call;
mod manifest;

pub use self::call::Call;
use self::call::Packages;
use self::manifest::Manifest;
use super::plan::{Files, Plan, ScriptFile, Surroundings, join, parent, upwards};
use crate::shell::{Runs, ScriptLine, Started, file_name, matches, quote};
use crate::wildcard;

const MANIFEST: &str = "package.json";

pub fn plan(call: &Call, around: Surroundings, files: &mut dyn Files) -> Plan {
    let start = join(around.folder, call.folder.as_deref().unwrap_or("."));
    let mut plan = Plan::default();
    let mut is_found = vec![false; call.scripts.len()];
    for file in packages(&call.packages, &start, files) {
        match serde_json::from_str(&file.text) {
            Ok(manifest) => add_scripts(&mut plan, call, around, &file, &manifest, &mut is_found),
            Err(error) => plan.give_up(&file.start, &format!("it is not a valid manifest: {error}")),
        }
    }
    plan.found.take_if(|_| is_found.contains(&false));
    plan
}

fn add_scripts(
    plan: &mut Plan,
    call: &Call,
    around: Surroundings,
    file: &ScriptFile,
    manifest: &Manifest,
    is_found: &mut [bool],
) {
    let scripts = &manifest.scripts.0;
    let add = |plan: &mut Plan, name: &str, arguments: &[String]| {
        let (_, raw) = scripts.iter().rfind(|(listed, _)| listed.0 == name)?;
        let script: String = serde_json::from_str(raw.get()).ok()?;
        let before = file.text.as_bytes().get(..raw.get().as_ptr().addr() - file.text.as_ptr().addr())?;
        let at = ScriptLine { line: 1 + memchr::memchr_iter(b'\n', before).count(), ..file.start.clone() };
        // Every variable goes into a grant's key, so only those that are used are set.
        let variables = manifest.variables().chain([("INIT_CWD".to_owned(), around.folder)]);
        let used = variables.filter(|(name, _)| script.contains(name));
        let environment = used.map(|(name, value)| (name, value.to_owned())).collect();
        let text = arguments.iter().fold(script.clone(), |text, word| format!("{text} {}", quote(word)));
        let step = Started { text, environment, parameters: vec!["sh".into()], ..Started::default() };
        plan.add(at.clone(), Runs::AsStep, parent(&file.start.file), step);
        plan.sources.push(format!("{name}: {script}"));
        Some(at)
    };
    for (wanted, is_found) in call.scripts.iter().zip(is_found) {
        for name in scripts.iter().map(|(name, _)| &*name.0).filter(|name| is_named(&wanted.name, name)) {
            if plan.is_full() {
                return plan.give_up(&file.start, "it has too many steps");
            }
            let hook =
                |plan: &mut Plan, prefix| call.has_hooks.then(|| add(plan, &format!("{prefix}{name}"), &[]));
            hook(plan, "pre");
            let at = add(plan, name, &wanted.arguments);
            hook(plan, "post");
            *is_found |= at.is_some();
            plan.found = plan.found.take().or(at);
        }
    }
}

/// In a pattern, `:` separates names as `/` does in a path.
fn is_named(pattern: &str, name: &str) -> bool {
    let names = |text| str::split(text, ':').collect::<Vec<_>>();
    pattern == name || (pattern.contains('*') && wildcard::path(&names(pattern), &names(name)))
}

fn packages(which: &Packages, start: &str, files: &mut dyn Files) -> Vec<ScriptFile> {
    let nearest = |files: &mut dyn Files| {
        let path = upwards(start).map(|folder| join(folder, MANIFEST)).find(|path| files.exists(path));
        Vec::from_iter(path.and_then(|path| files.read(&path)))
    };
    let (selectors, with_root) = match which {
        Packages::Nearest => return nearest(files),
        Packages::WorkspaceRoot => (None, true),
        Packages::Members { selectors, with_root } => (Some(selectors), *with_root),
    };
    let Some((root, patterns)) = workspace(start, files) else {
        return if with_root || selectors.is_some_and(Vec::is_empty) { nearest(files) } else { Vec::new() };
    };
    let mut found = Vec::from_iter(with_root.then(|| files.read(&join(root, MANIFEST))).flatten());
    if let Some(selectors) = selectors {
        let members = members(root, &patterns, files).into_iter().filter_map(|path| files.read(&path));
        found.extend(members.filter(|member| is_selected(member, selectors, start)));
    }
    found
}

/// The root of the workspace around `start`, and the patterns for its members.
fn workspace<'a>(start: &'a str, files: &mut dyn Files) -> Option<(&'a str, Vec<String>)> {
    upwards(start).find_map(|folder| {
        let patterns = match files.read(&join(folder, "pnpm-workspace.yaml")) {
            Some(file) => manifest::pnpm_members(&file.text),
            None => {
                serde_json::from_str::<Manifest>(&files.read(&join(folder, MANIFEST))?.text).ok()?.members()
            }
        };
        (!patterns.is_empty()).then_some((folder, patterns))
    })
}

/// The paths of the members' manifests.
fn members(root: &str, patterns: &[String], files: &dyn Files) -> Vec<String> {
    let manifest = |pattern: &str| join(&join(root, pattern), MANIFEST);
    // Any depth would take in every installed package.
    let depths =
        |pattern: &String| ["*", "*/*", "*/*/*"].map(|depth| manifest(&pattern.replace("**", depth)));
    let mut wanted: Vec<_> =
        patterns.iter().filter(|pattern| !pattern.starts_with('!')).flat_map(depths).collect();
    wanted.dedup();
    let mut paths: Vec<_> =
        wanted.iter().flat_map(|pattern| files.glob(pattern).unwrap_or_default()).collect();
    let excluded: Vec<_> =
        patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).map(manifest).collect();
    paths.retain(|path| !excluded.iter().any(|pattern| matches(pattern, path)));
    paths.sort_unstable();
    paths.dedup();
    paths
}

fn is_selected(member: &ScriptFile, selectors: &[String], start: &str) -> bool {
    let manifest = serde_json::from_str::<Manifest>(&member.text).ok();
    let name = manifest.as_ref().and_then(|manifest| manifest.name.as_str()).unwrap_or_default();
    let folder = parent(&member.start.file);
    let picks = |selector: &str| {
        // `api...` adds what depends on what, and `[main]` narrows it to what has changed.
        let selector = selector.split('[').next().unwrap_or(selector);
        let selector =
            selector.trim_start_matches("...").trim_end_matches("...").trim_matches(['^', '{', '}']);
        let path = join(start, selector);
        selector.is_empty()
            || [name, file_name(name)].iter().any(|name| matches(selector, name))
            || upwards(folder).any(|folder| {
                matches(&path, folder) && (selector != "." || folder == parent(&member.start.file))
            })
    };
    let mut wanted = selectors.iter().filter(|selector| !selector.starts_with('!')).peekable();
    (wanted.peek().is_none() || wanted.any(|selector| picks(selector)))
        && !selectors.iter().filter_map(|selector| selector.strip_prefix('!')).any(picks)
}
