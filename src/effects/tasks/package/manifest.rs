//! What a `package.json` says of its scripts and its workspace.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Deserialize)]
pub struct Manifest<'a> {
    #[serde(default)]
    pub name: Value,
    #[serde(default)]
    version: Value,
    #[serde(default)]
    config: Value,
    #[serde(default)]
    workspaces: Value,
    #[serde(default, borrow)]
    pub scripts: Scripts<'a>,
}

/// In the order of the file. A value stays a slice of the text, which also tells its line.
#[derive(Default)]
pub struct Scripts<'a>(pub Vec<(Name<'a>, &'a RawValue)>);

#[derive(Deserialize)]
pub struct Name<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Scripts<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Scripts<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("scripts by name")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

impl Manifest<'_> {
    /// The patterns for the folders of its workspace's members.
    pub fn members(&self) -> Vec<String> {
        let list = self.workspaces.get("packages").unwrap_or(&self.workspaces).as_array();
        list.into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
    }

    /// The variables that npm makes of its fields.
    pub fn variables(&self) -> impl Iterator<Item = (String, &str)> {
        let config = self
            .config
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (format!("config_{key}"), value));
        let fields = [("name".to_owned(), &self.name), ("version".to_owned(), &self.version)];
        fields
            .into_iter()
            .chain(config)
            .filter_map(|(key, value)| Some((format!("npm_package_{key}"), value.as_str()?)))
    }
}

/// The list under `packages:` in `pnpm-workspace.yaml`.
pub fn pnpm_members(yaml: &str) -> Vec<String> {
    let mut lines = yaml.lines().map(|line| line.split(" #").next().unwrap_or(line));
    let Some(inline) = lines.find_map(|line| line.strip_prefix("packages:")) else { return Vec::new() };
    let block = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let items = inline.split(['[', ',', ']']).chain(block.filter_map(|line| line.trim().strip_prefix('-')));
    items
        .map(|item| item.trim().trim_matches(['\'', '"']).to_owned())
        .filter(|item| !item.is_empty())
        .collect()
}
