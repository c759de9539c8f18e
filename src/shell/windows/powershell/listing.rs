//! `Get-ChildItem` as `find`, and the filters after it as more of find's tests.
//!
//! A test that cannot be put in find's words becomes one that may or may not hold for any file.

use std::rc::Rc;

use super::binding::Bound;
use super::commands::Invocation;
use super::values::{self, Value};
use crate::shell::args::among;
use crate::shell::command::Command;
use crate::shell::gaps::is_known;
use crate::shell::state::Shell;
use crate::shell::symbols::Source;
use crate::shell::syntax::Node;
use crate::shell::syntax::powershell::{Argument, Expr, Producer, Step, lone_element};
use crate::shell::windows::files::Search;
use crate::shell::windows::paths::{any_case, split};
use crate::wildcard::is_pattern;

const MAX_CLAUSES: usize = 32;

type Tests = Vec<String>;

fn tests(words: &[&str]) -> Tests {
    words.iter().map(|word| (*word).to_owned()).collect()
}

fn undecided() -> Tests {
    tests(&["-newer", "."])
}

fn group(tests: Tests, is_negated: bool) -> Tests {
    [self::tests(&["!", "("][usize::from(!is_negated)..]), tests, self::tests(&[")"])].concat()
}

/// Adds `-Filter`, `-Include` and `-Exclude`.
pub fn filters(search: Search, bound: &Bound) -> Search {
    search
        .named(&bound.items("Filter"), true)
        .named(&bound.items("Include"), true)
        .named(&bound.items("Exclude"), false)
}

