//! Random command lines from a grammar such as `grammar.txt`, each with the ways in which it could run.

use std::collections::HashMap;

use fastrand::Rng;
use regex_lite::{Captures, Regex};

/// A line that could run in more ways than this is dropped, as each way costs a run.
const MOST_RUNS: usize = 12;

pub struct Line {
    /// What holdpoint is asked about.
    pub text: String,
    /// The line as it runs in the project: once for each result of the project's own programs.
    pub real_runs: Vec<String>,
    /// The same with conditions and the results of other steps forced.
    pub forced_runs: Vec<String>,
}

impl Line {
    /// As the last argument of a command for bash.
    pub fn given_to(self, command: &str) -> Self {
        let wrap = |line: &String| format!("{command} '{}'", line.replace('\'', r"'\''"));
        let all = |runs: &[String]| runs.iter().map(wrap).collect();
        Self { text: wrap(&self.text), real_runs: all(&self.real_runs), forced_runs: all(&self.forced_runs) }
    }
}

pub struct Grammar {
    /// A row with a weight is there that many times.
    rules: HashMap<&'static str, Vec<&'static str>>,
    reference: Regex,
    fork: Regex,
}

impl Grammar {
    pub fn load(rows: &'static str) -> Self {
        let (mut rules, mut name) = (HashMap::<_, Vec<_>>::new(), "");
        for row in rows.lines().filter(|row| !row.is_empty() && !row.starts_with('#')) {
            let Some(row) = row.strip_prefix("    ") else {
                name = row.strip_suffix(':').unwrap();
                continue;
            };
            let weighted = row.split_once("x ").and_then(|(weight, row)| Some((weight.parse().ok()?, row)));
            let (weight, row) = weighted.unwrap_or((1, row));
            rules.entry(name).or_default().extend(std::iter::repeat_n(row, weight));
        }
        let reference = Regex::new(r"@([a-z_]+)(\d?)").unwrap();
        Self { rules, reference, fork: Regex::new(r"\{\{(check|if|try|and) (.*?)\}\}").unwrap() }
    }

    pub fn line(&self, random: &mut Rng) -> Line {
        loop {
            let marked = self.expand("line", random).replace('⏎', "\n");
            let runs = self.runs(&marked);
            if runs.len() <= MOST_RUNS {
                let runs = |real| runs.iter().filter(move |run| run.1 == real).map(|run| run.0.clone());
                let text = self.fork.replace_all(&marked, "$2").into_owned();
                return Line { text, real_runs: runs(true).collect(), forced_runs: runs(false).collect() };
            }
        }
    }

    fn expand(&self, rule: &str, random: &mut Rng) -> String {
        let row = random.choice(&self.rules[rule]).unwrap();
        let mut remembered = HashMap::new();
        let expand = |found: &Captures| match &found[2] {
            "" => self.expand(&found[1], random),
            _ => remembered
                .entry(found[0].to_owned())
                .or_insert_with(|| self.expand(&found[1], random))
                .clone(),
        };
        self.reference.replace_all(row, expand).into_owned()
    }

    /// Each way through the forks of a line, and whether it is a real one.
    fn runs(&self, marked: &str) -> Vec<(String, bool)> {
        let Some(fork) = self.fork.captures(marked) else { return vec![(marked.to_owned(), true)] };
        let succeeding = format!("{{ {}; true; }}", &fork[2]);
        let ways: &[(&str, bool)] = match &fork[1] {
            "check" => &[("true", true), ("false", true)],
            "if" => &[(&fork[2], true), ("true", false), ("false", false)],
            "try" => &[(&fork[2], true), ("false", false), (&succeeding, false)],
            _ => &[(&fork[2], true), (";", false)],
        };
        let whole = fork.get(0).unwrap();
        let (before, rests) = (&marked[..whole.start()], self.runs(&marked[whole.end()..]));
        let with_rests = |&(way, real): &(&str, bool)| -> Vec<_> {
            rests
                .iter()
                .map(|(rest, also_real)| (format!("{before}{way}{rest}"), real && *also_real))
                .collect()
        };
        ways.iter().flat_map(with_rests).collect()
    }
}
