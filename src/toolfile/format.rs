//! The format of a tool file, and the checks that are made whenever one is read.
//!
//! The field names are public: `docs/tools.md` is their reference.

use anyhow::{Error, Result, anyhow, bail, ensure};
use serde::Deserialize;
use toml::Spanned;

use super::argument::Argument;
use super::subcommand::Subcommand;
use super::title::Title;
use super::values::{List, OptionName, Word};
use super::wrapper::Wrapper;
use crate::model::{EffectId, text};

const VERSION: u32 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolFile {
    version: Option<Version>,
    pub programs: List<Word>,
    pub(super) options_with_value: List<OptionName>,
    pub(super) options_without_value: List<OptionName>,
    /// Options whose value names the thing that is acted on, where the option's name does not say so.
    pub(super) name_options: List<OptionName>,
    /// The arguments that name the cluster, registry or server that a command is aimed at.
    pub(super) target: List<Argument>,
    /// The values of those that mean this machine, besides loopback addresses.
    pub(super) local_targets: List<Word>,
    #[serde(rename = "command")]
    pub(super) commands: Vec<Spanned<CommandEntry>>,
    #[serde(rename = "wrapper")]
    pub(super) wrappers: Vec<Spanned<Wrapper>>,
}

/// A `[[command]]`: which commands it is about, and what they do.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CommandEntry {
    /// Some of the file's programs, where it is not about them all.
    pub programs: List<Word>,
    pub subcommand: Subcommand,
    pub with_any: List<Word>,
    pub with_all: List<Word>,
    pub without: List<Word>,
    pub only_in_production: bool,
    /// Like `only_in_production`, but only these arguments and the host can say so.
    pub production_target: List<Argument>,
    pub unless_local: bool,
    /// In place of the tool's own.
    pub target: List<Argument>,

    pub effect: Option<EffectId>,
    pub title: Option<Title>,
    pub deletes: List<Argument>,
    pub overwrites: List<Argument>,
    pub sql: Option<SqlArguments>,
    /// The next operand may name another tool, as in `pnpm prisma migrate reset`.
    pub starts_tool: bool,
    pub harmless: bool,
    pub read_only: bool,

    pub reason: String,
    pub examples: List<String>,
    pub not: List<String>,

    /// The file that it is from, in words for a person, unless it is built in.
    #[serde(skip)]
    pub origin: Option<String>,
}

/// Where a database client is given its statements, besides its input, and where it runs them.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SqlArguments {
    pub dialect: Dialect,
    pub text: List<Argument>,
    pub files: List<Argument>,
    pub database: List<Argument>,
    pub host: List<Argument>,
    /// What to call the database when no argument names it.
    pub default_database: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// Any of the others.
    #[default]
    Unknown,
    Postgres,
    Mysql,
    Sqlite,
    Sqlserver,
    Oracle,
    Bigquery,
    Clickhouse,
    Snowflake,
}

impl Dialect {
    /// By the name of a driver, a URL or an MCP server.
    pub fn guess(name: &str) -> Self {
        let name = name.to_lowercase();
        let hints = [
            (Self::Postgres, "postgres psycopg asyncpg supabase neon duckdb"),
            (Self::Mysql, "mysql mariadb planetscale"),
            (Self::Sqlite, "sqlite turso"),
            (Self::Sqlserver, "mssql sqlserver"),
            (Self::Oracle, "oracle"),
            (Self::Bigquery, "bigquery"),
            (Self::Clickhouse, "clickhouse"),
            (Self::Snowflake, "snowflake"),
        ];
        let found = hints.into_iter().find(|(_, hints)| hints.split(' ').any(|hint| name.contains(hint)));
        found.map_or(Self::Unknown, |(dialect, _)| dialect)
    }
}

impl ToolFile {
    /// An error starts with its line.
    pub fn parse(source: &str) -> Result<Self> {
        let file: Self = toml::from_str(source).map_err(|error| {
            // A newer format has keys that this one lacks, and its version says more than they do.
            let error = toml::from_str::<Versioned>(source).err().unwrap_or(error);
            anyhow!(text::toml_error(source, &error))
        })?;
        let commands = file.commands.iter().map(|entry| (entry.span(), entry.get_ref().check()));
        let wrappers = file.wrappers.iter().map(|entry| (entry.span(), entry.get_ref().check()));
        for (span, result) in commands.chain(wrappers) {
            result.map_err(|error| anyhow!("line {}: {error}", text::position(source, span.start).0))?;
        }
        Ok(file)
    }

    pub(super) fn entries(&self, program: &str) -> impl Iterator<Item = &CommandEntry> {
        let entries = self.commands.iter().map(Spanned::get_ref);
        entries.filter(move |entry| entry.programs.is_empty() || entry.programs.has(program))
    }

    pub(super) fn with_origin(mut self, origin: &str) -> Self {
        self.commands.iter_mut().for_each(|entry| entry.get_mut().origin = Some(origin.to_owned()));
        self
    }

    /// Adds what `later` says. The entries that are here already come first.
    pub(super) fn extend(&mut self, later: Self) {
        self.options_with_value.0.extend(later.options_with_value.0);
        self.options_without_value.0.extend(later.options_without_value.0);
        self.name_options.0.extend(later.name_options.0);
        self.target.0.extend(later.target.0);
        self.local_targets.0.extend(later.local_targets.0);
        self.commands.extend(later.commands);
        self.wrappers.extend(later.wrappers);
    }
}

impl CommandEntry {
    fn check(&self) -> Result<()> {
        let acts = self.effect.is_some() || self.starts_tool || self.has_arguments();
        match (acts, self.is_excuse()) {
            (false, false) => bail!(
                "this [[command]] does not say what the command does; \
                 add `effect`, `deletes`, `overwrites`, `sql`, `harmless` or `read_only`"
            ),
            (true, true) => bail!(
                "a [[command]] that is `harmless` or `read_only` can do nothing else; write two entries"
            ),
            _ => {}
        }
        ensure!(
            self.effect.is_none() || !self.reason.trim().is_empty(),
            "an `effect` needs a `reason`, which tells the person who is asked what would be lost"
        );
        ensure!(self.title.is_none() || self.effect.is_some(), "a `title` needs an `effect`");
        Ok(())
    }

    /// Whether it says that there is nothing to hold.
    pub fn is_excuse(&self) -> bool {
        self.harmless || self.read_only
    }

    fn has_arguments(&self) -> bool {
        !self.deletes.is_empty() || !self.overwrites.is_empty() || self.sql.is_some()
    }

    /// Every argument that it refers to.
    pub fn arguments(&self) -> impl Iterator<Item = &Argument> {
        let sql = self.sql.iter().flat_map(|sql| [&sql.text, &sql.files, &sql.database, &sql.host]);
        [&self.target, &self.production_target, &self.deletes, &self.overwrites]
            .into_iter()
            .chain(sql)
            .flat_map(|list| list.iter())
    }
}

#[derive(Deserialize)]
struct Versioned {
    #[serde(rename = "version")]
    _version: Option<Version>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "u32")]
struct Version;

impl TryFrom<u32> for Version {
    type Error = Error;

    fn try_from(version: u32) -> Result<Self> {
        ensure!(version <= VERSION, "this holdpoint reads version {VERSION}, and not {version}; upgrade it");
        Ok(Self)
    }
}
