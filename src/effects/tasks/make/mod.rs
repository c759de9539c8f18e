//! GNU Make: which recipes a command runs, in which order, and with which text.

mod deferred;
mod makefile;
mod variables;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use self::deferred::is_unset;
use self::makefile::Makefile;
use self::variables::{Variables, stem};
use super::plan::{Files, Plan, Surroundings, join};
use crate::shell::{Args, Runs, ScriptLine, Started, is_known, quote};

const MAX_DEPTH: usize = 64;
const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

pub struct Call {
    folders: Vec<String>,
    makefiles: Vec<String>,
    goals: Vec<String>,
    assignments: Vec<(String, String)>,
    makes_all: bool,
}

impl Call {
    pub fn of(words: &[String]) -> Option<Self> {
        let args = Args::parse(words, "-C -f -I -o -W --directory --file --makefile --include-dir");
        let values = |names| args.values(names).map(str::to_owned).collect();
        let assigned = args.operands.iter().filter_map(|word| word.split_once('='));
        // A number belongs to `-j` or `-l`, and so does what is not known, as in `-j $(nproc)`.
        let is_goal = |word: &&&str| {
            !word.contains('=') && word.parse::<f32>().is_err() && (is_known(word) || !args.has("-j --jobs"))
        };
        (!args.has("-n -q -t -h -v --just-print --dry-run --recon --question --touch --help --version")).then(
            || Self {
                folders: values("-C --directory"),
                makefiles: values("-f --file --makefile"),
                goals: args
                    .operands
                    .iter()
                    .filter(is_goal)
                    .map(|goal| goal.trim_start_matches("./").to_owned())
                    .collect(),
                assignments: assigned
                    .map(|(name, value)| (name.trim_end_matches(':').to_owned(), value.to_owned()))
                    .collect(),
                makes_all: args.has("-B --always-make"),
            },
        )
    }
}

pub fn plan(call: &Call, around: Surroundings, files: &mut dyn Files) -> Plan {
    let folder = call.folders.iter().fold(around.folder.to_owned(), |folder, next| join(&folder, next));
    let names: Vec<&str> = match call.makefiles.as_slice() {
        [] => Vec::from_iter(NAMES.into_iter().find(|name| files.exists(&join(&folder, name)))),
        given => given.iter().map(String::as_str).collect(),
    };
    let mut variables = Variables::new(files, Surroundings { folder: &folder, ..around });
    // Make hands the command line's variables on to any make that it starts.
    let handed_on =
        call.assignments.iter().map(|(name, value)| format!(" {}", quote(&format!("{name}={value}"))));
    variables.set("MAKE", &format!("make{}", handed_on.collect::<String>()), false);
    variables.set("MAKECMDGOALS", &call.goals.join(" "), false);
    variables.set("CURDIR", &folder, false);
    variables.set("PWD", around.folder, false);
    call.assignments.iter().for_each(|(name, value)| variables.set(name, value, true));
    let mut makefile = Makefile::new(variables);
    makefile.exported.extend(call.assignments.iter().map(|(name, _)| name.clone()));
    let starts: Vec<_> = names.iter().filter_map(|name| makefile.read(name, 0)).collect();
    let Some(start) = starts.first() else { return Plan::default() };

    let default = Some(makefile.variables.settled("$(.DEFAULT_GOAL)")).filter(|goal| !goal.is_empty());
    let goals = if call.goals.is_empty() {
        Vec::from_iter(default.or(makefile.first_target.take()))
    } else {
        call.goals.clone()
    };
    let phony = makefile.targets.get(".PHONY").into_iter().flatten();
    let phony = phony
        .flat_map(|rule| makefile.rules[*rule].prerequisites.split_whitespace())
        .map(str::to_owned)
        .collect();
    let mut build =
        Build { makefile, phony, visited: HashMap::new(), makes_all: call.makes_all, start: start.clone() };
    goals.iter().for_each(|goal| _ = build.make(goal, 0));
    build.finish(&goals)
}

