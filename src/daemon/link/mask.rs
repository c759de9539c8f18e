//! Makes the copies that leave this machine. The inbox cannot see its env files, so all masking is done here.
//!
//! This hides more than a channel does: every value in a project's env files, not only the credentials.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::model::{Asked, MASK, Request, Secrets, link, text};
use crate::state::env_files;

/// In bytes. Several copies fit in one publication.
const LARGEST_COPY: usize = 200 << 10;
/// These fields hold our own words, ids and times, which a mask could only break.
const STRUCTURAL: &str = "id kind status state host session sessions requests digest scope scopes mode decision \
    decided_by decided_by_person approvers delivery opinion by at since created_at decided_at expires_at supersedes";

/// It remembers each value that it has seen, as the call in question may well delete the file.
#[derive(Default)]
pub struct Mask {
    values: BTreeSet<(String, String)>,
    secrets: Secrets,
}

impl Mask {
    pub fn learn(&mut self, folder: Option<&Path>) {
        let known = self.values.len();
        self.values.extend(folder.into_iter().flat_map(env_files::values));
        if self.values.len() != known {
            self.secrets = Secrets::new(self.values.iter().cloned().collect());
        }
    }

    pub fn json(&self, value: &impl Serialize) -> Result<Value> {
        Ok(self.walk(&serde_json::to_value(value)?))
    }

    fn walk(&self, value: &Value) -> Value {
        let field = |(key, value): (&String, &Value)| {
            let masked = match key.as_str() {
                // These are the agent's own, down to their keys.
                "input" | "schema" => self.secrets.mask_json(value),
                _ if !value.is_object() && STRUCTURAL.split_whitespace().any(|name| name == key) => {
                    value.clone()
                }
                _ => self.walk(value),
            };
            (key.clone(), masked)
        };
        match value {
            Value::Object(fields) => Value::Object(fields.iter().map(field).collect()),
            Value::Array(items) => items.iter().map(|item| self.walk(item)).collect(),
            other => self.secrets.mask_json(other),
        }
    }

    /// A copy that cannot show all that would run says so, and then cannot be approved.
    pub fn copy(&mut self, request: &Request) -> Result<Request> {
        self.learn(request.asked.project_root.as_deref());
        self.learn(request.asked.cwd.as_deref());
        let mut original = request.clone();
        original.asked.lost_lines = None;
        let Asked { diffs, input, .. } = &mut original.asked;
        // Here even a value that is too short to be looked for is known by its place.
        for diff in
            diffs.iter_mut().filter(|diff| diff.path.rsplit('/').next().is_some_and(Secrets::is_env_file))
        {
            (diff.diff, *input) = (Secrets::without_values(&diff.diff), Value::Null);
        }
        let mut copy: Request = serde_json::from_value(self.json(&original)?)?;
        let commands = request.asked.command.as_ref().zip(copy.asked.command.as_ref());
        if commands.is_some_and(|(command, masked)| Secrets::hid_code(command, masked)) {
            copy.asked.incomplete = Some("The masked text could hide a command.".into());
        }
        // A rule with a mask in it is not the rule that would be written.
        copy.asked.rule.take_if(|rule| rule.contains(MASK));
        shrink(&mut copy.asked)?;
        copy.asked.digest = link::digest(&copy);
        Ok(copy)
    }
}

fn shrink(asked: &mut Asked) -> Result<()> {
    let is_too_large = |asked: &Asked| anyhow::Ok(serde_json::to_vec(asked)?.len() > LARGEST_COPY);
    let is_shown_elsewhere = asked.command.is_some() || asked.plan.is_some() || !asked.diffs.is_empty();
    if is_shown_elsewhere && is_too_large(asked)? {
        asked.input = Value::Null;
    }
    if is_too_large(asked)? {
        asked.incomplete = Some("This is too long to show in full.".into());
        (asked.input, asked.held, asked.rule) = (Value::Null, Vec::new(), None);
        *asked = serde_json::from_value(clipped(serde_json::to_value(&*asked)?))?;
    }
    Ok(())
}

fn clipped(value: Value) -> Value {
    match value {
        Value::String(whole) => text::clip(&whole, 1000).into(),
        Value::Array(items) => items.into_iter().take(10).map(clipped).collect(),
        Value::Object(fields) => {
            Value::Object(fields.into_iter().map(|(key, value)| (key, clipped(value))).collect())
        }
        other => other,
    }
}
