//! Which database a URL or a few settings lead to, and whether it is one that tests may empty.
//!
//! A user's name and password are dropped as a URL is read, so nothing here can show them.

use std::rc::Rc;

use super::builder::Builder;
use super::environment::{Environment, Setting, Source};
use crate::effects::names;
use crate::effects::operation::{Action, Operation, ProjectFiles};
use crate::model::address;
use crate::shell::{among, file_name, is_known};
use crate::toolfile::{is_for_tests, is_production};

/// The variables by which applications usually name their database.
pub const URLS: &str = "DATABASE_URL DB_URL DATABASE_URI SQLALCHEMY_DATABASE_URI SQLALCHEMY_DATABASE_URL DB_DSN \
    DATABASE_DSN POSTGRES_URL MYSQL_URL MONGODB_URI MONGODB_URL MONGO_URI MONGO_URL";
pub const NAMES: &str = "DB_DATABASE DB_NAME DATABASE_NAME PGDATABASE POSTGRES_DB MYSQL_DATABASE";
pub const HOSTS: &str = "DB_HOST DATABASE_HOST PGHOST POSTGRES_HOST MYSQL_HOST";

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Memory,
    File(String),
    /// Either may be empty, where the client has a default.
    Server {
        name: String,
        host: String,
    },
}

#[derive(Clone)]
pub struct Connection {
    pub place: Place,
    /// The setting that names it.
    pub source: Option<Rc<Source>>,
    /// Why that setting counts, where someone would expect another to.
    pub reason: Option<String>,
}

impl Place {
    /// Reads a URL, or libpq's `host=… dbname=…`. A relative path starts at `folder`.
    pub fn parse(url: &str, folder: &str) -> Option<Self> {
        let url = url.trim().trim_start_matches("jdbc:");
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        if scheme.starts_with("sqlite") || scheme == "file" {
            // SQLAlchemy has three slashes before a relative path, and most others before an absolute one.
            let path = match rest.strip_prefix("///") {
                Some(path) if scheme == "file" || path.starts_with("tmp/") => &rest[2..],
                Some(path) => path,
                None => rest.trim_start_matches("//"),
            };
            return Self::file(path, folder);
        } else if url.starts_with('$') {
            return Self::server(url, "");
        } else if !url.contains("://") && !url.contains('@') {
            let pairs = || url.split([' ', ';']).filter_map(|pair| pair.split_once('='));
            let field =
                |keys| pairs().find(|(key, _)| among(keys, &key.to_lowercase())).map(|(_, value)| value);
            return Self::server(field("dbname database")?, field("host server").unwrap_or_default());
        }
        // A password may have any character in it, so all before the last `@` goes.
        let rest = url.rsplit_once('@').or(url.split_once("://"))?.1.split(['?', ';', '#']).next()?;
        let (host, name) = rest.split_once('/').unwrap_or((rest, ""));
        let host = host.trim_start_matches("tcp(").trim_end_matches(')');
        // What looks like a port and is none may be a piece of a password.
        let is_plain = |text: &str| !text.contains([':', '=', '&', ' ']);
        Self::server(
            Some(name).filter(|name| is_plain(name))?,
            Some(host).filter(|_| is_plain(address::host(host)) || host.starts_with('['))?,
        )
    }

    pub fn file(path: &str, folder: &str) -> Option<Self> {
        let is_memory = path.is_empty() || path.contains(":memory:") || path.contains("mode=memory");
        let path = path.trim_start_matches("file:").split('?').next()?.trim_start_matches("./");
        match path {
            _ if is_memory => Some(Self::Memory),
            _ if !is_known(path) => None,
            _ if path.starts_with('/') => Some(Self::File(path.to_owned())),
            _ => Some(Self::File(format!("{folder}/{path}"))),
        }
    }

    /// `host` may have a port, which tells two servers on one machine apart.
    pub fn server(name: &str, host: &str) -> Option<Self> {
        let host = host.trim_end_matches(":5432").trim_end_matches(":3306").replace("127.0.0.1", "localhost");
        let host = if is_known(&host) { host } else { address::host(&host).to_owned() };
        let is_telling = (is_known(name) && is_known(&host)) || is_production(&host);
        (is_telling && !(name.is_empty() && host.is_empty()))
            .then(|| Self::Server { name: name.to_owned(), host })
    }

    /// Whether it is on this machine or in a container beside it.
    pub fn is_local(&self) -> bool {
        let Self::Server { host, .. } = self else { return true };
        address::is_loopback(address::host(host)) || !host.contains('.')
    }

    pub fn label(&self) -> String {
        match self {
            Self::Memory => ":memory:".to_owned(),
            Self::File(path) => path.clone(),
            Self::Server { name, host } if name.is_empty() || host.is_empty() => format!("{name}{host}"),
            Self::Server { name, host } => format!("{name} at {host}"),
        }
    }

    fn is_named_for_tests(&self) -> bool {
        let says_so = |name: &str| {
            let name = name.to_lowercase();
            let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
            is_for_tests(&name)
                || words.any(|word| {
                    word == "ci" || (word.contains("test") && !among("latest contest contests attest", word))
                })
        };
        match self {
            Self::Memory => true,
            Self::File(path) => says_so(file_name(path)),
            Self::Server { name, host } => says_so(name) || says_so(host),
        }
    }
}