struct Build<'a> {
    makefile: Makefile<'a>,
    phony: HashSet<String>,
    /// Each target that has been looked at, and whether it is made afresh.
    visited: HashMap<String, bool>,
    makes_all: bool,
    start: ScriptLine,
}

impl Build<'_> {
    fn finish(self, goals: &[String]) -> Plan {
        let place = |goal: &String| {
            let rule = &self.makefile.rules[self.rules_of(goal).last()?.0];
            Some(ScriptLine { line: rule.line, ..rule.file.start.clone() })
        };
        let found = goals.iter().map(place).reduce(|first, other| other.and(first)).flatten();
        let Makefile { mut plan, targets, rules, variables, .. } = self.makefile;
        if variables.is_spent() {
            plan.give_up(&self.start, "its variables expand past the limit of what can be followed");
        }
        let has_recipe = |listed: &[usize]| listed.iter().any(|rule| !rules[*rule].recipe.is_empty());
        let products =
            targets.iter().filter(|(name, listed)| has_recipe(listed) && !self.phony.contains(*name));
        Plan {
            found,
            products: products.map(|(name, _)| format!("{}/{name}", variables.around.folder)).collect(),
            ..plan
        }
    }

    /// The rules for `target`, each with what its `%` stands for.
    fn rules_of(&self, target: &str) -> Vec<(usize, String)> {
        let Makefile { targets, rules, patterns, .. } = &self.makefile;
        let stem_in = |rule: usize| {
            rules[rule].pattern.as_deref().and_then(|pattern| stem(pattern, target)).unwrap_or_default()
        };
        let mut found: Vec<_> = targets
            .get(target)
            .into_iter()
            .flatten()
            .map(|rule| (*rule, stem_in(*rule).to_owned()))
            .collect();
        // Patterns are followed for names such as `deploy-prod`. For files, they compile one into another.
        if !target.contains('.') && found.iter().all(|(rule, _)| rules[*rule].recipe.is_empty()) {
            let is_usable = |(pattern, rule): &&(String, usize)| {
                !rules[*rule].recipe.is_empty()
                    && (pattern != "%" || (found.is_empty() && !rules[*rule].prerequisites.contains('%')))
            };
            let fitting = patterns
                .iter()
                .filter(is_usable)
                .filter_map(|(pattern, rule)| Some((*rule, stem(pattern, target)?)));
            let best = fitting.min_by_key(|(_, stem)| stem.len());
            found.extend(best.map(|(rule, stem)| (rule, stem.to_owned())));
        }
        found
    }

    /// Adds the steps for `target`, and returns whether it is made afresh.
    fn make(&mut self, target: &str, depth: usize) -> bool {
        if let Some(is_made) = self.visited.get(target) {
            return *is_made;
        } else if depth > MAX_DEPTH {
            self.makefile
                .plan
                .give_up(&self.start, &format!("its prerequisites are nested more than {MAX_DEPTH} deep"));
            return true;
        } else if !self
            .makefile
            .variables
            .spend(self.makefile.patterns.len() + self.makefile.target_variables.len())
        {
            return true;
        }
        self.visited.insert(target.to_owned(), false);
        let rules = self.rules_of(target);
        if rules.is_empty() {
            return self.phony.contains(target);
        }
        let Makefile { variables, target_variables, exported, .. } = &mut self.makefile;
        let (mut hidden, exported_before) = (Vec::new(), exported.len());
        for (_, set) in target_variables.iter().filter(|(pattern, _)| stem(pattern, target).is_some()) {
            hidden.push((set.name.clone(), variables.table.get(&set.name).cloned()));
            variables.assign(&set.name, set.operator, &set.text, false);
            exported.extend(set.is_exported.then(|| set.name.clone()));
        }
        let is_made = self.make_by(target, &rules, depth);
        self.makefile.exported.truncate(exported_before);
        for (name, variable) in hidden.into_iter().rev() {
            let table = &mut self.makefile.variables.table;
            match variable {
                Some(variable) => table.insert(name, variable),
                None => table.remove(&name),
            };
        }
        self.visited.insert(target.to_owned(), is_made);
        is_made
    }

    fn make_by(&mut self, target: &str, rules: &[(usize, String)], depth: usize) -> bool {
        let modified = |this: &Self, name: &str| {
            let Variables { files, around, .. } = &this.makefile.variables;
            files.modified(&join(around.folder, name))
        };
        let made_at =
            (!self.makes_all && !self.phony.contains(target)).then(|| modified(self, target)).flatten();
        let (mut is_due, mut inputs) = (made_at.is_none(), Vec::new());
        for (rule, stem) in rules {
            let listed = self.makefile.rules[*rule].prerequisites.clone();
            let mut is_order_only = false;
            for name in listed
                .replace('|', " | ")
                .split_whitespace()
                .map(|name| name.trim_start_matches("./").replacen('%', stem, 1))
            {
                is_order_only |= name == "|";
                if !self.makefile.variables.spend(name.len()) {
                    return true;
                }
                let is_made = name != "|" && self.make(&name, depth + 1);
                if !is_order_only {
                    is_due = is_due || is_made || modified(self, &name) > made_at;
                    inputs.push(name);
                }
            }
        }
        for (rule, stem) in rules.iter().filter(|_| is_due) {
            let (first, all) = (inputs.first().cloned().unwrap_or_default(), inputs.join(" "));
            let automatic =
                [("@", target), ("*", stem), ("<", &first), ("^", &all), ("?", &all), ("+", &all)];
            self.makefile.variables.locals =
                automatic.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
            self.add_recipe(*rule);
        }
        is_due
    }

    fn add_recipe(&mut self, rule: usize) {
        let (file, recipe) =
            (Rc::clone(&self.makefile.rules[rule].file), self.makefile.rules[rule].recipe.clone());
        let mut lines: Vec<(usize, String)> = Vec::new();
        for (number, range) in recipe {
            let expanded = self.makefile.variables.expand(&file.text[range]).replace("\\\n\t", "\\\n");
            self.makefile.run_commands(&file, number);
            // A variable may hold several lines, each of which is a command of its own.
            let mut is_continued = false;
            for line in expanded.lines() {
                match lines.last_mut() {
                    Some((_, text)) if is_continued => *text += &format!("\n{line}"),
                    _ => lines.push((
                        number,
                        line.trim_start_matches(|c| " \t@-+".contains(c) || is_unset(c)).to_owned(),
                    )),
                }
                is_continued = line.ends_with('\\');
            }
        }
        if self.makefile.targets.contains_key(".ONESHELL") {
            lines = Vec::from_iter(
                lines.into_iter().reduce(|(first, text), (_, line)| (first, format!("{text}\n{line}"))),
            );
        }
        let environment = if lines.is_empty() { Vec::new() } else { self.environment() };
        for (line, text) in lines {
            let Makefile { plan, variables, .. } = &mut self.makefile;
            let text = variables.deferred.fill(&text);
            if variables.spend(text.len() + environment.iter().map(|(_, value)| value.len()).sum::<usize>()) {
                let step = Started {
                    text,
                    environment: environment.clone(),
                    parameters: vec!["sh".into()],
                    ..Started::default()
                };
                plan.add(
                    ScriptLine { line, ..file.start.clone() },
                    Runs::AsLines,
                    variables.around.folder,
                    step,
                );
            }
        }
    }

    fn environment(&mut self) -> Vec<(String, String)> {
        let Makefile { variables, exported, exports_all, .. } = &mut self.makefile;
        let all =
            variables.table.keys().filter(|name| *exports_all && !name.starts_with("MAKE") && *name != "PWD");
        let mut names: Vec<_> = exported.iter().chain(all).cloned().collect();
        names.sort_unstable();
        names.dedup();
        variables.spend(names.len() * 8);
        let environment = names.iter().map(|name| (name.clone(), variables.value(name))).collect();
        variables.commands.clear();
        environment
    }
}
