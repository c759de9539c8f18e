//! Which database a Rails application reaches.
//!
//! A `url` in the environment's section of `config/database.yml` wins. Then comes `DATABASE_URL`, in any
//! environment, and last the section's `database`. That file is a template before it is YAML, so it is read by lines.

use std::collections::HashMap;

use super::run::Run;
use crate::effects::tools::connection::{Connection, Place};
use crate::effects::tools::environment::{Environment, Setting};
use crate::model::text::unquoted;
use crate::shell::UNKNOWN;

const FILE: &str = "config/database.yml";

pub fn database(run: &Run) -> Option<Connection> {
    let in_words = run.words.iter().find_map(|word| word.strip_prefix("RAILS_ENV="));
    let default = if run.is_suite { "test" } else { "development" };
    let stage = in_words.or(run.environment.value("RAILS_ENV")).unwrap_or(default);
    let local = if stage == "test" { "" } else { ".env.local" };
    let loads_files = run.text("Gemfile").is_none_or(|gems| gems.contains("dotenv"));
    let names =
        if loads_files { format!(".env.{stage}.local {local} .env.{stage} .env") } else { String::new() };
    let environment = run.with_files(&names);

    let text = run.text(FILE).unwrap_or_default();
    let section = section(&text, stage);
    let setting = |key: &str| fill(section.get(key)?, &environment, stage).filter(|it| !it.value.is_empty());
    if let Some(url) = setting("url").or(environment.first("DATABASE_URL").cloned()) {
        let mut connection = Connection::of_url(&url, &run.top)?;
        // A URL may name only the server.
        if let (Place::Server { name, .. }, Some(own)) = (&mut connection.place, setting("database"))
            && name.is_empty()
        {
            *name = own.value;
        }
        return Some(connection);
    }
    let name = setting("database")?;
    let place = match setting("adapter") {
        Some(adapter) if adapter.value.contains("sqlite") => Place::file(&name.value, &run.top),
        _ => Place::server(&name.value, &setting("host").map(|host| host.value).unwrap_or_default()),
    }?;
    // Settings for tests that name the development database are no settings for tests.
    let is_shared = self::section(&text, "development").get("database") == section.get("database")
        && name.source.variable == stage;
    let is_own = stage == "test" && !is_shared && name.source.variable == stage && place.is_local();
    Some(Connection::new(place, &if is_own { Setting::for_tests(stage, "", FILE) } else { name }))
}

/// The keys of one environment with those that it merges in. Of several databases, the first counts.
fn section<'a>(text: &'a str, stage: &str) -> HashMap<&'a str, &'a str> {
    let mut sections: HashMap<&str, HashMap<&str, &str>> = HashMap::new();
    let (mut names, mut own, mut merged) = (Vec::new(), HashMap::new(), HashMap::new());
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#')).chain(["end:"]);
    for (key, value) in lines.filter_map(|line| line.split_once(':')) {
        let value = value.trim();
        if !key.starts_with([' ', '\t']) {
            merged.extend(own.drain());
            sections.extend(names.drain(..).map(|name| (name, merged.clone())));
            merged.clear();
            names.extend([key].into_iter().chain(value.strip_prefix('&')));
        }
        match value.strip_prefix('*') {
            Some(anchor) => merged.extend(sections.get(anchor).cloned().unwrap_or_default()),
            None if ["url", "database", "host", "adapter"].contains(&key.trim()) => {
                own.entry(key.trim()).or_insert(value);
            }
            None => {}
        }
    }
    sections.remove(stage).unwrap_or_default()
}

/// Fills in `<%= ENV["NAME"] %>` and `<%= ENV.fetch("NAME") { "default" } %>`.
fn fill(value: &str, environment: &Environment, stage: &str) -> Option<Setting> {
    let Some((before, rest)) = value.split_once("<%=") else {
        return Some(Setting::new(stage, unquoted(value), Some(FILE)));
    };
    let (code, after) = rest.split_once("%>")?;
    let mut strings = code.split(['"', '\'']).skip(1).step_by(2);
    let mut setting = match code.trim() {
        "Rails.env" => Setting::new(stage, stage, Some(FILE)),
        code if code.starts_with("ENV") => match environment.get(strings.next()?) {
            Some(setting) => setting.clone(),
            None => Setting::new(stage, strings.next().unwrap_or_default(), Some(FILE)),
        },
        _ => Setting::new(stage, &UNKNOWN.to_string(), Some(FILE)),
    };
    let after = after.split("<%").next().unwrap_or_default();
    setting.value = format!("{before}{}{after}", setting.value).trim_matches(['"', '\'']).to_owned();
    Some(setting)
}
