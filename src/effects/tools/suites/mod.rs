//! Test suites and resets: works out which database they would reach, and reports those that are not for tests.
//!
//! Suites in Python and JavaScript are read by `code` (`pytest`, `node`), since their set-up is code. For the other
//! frameworks, `FRAMEWORKS` says which settings decide the database and which words show that a suite empties it.

mod ecto;
mod laravel;
mod node;
mod pytest;
mod rails;
mod run;
mod symfony;

use self::run::Run;
use super::builder::Builder;
use super::connection::{self, Connection, Place};
use super::environment::Environment;
use super::test_files::{self, Limits};
use crate::effects::operation::{Action, GrantKey, Language, Operation, ProjectFiles};
use crate::model::EffectId::DbReset;
use crate::shell::{Args, Reach, among, file_name};
use crate::toolfile::{Reset, is_production};

struct Framework {
    /// The programs of its own that reset a database.
    programs: &'static str,
    database: fn(&Run) -> Option<Connection>,
    /// How the names of its test files end.
    extension: &'static str,
    /// The files that set its tests up, whichever are run.
    set_up: &'static str,
    /// Words in those files which mean that tables are emptied.
    signs: &'static [&'static str],
}

const SQL_SIGNS: [&str; 5] = ["TRUNCATE ", "truncate table", "DROP TABLE", "DROP SCHEMA", "drop table"];

const TOOL: Framework = Framework { programs: "", database: |_| None, extension: "", set_up: "", signs: &[] };
const LARAVEL: Framework = Framework {
    programs: "artisan",
    database: laravel::database,
    extension: ".php",
    set_up: "tests/Pest.php tests/TestCase.php",
    signs: &[
        "RefreshDatabase::class",
        "RefreshDatabase;",
        "RefreshDatabase,",
        "DatabaseMigrations",
        "DatabaseTruncation",
        "migrate:fresh",
        "migrate:refresh",
        "db:wipe",
        "truncate()",
    ],
};
const SYMFONY: Framework = Framework {
    programs: "console symfony",
    database: symfony::database,
    extension: ".php",
    set_up: "tests/bootstrap.php",
    signs: &[
        "ResetDatabase",
        "RefreshDatabaseTrait",
        "ReloadDatabaseTrait",
        "ORMPurger",
        "dropSchema",
        "dropDatabase",
        "loadFixtures",
        "doctrine:database:drop",
        "doctrine:schema:drop",
        "doctrine:fixtures:load",
    ],
};
const RAILS: Framework = Framework {
    programs: "rails rake",
    database: rails::database,
    extension: ".rb",
    set_up: "test/test_helper.rb spec/rails_helper.rb spec/spec_helper.rb spec/support/database_cleaner.rb",
    signs: &[
        "fixtures :",
        "maintain_test_schema",
        "rails/test_help",
        ":truncation",
        ":deletion",
        "truncate_tables",
    ],
};
const ECTO: Framework = Framework {
    programs: "mix",
    database: ecto::database,
    extension: ".exs",
    set_up: "mix.exs test/test_helper.exs",
    signs: &["test: [\"ecto.drop", "test: [\"ecto.reset"],
};
const GO: Framework =
    Framework { extension: "_test.go", signs: &["DropTable(", ".Drop()", ".Down()", "goose.Reset("], ..TOOL };
const RUST: Framework = Framework {
    extension: ".rs",
    signs: &["Migrator::fresh", "Migrator::refresh", "revert_all_migrations"],
    ..TOOL
};

const FRAMEWORKS: [Framework; 9] = [
    LARAVEL,
    SYMFONY,
    RAILS,
    ECTO,
    Framework { programs: "prisma", database: node::prisma_database, ..TOOL },
    Framework { programs: "knex", database: node::knex_database, ..TOOL },
    Framework { programs: "sequelize sequelize-cli", database: node::sequelize_database, ..TOOL },
    // These load `.env` and no other file, whatever `NODE_ENV` or the like says.
    Framework {
        programs: "drizzle-kit sqlx diesel dbmate cargo",
        database: |run| run.usual_database(".env"),
        ..TOOL
    },
    // The project's own code configures these, and usually from the same variables.
    Framework {
        programs: "typeorm typeorm-ts-node-commonjs mikro-orm alembic flask manage.py django-admin",
        database: |run| run.likely_database(),
        ..TOOL
    },
];

