//! Matches a row's pattern against a command whose options are not known one by one.

use std::mem;

use crate::effects::programs::is_for_tests;
use crate::effects::survey::Survey;
use crate::effects::wording::some_of;
use crate::model::address::{host, is_loopback};
use crate::shell::{Source, among, file_name, is_option, matches};

/// Options and variables that say where a command acts.
const SCOPES: &str = "-n --namespace --context --kube-context --profile --project --app -a --stack --env --environment \
    --stage --resource-group -g --host --account-name --repo -R AWS_PROFILE KUBECONFIG RAILS_ENV MIX_ENV APP_ENV \
    NODE_ENV ENVIRONMENT TF_WORKSPACE DOCKER_HOST";

/// Options that never have a value, so that the word after one is an operand.
const SWITCHES: &str =
    "-y -q -r -R -m --yes --force --all --quiet --recursive --now --no-wait --public --prod --purge";

/// A subcommand is looked for among so many words.
const MAX_WORDS: usize = 64;

pub struct Invocation<'a> {
    words: &'a [String],
    operands: Vec<Operand<'a>>,
    /// Each option and variable with what may be its value.
    settings: Vec<(&'a str, &'a str)>,
    place: Option<String>,
    has_many: bool,
}

struct Operand<'a> {
    word: &'a str,
    /// The option before it, whose value it may be.
    option: Option<&'a str>,
}

/// The positions, among the operands, of the words of a subcommand.
pub struct Found {
    /// Those that say what kind of thing it acts on, since a wildcard took them.
    nouns: Vec<usize>,
    end: usize,
}

/// Bundled letters, as in `-fv`, are taken to have no value either.
fn is_switch(option: &str) -> bool {
    among(SWITCHES, option) || (option.len() > 2 && !option.starts_with("--"))
}

pub fn is_production(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphabetic())
        .any(|word| among("prod production prd live", &word.to_lowercase()))
}

impl<'a> Invocation<'a> {
    pub fn new(survey: &Survey<'a>, words: &'a [String]) -> Self {
        let variables =
            survey.command.environment.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let is_azure = survey.command.program() == "az";
        let (mut operands, mut settings) = (Vec::new(), variables.collect::<Vec<_>>());
        let mut option = None;
        for word in words {
            let before = mem::take(&mut option);
            match word.split_once('=') {
                Some(setting) if is_option(word) || among(SCOPES, setting.0) => settings.push(setting),
                // Anywhere else it is a namespace.
                _ if is_azure && word == "-n" => option = Some("--name"),
                _ if is_option(word) => option = Some(word.as_str()).filter(|word| !is_switch(word)),
                // `cargo +nightly publish`.
                _ if word.starts_with('+') => {}
                _ => {
                    settings.extend(before.map(|option| (option, word.as_str())));
                    operands.push(Operand { word, option: before });
                }
            }
        }
        let is_output = |word: &String| matches!(survey.known.whole(word), Some(Source::Output(_)));
        let place = survey.site.away.as_ref().map(|away| away.name.clone());
        Self { words, operands, settings, place, has_many: words.iter().any(is_output) }
    }

    /// Whether it only asks for help, or for what it would do.
    pub fn is_idle(&self) -> bool {
        let idle = "--help -help --dry-run --dryrun --dry --what-if --whatif --noop --pretend --simulate --preview \
            --generate-cli-skeleton --dry-run=client --dry-run=server --dry-run=true";
        self.words.iter().any(|word| among(idle, word))
            || (self.words.len() > 1
                && self.words.last().is_some_and(|last| among("-h help", last))
                && !self.has("now"))
            || self.words.first().is_some_and(|first| first == "help")
    }

    pub fn is_for_tests(&self) -> bool {
        let says_test = |(name, value): &(&str, &str)| match *name {
            "DATABASE_URL" | "DB_URL" => {
                is_for_tests(value) || value.contains(":/tmp/") || value.contains("//tmp/")
            }
            "-p" | "--project-name" => self.has("down") && is_for_tests(value),
            _ => (name.ends_with("_ENV") || *name == "--env") && among("test testing", value),
        };
        let mut files = self
            .settings
            .iter()
            .filter(|(name, value)| *name == "-f" && value.contains("compose"))
            .peekable();
        let composes_tests = files.peek().is_some() && files.all(|(_, file)| is_for_tests(file));
        (composes_tests || self.settings.iter().any(says_test)) && !self.has("@prod")
    }

