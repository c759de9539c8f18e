//! Which database Ecto reaches: what `config/runtime.exs` says for every environment, or else the environment's
//! own file. Elixir loads no env file.

use super::run::Run;
use crate::effects::tools::connection::{Connection, Place};
use crate::effects::tools::environment::Setting;

pub fn database(run: &Run) -> Option<Connection> {
    let stage = run.environment.value("MIX_ENV").unwrap_or(if run.is_suite { "test" } else { "dev" });
    ["config/runtime.exs".to_owned(), format!("config/{stage}.exs")].iter().find_map(|file| {
        let text = run.text(file)?;
        let for_all = text.split("config_env()").next()?;
        let repo = for_all
            .split("\nconfig ")
            .find(|block| block.lines().next().is_some_and(|line| line.contains("Repo")))?;
        let setting = |key: &str| {
            let uncommented = repo.lines().filter(|line| !line.trim_start().starts_with('#'));
            let value = uncommented.filter_map(|line| line.split_once(key)).next()?.1.trim();
            let mut strings = value.split('"').skip(1).step_by(2);
            let variable = value.starts_with("System.").then(|| strings.next()).flatten();
            let literal = || Some(Setting::new("the Repo", strings.next()?.split("#{").next()?, Some(file)));
            variable.and_then(|name| run.environment.first(name).cloned()).or_else(literal)
        };
        if let Some(url) = setting("url:") {
            return Connection::of_url(&url, &run.top);
        }
        let (name, host) =
            (setting("database:")?, setting("hostname:").map(|host| host.value).unwrap_or_default());
        Some(Connection::new(Place::server(&name.value, &host)?, &name))
    })
}
