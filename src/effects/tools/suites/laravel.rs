//! Which database a Laravel application reaches.
//!
//! A cached configuration overrules everything. Otherwise real variables win, then those in `phpunit.xml`, then
//! one env file: `.env.testing` if that is the environment and the file is there, and else `.env`.

use super::run::Run;
use crate::effects::tools::connection::{Connection, Place};
use crate::effects::tools::environment::{Environment, Keep, Setting};
use crate::shell::among;

pub const CACHED_CONFIG: &str = "bootstrap/cache/config.php";
const DRIVERS: &str = "mysql mariadb pgsql sqlsrv sqlite";

pub fn database(run: &Run) -> Option<Connection> {
    // In parallel, each process has a database of its own.
    if run.is_suite && run.words.iter().any(|word| among("--parallel -p", word)) {
        return None;
    } else if let Some(cached) = run.text(CACHED_CONFIG) {
        return of_cache(run, &cached);
    }
    let mut environment = run.environment.clone();
    let is_dusk = run.words.iter().any(|word| word == "dusk");
    let has_settings = run.is_suite && !is_dusk && load_phpunit(run, &mut environment);
    let stage = run
        .option("--env")
        .or(environment.value("APP_ENV"))
        .or((run.is_suite && !has_settings).then_some("testing"));
    let wanted = if is_dusk {
        Some(".env.dusk.local .env.dusk".to_owned())
    } else {
        stage.map(|stage| format!(".env.{stage}"))
    };
    let own = wanted.iter().flat_map(|names| names.split(' ')).find(|name| run.has(name));
    environment.load_all(run.files, &run.top, own.unwrap_or(".env"));

    let connection = of_variables(run, &environment)?;
    Some(match wanted.as_ref().filter(|_| own.is_none() && connection.is_from(".env")) {
        Some(missing) => connection.because(&format!("there is no {}", missing.rsplit(' ').next()?)),
        None => connection,
    })
}

fn of_variables(run: &Run, environment: &Environment) -> Option<Connection> {
    let driver = run.option("--database").or(environment.value("DB_CONNECTION"));
    let name = environment.first("DB_DATABASE");
    // Until version 11, the URL was in `DATABASE_URL`.
    let is_older =
        name.is_none() || run.text("config/database.php").is_some_and(|text| text.contains("DATABASE_URL"));
    let url = environment.first(if is_older { "DB_URL DATABASE_URL" } else { "DB_URL" });
    let (place, setting) = match (driver, url, name) {
        // A connection of the project's own has settings of its own.
        (Some(driver), ..) if !among(DRIVERS, driver) => return None,
        (_, Some(url), _) => return Connection::of_url(url, &run.top),
        (Some("sqlite"), _, None) => {
            (Place::file("database/database.sqlite", &run.top), environment.get("DB_CONNECTION")?)
        }
        (_, _, Some(name)) if driver == Some("sqlite") || name.value == ":memory:" => {
            (Place::file(&name.value, &run.top), name)
        }
        (_, _, name) => {
            (Place::server(&name?.value, environment.value("DB_HOST").unwrap_or_default()), name?)
        }
    };
    Some(Connection::new(place?, setting))
}

/// Adds the variables of PHPUnit's configuration, and returns whether there is one.
pub fn load_phpunit(run: &Run, environment: &mut Environment) -> bool {
    let names = run.option("-c --configuration").unwrap_or("phpunit.xml phpunit.dist.xml phpunit.xml.dist");
    let Some((file, text)) = run.first_text(names) else { return false };
    let uncommented = text.split("<!--").enumerate().map(|(at, piece)| match piece.split_once("-->") {
        _ if at == 0 => piece,
        closed => closed.map_or("", |(_, after)| after),
    });
    for tag in uncommented.flat_map(|piece| piece.split('<')) {
        let attribute = |name: &str| {
            let value = tag.split_once(name)?.1.trim_start().strip_prefix('=')?.trim_start();
            value.split(value.chars().next()?).nth(1)
        };
        let keep = match tag.split_ascii_whitespace().next() {
            Some("env") if attribute("force") != Some("true") => Keep::Old,
            Some("env" | "server") => Keep::New,
            _ => continue,
        };
        if let (Some(name), Some(value)) = (attribute("name"), attribute("value")) {
            environment.set(name, Setting::for_tests(name, value, file), keep);
        }
    }
    true
}

/// The file is one array, as PHP's `var_export` writes it.
fn of_cache(run: &Run, text: &str) -> Option<Connection> {
    let section = |text, key| arrays(text, key).next();
    let database = arrays(text, "database").find(|array| string(array, "default").is_some())?;
    let driver = run.option("--database").or(string(database, "default"))?;
    let settings = section(section(database, "connections")?, driver)?.split("),").next()?;
    let place = match (string(settings, "url"), string(settings, "database")) {
        (Some(url), _) if !url.is_empty() => Place::parse(url, &run.top),
        (_, name) if string(settings, "driver").unwrap_or(driver) == "sqlite" => Place::file(name?, &run.top),
        (_, name) => Place::server(name?, string(settings, "host").unwrap_or_default()),
    };
    let connection =
        Connection::new(place?, &Setting::new("the cached configuration", "", Some(CACHED_CONFIG)));
    Some(connection.because("that overrules all other settings until `php artisan config:clear`"))
}

/// What follows each `'key' =>`.
fn values<'a>(text: &'a str, key: &str) -> impl Iterator<Item = &'a str> {
    let quoted = format!("'{key}'");
    let starts = text.match_indices('\'').filter_map(move |(at, _)| text[at..].strip_prefix(&quoted));
    starts.filter_map(|rest| Some(rest.trim_start().strip_prefix("=>")?.trim_start()))
}

fn arrays<'a>(text: &'a str, key: &str) -> impl Iterator<Item = &'a str> {
    values(text, key).filter(|value| value.starts_with("array") || value.starts_with('['))
}

fn string<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    values(text, key).next()?.strip_prefix('\'')?.split('\'').next()
}
