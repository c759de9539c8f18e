//! Python's tests, read in the order in which pytest or unittest would run them: the settings, each `conftest.py`,
//! and then the tests with the fixtures that they ask for.

use std::collections::HashMap;
use std::rc::Rc;

use super::run::Run;
use crate::effects::operation::{Action, GrantKey, Syntax};
use crate::effects::tools::code::{self, Arguments, Closure, Evaluator, Handle, Loader, Node, Value};
use crate::effects::tools::connection::{Connection, Place};
use crate::effects::tools::environment::{Keep, Setting};
use crate::effects::tools::test_files::{self, TestFile};
use crate::model::EffectId::DbDrop;
use crate::model::text::unquoted;
use crate::shell::{Args, UNKNOWN, among, file_name, is_known};

const VALUED: &str = "-k -m -c -p -o -W -n --ignore --deselect --rootdir --cov --envfile --tb --junitxml";
const HOOKS: &str = "pytest_configure pytest_sessionstart pytest_sessionfinish pytest_unconfigure";
const BEFORE: &str =
    "setUpModule setup_module setUpClass setup_class setUp asyncSetUp setup_method setup_function";
const AFTER: &str = "tearDown asyncTearDown teardown_method teardown_function tearDownClass teardown_class \
    tearDownModule teardown_module";
const MAX_FIXTURE_DEPTH: usize = 16;

pub fn read(mut run: Run, runner: &str) {
    let args = Args::parse(run.words, VALUED);
    // unittest takes a module's name as well as its path.
    let as_paths: Vec<_> = args.operands.iter().map(|name| name.replace('.', "/") + ".py").collect();
    let operands: Vec<_> = args
        .operands
        .iter()
        .copied()
        .chain(as_paths.iter().map(String::as_str).filter(|_| runner == "unittest"))
        .collect();
    let named = test_files::named(run.files, &run.top, &operands);
    let starts = if named.is_empty() { vec![run.top.clone()] } else { named };
    let is_wary = run.is_near_real_database();
    let ignored = test_files::named(run.files, &run.top, &args.values("--ignore").collect::<Vec<_>>());
    let is_wanted = |path: &str| {
        let name = file_name(path);
        let is_test = name.starts_with("test") || name.ends_with("_test.py") || name == "conftest.py";
        is_test && name.ends_with(".py") && !ignored.iter().any(|ignored| path.starts_with(ignored))
    };
    let found = test_files::search(run.files, &starts, Run::limits(is_wary), is_wanted);
    let (mut set_up, tests): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|file| file.path.ends_with("/conftest.py"));
    let above = starts.iter().flat_map(|start| {
        std::iter::successors(Some(code::parent(start)), |path| Some(code::parent(path))).take(8)
    });
    let mut above: Vec<_> =
        above.filter(|folder| folder.starts_with(&run.top)).map(|folder| folder + "/conftest.py").collect();
    above.sort();
    above.dedup();
    set_up.extend(test_files::read(run.files, above));
    set_up.retain(|_| runner != "unittest");
    set_up.sort_by_key(|file| file.path.len());
    let is_worth_reading = |file: &&TestFile| Run::may_reset(file, is_wary);
    if !set_up.iter().any(|file| Run::may_reset(file, true))
        && !tests.iter().any(|file| is_worth_reading(&file))
    {
        return;
    }

    load_settings(&mut run);
    let only: Vec<_> = operands
        .iter()
        .filter_map(|word| Some(word.rsplit_once("::")?.1.split('[').next()?.to_owned()))
        .collect();
    let mut session = Session {
        evaluator: run.into_evaluator(Syntax::Python),
        fixtures: HashMap::new(),
        values: HashMap::new(),
        only,
    };
    if !session.set_up(&set_up, &tests) {
        return;
    }
    for file in tests.iter().filter(is_worth_reading) {
        session.evaluator.process.modules.roots.push(code::parent(&file.path));
        let module = session.evaluator.load(&file.path).unwrap_or_default();
        if !session.evaluator.has_stopped() {
            session.run_tests(&module, false);
        }
        session.evaluator.process.modules.roots.pop();
        session.evaluator.resume();
    }
}

struct Session<'a, 'b> {
    evaluator: Evaluator<'a, 'b>,
    fixtures: HashMap<Rc<str>, Rc<Closure>>,
    /// What each fixture that has run has given.
    values: HashMap<Rc<str>, Value>,
    /// The names of the tests that the command picks, if it picks any.
    only: Vec<String>,
}

