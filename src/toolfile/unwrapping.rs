//! Takes a wrapper off a command.
//!
//! Where the inner command starts must be known exactly, so a wrapper's options are read as `getopt`
//! would read them: only those that are listed have a value.

use std::rc::Rc;

use super::argument::Argument;
use super::format::{CommandEntry, ToolFile};
use super::library::Library;
use super::subcommand::Subcommand;
use super::values::List;
use super::wrapper::{RunsOn, Wrapper};
use crate::shell::{Args, Command, ENV_FILES, Inner, Location, Reach, Remote, Unwrapped, among, matches};

impl Library {
    /// Takes one wrapper off, if the command is one.
    pub fn unwrap(&self, command: &Command) -> Option<Unwrapped> {
        let tool = self.tool(command.program());
        let open =
            |file: &ToolFile| file.wrappers.iter().find_map(|wrapper| wrapper.get_ref().open(file, command));
        let by_project = || Some(Unwrapped { is_trusted: false, ..open(tool.project.as_ref()?)? });
        open(&tool.trusted).or_else(by_project)
    }
}

impl Wrapper {
    pub fn open(&self, file: &ToolFile, command: &Command) -> Option<Unwrapped> {
        let (args, mut rest) = self.arguments(file, command)?;
        if args.has(&self.without.joined()) || args.has("--help --version") {
            return None;
        }
        let assigned =
            |word: &str| word.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
        let passed = args.values(if self.runs_on.is_some() { "-e --env" } else { "" });
        let mut environment: Vec<_> = passed.filter_map(assigned).collect();
        while let [word, after @ ..] = rest
            && !self.through_shell
            && let Some(assignment) = assigned(word).filter(|(name, _)| !name.contains(['/', ' ']))
        {
            environment.push(assignment);
            rest = after;
        }
        // `railway run --environment production` decides what its command acts on.
        environment.extend(args.value("--environment").map(|name| ("ENVIRONMENT".into(), name.into())));
        environment.extend(self.env_files(command, &args).map(|files| (ENV_FILES.to_owned(), files)));
        let own_words = &command.words[..command.words.len() - rest.len()];
        let (folder, location) = (args.value(&self.folder_options.joined()), self.location(command, &args));
        Some(Unwrapped {
            inner: self.inner(command, &args, rest)?,
            location: folder.map_or_else(|| location.clone(), |folder| location.enter(folder)),
            environment,
            alters: !self.changes_nothing || folder.is_some(),
            own_words: args.has(&self.own_options.joined()).then(|| own_words.to_vec()),
            is_trusted: true,
        })
    }

    /// What is already set stays, so its own env files come after those that the command has.
    fn env_files(&self, command: &Command, args: &Args) -> Option<String> {
        let options = self.env_file_options.joined();
        let default = self.default_env_file.as_deref().filter(|_| !args.has(&options));
        let own: Vec<_> =
            args.values(&options).chain(default).map(|file| command.location.join(file)).collect();
        let earlier = command.variable(ENV_FILES).unwrap_or_default();
        (!own.is_empty()).then(|| format!("{earlier}\n{}", own.join("\n")))
    }

    /// The wrapper's own options and operands, and the words after them.
    fn arguments<'a>(&self, file: &ToolFile, command: &'a Command) -> Option<(Args<'a>, &'a [String])> {
        let lists = [
            &file.options_with_value,
            &self.options_with_value,
            &self.script_options,
            &self.folder_options,
            &self.env_file_options,
        ];
        let listed = self.is_for(command.program()).then(|| lists.map(List::joined).join(" "))?;
        let targets = file.target.iter().filter_map(Argument::option);
        let valued = targets.chain([&*listed]).collect::<Vec<_>>().join(" ");
        // After the subcommand, another entry's option may mean something else, as `docker exec -t` does.
        let of_entries =
            file.entries(command.program()).flat_map(CommandEntry::arguments).filter_map(Argument::option);
        let global =
            of_entries.chain(file.name_options.words()).chain([&*valued]).collect::<Vec<_>>().join(" ");
        let is_marked = !self.command_after.is_empty();
        let mut sides = command.args().splitn(2, |word| self.command_after.has(word));
        let own = sides.next()?;
        let after_subcommand = |words: &[String]| {
            let (mut args, mut rest) = Args::leading(own, if words.is_empty() { &valued } else { &global });
            // Where a word marks the command's start, an option that is not listed cannot hide the subcommand.
            while let ([word, after @ ..], [wanted, ..]) = (rest, words)
                && is_marked
                && !wanted.split('|').any(|name| matches(name, word))
            {
                rest = args.take_options(after, &global);
            }
            for wanted in words {
                let (word, after) = rest.split_first()?;
                wanted.split('|').find(|name| matches(name, word))?;
                rest = args.take_options(after, &valued);
            }
            Some((args, rest))
        };
        let (mut args, mut rest) = match &*self.subcommand {
            [] => after_subcommand(&[]),
            subcommands => subcommands.iter().map(Subcommand::words).find_map(after_subcommand),
        }?;
        // Before its operand, `--` only ends the options; after some, it starts the command.
        while let [operand, after @ ..] = rest
            && (is_marked || args.operands.len() < self.own_operands)
            && (args.dashes.is_none() || (args.operands.is_empty() && self.own_operands == 1))
        {
            args.operands.push(operand);
            rest = args.take_options(after, &valued);
        }
        Some((args, if is_marked { sides.next().unwrap_or_default() } else { rest }))
    }

    fn inner(&self, command: &Command, args: &Args, rest: &[String]) -> Option<Inner> {
        let entry = args.value("--entrypoint").map(str::to_owned);
        let mut words: Vec<String> = entry.into_iter().chain(rest.iter().cloned()).collect();
        // `npx prisma@latest` runs `prisma`.
        if let Some(name) = words.first_mut().filter(|_| !self.changes_nothing && self.runs_on.is_none())
            && let Some(at) = name.rfind('@').filter(|&at| at > 0)
        {
            name.truncate(at);
        }
        Some(match args.value(&self.script_options.joined()) {
            Some(script) => Inner::Script([&[script.to_owned()], rest].concat().join(" ")),
            None if words.is_empty() => {
                Inner::Words((self.opens_shell && command.input.is_some()).then(|| vec!["sh".to_owned()])?)
            }
            None if self.through_shell => Inner::Script(words.join(" ")),
            None => Inner::Words(words),
        })
    }

    fn location(&self, command: &Command, args: &Args) -> Location {
        let mut reach = match self.runs_on {
            None => return command.location.clone(),
            Some(RunsOn::Machine) => Reach::Machine,
            Some(RunsOn::Container) => Reach::Container,
            Some(RunsOn::NewContainer) => Reach::Throwaway,
        };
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
