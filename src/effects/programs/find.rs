//! Works out what `find` would find, by evaluating its expression over the real tree.

use std::fs::FileType;
use std::iter::Peekable;
use std::path::Path;
use std::slice::Iter;

use crate::effects::names;
use crate::effects::survey::Survey;
use crate::effects::targets::{Look, Target};
use crate::effects::tree::Step;
use crate::shell::{Command, Site, UNKNOWN, among, file_name, is_known, matches};

const MAX_FOUND: usize = 20_000;
/// A longer expression is taken to match everything.
const MAX_WORDS: usize = 200;

const ACTIONS: &str = "-delete -print -print0 -printf -ls -exec -execdir -ok -okdir";
const WITHOUT_VALUE: &str = "-depth -d -xdev -mount -follow -true -readable -writable -executable -nouser -nogroup \
    -daystart -noleaf -quit -false";

pub fn examine(survey: &mut Survey, words: &[String]) {
    let (roots, expression) = split(words);
    roots.iter().for_each(|root| survey.list(root));
    let acts =
        |word: &String| among("-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls", word);
    survey.part.read_only = !expression.iter().any(acts);
    if expression.iter().any(|word| word == "-delete") {
        let targets = search(survey, &survey.site, words);
        // `-delete` removes a folder only once it is empty, unless everything in it matches too.
        survey.delete_targets(targets, takes_all(expression));
    }
}

pub fn found(survey: &Survey, find: &Command) -> Vec<Target> {
    search(survey, &find.site, find.args())
}

fn split(words: &[String]) -> (Vec<&str>, &[String]) {
    let (_, words) = words.split_at(words.iter().take_while(|word| among("-H -L -P -E -x", word)).count());
    let count = words.iter().take_while(|word| !word.starts_with('-') && !among("( !", word)).count();
    let (roots, expression) = words.split_at(count);
    (if roots.is_empty() { vec!["."] } else { roots.iter().map(String::as_str).collect() }, expression)
}

/// Whether every file gets to the action, whatever it is called and however deep it lies.
fn takes_all(expression: &[String]) -> bool {
    let limited = expression.iter().any(|word| word == "-maxdepth");
    expression.len() > MAX_WORDS || (!limited && evaluate(expression, Candidate::AnyFile).acts == Truth::Yes)
}

fn search(survey: &Survey, site: &Site, words: &[String]) -> Vec<Target> {
    let (roots, expression) = split(words);
    if expression.len() <= MAX_WORDS && evaluate(expression, Candidate::Precious).acts == Truth::No {
        return Vec::new();
    }
    let empties_roots = takes_all(expression) && expression.iter().any(|word| word == "-delete");
    let mut targets = Vec::new();
    for root in roots {
        for target in survey.targets_at(site, root, Look::Through) {
            match target {
                Target::Local { path, .. } if empties_roots || survey.is_disposable(&path) => {
                    targets.push(Target::Local { path, named: false });
                }
                Target::Local { path, .. } => match walk(survey, root, &path, expression) {
                    Some(found) => targets.extend(found),
                    None => targets.push(Target::Unknown { text: format!("{root}/{UNKNOWN}"), within: None }),
                },
                other => targets.push(other),
            }
        }
    }
    targets
}

/// What the expression matches under `root`, or `None` if that is too much to tell.
fn walk(survey: &Survey, spelled: &str, root: &Path, expression: &[String]) -> Option<Vec<Target>> {
    if expression.len() > MAX_WORDS {
        return None;
    }
    let number =
        |name| expression.windows(2).find(|pair| pair[0] == name).and_then(|pair| pair[1].parse().ok());
    let (least, most) = (number("-mindepth").unwrap_or(0), number("-maxdepth").unwrap_or(usize::MAX));
    let mut found = Vec::new();
    let mut visit = |path: &Path, kind, depth| {
        let inside = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
        let spelled = if depth == 0 {
            spelled.to_owned()
        } else {
            format!("{}/{inside}", spelled.trim_end_matches('/'))
        };
        let outcome = evaluate(expression, Candidate::Entry { spelled: &spelled, path, kind });
        if depth >= least && outcome.acts != Truth::No {
            let named = expression.windows(2).any(|pair| {
                pair[0] == "-name" && names::is_specific(&pair[1]) && matches(&pair[1], names::of(path))
            });
            found.push(Target::Local { path: path.to_owned(), named });
        }
        match found.len() {
            MAX_FOUND.. => Step::Stop,
            _ if depth >= most
                || (depth >= least && outcome.prunes)
                || names::is_generated(Path::new(names::of(path))) =>
            {
                Step::Skip
            }
            _ => Step::Enter,
        }
    };
    let complete = match survey.tree.kind(root).map(|kind| visit(root, kind, 0)) {
        Some(Step::Enter) => survey.tree.walk(root, visit),
        _ => true,
    };
    complete.then_some(found)
}

