//! Which database a Symfony application reaches.
//!
//! Its env files add up, the more specific first, and tests skip `.env.local`. Doctrine's usual configuration
//! then puts `_test` after the name.

use super::laravel;
use super::run::Run;
use crate::effects::tools::connection::{Connection, Place};

pub fn database(run: &Run) -> Option<Connection> {
    let mut environment = run.environment.clone();
    if run.is_suite {
        laravel::load_phpunit(run, &mut environment);
    }
    let default = if run.is_suite { "test" } else { "dev" };
    let stage = run.option("--env -e").or(environment.value("APP_ENV")).unwrap_or(default).to_owned();
    let local = if stage == "test" { "" } else { ".env.local" };
    environment.load_all(run.files, &run.top, &format!(".env.{stage}.local .env.{stage} {local} .env"));
    let mut url = environment.first("DATABASE_URL")?.clone();
    url.value = url.value.replace("%kernel.project_dir%", &run.top).replace("%kernel.environment%", &stage);

    let mut connection = Connection::of_url(&url, &run.top)?;
    let has_suffix = |name: &str| {
        run.text(name)
            .is_some_and(|text| text.lines().any(|line| line.trim_start().starts_with("dbname_suffix")))
    };
    if let Place::Server { name, .. } = &mut connection.place
        && stage == "test"
        && (has_suffix("config/packages/doctrine.yaml") || has_suffix("config/packages/test/doctrine.yaml"))
    {
        name.push_str("_test");
    }
    Some(connection)
}
