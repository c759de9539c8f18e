//! Sorts a command's words into options, values and operands, by what its tool file says of them.

use std::borrow::Cow;
use std::slice;

use super::argument::Argument;
use super::format::{CommandEntry, ToolFile};
use super::subcommand::{Found, Operand, Role};
use crate::shell::{Args, Remote, among, is_option, matches};

/// Options and variables that say where a command acts, in any tool that has them.
pub const SCOPES: &str = "-n --namespace --context --kube-context --profile --project --app -a --stack --env \
    --environment --stage --resource-group -g --host --account-name --repo -R AWS_PROFILE KUBECONFIG RAILS_ENV \
    MIX_ENV APP_ENV NODE_ENV ENVIRONMENT TF_WORKSPACE DOCKER_HOST";

/// Options that have no value in any tool, unless its file says so.
const SWITCHES: &str =
    "-y -q -r -R -m --yes --force --all --quiet --recursive --now --no-wait --public --prod --purge";

/// Options with which a tool only says what it would do.
const DRY_RUN: &str = "--help -help --dry-run --dryrun --dry --what-if --whatif --noop --pretend --simulate \
    --preview --generate-cli-skeleton --dry-run=client --dry-run=server --dry-run=true";

/// In a condition, this stands for an argument that is the output of another command.
const SUBSTITUTION: &str = "$(...)";

/// A command, with its wrappers taken off.
#[derive(Clone, Copy, Default)]
pub struct Input<'a> {
    pub program: &'a str,
    pub args: &'a [String],
    /// The variables that the line sets for it.
    pub environment: &'a [(String, String)],
    /// The other machine or the container that it runs in.
    pub remote: Option<&'a Remote>,
    /// One of `args` is the output of another command.
    pub has_substitution: bool,
}

/// A command as one entry reads it.
pub struct Invocation<'a> {
    pub input: Input<'a>,
    pub file: &'a ToolFile,
    pub entry: &'a CommandEntry,
    pub operands: Vec<Operand<'a>>,
    /// Each variable and option, with what may be its value.
    pub settings: Vec<(Cow<'a, str>, &'a str)>,
    /// The words that are options.
    options: Vec<&'a str>,
}

impl Input<'_> {
    /// Whether it only asks for help, or for what it would do.
    pub fn is_dry_run(&self, file: &ToolFile) -> bool {
        let is_on = |at: usize| self.args.get(at + 1).is_none_or(|next| next != "false");
        let asks_help = match self.args {
            [.., last] if last == "-h" => !file.options_without_value.has("-h"),
            [first, ..] if among("help --version", first) => true,
            [.., before, last] => last == "help" && !is_option(before),
            _ => false,
        };
        asks_help || self.args.iter().enumerate().any(|(at, word)| among(DRY_RUN, word) && is_on(at))
    }
}

impl<'a> Invocation<'a> {
    pub fn new(input: Input<'a>, file: &'a ToolFile, entry: &'a CommandEntry) -> Self {
        let referred_to = entry.arguments().chain(file.target.iter()).filter_map(Argument::option);
        let valued = referred_to.chain(file.options_with_value.words()).collect::<Vec<_>>().join(" ");
        let variables = input.environment.iter().map(|(name, value)| (Cow::from(name), value.as_str()));
        let mut invocation = Self {
            input,
            file,
            entry,
            operands: Vec::new(),
            settings: variables.collect(),
            options: Vec::new(),
        };
        let mut awaiting = None;
        // A first word with a `+` picks a version, as in `cargo +nightly publish`.
        let start = usize::from(input.args.first().is_some_and(|word| word.starts_with('+')));
        for index in start..input.args.len() {
            awaiting = invocation.take(index, awaiting, &valued);
        }
        invocation
    }

