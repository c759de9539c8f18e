//! Programs whose job is to run another: `sudo`, `npx`, `ssh`, `docker exec` and their kin.

use std::rc::Rc;

use super::launch::is_harmless;
use super::{Args, Command, Location, Reach, Remote, among};

/// What is left when a wrapper is taken off.
pub struct Unwrapped {
    pub inner: Inner,
    pub location: Location,
    pub environment: Vec<(String, String)>,
    /// The wrapper changes how, where or as whom the command runs.
    pub alters: bool,
    /// The wrapper without its command, where its options do something of their own.
    pub own_words: Option<Vec<String>>,
}

pub enum Inner {
    Words(Vec<String>),
    Script(String),
}

/// Lists of names and options are separated by spaces.
#[derive(Clone, Copy)]
struct Wrapper {
    programs: &'static str,
    /// The words that make it a wrapper, in order. `a|b` is either.
    subcommand: &'static str,
    /// Options that have a value, besides those named below.
    valued: &'static str,
    /// Operands before the command, such as a duration or a host.
    operands: usize,
    /// Options whose value is a shell line.
    script: &'static str,
    /// Options whose value is the working folder.
    folder: &'static str,
    /// Options with which it runs no command.
    idle: &'static str,
    /// Options that do something of their own.
    own: &'static str,
    /// It joins its arguments and gives them to a shell.
    joins: bool,
    alters: bool,
    reach: Option<Reach>,
}

/// A wrapper that changes nothing about what its command does.
const fn neutral(programs: &'static str, valued: &'static str) -> Wrapper {
    Wrapper { alters: false, ..wrapper(programs, "", valued) }
}

const fn wrapper(programs: &'static str, subcommand: &'static str, valued: &'static str) -> Wrapper {
    let (script, folder, idle, own) = ("", "", "", "");
    let (joins, alters) = (false, true);
    Wrapper {
        programs,
        subcommand,
        valued,
        operands: 0,
        script,
        folder,
        idle,
        own,
        joins,
        alters,
        reach: None,
    }
}

/// A wrapper whose first operand names another machine or a container.
const fn remote(
    reach: Reach,
    programs: &'static str,
    subcommand: &'static str,
    valued: &'static str,
) -> Wrapper {
    Wrapper { operands: 1, reach: Some(reach), ..wrapper(programs, subcommand, valued) }
}

const DOCKER: &str = "docker podman nerdctl";
const COMPOSE: &str = "docker-compose podman-compose";
const DOCKER_OPTIONS: &str = "-c --context -H --host -f --file -p --publish --project-name --profile -e --env \
    --env-file -u --user -v --volume --mount --name --network --net --entrypoint --platform -l --label -m --memory \
    --cpus --gpus -h --hostname --add-host --cap-add --cap-drop --security-opt --restart --pull --shm-size --tmpfs \
    --ulimit --device --volumes-from --index --project-directory --link --pid --ipc --dns --log-driver";
const KUBECTL_OPTIONS: &str = "-n --namespace --context --kubeconfig -c --container --cluster --user --image";
const UV_OPTIONS: &str = "--with --with-requirements --with-editable --from -p --python --project --package \
    --extra --group --env-file --index --spec";

const fn docker(reach: Reach, programs: &'static str, subcommand: &'static str) -> Wrapper {
    Wrapper { folder: "-w --workdir", ..remote(reach, programs, subcommand, DOCKER_OPTIONS) }
}