impl Connection {
    pub fn new(place: Place, setting: &Setting) -> Self {
        Self::named_by(place, Some(Rc::clone(&setting.source)))
    }

    pub fn named_by(place: Place, source: Option<Rc<Source>>) -> Self {
        Self { place, source, reason: None }
    }

    pub fn because(self, reason: &str) -> Self {
        Self { reason: Some(reason.to_owned()), ..self }
    }

    pub fn is_from(&self, file: &str) -> bool {
        self.source.as_ref().is_some_and(|source| source.file.as_deref() == Some(file))
    }

    pub fn of_url(setting: &Setting, folder: &str) -> Option<Self> {
        Some(Self::new(Place::parse(&setting.value, folder)?, setting))
    }

    /// The database of an application that uses the usual variables.
    pub fn of_application(environment: &Environment, folder: &str) -> Option<Self> {
        if let Some(url) = environment.first(URLS) {
            return Self::of_url(url, folder);
        }
        let name = environment.first(NAMES)?;
        let is_file = name.value == ":memory:"
            || names::is_database(file_name(&name.value))
            || environment.value("DB_CONNECTION") == Some("sqlite");
        let host = environment.first(HOSTS).map_or("", |host| &host.value);
        let place = if is_file { Place::file(&name.value, folder) } else { Place::server(&name.value, host) };
        Some(Self::new(place?, name))
    }

    /// Prisma's schema names the variable, and a file's path starts beside the schema.
    pub fn of_prisma(environment: &Environment, files: &dyn ProjectFiles, folder: &str) -> Option<Self> {
        let schema = files.text(&format!("{folder}/prisma/schema.prisma")).unwrap_or_default();
        let is_url =
            |line: &&str| line.trim_start().starts_with("url ") || line.trim_start().starts_with("url=");
        let url = schema.split("datasource").nth(1).and_then(|block| block.lines().find(is_url));
        let quoted = url.and_then(|line| line.split('"').nth(1)).unwrap_or("DATABASE_URL");
        let literal = quoted.contains(':').then(|| Setting::new("url", quoted, Some("schema.prisma")));
        Self::of_url(literal.as_ref().or(environment.get(quoted))?, &format!("{folder}/prisma"))
    }

    /// It is, if its name says so, or if the settings for tests name it and those for everyday use do not.
    /// A word such as `prod` in its name or host overrules both.
    pub fn is_for_tests(&self, files: &dyn ProjectFiles, folder: &str) -> bool {
        let is_declared = self.source.as_ref().is_some_and(|source| source.is_for_tests);
        let is_everyday = || {
            let everyday = Self::of_application(&Environment::everyday(files, folder), folder);
            everyday.is_some_and(|everyday| everyday.place == self.place)
        };
        let is_live = matches!(self.place, Place::Server { .. }) && is_production(&self.place.label());
        !is_live && (self.place.is_named_for_tests() || (is_declared && !is_everyday()))
    }

    /// How it was worked out, for the person who is asked.
    pub fn explanation(&self) -> String {
        let source = self.source.as_ref().map(|source| format!(": it comes from {}", source.describe()));
        let reason = self.reason.as_ref().map(|reason| format!(", as {reason}"));
        format!("this is not a test database{}{}", source.unwrap_or_default(), reason.unwrap_or_default())
    }

    /// Reports that `action` happens in this database. A file counts only if it is there.
    pub fn report(&self, out: &mut Builder, action: Action) {
        match &self.place {
            Place::Memory => {}
            Place::File(file) => out.push(Operation::Sql { file: file.clone(), actions: vec![action] }),
            Place::Server { .. } => {
                let target = format!("{} in {}", action.target, self.place.label());
                out.push(Operation::Action(Action { target, ..action }));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_gives_its_database_and_never_its_password() {
        for (url, label) in [
            ("postgres://app:s3cret@db.example.com:5432/shop?sslmode=require", "shop at db.example.com"),
            ("postgresql+psycopg://app:s3/c?r#e@t@127.0.0.1:5433/shop", "shop at localhost:5433"),
            ("app:s3cret@tcp(db:3306)/shop?parseTime=true", "shop at db"),
            ("host=db dbname=shop password=s3cret", "shop at db"),
            ("postgres://db/shop?password=s3cret", "shop at db"),
            ("postgresql:///shop", "shop"),
            ("redis://:s3cret@cache", "cache"),
            ("sqlite:///data/app.db", "/shop/data/app.db"),
            ("sqlite:////srv/app.db", "/srv/app.db"),
            ("file:./dev.db?connection_limit=1", "/shop/dev.db"),
            ("sqlite://", ":memory:"),
            ("sqlite::memory:", ":memory:"),
        ] {
            assert_eq!(
                Place::parse(url, "/shop").map(|place| place.label()).as_deref(),
                Some(label),
                "{url}"
            );
        }
        assert_eq!(Place::parse("s3cret", "/shop"), None);
    }
}