    /// Sorts the word at `index`, and returns what the next one follows.
    fn take(&mut self, index: usize, awaiting: Option<Awaiting<'a>>, valued: &str) -> Option<Awaiting<'a>> {
        let word = &self.input.args[index];
        // Some values are optional, as in `mysql -p -e SQL`.
        match (awaiting.filter(|_| !among(valued, word)), word.split_once('=')) {
            (None | Some((_, Role::MaybeValue(_))), _) if is_option(word) => {
                return self.take_option(word, valued);
            }
            // `rake db:drop RAILS_ENV=test`.
            (None | Some((_, Role::MaybeValue(_))), Some((name, value))) if among(SCOPES, name) => {
                self.settings.push((name.into(), value));
            }
            (Some((name, role)), _) => {
                self.settings.push((name, word));
                self.operands.push(Operand { word, role, index });
            }
            _ => self.operands.push(Operand { word, role: Role::Plain, index }),
        }
        None
    }

    fn take_option(&mut self, word: &'a String, valued: &str) -> Option<Awaiting<'a>> {
        self.options.push(word);
        // The last of some bundled letters may have a value: `-tAc SQL`, `-oyaml`.
        let listed = Args::leading(slice::from_ref(word), valued).0.options.pop();
        match (listed.filter(|(name, _)| among(valued, name)), word.split_once('=')) {
            (Some((name, None)), _) => return Some((name.into(), Role::Value(word))),
            (Some((name, Some(value))), _) => {
                self.settings.push((name.into(), value.trim_start_matches('=')))
            }
            (None, Some((name, value))) => self.settings.push((name.into(), value)),
            (None, None) if self.is_switch(word) => {}
            (None, None) => return Some((word.into(), Role::MaybeValue(word))),
        }
        None
    }

    /// Bundled letters, as in `-fv`, are taken to have no value either.
    fn is_switch(&self, option: &str) -> bool {
        among(SWITCHES, option)
            || self.file.options_without_value.has(option)
            || (option.len() > 2 && !option.starts_with("--"))
    }

    /// Whether the entry's conditions hold.
    pub fn fits(&self, found: &Found) -> bool {
        let CommandEntry { with_any, with_all, without, only_in_production, unless_local, .. } = self.entry;
        let may_have = |wanted| self.has(wanted, |_| true);
        // An option's value excuses nothing: `kubectl -n job delete deploy api` deletes no job.
        let must_have = |wanted| self.has(wanted, |role| !matches!(role, Role::Value(_)));
        (with_any.is_empty() || with_any.words().any(may_have))
            && with_all.words().all(may_have)
            && !without.words().any(must_have)
            && (!only_in_production || self.mentions_production())
            && (self.entry.production_target.is_empty() || self.is_aimed_at_production(found))
            && !(*unless_local && self.is_local(found))
    }

    /// Whether an argument matches one of `alternatives`. Of the operands, only those that `count` do.
    pub fn has(&self, alternatives: &str, count: impl Fn(Role) -> bool) -> bool {
        alternatives.split('|').any(|wanted| match wanted.split_once('=') {
            _ if wanted == SUBSTITUTION => self.input.has_substitution,
            Some((name, value)) if is_option(name) => self.values_of(name).any(|given| matches(value, given)),
            _ if is_option(wanted) => self.options.iter().any(|option| turns_on(option, wanted)),
            _ => {
                let operands = self.operands.iter().filter(|operand| count(operand.role));
                let attached = self.options.iter().filter_map(|option| Some(option.split_once('=')?.1));
                let mut words =
                    operands.map(|operand| operand.word).chain(attached.filter(|_| count(Role::Value(""))));
                words.any(|word| matches(wanted, word))
            }
        })
    }

    pub fn values_of(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.settings.iter().filter(move |(set, _)| set == name).map(|(_, value)| *value)
    }

    /// What `arguments` stand for. Where it is in doubt which words are operands, both readings count.
    pub fn values(&self, arguments: &[Argument], found: &Found) -> Vec<&'a str> {
        let after = || self.operands.iter().skip(found.end);
        let words = |count: fn(Role) -> bool| -> Vec<&str> {
            after().filter(|operand| count(operand.role)).map(|operand| operand.word).collect()
        };
        let mut values = Vec::new();
        for argument in arguments {
            match argument {
                Argument::Option(name) | Argument::Variable(name) => values.extend(self.values_of(name)),
                Argument::Operands(which) => {
                    let most = words(|role| !matches!(role, Role::Value(_)));
                    let (picked, fewest) = (which.pick(&most), words(|role| role == Role::Plain));
                    values.extend(picked);
                    if let (&[other], [one]) = (which.pick(&fewest), picked)
                        && other != *one
                    {
                        values.push(other);
                    }
                }
            }
        }
        values
    }
}

/// An option's name, and the role of the word that follows it.
type Awaiting<'a> = (Cow<'a, str>, Role<'a>);

/// Whether `option`, as it was typed, gives the option `wanted`, alone or in a bundle of letters.
fn turns_on(option: &str, wanted: &str) -> bool {
    let (name, value) = option.split_once('=').unwrap_or((option, ""));
    let letter = wanted.strip_prefix('-').filter(|letter| letter.len() == 1);
    let bundle = name.strip_prefix('-').filter(|letters| letters.len() <= 4 && !letters.starts_with('-'));
    let is_bundled = letter.zip(bundle).is_some_and(|(letter, bundle)| bundle.contains(letter));
    value != "false" && (matches(wanted, name) || is_bundled)
}
