//! The command lines of npm, pnpm, Yarn and Bun, and of the tools that run several scripts at once.

use crate::shell::{Args, among, is_option};

const INSTALL: &str = "preinstall install postinstall preprepare prepare postprepare";
const PACK: &str = "prepack prepare postpack";
const PUBLISH: &str = "prepublishOnly prepack prepare postpack publish postpublish";
const VERSION: &str = "preversion version postversion";

const VALUED: &str = "--workspace --filter -F --prefix -C --dir --cwd --registry --loglevel --reporter --tag --otp \
    --access --cache --omit --include --exclude --from -j --jobs --workspace-concurrency --env-file --mutex";

/// Commands that win over a script of the same name, unless that is given to `run`.
const OWN_COMMANDS: &str = "add audit bin cache config create dlx exec help import info init licenses link list login \
    logout ls outdated patch remove rm set unlink uninstall up update upgrade why";
const PNPM_COMMANDS: &str = "deploy doctor env fetch prune rebuild root server setup store";
const BUN_COMMANDS: &str = "build test pm repl x";

#[derive(Default)]
pub struct Call {
    pub scripts: Vec<Script>,
    /// The folder that the search for `package.json` starts in.
    pub folder: Option<String>,
    pub packages: Packages,
    /// The scripts named `pre…` and `post…` run too.
    pub has_hooks: bool,
    is_lifecycle: bool,
}

pub struct Script {
    /// A pattern, as in `build:*`.
    pub name: String,
    pub arguments: Vec<String>,
}

#[derive(Default)]
pub enum Packages {
    #[default]
    Nearest,
    WorkspaceRoot,
    /// The members of the workspace that these pick by name or path. None picks all of them.
    Members {
        selectors: Vec<String>,
        with_root: bool,
    },
}

impl Call {
    pub fn of(program: &str, words: &[String]) -> Option<Self> {
        match (program, words) {
            ("npm", _) => npm(words),
            ("pnpm" | "yarn" | "bun", _) => other_manager(program, words),
            ("npm-run-all" | "npm-run-all2" | "run-s" | "run-p", _) => Some(run_all(words)),
            ("turbo" | "lerna", _) => across_workspace(program, words),
            ("node", [option, name, rest @ ..]) if option == "--run" => {
                Some(Self { has_hooks: false, ..Self::named(name, rest) })
            }
            _ => None,
        }
    }

    pub fn is_lifecycle(&self) -> bool {
        self.is_lifecycle
    }

    fn named(name: &str, arguments: &[impl AsRef<str>]) -> Self {
        let mut arguments: Vec<_> = arguments.iter().map(|word| word.as_ref().to_owned()).collect();
        if arguments.first().is_some_and(|first| first == "--") {
            arguments.remove(0);
        }
        Self {
            scripts: vec![Script { name: name.to_owned(), arguments }],
            has_hooks: true,
            ..Self::default()
        }
    }

    /// The scripts that a manager's own command runs on its way.
    fn lifecycle(command: &str, args: &Args) -> Option<Self> {
        let names = match command {
            _ if args.has("--ignore-scripts -g --global --package-lock-only --lockfile-only") => return None,
            "install" | "i" | "ci" if args.operands.is_empty() && !args.has("--dry-run") => INSTALL,
            "pack" if args.operands.is_empty() => PACK,
            "publish" => PUBLISH,
            "version" if !args.operands.is_empty() => VERSION,
            _ => return None,
        };
        let scripts =
            names.split(' ').map(|name| Script { name: name.to_owned(), arguments: Vec::new() }).collect();
        let all = Packages::Members { selectors: Vec::new(), with_root: true };
        let packages = if names == INSTALL { all } else { Packages::Nearest };
        Some(Self { scripts, packages, is_lifecycle: true, ..Self::default() })
    }

    fn with_options(mut self, args: &Args, selectors: Vec<String>, takes_all: bool) -> Option<Self> {
        self.folder = args.value("--prefix -C --dir --cwd").map(str::to_owned);
        self.has_hooks &= !args.has("--ignore-scripts");
        if takes_all || !selectors.is_empty() {
            self.packages = Packages::Members { selectors, with_root: args.has("--include-workspace-root") };
        }
        (!args.has("-h --help -v --version")).then_some(self)
    }
}

fn values(args: &Args, names: &str) -> Vec<String> {
    args.values(names).map(str::to_owned).collect()
}