impl Shell<'_> {
    /// The `find` that `item` is the output of.
    pub(super) fn listing_of(&self, item: &str) -> Option<Rc<Command>> {
        self.printed_by("find", item)
    }

    pub(super) fn lists_here(&self, item: &str) -> bool {
        self.listing_of(item).is_some_and(|find| {
            find.args().first() == Some(&self.location().folder)
                && find.args().windows(2).any(|pair| pair == ["-maxdepth", "1"])
        })
    }

    pub(super) fn child_items(&mut self, bound: &Bound, call: &Invocation) {
        if self.show_environment(bound) {
            return;
        }
        let depth =
            bound.text("Depth").map(|depth| depth.parse().ok().map(|depth: usize| depth.saturating_add(1)));
        let mut search = filters(Search::new(bound.may("Recurse")), bound);
        search.depth = depth.unwrap_or(search.depth);
        for (switch, letter) in [("File", "fl"), ("Directory", "d")] {
            search = if bound.must(switch) { search.and(&["-type", letter]) } else { search };
        }
        let is_given = bound.get("Path").is_some() || call.input.is_some();
        let paths = if is_given { self.paths(bound, call) } else { Value::new() };
        // An empty path is the current folder.
        for path in if paths.is_empty() { vec![".".to_owned()] } else { paths } {
            self.search_path(&path, search.clone());
        }
    }

    /// Prints what is in a folder, or else what has the last name of `path`: at any depth, if the search goes deep.
    pub(super) fn search_path(&mut self, path: &str, mut search: Search) {
        let (absolute, (folder, name)) = (self.location().join(path), split(path));
        if !is_known(name) || self.world.is_folder(&absolute, &self.symbols) {
            search.with_root &= !is_known(name);
            return self.search(path, &search);
        } else if !is_pattern(name) && search.depth == Some(1) {
            return self.search(path, &Search { with_root: true, ..search });
        }
        search.with_root = false;
        if !among("* *.*", name) {
            let below =
                format!("{}/{}/*", self.location().join(folder).trim_end_matches('/'), any_case(name));
            search = search.and(&["(", "-iname", name, "-o", "-path", &below, ")"]);
        }
        self.search(folder, &search);
    }

    /// The gap for those files of a listing that pass the tests too.
    fn narrowed(&mut self, item: &str, tests: &Tests) -> Option<String> {
        let words = [self.listing_of(item)?.args(), tests].concat();
        Some(self.capture(|shell| shell.standard("find", &words)).trim_end().to_owned())
    }

    /// Within an `if` that tests a loop's file, the variable stands for those that pass.
    pub(super) fn narrowed_by(&mut self, test: &Expr, walk: impl FnOnce(&mut Self)) {
        let name = subject(test).unwrap_or_default().to_lowercase();
        let key = format!("${name}");
        let listing = self.variables.scalar(&key).filter(|item| self.listing_of(item).is_some());
        let Some(all) = listing.map(str::to_owned) else { return walk(self) };
        let tests = self.find_tests(test, &name);
        let passing = self.narrowed(&all, &tests).unwrap_or(all.clone());
        self.variables.set(&key, &passing);
        walk(self);
        if self.variables.scalar(&key) == Some(&passing) {
            self.variables.set(&key, all);
        }
    }

    pub(super) fn where_object(&mut self, arguments: &[Argument<Value>], input: Value) -> Value {
        let is_label = |argument: &&Argument<Value>| match argument {
            Argument::Named(name, None) => among("property value filterscript", &name.to_lowercase()),
            _ => false,
        };
        let tests =
            match arguments.iter().filter(|argument| !is_label(argument)).collect::<Vec<_>>().as_slice() {
                [Argument::Value(property), Argument::Named(operator, None), Argument::Value(value)] => {
                    comparison(&property.concat().to_lowercase(), &operator.to_lowercase(), value)
                }
                [Argument::Value(block)] => {
                    self.run_blocks(block, &input);
                    self.block_tests(&block.concat())
                }
                _ => undecided(),
            };
        let keep = |item: &String| {
            self.narrowed(item, &tests).or_else(|| self.picked(item, &tests)).unwrap_or(item.clone())
        };
        input.iter().map(keep).collect()
    }

    /// Picks among variables or processes by name, as `grep` would.
    fn picked(&mut self, item: &str, tests: &Tests) -> Option<String> {
        let Source::Output(lister) = self.symbols.whole(item)? else { return None };
        let is_by_name = tests.iter().all(|word| !word.starts_with(['-', '!']) || among("-iname -o", word));
        let names: Vec<_> = tests
            .windows(2)
            .filter(|pair| pair[0] == "-iname")
            .map(|pair| pair[1].replace('*', ""))
            .collect();
        let grep =
            |shell: &mut Self| shell.standard_with("grep -i -E", &[names.join("|")], Some(item), Vec::new());
        (is_by_name && among("env ps", lister.program())).then(|| self.capture(grep).trim_end().to_owned())
    }

    fn block_tests(&mut self, block: &str) -> Tests {
        let Some((block, _)) = values::block_index(block).and_then(|index| self.bodies.get(index)).cloned()
        else {
            return if block.eq_ignore_ascii_case("PSIsContainer") {
                tests(&["-type", "d"])
            } else {
                undecided()
            };
        };
        let Node::Group(script) = &block.node else { return undecided() };
        match lone_element(script).map(|element| &element.source) {
            Some(Producer::Value(test)) => self.find_tests(test, "_"),
            _ => undecided(),
        }
    }

    /// `variable` is the file that is tested.
    fn find_tests(&mut self, test: &Expr, variable: &str) -> Tests {
        match test.bare() {
            Expr::Unary(operator, inner) if operator == "not" => {
                group(self.find_tests(inner, variable), true)
            }
            Expr::Chain(_, others) if others.len() > MAX_CLAUSES => undecided(),
            // The two bind alike, from the left.
            Expr::Chain(first, others) if others.iter().all(|(operator, _)| among("and or", operator)) => {
                others.iter().fold(self.find_tests(first, variable), |left, (operator, right)| {
                    let join = tests(&[if operator == "and" { "-a" } else { "-o" }]);
                    group([left, join, self.find_tests(right, variable)].concat(), false)
                })
            }
            Expr::Chain(left, others) => {
                let [(operator, right)] = others.as_slice() else { return undecided() };
                // `$names -contains $_.Name` is `$_.Name -in $names`.
                let (tested, operator, value) = match operator.strip_suffix("contains") {
                    Some(prefix) => (right, format!("{prefix}in"), &**left),
                    None => (&**left, operator.clone(), right),
                };
                match property(tested, variable) {
                    Some((name, [])) if is_constant(value) => {
                        comparison(&name, &operator, &self.value(value))
                    }
                    _ => undecided(),
                }
            }
            test => match property(test, variable) {
                Some((name, [])) if name == "psiscontainer" => tests(&["-type", "d"]),
                Some((name, [Step::Call(method, arguments)]))
                    if name == "name" && is_constant(method) && arguments.iter().all(is_constant) =>
                {
                    let arguments: Value =
                        arguments.iter().flat_map(|argument| self.value(argument)).collect();
                    name_method(&self.text_of(method), &arguments).unwrap_or_else(undecided)
                }
                _ => undecided(),
            },
        }
    }

    pub(super) fn select_string(&mut self, bound: &Bound, input: &[String]) {
        let options = [("NotMatch", " -v"), ("Quiet", " -q"), ("Context", " -C 1")];
        let options: String =
            options.iter().filter(|(name, _)| bound.may(name)).map(|(_, option)| *option).collect();
        let (grep, pattern) = (format!("grep -i -E{options} -e"), bound.items("Pattern").join("|"));
        let paths: Value = bound.items("Path").iter().map(|path| self.local_path(path)).collect();
        let (listings, others): (Value, Value) =
            if paths.is_empty() { input.to_vec() } else { paths.clone() }
                .into_iter()
                .partition(|item| self.listing_of(item).is_some());
        for find in listings.iter().filter_map(|item| self.listing_of(item)).collect::<Vec<_>>() {
            let names = find
                .args()
                .windows(2)
                .filter(|pair| pair[0] == "-iname" && !find.args().iter().any(|word| word == "!"));
            let words = [pattern.clone(), "-r".to_owned()]
                .into_iter()
                .chain(names.map(|pair| format!("--include={}", pair[1])));
            self.standard(&grep, &words.chain(find.args().first().cloned()).collect::<Vec<_>>());
        }
        if !paths.is_empty() {
            self.standard(&grep, &[vec![pattern], others].concat());
        } else if !others.is_empty() {
            self.standard_with(&grep, &[pattern], Some(&others.join("\n")), Vec::new());
        }
    }
}

