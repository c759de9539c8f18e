//! JavaScript's tests, read in the order in which their runner would load them: its configuration, the set-up
//! files and then the tests. Also the database of the migration tools that JavaScript configures.

use super::run::Run;
use crate::effects::names;
use crate::effects::operation::Syntax;
use crate::effects::tools::builder::Builder;
use crate::effects::tools::code::{self, Arguments, Client, Evaluator, Loader, Mode, Process, Value};
use crate::effects::tools::connection::Connection;
use crate::effects::tools::environment::{Keep, Setting};
use crate::effects::tools::test_files::{self, TestFile};
use crate::shell::{Args, among, file_name};

struct Runner {
    programs: &'static str,
    /// How the names of its configuration files start.
    configs: &'static [&'static str],
    /// The section of `package.json` that configures it.
    section: &'static str,
    /// It sets `NODE_ENV=test`, unless that is set.
    sets_stage: bool,
    env_files: &'static str,
}

const PLAIN: Runner = Runner { programs: "", configs: &[], section: "", sets_stage: false, env_files: "" };
const RUNNERS: [Runner; 6] = [
    Runner {
        programs: "jest react-scripts",
        configs: &["jest.config."],
        section: "jest",
        sets_stage: true,
        ..PLAIN
    },
    Runner { programs: "vitest", configs: &["vitest.config.", "vite.config."], sets_stage: true, ..PLAIN },
    Runner { programs: "mocha", configs: &[".mocharc."], section: "mocha", ..PLAIN },
    Runner { programs: "ava", configs: &["ava.config."], section: "ava", sets_stage: true, ..PLAIN },
    Runner { programs: "playwright", configs: &["playwright.config."], ..PLAIN },
    Runner { programs: "bun", sets_stage: true, env_files: ".env.test .env", ..PLAIN },
];

/// The keys and the options that name set-up files, in the order in which those run.
const SET_UP_KEYS: [&str; 7] =
    ["globalSetup", "require", "file", "preload", "setupFiles", "setupFilesAfterEnv", "globalTeardown"];
const SET_UP_OPTIONS: &str =
    "-r --require --import --file --preload --setupFiles --setupFilesAfterEnv --globalSetup";
const VALUED: &str = "-c --config -t --testNamePattern -g --grep --reporter --project --env-file --timeout";
/// What a set-up file may export for the runner to call.
const EXPORTS: &str = "default setup teardown mochaGlobalSetup mochaGlobalTeardown";

pub fn read(mut run: Run, program: &str) {
    let runner = RUNNERS.iter().find(|runner| among(runner.programs, program)).unwrap_or(&PLAIN);
    let args = Args::parse(run.words, &format!("{VALUED} {SET_UP_OPTIONS}"));
    let is_wary = run.is_near_real_database();
    let config = config(&run, runner, args.value("-c --config"));
    let subcommands =
        usize::from(among("playwright bun react-scripts", program) || args.first() == Some("run"));
    let named = test_files::named(run.files, &run.top, args.after(subcommands));
    let is_wanted = |path: &str| names::is_javascript(path) && test_files::is_for_tests(path, &run.top);
    let starts = if named.is_empty() { vec![run.top.clone()] } else { named.clone() };
    let found = test_files::search(run.files, &starts, Run::limits(is_wary), is_wanted);
    // Where a helper resets tables, any test may call it.
    let is_wary = is_wary || found.iter().any(|file| !is_test(file, program) && Run::may_reset(file, false));
    let tests = found.iter().filter(|file| {
        (is_test(file, program) || named.contains(&file.path)) && Run::may_reset(file, is_wary)
    });
    let tests: Vec<_> = tests.collect();
    let mut set_up: Vec<_> = args.values(SET_UP_OPTIONS).map(str::to_owned).collect();
    if config.as_ref().is_none_or(|config| !config.has(&SET_UP_KEYS)) && set_up.is_empty() && tests.is_empty()
    {
        return;
    }

    if runner.sets_stage {
        run.environment.set("NODE_ENV", Setting::new("NODE_ENV", "test", None), Keep::Old);
    }
    run.environment = run.with_files(runner.env_files);
    let (top, folder) =
        (run.top.clone(), config.as_ref().map_or(run.top.clone(), |config| code::parent(&config.path)));
    let mut evaluator = run.into_evaluator(Syntax::JavaScript);
    if let Some(config) = config {
        set_up.extend(configure(&mut evaluator, &config, runner));
    }
    for name in set_up {
        let name = name.replace("<rootDir>", &folder);
        let is_path = !name.starts_with("dotenv") && !name.starts_with('/');
        let module = code::import(
            &mut evaluator,
            &if is_path {
                format!("{}/{name}", if name.contains("..") { &top } else { &folder })
            } else {
                name
            },
        );
        let heap = &evaluator.process.heap;
        let hooks = heap.field(&module, "mochaHooks").map(|hooks| heap.fields(hooks)).unwrap_or_default();
        let exported = EXPORTS.split(' ').filter_map(|name| heap.field(&module, name).cloned());
        let functions: Vec<_> = [module.clone()]
            .into_iter()
            .chain(exported)
            .chain(hooks.into_iter().map(|(_, hook)| hook))
            .collect();
        for function in functions.iter().filter(|it| matches!(it, Value::Function(_))) {
            evaluator.call(function, &Value::Unknown, &Arguments::of(vec![Value::Unknown]));
        }
    }
    // A set-up that throws is a guard against this very accident.
    if !evaluator.has_stopped() {
        let mocked = evaluator.process.seen.mocked.len();
        for test in tests {
            evaluator.load(&test.path);
            evaluator.resume();
            evaluator.process.seen.mocked.truncate(mocked);
            evaluator.process.seen.is_patched = false;
        }
    }
}