    fn has(&self, alternatives: &str) -> bool {
        let values =
            || self.settings.iter().map(|(_, value)| *value).chain(self.words.iter().map(String::as_str));
        alternatives.split('|').any(|wanted| match (wanted, wanted.split_once('=')) {
            ("@prod", _) => values().chain(self.place.as_deref()).any(is_production),
            ("@many", _) => self.has_many,
            ("@local", _) => values().any(|value| {
                among("minikube docker-desktop orbstack colima rancher-desktop --local", value)
                    || ["kind-", "k3d-"].iter().any(|prefix| value.starts_with(prefix))
                    || (value.contains(':') && is_loopback(host(value)))
            }),
            (_, Some((name, value))) if is_option(name) => {
                self.settings.iter().any(|set| set.0 == name && matches(value, set.1))
            }
            _ => self.words.iter().any(|word| {
                let name = word.split('=').next().unwrap_or(word);
                let letter = wanted.strip_prefix('-').filter(|letter| letter.len() == 1);
                let bundle =
                    name.strip_prefix('-').filter(|letters| letters.len() <= 4 && !letters.starts_with('-'));
                matches(wanted, name)
                    || wanted == word
                    || letter.zip(bundle).is_some_and(|(letter, bundle)| bundle.contains(letter))
            }),
        })
    }

    /// In a tool that is not `known`, a word after an option is never taken for a subcommand.
    pub fn find(&self, pattern: &str, known: bool) -> Option<Found> {
        let (conditions, path): (Vec<&str>, Vec<&str>) =
            pattern.split_whitespace().partition(|word| word.starts_with(['+', '!']));
        let found = self.follow(&path, 0, if known { MAX_WORDS } else { 3 }, known)?;
        let holds = |condition: &&str| {
            self.has(condition.trim_start_matches(['+', '!'])) == condition.starts_with('+')
        };
        conditions.iter().all(holds).then_some(found)
    }

    fn follow(&self, path: &[&str], at: usize, reach: usize, known: bool) -> Option<Found> {
        let Some((wanted, rest)) = path.split_first() else {
            return Some(Found { nouns: Vec::new(), end: at });
        };
        let operand = self.operands.get(at).filter(|_| reach > 0)?;
        let may_be_value = operand.option.is_some();
        let noted = |mut found: Found| {
            found.nouns.insert(0, at);
            found
        };
        // A word after an option is tried as that option's value first.
        let skipped = || self.follow(path, at + 1, reach - usize::from(known || !may_be_value), known);
        if may_be_value
            && at < MAX_WORDS
            && let Some(found) = skipped()
        {
            return Some(found);
        }
        if *wanted == ".." {
            let looks = among("list ls get describe show search logs help test", operand.word);
            return self
                .follow(rest, at, reach, known)
                .or_else(|| (!looks && !may_be_value).then(skipped)?.map(noted));
        }
        let name = wanted.split('|').find(|name| matches(name, operand.word) && (known || !may_be_value))?;
        let found = self.follow(rest, at + 1, reach, known)?;
        Some(if name.contains('*') { noted(found) } else { found })
    }

    /// What the command acts on: "volume pgdata in production".
    pub fn target(&self, noun: &str, found: &Found) -> Option<String> {
        let is_verb = |word: &&str| among("delete terminate destroy purge remove stop batch", word);
        let taken = found.nouns.iter().filter_map(|at| self.operands.get(*at)).filter(|_| noun.is_empty());
        let nouns = taken.flat_map(|operand| operand.word.split(['-', ':'])).filter(|word| !is_verb(word));
        let names_it = |option: &str| {
            let endings = [
                "name",
                "-id",
                "-ids",
                "identifier",
                "bucket",
                "-url",
                "-arn",
                "topic",
                "volume",
                "target",
                "source",
            ];
            !among(SCOPES, option)
                && (among("-f -s -t --tag --file", option)
                    || endings.iter().any(|ending| option.ends_with(ending)))
        };
        let operands =
            self.operands.iter().skip(found.end).filter(|operand| operand.option.is_none_or(names_it));
        let names: Vec<&str> =
            operands.map(|operand| operand.word).filter(|word| !among("- .", word)).collect();
        let scopes: Vec<&str> = self
            .settings
            .iter()
            .filter(|(name, _)| among(SCOPES, name))
            .map(|(name, value)| if *name == "KUBECONFIG" { file_name(value) } else { value })
            .collect();
        // "the database" is complete, and "the volumes of" is not.
        let is_complete = ["the ", "every ", "to "].iter().any(|start| noun.starts_with(start))
            && !noun.ends_with(" of")
            && !noun.ends_with(" under");
        let names = match names.as_slice() {
            _ if is_complete => String::new(),
            [kind] if self.has("--all") && noun.is_empty() => format!("all {kind}"),
            [kind, name] => format!("{kind} {name}"),
            names => some_of(names),
        };
        let words: Vec<&str> =
            [noun].into_iter().chain(nouns).chain([names.as_str()]).filter(|word| !word.is_empty()).collect();
        match (words.join(" "), scopes.join(", ")) {
            (what, scope) if what.is_empty() && scope.is_empty() => None,
            (what, scope) if what.is_empty() || scope.is_empty() => Some(what + &scope),
            (what, scope) => Some(format!("{what} in {scope}")),
        }
    }
}