/// If the command runs tests, asks for them to be read. `words` are its arguments.
pub fn note(out: &mut Builder, program: &str, words: &[String]) {
    let first = words
        .iter()
        .find(|word| !word.starts_with(['-', '+']) && !word.contains('='))
        .map_or("", String::as_str);
    let is_test = match program {
        "pytest" | "py.test" | "unittest" | "jest" | "vitest" | "mocha" | "ava" | "phpunit" | "pest"
        | "rspec" => true,
        "playwright" | "bun" | "go" | "mix" | "manage.py" | "django-admin" | "react-scripts" => {
            first == "test"
        }
        "pnpm" | "yarn" if words.first().is_some_and(|tool| among("jest vitest mocha playwright", tool)) => {
            return note(out, first, &words[1..]);
        }
        "node" | "tsx" => words.iter().any(|word| word == "--test"),
        "cargo" => among("test t nextest", first) && !words.iter().any(|word| among("--lib --doc", word)),
        "rails" | "rake" => {
            among("test t spec", first) || first.starts_with("test:") || first.starts_with("db:test:")
        }
        "artisan" => {
            if among("config:clear optimize:clear", first) {
                out.push(Operation::ClearCache(laravel::CACHED_CONFIG.to_owned()));
            }
            among("test dusk", first)
        }
        _ => false,
    };
    let runs_none = "--help -h --version --collect-only --co --listTests --list --list-tests --no-run --dry-run --showConfig";
    if is_test && !words.iter().any(|word| among(runs_none, word)) {
        out.run_with(Language::Tests(program.to_owned()), [], words);
    }
}

/// Whether it can be worked out which database this program resets.
pub fn knows(program: &str) -> bool {
    FRAMEWORKS.iter().any(|framework| among(framework.programs, program))
}

/// The folder whose files decide. A container usually has the project mounted, but variables of its own, so
/// there only Laravel is followed, which keeps its settings in the project.
fn top(out: &Builder, program: &str) -> Option<String> {
    match &out.location.remote {
        None => Some(out.location.folder.clone()),
        Some(remote)
            if remote.reach == Reach::Container && program == "artisan" && !is_production(&remote.name) =>
        {
            Some(out.context.project.as_ref()?.to_str()?.to_owned())
        }
        Some(_) => None,
    }
}

pub fn read_tests(out: &mut Builder, files: &dyn ProjectFiles, runner: &str, words: &[String]) {
    let Some(top) = top(out, runner) else { return };
    let environment = Environment::of(out, files);
    let run = Run { out, files, top, words, environment, is_suite: true, is_meant_for_tests: true };
    let framework = match runner {
        "pytest" | "py.test" | "unittest" => return pytest::read(run, runner),
        "manage.py" | "django-admin" => return pytest::read_django(run),
        "phpunit" | "pest" if run.has("bin/console") && !run.has("artisan") => SYMFONY,
        "artisan" | "phpunit" | "pest" => LARAVEL,
        "rails" | "rake" | "rspec" => RAILS,
        "mix" => ECTO,
        "go" => return read_compiled(run, &GO),
        "cargo" => return read_compiled(run, &RUST),
        _ => return node::read(run, runner),
    };
    read_framework(run, &framework);
}

fn read_framework(run: Run, framework: &Framework) {
    let Some(connection) = (framework.database)(&run).filter(|it| !it.is_for_tests(run.files, &run.top))
    else {
        return;
    };
    if run.words.iter().any(|word| word.starts_with("db:test:")) {
        return report(run, &connection, "the task loads the schema afresh");
    }
    let operands = Args::parse(run.words, "-c --configuration --filter --env").operands;
    let mut starts = test_files::named(
        run.files,
        &run.top,
        &operands.iter().copied().filter(|it| *it != "test").collect::<Vec<_>>(),
    );
    if starts.is_empty() {
        starts = test_files::named(run.files, &run.top, &["tests", "test", "spec"]);
    }
    let set_up =
        test_files::read(run.files, framework.set_up.split(' ').map(|name| format!("{}/{name}", run.top)));
    let tests = || {
        test_files::search(run.files, &starts, Limits::THOROUGH, |path| path.ends_with(framework.extension))
    };
    let signs = [framework.signs, &SQL_SIGNS].concat();
    let first_sign = |files: Vec<test_files::TestFile>| {
        files.into_iter().find_map(|file| Some((file.find(&signs)?, file.path)))
    };
    if let Some(((line, sign), path)) = first_sign(set_up).or_else(|| first_sign(tests())) {
        (run.out.imported, run.out.line) = (Some(path.into()), line);
        report(
            run,
            &connection,
            &format!(
                "the tests have `{}`",
                sign.trim_end_matches([' ', ';', ',']).trim_end_matches("::class")
            ),
        );
    }
}