#[rustfmt::skip]
const WRAPPERS: &[Wrapper] = &[
    neutral("nohup builtin setsid chronic unbuffer noglob nocorrect busybox shx", ""),
    neutral("exec", "-a"),
    neutral("nice ionice", "-n -c --adjustment --class"),
    neutral("stdbuf", "-i -o -e"),
    neutral("caffeinate", "-t -w"),
    Wrapper { idle: "-v -V", ..neutral("command", "") },
    Wrapper { operands: 1, ..neutral("timeout gtimeout", "-k -s --kill-after --signal") },
    Wrapper { operands: 1, ..neutral("taskset chrt", "") },
    Wrapper { folder: "-C --chdir", script: "-S --split-string", ..neutral("env", "-u --unset") },
    Wrapper { joins: true, ..neutral("watch", "-n --interval") },
    wrapper("time", "", "-f -o --format --output"),
    wrapper("strace ltrace valgrind fakeroot unshare proxychains proxychains4 torsocks", "", "-e -o -p -s"),
    wrapper("xvfb-run", "", "-n -s --server-args"),
    wrapper("systemd-run", "", "-u --unit -p --property"),
    wrapper("sshpass", "", "-p -f"),
    wrapper("entr", "", ""),
    Wrapper { operands: usize::MAX, ..wrapper("at batch", "", "-t -q") },
    wrapper("screen", "", "-S -dmS -c"),
    Wrapper { operands: 1, script: "-c --command", ..wrapper("flock", "", "-w -E --timeout") },
    Wrapper { operands: 1, script: "-c --command", ..wrapper("script", "", "") },
    Wrapper { joins: true, ..wrapper("tmux", "new|new-session|new-window|split-window", "-s -n -t -c -x -y -L -S") },

    Wrapper { folder: "-D --chdir", idle: "-l -v -e --list", ..wrapper("sudo doas pkexec run0", "", "-u -g -h -p -C -R -T -U --user --group") },
    Wrapper { operands: 2, script: "-c --command", ..wrapper("su", "", "-s -g --shell") },
    Wrapper { script: "-c --command", ..wrapper("runuser", "", "-u -g -l -s") },
    Wrapper { operands: 1, ..wrapper("gosu su-exec", "", "") },
    Wrapper { own: "--read --write", alters: false, ..wrapper("holdpoint", "jail", "--read --write") },

    Wrapper { script: "-c --call", ..wrapper("npx bunx pnpx", "", "-p --package") },
    Wrapper { script: "--call", folder: "-C --dir --prefix --cwd", ..wrapper("npm pnpm yarn bun", "exec|dlx|x", "-p --package -F --filter -w --workspace") },
    Wrapper { folder: "--directory", ..wrapper("uv", "run", UV_OPTIONS) },
    wrapper("uv", "tool run", UV_OPTIONS),
    wrapper("uvx", "", UV_OPTIONS),
    wrapper("poetry pipenv pdm hatch rye pixi pipx", "run", "--spec -e -C"),
    wrapper("conda mamba micromamba", "run", "-n --name -p --prefix"),
    wrapper("bundle rbenv pyenv asdf composer", "exec", ""),
    wrapper("cross-env env-cmd dotenv", "", "-e -f -c -v"),
    wrapper("dotenvx doppler op infisical railway", "run", "-f -e -p -c -s --env --env-file --environment --service --project --config"),
    Wrapper { operands: 1, ..wrapper("direnv aws-vault", "exec", "") },
    Wrapper { operands: 1, ..wrapper("rustup", "run", "") },
    Wrapper { operands: usize::MAX, ..wrapper("mise", "exec|x", "") },
    Wrapper { operands: usize::MAX, script: "--run --command", ..wrapper("nix-shell", "", "") },

    Wrapper { joins: true, ..remote(Reach::Machine, "ssh autossh", "", "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w") },
    Wrapper { operands: 0, joins: true, ..remote(Reach::Machine, "heroku", "run", "-a --app -r --remote -s --size") },
    Wrapper { operands: 0, script: "-C --command", ..remote(Reach::Machine, "fly flyctl", "ssh console", "-a --app -u -s") },
    Wrapper { script: "--command", ..remote(Reach::Machine, "gcloud", "compute ssh", "--zone --project") },
    Wrapper { script: "-c --command", ..remote(Reach::Machine, "vagrant", "ssh", "") },
    remote(Reach::Machine, "kubectl oc", "exec|rsh", KUBECTL_OPTIONS),
    remote(Reach::Throwaway, "kubectl oc", "run", KUBECTL_OPTIONS),
    remote(Reach::Container, "lxc incus multipass", "exec", ""),
    remote(Reach::Container, "chroot", "", ""),
    docker(Reach::Container, DOCKER, "exec"),
    docker(Reach::Container, DOCKER, "container exec"),
    docker(Reach::Container, DOCKER, "compose exec|run"),
    docker(Reach::Container, COMPOSE, "exec|run"),
    docker(Reach::Throwaway, DOCKER, "run"),
    docker(Reach::Throwaway, DOCKER, "container run"),
];

pub fn unwrap(command: &Command) -> Option<Unwrapped> {
    let program = command.program();
    WRAPPERS
        .iter()
        .filter(|wrapper| among(wrapper.programs, program))
        .find_map(|wrapper| wrapper.open(command))
}