impl Session<'_, '_> {
    /// Runs each `conftest.py` and the fixtures in use. Returns false if that stops the run, as a guard does.
    fn set_up(&mut self, files: &[TestFile], tests: &[TestFile]) -> bool {
        let mut wanted = Vec::new();
        for file in files {
            self.evaluator.process.modules.roots.insert(0, code::parent(&file.path));
            let module = self.evaluator.load(&file.path).unwrap_or_default();
            let plugins = self.evaluator.process.heap.field(&module, "pytest_plugins").cloned();
            for name in plugins.map(|names| self.evaluator.process.texts(&names)).unwrap_or_default() {
                let plugin = code::import(&mut self.evaluator, &name);
                wanted.extend(self.collect(&plugin));
            }
            wanted.extend(self.collect(&module));
            self.call_each(&module, HOOKS);
        }
        // Most tests are never parsed, so their text has to show what they ask for.
        let is_asked_for = |name: &str| {
            tests.is_empty()
                || tests.iter().any(|test| {
                    test.text.contains(name)
                        && test
                            .text
                            .split(|c: char| !c.is_alphanumeric() && c != '_')
                            .any(|word| word == name)
                })
        };
        wanted.sort_by_key(|(_, is_automatic)| !is_automatic);
        for (name, is_automatic) in wanted {
            if self.evaluator.has_stopped() {
                return false;
            } else if is_automatic || is_asked_for(&name) {
                self.fixture(&name, 0);
                if !is_automatic {
                    self.evaluator.resume();
                }
            }
        }
        !self.evaluator.has_stopped()
    }

    /// Notes the fixtures of a module or a class, and returns their names, each with whether it is `autouse`.
    fn collect(&mut self, owner: &Value) -> Vec<(Rc<str>, bool)> {
        let is_autouse = |argument: &Node| matches!(argument, Node::Pair(pair) if pair[0].last_name() == "autouse" && matches!(pair[1], Node::Bool(true)));
        let mut names = Vec::new();
        for (name, closure) in self.functions(owner) {
            if let Some(arguments) = closure.function.decorator("fixture") {
                names.push((Rc::clone(&name), arguments.iter().any(is_autouse)));
                self.values.remove(&name);
                self.fixtures.insert(name, closure);
            }
        }
        names
    }

    /// The functions of a module, or the methods of an object.
    fn functions(&mut self, owner: &Value) -> Vec<(Rc<str>, Rc<Closure>)> {
        let (process, Value::Record(id)) = (&mut self.evaluator.process, owner) else { return Vec::new() };
        let names: Vec<_> =
            process.heap.lineage(*id).flat_map(|id| process.heap.record(id).fields.keys().cloned()).collect();
        let function = |name: Rc<str>| match code::member(process, owner, &Value::of(&name)) {
            Value::Function(closure) => Some((name, closure)),
            _ => None,
        };
        names.into_iter().filter_map(function).collect()
    }

    fn fixture(&mut self, name: &str, depth: usize) -> Value {
        if let Some(value) = self.values.get(name) {
            return value.clone();
        }
        self.values.insert(name.into(), Value::Unknown);
        let value = match self.fixtures.get(name).cloned().filter(|_| depth < MAX_FIXTURE_DEPTH) {
            Some(closure) => self.call(closure, depth + 1),
            None if among("tmp_path tmpdir", name) => Value::of(format!("/tmp/pytest/{UNKNOWN}")),
            None if among("monkeypatch mocker", name) => Value::foreign(name, Handle::None),
            None => Value::Unknown,
        };
        self.values.insert(name.into(), value.clone());
        value
    }

    /// Calls a test or a fixture with the fixtures that its parameters name.
    fn call(&mut self, closure: Rc<Closure>, depth: usize) -> Value {
        let function = Rc::clone(&closure.function);
        let names = function.parameters.iter().filter(|parameter| matches!(parameter, Node::Name(_)));
        let named =
            names.map(|name| (name.last_name().into(), self.fixture(name.last_name(), depth))).collect();
        self.evaluator.process.seen.is_patched |=
            function.decorator("patch").or(function.decorator("object")).is_some();
        self.evaluator.call(
            &Value::Function(closure),
            &Value::Unknown,
            &Arguments { positional: Vec::new(), named },
        )
    }

    fn call_each(&mut self, owner: &Value, names: &str) {
        let functions = self.functions(owner);
        for name in names.split_ascii_whitespace() {
            if let Some((_, closure)) = functions.iter().find(|(own, _)| **own == *name) {
                self.call(Rc::clone(closure), 0);
            }
        }
    }

    fn run_tests(&mut self, owner: &Value, is_object: bool) {
        for (name, _) in self.collect(owner).into_iter().filter(|(_, is_automatic)| *is_automatic) {
            self.fixture(&name, 0);
        }
        self.call_each(owner, BEFORE);
        if self.evaluator.has_stopped() {
            return self.evaluator.resume();
        }
        let was_patched = self.evaluator.process.seen.is_patched;
        let tests = self.functions(owner);
        let picks_tests = tests.iter().any(|(name, _)| self.only.iter().any(|only| **only == **name));
        for (name, test) in tests {
            let is_picked = !picks_tests || self.only.iter().any(|only| **only == *name);
            if name.starts_with("test")
                && is_picked
                && ["skip", "fixture"].iter().all(|it| test.function.decorator(it).is_none())
            {
                self.call(test, 0);
                self.evaluator.resume();
                self.evaluator.process.seen.is_patched = was_patched;
            }
        }
        self.call_each(owner, AFTER);
        self.evaluator.resume();
        for (name, class) in self.evaluator.process.heap.fields(owner) {
            if !is_object && matches!(class, Value::Class(_)) && name.contains("Test") {
                let object = self.evaluator.call_back(&class, &Arguments::default());
                self.run_tests(&object, true);
            }
        }
    }
}