/// npm takes options for itself from anywhere before `--`.
fn npm(words: &[String]) -> Option<Call> {
    let spelled_out = |word: &String| if word == "-ws" { "--workspaces".to_owned() } else { word.clone() };
    let words: Vec<_> = words.iter().map(spelled_out).collect();
    let mut args = Args::parse(&words, &format!("-w {VALUED}"));
    let call = match *args.operands.as_slice() {
        ["run" | "run-script", name, ref rest @ ..] => Call::named(name, rest),
        ["test" | "t" | "tst", ref rest @ ..] => Call::named("test", rest),
        [name @ ("start" | "stop" | "restart"), ref rest @ ..] => Call::named(name, rest),
        [command, ..] => {
            args.operands.remove(0);
            Call::lifecycle(command, &args)?
        }
        [] => return None,
    };
    call.with_options(&args, values(&args, "-w --workspace"), args.has("--workspaces"))
}

/// The others hand all that follows a script's name to the script, and need no `run`.
fn other_manager(program: &str, words: &[String]) -> Option<Call> {
    let (mut args, mut rest) = Args::leading(words, VALUED);
    let (mut selectors, mut takes_all, mut is_run) = (Vec::new(), false, false);
    while !is_run {
        rest = match rest {
            [first, name, rest @ ..] if first == "workspace" => {
                selectors.push(name.clone());
                rest
            }
            [first, rest @ ..] if among("workspaces foreach recursive", first) => {
                takes_all = true;
                rest
            }
            [first, rest @ ..] if among("run run-script", first) => {
                is_run = true;
                rest
            }
            _ => break,
        };
        rest = args.take_options(rest, VALUED);
    }
    let is_own = |name: &str| {
        among(OWN_COMMANDS, name)
            || (program == "pnpm" && among(PNPM_COMMANDS, name))
            || (program == "bun" && among(BUN_COMMANDS, name))
    };
    let mut call = match rest {
        [] if program == "yarn" && !is_run && !takes_all => Call::lifecycle("install", &args)?,
        [] => return None,
        [name, rest @ ..] if is_run => Call::named(name, rest),
        [name, ..] if is_own(name) => return None,
        [name, rest @ ..] if among("install i ci pack publish version", name) => {
            let own = Args::parse(rest, VALUED);
            args.options.extend(own.options);
            args.operands = own.operands;
            Call::lifecycle(name, &args)?
        }
        [name, rest @ ..] => Call::named(if name == "t" { "test" } else { name }, rest),
    };
    if args.has("-w --workspace-root -T --top-level") {
        call.packages = Packages::WorkspaceRoot;
    }
    selectors.extend(values(&args, "--filter -F --include --from"));
    selectors.extend(args.values("--exclude").map(|name| format!("!{name}")));
    // With `yarn workspaces foreach`, `-v` is for more output.
    args.options.retain(|(name, _)| name != "-v" || !takes_all);
    call.with_options(&args, selectors, takes_all || args.has("-r --recursive --workspaces"))
}

/// `run-s clean 'build:* -- --watch'`.
fn run_all(words: &[String]) -> Call {
    let args = Args::parse(words, "--max-parallel --npm-path");
    let (tasks, given) = args.operands.split_at(args.dashes.unwrap_or(args.operands.len()));
    let filled = |word: String| match word.strip_prefix('{').and_then(|word| word.strip_suffix('}')) {
        Some("@" | "*") => given.iter().map(|word| word.to_string()).collect(),
        Some(number) => {
            let at = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
            Vec::from_iter(at.and_then(|at| given.get(at)).map(|word| word.to_string()))
        }
        None => vec![word],
    };
    let script = |task: &&str| {
        let mut words = shlex::split(task)?.into_iter();
        let name = words.next().filter(|name| !is_option(name))?;
        Some(Script { name, arguments: words.filter(|word| word != "--").flat_map(filled).collect() })
    };
    Call { scripts: tasks.iter().filter_map(script).collect(), has_hooks: true, ..Call::default() }
}

/// `turbo run build lint` and `lerna run build`.
fn across_workspace(program: &str, words: &[String]) -> Option<Call> {
    let args = Args::parse(words, "--filter -F --scope --ignore --cwd --concurrency --since");
    let (names, arguments) = args.operands.split_at(args.dashes.unwrap_or(args.operands.len()));
    let names = match names {
        _ if args.has("--dry --dry-run --graph") => return None,
        ["run", names @ ..] => names,
        _ if program == "turbo" => names,
        _ => return None,
    };
    let scripts = names.iter().flat_map(|name| Call::named(name, arguments).scripts).collect();
    let mut selectors = values(&args, "--filter -F --scope");
    selectors.extend(args.values("--ignore").map(|name| format!("!{name}")));
    Call { scripts, has_hooks: true, ..Call::default() }.with_options(&args, selectors, true)
}
