//! The Grants page: each remembered approval, where it applies, and a button to revoke it.
//!
//! A grant holds its project's folder name and a hash of its root, but not the root. Where two projects have
//! one name, the hash is looked up among the roots that are known from elsewhere.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use maud::{Markup, html};

use super::{moment, page, shown};
use crate::inbox::role::is_hub;
use crate::model::text::{self, capitalized};
use crate::model::{Grant, Project, Subject};
use crate::state::history::ProjectNames;

pub fn page(grants: &[Grant], projects: &[PathBuf]) -> Markup {
    let grants = with_distinct_labels(grants, projects);
    let content = html! {
        main.records {
            h1 { "Grants" }
            p.faint { "What your agents may do without asking. Revoke a grant, and you are asked again next time." }
            @if is_hub() { p.faint { "These follow you to all your machines. Each machine lists its other grants itself." } }
            @if grants.is_empty() {
                section.blank {
                    h2 { "No grants yet" }
                    p { "When you approve a request for " @if is_hub() { "its project" } @else { "more than this once" } ", the grant is listed here." }
                }
            } @else {
                ul.sheet { @for each in grants.iter().rev() { (grant(each)) } }
            }
        }
    };
    page::frame("Grants", &content)
}

fn with_distinct_labels(grants: &[Grant], projects: &[PathBuf]) -> Vec<Grant> {
    let names: ProjectNames = projects.iter().collect();
    let by_hash: HashMap<String, String> =
        names.roots().map(|root| (Project { root: root.to_owned() }.identity(), names.of(root))).collect();
    let label = |grant: &Grant| {
        let (label, hash) = grant.label.as_ref().zip(identity(grant))?;
        let namesakes: BTreeSet<_> =
            grants.iter().filter(|other| other.label == grant.label).map(identity).collect();
        let by_its_hash = || (namesakes.len() > 1).then(|| format!("{label} ({hash:.6})"));
        grant.project.as_ref().and_then(|project| by_hash.get(project)).cloned().or_else(by_its_hash)
    };
    grants
        .iter()
        .map(|grant| Grant { label: label(grant).or(grant.label.clone()), ..grant.clone() })
        .collect()
}

fn identity(grant: &Grant) -> Option<&String> {
    grant.remote.as_ref().or(grant.project.as_ref())
}

fn grant(grant: &Grant) -> Markup {
    html! {
        li.item {
            div {
                p {
                    @match &grant.subject {
                        Subject::Effect { effect, target }
                        if target == "." => { b { (effect) } " on the whole project" }
                        Subject::Effect { effect, target } => { b { (effect) } " on " code { (shown(target)) } }
                        Subject::Program { program } => { b { "Run" } " " code { (shown(program)) } }
                        Subject::Folder { folder }
                        => { b { "Read" } " in " code { (shown(folder.to_string_lossy())) } }
                    }
                }
                p.meta {
                    span.tag { (capitalized(&grant.scope.to_string())) }
                    span { (shown(grant.reach())) }
                    @if let Some(session) = &grant.session { span { "session " (text::session(session)) } }
                    span { "granted " (moment("date", grant.created_at)) @if let Some(machine) = &grant.machine { " on " (shown(machine)) } }
                    @if let Some(end) = grant.expires_at { span { (moment("until", end)) " left" } }
                }
                p.result role="status" tabindex="-1" {}
            }
            button.danger type="button" data-revoke=(grant.id)
                aria-label={ "Revoke " (text::one_line(&format!("{} {}", grant.subject, grant.reach()), 300)) } { "Revoke" }
        }
    }
}