/// Tests of time, size and owner are not evaluated, and so come out as `Maybe`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Truth {
    No,
    Maybe,
    Yes,
}

impl Truth {
    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

impl From<bool> for Truth {
    fn from(value: bool) -> Self {
        if value { Self::Yes } else { Self::No }
    }
}

#[derive(Clone, Copy)]
enum Candidate<'a> {
    Entry {
        spelled: &'a str,
        path: &'a Path,
        kind: FileType,
    },
    /// Any regular file.
    AnyFile,
    /// Anything that a tool did not generate, and that is not empty.
    Precious,
}

struct Outcome {
    acts: Truth,
    prunes: bool,
}

struct Evaluation<'a> {
    words: Peekable<Iter<'a, String>>,
    candidate: Candidate<'a>,
    outcome: Outcome,
}

fn evaluate(expression: &[String], candidate: Candidate) -> Outcome {
    let outcome = Outcome { acts: Truth::No, prunes: false };
    let mut evaluation = Evaluation { words: expression.iter().peekable(), candidate, outcome };
    let matched = evaluation.either(Truth::Yes);
    let has_action = expression.iter().any(|word| among(ACTIONS, word));
    Outcome { acts: if has_action { evaluation.outcome.acts } else { matched }, ..evaluation.outcome }
}

/// Each rule takes `reached`: whether short-circuiting lets find get this far.
impl Evaluation<'_> {
    fn either(&mut self, reached: Truth) -> Truth {
        let mut value = self.both(reached);
        while self.words.next_if(|word| among("-o -or ,", word)).is_some() {
            value = value.max(self.both(reached.min(value.not())));
        }
        value
    }

    fn both(&mut self, reached: Truth) -> Truth {
        let mut value = Truth::Yes;
        while self.words.peek().is_some_and(|word| !among("-o -or , )", word)) {
            value = value.min(self.primary(reached.min(value)));
        }
        value
    }

    fn primary(&mut self, reached: Truth) -> Truth {
        match self.words.next().map_or("", String::as_str) {
            "!" | "-not" => self.primary(reached).not(),
            "(" => {
                let value = self.either(reached);
                self.words.next();
                value
            }
            "-a" | "-and" | "-depth" | "-xdev" => Truth::Yes,
            "-prune" => {
                self.outcome.prunes |= reached == Truth::Yes;
                Truth::Yes
            }
            "-empty" => match self.candidate {
                // What is empty has nothing to lose, so it need not be found.
                Candidate::Entry { .. } | Candidate::Precious => Truth::No,
                Candidate::AnyFile => Truth::Maybe,
            },
            action if among(ACTIONS, action) => {
                if among("-exec -execdir -ok -okdir", action) {
                    self.words.find(|word| among("; +", word));
                } else if action == "-printf" {
                    self.words.next();
                }
                self.outcome.acts = self.outcome.acts.max(reached);
                Truth::Yes
            }
            test if among(WITHOUT_VALUE, test) => Truth::Maybe,
            test => {
                let value = self.words.next().map_or("", String::as_str);
                self.test(test, value)
            }
        }
    }

    fn test(&self, test: &str, value: &str) -> Truth {
        match (test, self.candidate) {
            ("-maxdepth" | "-mindepth", _) => Truth::Yes,
            _ if !is_known(value) => Truth::Maybe,
            // Logs are disposable only in some places.
            ("-name" | "-iname" | "-path", Candidate::Precious)
                if names::is_generated(Path::new(value)) && !value.ends_with(".log") =>
            {
                Truth::No
            }
            ("-type", Candidate::AnyFile) => value.contains('f').into(),
            ("-type", Candidate::Entry { kind, .. }) => value
                .contains(if kind.is_dir() {
                    'd'
                } else if kind.is_symlink() {
                    'l'
                } else {
                    'f'
                })
                .into(),
            ("-name", Candidate::Entry { spelled, .. }) => matches(value, file_name(spelled)).into(),
            ("-iname", Candidate::Entry { path, .. }) => {
                matches(&value.to_lowercase(), &names::of(path).to_lowercase()).into()
            }
            ("-path" | "-wholename", Candidate::Entry { spelled, .. }) => matches(value, spelled).into(),
            _ => Truth::Maybe,
        }
    }
}