impl Wrapper {
    fn open(&self, command: &Command) -> Option<Unwrapped> {
        let (args, mut rest) = self.arguments(command.args())?;
        if args.has(self.idle) || args.has("--help --version") {
            return None;
        }
        let assigned =
            |word: &str| word.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
        let passed = args.values(if self.reach.is_some() { "-e --env" } else { "" });
        let mut environment: Vec<_> = passed.filter_map(assigned).collect();
        while let [word, after @ ..] = rest
            && !self.joins
            && let Some(assignment) = assigned(word).filter(|(name, _)| !name.contains(['/', ' ']))
        {
            environment.push(assignment);
            rest = after;
        }
        let own_words = command.words.get(..command.words.len() - rest.len()).filter(|_| args.has(self.own));
        let entry = args.value("--entrypoint").map(str::to_owned);
        let mut words: Vec<String> = entry.into_iter().chain(rest.iter().cloned()).collect();
        // `npx prisma@latest` runs `prisma`.
        if let Some(name) = words.first_mut().filter(|_| self.alters && self.reach.is_none())
            && let Some(at) = name.rfind('@').filter(|&at| at > 0)
        {
            name.truncate(at);
        }
        let inner = match args.value(self.script) {
            Some(script) => Inner::Script([&[script.to_owned()], rest].concat().join(" ")),
            None if words.is_empty() => {
                let opens_shell = among("ssh sudo su at batch", command.program()) && command.input.is_some();
                Inner::Words(opens_shell.then(|| vec!["sh".to_owned()])?)
            }
            None if self.joins => Inner::Script(words.join(" ")),
            None => Inner::Words(words),
        };
        let folder = args.value(self.folder);
        let location = self.location(command, &args);
        let alters =
            self.alters || folder.is_some() || environment.iter().any(|(name, _)| !is_harmless(name));
        // `railway run --environment production` decides what its command acts on.
        environment.extend(args.value("--environment").map(|name| ("ENVIRONMENT".into(), name.into())));
        let location = folder.map_or_else(|| location.clone(), |folder| location.enter(folder));
        Some(Unwrapped { inner, location, environment, alters, own_words: own_words.map(<[_]>::to_vec) })
    }

    /// The wrapper's own options and operands, and the words after them.
    fn arguments<'a>(&self, words: &'a [String]) -> Option<(Args<'a>, &'a [String])> {
        let valued = [self.valued, self.script, self.folder].join(" ");
        let (mut args, mut rest) = Args::leading(words, &valued);
        for wanted in self.subcommand.split_whitespace() {
            let (word, after) = rest.split_first()?;
            wanted.split('|').find(|name| name == word)?;
            rest = args.take_options(after, &valued);
        }
        // Before its operands, `--` only ends the options; after some, it starts the command.
        while let [operand, after @ ..] = rest
            && args.operands.len() < self.operands
            && (args.dashes.is_none() || (args.operands.is_empty() && self.operands == 1))
        {
            args.operands.push(operand);
            rest = args.take_options(after, &valued);
        }
        Some((args, rest))
    }

    fn location(&self, command: &Command, args: &Args) -> Location {
        let Some(mut reach) = self.reach else { return command.location.clone() };
        let place = args.first().or(args.value("-a --app")).unwrap_or(command.program());
        let within = args.values("-n --namespace --context -H --host").map(|scope| format!(" in {scope}"));
        let outer = command.location.remote.as_ref().map(|remote| format!(" on {}", remote.name));
        let name = format!("{place}{}{}", within.collect::<String>(), outer.as_deref().unwrap_or_default());
        let mut mounts: Vec<_> = args.values("-v --volume --mount").filter_map(mount).collect();
        for (_, source) in &mut mounts {
            if source.starts_with('.') {
                *source = command.location.join(source);
            }
        }
        if outer.is_some() || args.has("--volumes-from -H --host --context") {
            // Its files are not this machine's, and they may well outlive the command.
            mounts.clear();
            reach = Reach::Machine;
        }
        Location { folder: "~".to_owned(), remote: Some(Rc::new(Remote { name, reach, mounts })) }
    }
}

/// The inner and outer side of `-v outer:inner` or `--mount source=outer,target=inner`.
fn mount(spec: &str) -> Option<(String, String)> {
    let field = |keys: &str| {
        let mut fields = spec.split(',').filter_map(|field| field.split_once('='));
        fields.find(|(key, _)| among(keys, key)).map(|(_, value)| value)
    };
    let (outer, inner) = field("source src").zip(field("target dst destination")).or_else(|| {
        let mut sides = spec.split(':');
        sides.next().zip(sides.next())
    })?;
    Some((inner.trim_end_matches('/').to_owned(), outer.to_owned()))
}