/// Adds what the plugins pytest-env and pytest-dotenv take from pytest's configuration.
fn load_settings(run: &mut Run) {
    let names = run.option("-c").unwrap_or("pytest.ini pytest.toml pyproject.toml tox.ini setup.cfg");
    let mut texts = names.split(' ').filter_map(|name| Some((name, run.text(name)?)));
    let (file, text) =
        texts.find(|(name, text)| name.contains("pytest") || text.contains("pytest")).unwrap_or_default();
    let (variables, mut env_files) = if file.ends_with(".toml") {
        of_toml(&text).unwrap_or_default()
    } else {
        (of_ini(&text, "env"), of_ini(&text, "env_files"))
    };
    env_files.extend(run.option("--envfile").map(str::to_owned));
    for name in env_files {
        let path = run.path(&name);
        run.environment.load(run.files, &path, Keep::Old);
    }
    for (name, value) in variables.iter().filter_map(|line| line.split_once('=')) {
        let keep = if name.contains("D:") { Keep::Old } else { Keep::New };
        let name = name.rsplit(':').next().unwrap_or(name).trim();
        run.environment.set(
            name,
            Setting::for_tests(name, &unquoted(value.trim()).replace('{', &UNKNOWN.to_string()), file),
            keep,
        );
    }
}

/// The lines of a key's value.
fn of_ini(text: &str, key: &str) -> Vec<String> {
    let mut lines = text.lines().skip_while(|line| line.split('=').next().map(str::trim_end) != Some(key));
    let first = lines.next().and_then(|line| Some(line.split_once('=')?.1));
    let all = first.into_iter().chain(lines.take_while(|line| line.starts_with([' ', '\t'])));
    all.map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with(['#', ';']))
        .map(str::to_owned)
        .collect()
}

/// The variables as `NAME=value`, and the env files.
fn of_toml(text: &str) -> Option<(Vec<String>, Vec<String>)> {
    let top = toml::Value::Table(text.contains("env").then(|| text.parse().ok())??);
    let tool = top.get("tool").unwrap_or(&top);
    let (own, pytest) =
        (tool.get("pytest_env"), tool.get("pytest").map(|it| it.get("ini_options").unwrap_or(it)));
    let list = |key| {
        let items = own.into_iter().chain(pytest).filter_map(|table| table.get(key)?.as_array()).flatten();
        items.filter_map(|item| Some(item.as_str()?.to_owned())).collect::<Vec<_>>()
    };
    let pairs = own.and_then(toml::Value::as_table).into_iter().flatten().filter_map(|(name, entry)| {
        let is_default = entry.get("skip_if_set").and_then(toml::Value::as_bool) == Some(true);
        Some(format!(
            "{}{name}={}",
            if is_default { "D:" } else { "" },
            entry.get("value").unwrap_or(entry).as_str()?
        ))
    });
    Some((list("env").into_iter().chain(pairs).collect(), list("env_files")))
}

/// Django makes a database for its tests and destroys it afterwards. That loses something only if the settings
/// give it the name of the real one.
pub fn read_django(run: Run) {
    let manage = run.text("manage.py").unwrap_or_default();
    let default =
        manage.split("DJANGO_SETTINGS_MODULE").nth(1).and_then(|rest| rest.split(['"', '\'']).nth(2));
    let Some(module) =
        run.option("--settings").or(run.environment.value("DJANGO_SETTINGS_MODULE")).or(default)
    else {
        return;
    };
    let path = run.path(&(module.replace('.', "/") + ".py"));
    if !run.files.text(&path).is_some_and(|text| text.contains("'TEST'") || text.contains("\"TEST\"")) {
        return;
    }
    let mut evaluator = run.into_evaluator(Syntax::Python);
    let settings = evaluator.load(&path).unwrap_or_default();
    let process = &mut evaluator.process;
    let field = |names: &[&str]| {
        names.iter().try_fold(&settings, |value, name| process.heap.field(value, name)).map(Value::text)
    };
    let name = field(&["DATABASES", "default", "NAME"]).filter(|name| is_known(name));
    let Some(name) =
        name.filter(|name| field(&["DATABASES", "default", "TEST", "NAME"]).as_ref() == Some(name))
    else {
        return;
    };
    let top = process.out.location.folder.clone();
    let is_file = field(&["DATABASES", "default", "ENGINE"]).is_some_and(|engine| engine.contains("sqlite"));
    let host = field(&["DATABASES", "default", "HOST"]).filter(|host| is_known(host)).unwrap_or_default();
    let place = if is_file { Place::file(&name, &top) } else { Place::server(&name, &host) };
    let connection = place.map(|place| Connection::new(place, &Setting::new("DATABASES", "", Some(&path))));
    if let Some(connection) = connection.filter(|connection| !connection.is_for_tests(process.files, &top)) {
        let detail =
            format!("Django destroys the database that `TEST` names, but {}", connection.explanation());
        process.out.imported = None;
        connection.report(process.out, Action::new(DbDrop, "Drop", "every table", &detail, GrantKey::Target));
    }
}