fn is_test(file: &TestFile, program: &str) -> bool {
    let marks = file_name(&file.path).split(['.', '-', '_']).skip(1).any(|word| among("test spec", word));
    let is_playwrights = file.text.contains("@playwright/test");
    let by_folder = file.path.contains("/__tests__/")
        || (among("mocha ava node", program) && file.path.contains("/test/"));
    (marks || by_folder)
        && (is_playwrights == (program == "playwright")
            || (program == "playwright" && file.path.contains("e2e")))
}

/// The runner's configuration, if it may name a set-up file or set a variable.
fn config(run: &Run, runner: &Runner, given: Option<&str>) -> Option<TestFile> {
    let names = run.files.entries(&run.top);
    let usual =
        runner.configs.iter().find_map(|start| names.iter().find(|(name, _)| name.starts_with(start)));
    let name = given
        .or(usual.map(|(name, _)| name.as_str()))
        .or((!runner.section.is_empty()).then_some("package.json"))?;
    let file = test_files::read(run.files, [run.path(name)]).pop()?;
    let is_relevant = match name {
        "package.json" => file.has(&[
            "\"setupFiles",
            "\"globalSetup\"",
            "\"require\": [",
            "\"require\": \"./test",
            "\"file\"",
        ]),
        _ => file.has(&SET_UP_KEYS) || file.has(&["env"]),
    };
    is_relevant.then_some(file)
}

/// Reads the configuration, sets its variables and returns its set-up files.
fn configure(evaluator: &mut Evaluator, file: &TestFile, runner: &Runner) -> Vec<String> {
    let module = evaluator.run(&file.path, &file.text, false);
    evaluator.resume();
    let inner = if file.path.ends_with("package.json") { runner.section } else { "default" };
    let mut config = evaluator.process.heap.field(&module, inner).unwrap_or(&module).clone();
    if matches!(config, Value::Function(_)) {
        config = evaluator.call_back(&config, &Arguments::of(vec![Value::Unknown]));
    }
    let process = &mut evaluator.process;
    let config = process.heap.field(&config, "test").unwrap_or(&config).clone();
    process.file = file.path.as_str().into();
    for (name, value) in
        process.heap.field(&config, "env").map(|env| process.heap.fields(env)).unwrap_or_default()
    {
        process.set_variable(&name, &value, Keep::New);
    }
    process.file = "".into();
    SET_UP_KEYS
        .iter()
        .filter_map(|key| process.heap.field(&config, key))
        .flat_map(|files| process.texts(files))
        .collect()
}

/// Prisma loads `.env`, whatever `NODE_ENV` says.
pub fn prisma_database(run: &Run) -> Option<Connection> {
    let is_elsewhere = run.option("--schema --config").is_some();
    Connection::of_prisma(&run.with_files(".env prisma/.env"), run.files, &run.top).filter(|_| !is_elsewhere)
}

pub fn knex_database(run: &Run) -> Option<Connection> {
    configured(run, run.option("--knexfile").unwrap_or("knexfile"))
}

pub fn sequelize_database(run: &Run) -> Option<Connection> {
    configured(run, run.option("--config").unwrap_or("config/config"))
}

/// The database in a module that has a section for each environment.
fn configured(run: &Run, module: &str) -> Option<Connection> {
    let stage = run.option("--env").or(run.environment.value("NODE_ENV")).unwrap_or("development");
    // Only its value is wanted, and not what it does.
    let mut out = Builder::new(run.out.context, run.out.command, run.out.symbols);
    out.location = run.out.location.clone();
    let mut evaluator = Evaluator::new(Process::new(
        &mut out,
        run.files,
        Syntax::JavaScript,
        Mode::Suite,
        run.environment.clone(),
    ));
    let module = code::import(&mut evaluator, &run.path(module));
    let process = &mut evaluator.process;
    let all = process.heap.field(&module, "default").unwrap_or(&module);
    let section = process.heap.field(all, stage).unwrap_or(all).clone();
    let named = process.heap.field(&section, "use_env_variable").map(|name| process.variable(&name.text()));
    match code::client_of(process, &Arguments::of(vec![named.unwrap_or(section)]), "") {
        Client::Known(connection) => Some((*connection).clone()),
        _ => None,
    }
}