/// Go and Rust have no settings for tests. A test reaches the database whose variable it names.
fn read_compiled(mut run: Run, framework: &Framework) {
    let on_line = run.environment.clone();
    run.environment.load_all(run.files, &run.top, ".env.test .env");
    let variables = connection::URLS.split_ascii_whitespace().chain(["TEST_DATABASE_URL"]);
    let real =
        variables.filter_map(|name| Some((name, Connection::of_url(run.environment.get(name)?, &run.top)?)));
    let real: Vec<_> = real.filter(|(_, connection)| !connection.is_for_tests(run.files, &run.top)).collect();
    if real.is_empty() {
        return;
    }
    let is_wanted =
        |path: &str| path.ends_with(framework.extension) && test_files::is_for_tests(path, &run.top);
    let tests = test_files::search(run.files, std::slice::from_ref(&run.top), Limits::THOROUGH, is_wanted);
    let have = |word: &str| tests.iter().any(|file| file.text.contains(word));
    let is_read = |name: &str| {
        let is_preferred = name.starts_with("TEST")
            || !have("\"TEST_DATABASE_URL\"")
            || run.environment.get("TEST_DATABASE_URL").is_none();
        have(&format!("\"{name}\"")) && (on_line.get(name).is_some() || have("dotenv")) && is_preferred
    };
    let signs = [framework.signs, &SQL_SIGNS].concat();
    // `sqlx::test` makes a database for each test.
    let sign = tests
        .iter()
        .filter(|file| !file.text.contains("sqlx::test"))
        .find_map(|file| Some((file.find(&signs)?, &file.path)));
    if let (Some(((line, sign), path)), Some((_, connection))) =
        (sign, real.iter().find(|(name, _)| is_read(name)))
    {
        (run.out.imported, run.out.line) = (Some(path.as_str().into()), line);
        report(run, connection, &format!("the tests have `{}`", sign.trim_end()));
    }
}

fn report(run: Run, connection: &Connection, evidence: &str) {
    let detail = format!("{evidence}, but {}", connection.explanation());
    run.report(connection, Action::new(DbReset, "Empty", "tables", &detail, GrantKey::Target));
}

/// A reset passes if it reaches a test database. If that cannot be told, it is taken at its word.
pub fn read_reset(out: &mut Builder, files: &dyn ProjectFiles, reset: &Reset, mut action: Action) {
    let &Reset { ref program, ref arguments, is_meant_for_tests, mentions_production } = reset;
    let environment = Environment::of(out, files);
    let framework = FRAMEWORKS.iter().find(|framework| among(framework.programs, program));
    let is_here = out.location.remote.is_none();
    let found = top(out, program).and_then(|top| {
        let run = Run { out, files, top, words: arguments, environment, is_suite: false, is_meant_for_tests };
        let connection = run.url_in_arguments().or_else(|| (framework?.database)(&run))?;
        Some((connection.is_for_tests(files, &run.top), connection))
    });
    match found {
        Some((true, _)) if is_meant_for_tests || (is_here && !mentions_production) => return,
        Some((false, connection)) => {
            let name = match &connection.place {
                Place::File(path) if is_meant_for_tests && files.is_folder(path).is_none() => return,
                Place::File(path) => file_name(path).to_owned(),
                place => place.label(),
            };
            action.target = match action.target.as_str() {
                // The name says more than the scope that may follow, such as "in testing".
                target if target.starts_with("the database") => format!("the database {name}"),
                target => format!("{target} in {name}"),
            };
            action.detail = format!("{}; {}", action.detail, connection.explanation());
        }
        _ if is_meant_for_tests => return,
        _ => {}
    }
    out.push(Operation::Action(action));
}