/// Whether working it out again runs nothing, and gives the same for each file.
fn is_constant(expr: &Expr) -> bool {
    match expr.bare() {
        Expr::Array(items) | Expr::Joined(items) => items.iter().all(is_constant),
        other => matches!(other, Expr::Text(_) | Expr::Variable(_)),
    }
}

/// The variable whose member a test begins with.
fn subject(test: &Expr) -> Option<&str> {
    match test.bare() {
        Expr::Variable(name) => Some(name),
        Expr::Unary(_, inner) | Expr::Chain(inner, _) | Expr::Access(inner, _) => subject(inner),
        _ => None,
    }
}

/// `name` for `$_.Name`, and the steps after it.
fn property<'e>(expr: &'e Expr, variable: &str) -> Option<(String, &'e [Step])> {
    let Expr::Access(base, steps) = expr.bare() else { return None };
    let (Expr::Variable(name), [Step::Member(Expr::Text(member)), rest @ ..]) = (&**base, steps.as_slice())
    else {
        return None;
    };
    let is_it =
        name.eq_ignore_ascii_case(variable) || (variable == "_" && name.eq_ignore_ascii_case("PSItem"));
    is_it.then(|| (member.to_lowercase(), rest))
}

/// Unlike the operators, these methods tell upper from lower case.
fn name_method(method: &str, arguments: &[String]) -> Option<Tests> {
    let text = values::known(arguments).filter(|text| !is_pattern(text))?;
    let pattern = match method.to_lowercase().as_str() {
        "startswith" => format!("{text}*"),
        "endswith" => format!("*{text}"),
        "contains" => format!("*{text}*"),
        _ => return None,
    };
    Some(tests(&["-name", &pattern]))
}

fn comparison(property: &str, operator: &str, value: &[String]) -> Tests {
    // `-ieq` is `-eq`.
    let operator = operator.strip_prefix('i').filter(|_| operator != "in").unwrap_or(operator);
    let is_negated = operator.starts_with("not") || operator == "ne";
    let items: Vec<_> = values::items(value).collect();
    let patterns: Option<Vec<String>> = match (operator.trim_start_matches("not"), items.as_slice()) {
        _ if !items.iter().all(|item| is_known(item)) => None,
        ("eq", [size]) if property == "length" && *size == "0" => return tests(&["-empty"]),
        ("like", [pattern]) => Some(vec![pattern.replace('\\', "/")]),
        ("eq" | "ne", [_]) | ("in", [_, ..]) => {
            items.iter().map(|item| (!is_pattern(item)).then(|| item.replace('\\', "/"))).collect()
        }
        ("match", [expression]) => wildcards(expression),
        _ => None,
    };
    let test = |pattern: &String| match property {
        "name" | "processname" => Some(tests(&["-iname", pattern])),
        "extension" => Some(pattern.trim_start_matches('*'))
            .filter(|ending| ending.starts_with('.') && !is_pattern(ending) && !ending[1..].contains('.'))
            .map(|ending| tests(&["-iname", &format!("*{ending}")])),
        "fullname" => Some(tests(&["-path", &any_case(pattern)])),
        _ => None,
    };
    let alternatives: Option<Vec<Tests>> = patterns.and_then(|patterns| patterns.iter().map(test).collect());
    alternatives.map_or_else(undecided, |all| group(all.join(&"-o".to_owned()), is_negated))
}

/// The wildcards that match what a plain regular expression does, such as `\.(log|tmp)$`.
fn wildcards(expression: &str) -> Option<Vec<String>> {
    let branches: Vec<String> =
        match expression.split_once('(').and_then(|(before, rest)| Some((before, rest.split_once(')')?))) {
            Some((before, (inside, after))) => {
                inside.split('|').map(|branch| format!("{before}{branch}{after}")).collect()
            }
            None => expression.split('|').map(str::to_owned).collect(),
        };
    let wildcard = |branch: &String| {
        let branch = branch.strip_prefix('^').map_or(format!(".*{branch}"), str::to_owned);
        let branch = branch.strip_suffix('$').map_or(format!("{branch}.*"), str::to_owned);
        let (mut pattern, mut chars) = (String::new(), branch.chars().peekable());
        while let Some(c) = chars.next() {
            pattern.push(match c {
                '.' if chars.next_if_eq(&'*').is_some() => '*',
                '.' => '?',
                '\\' => {
                    chars.next().filter(|c| r".\/-".contains(*c)).map(|c| if c == '\\' { '/' } else { c })?
                }
                c if c.is_alphanumeric() || "_-/ ".contains(c) => c,
                _ => return None,
            });
        }
        Some(pattern)
    };
    branches.iter().map(wildcard).collect()
}
