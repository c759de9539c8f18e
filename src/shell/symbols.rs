//! What is only known once the line runs: where each of its `gaps` comes from, and which commands succeed.

use std::collections::HashSet;
use std::rc::Rc;

use super::command::{Command, Location};
use super::gaps::{NAME, OPEN, is_gap, is_known};

const CAPACITY: usize = 0x1_0000;
const LONGEST_WRITTEN: usize = 200;
const MAX_VALUES: usize = 1024;

/// Where a gap's text comes from.
#[derive(Debug, Clone)]
pub enum Source {
    /// A variable that the line does not set.
    Variable(String),
    Output(Rc<Command>),
    /// The contents of the file at this path.
    File(Location, String),
    /// One of these, depending on a branch.
    OneOf(Vec<String>),
    /// Cut or rewritten from this text.
    Derived(String),
    /// A number, a date or a random name: anything short that has no `/` in it.
    Name,
    Unknown,
}

#[derive(Debug, Default)]
pub struct Symbols {
    /// How each gap was written, and its source.
    gaps: Vec<(String, Source)>,
    /// The ids of the commands that have succeeded on the current path, in order and as a set.
    successes: Vec<usize>,
    succeeded: HashSet<usize>,
}

impl Symbols {
    pub(super) fn gap(&mut self, written: &str, source: Source) -> String {
        let plane = if matches!(source, Source::Name) { NAME } else { OPEN };
        let index = self.gaps.len().min(CAPACITY - 1);
        if !self.is_full() {
            self.gaps.push((abridged(self.show(written)), source));
        }
        char::from_u32(plane + index as u32).map(String::from).unwrap_or_default()
    }

    /// A name that is the same each time that it is asked for, as today's date is.
    pub(super) fn same_name(&mut self, written: &str) -> String {
        let is_same = |(_, (text, source)): &(usize, &(String, Source))| {
            text == written && matches!(source, Source::Name)
        };
        let earlier = self.gaps.iter().enumerate().rev().take(MAX_VALUES).find(is_same);
        match earlier.and_then(|(index, _)| char::from_u32(NAME + index as u32)) {
            Some(gap) => gap.into(),
            None => self.gap(written, Source::Name),
        }
    }

    /// From here on every gap is the same one, with no source.
    pub(super) fn is_full(&self) -> bool {
        self.gaps.len() == CAPACITY - 1
    }

    /// Scripts on disk get no more than this, which leaves the rest to the line.
    pub(super) fn is_half_full(&self) -> bool {
        self.gaps.len() > CAPACITY / 2
    }

    pub(super) fn one_of(&mut self, written: &str, mut values: Vec<String>) -> String {
        values.sort_unstable();
        values.dedup();
        if values.len() > 1 { self.gap(written, Source::OneOf(values)) } else { values.concat() }
    }

    fn entry(&self, gap: char) -> Option<&(String, Source)> {
        self.gaps.get(u32::from(gap).checked_sub(OPEN)? as usize % CAPACITY)
    }

    pub fn source(&self, gap: char) -> &Source {
        self.entry(gap).map_or(&Source::Unknown, |(_, source)| source)
    }

    /// The source of `text`, if it is one gap and nothing else.
    pub fn whole(&self, text: &str) -> Option<&Source> {
        let mut chars = text.trim().chars();
        chars.next().filter(|&c| is_gap(c) && chars.next().is_none()).map(|gap| self.source(gap))
    }

    /// The sources of the gaps in `text`, through branches and rewrites.
    pub fn sources(&self, text: &str) -> Vec<&Source> {
        let (mut open, mut found) = (vec![text], Vec::new());
        while let Some(text) = open.pop() {
            for source in text.chars().filter(|&c| is_gap(c)).map(|gap| self.source(gap)) {
                match source {
                    Source::OneOf(values) if found.len() < MAX_VALUES => {
                        open.extend(values.iter().map(String::as_str));
                    }
                    Source::Derived(value) if found.len() < MAX_VALUES => open.push(value),
                    _ => {}
                }
                found.push(source);
            }
        }
        found
    }

    /// Every way that the line's branches can make `text` come out. Too many are left as gaps.
    pub fn values(&self, text: &str) -> Vec<String> {
        let (mut open, mut done) = (vec![text.to_owned()], Vec::new());
        let mut steps = if text.len() < 4096 { 0 } else { MAX_VALUES };
        while let Some(text) = open.pop() {
            steps += 1;
            let branch = text.chars().filter(|&c| is_gap(c)).find_map(|gap| match self.source(gap) {
                Source::OneOf(values) if steps + open.len() + values.len() < MAX_VALUES => {
                    Some((gap, values))
                }
                _ => None,
            });
            match branch {
                Some((gap, values)) if text.len() < 4096 => {
                    open.extend(values.iter().rev().map(|value| text.replace(gap, value)));
                }
                _ => done.push(text),
            }
        }
        done
    }

    /// `text` for a person, with each gap as it was written.
    pub fn show(&self, text: &str) -> String {
        if is_known(text) {
            return text.to_owned();
        }
        let mut shown = String::new();
        for c in text.chars() {
            match self.entry(c) {
                Some((written, _)) => shown.push_str(written),
                None => shown.push(if is_gap(c) { '…' } else { c }),
            }
        }
        shown
    }

    /// Whether the command with this id has run and succeeded on every path that leads here.
    pub fn has_succeeded(&self, id: usize) -> bool {
        self.succeeded.contains(&id)
    }

    /// The command whose output is all of the input of `command`.
    pub fn feeder(&self, command: &Command) -> Option<&Command> {
        match self.whole(command.input.as_deref()?)? {
            Source::Output(earlier) => Some(earlier),
            _ => None,
        }
    }

    /// The stages of the pipeline that ends in `last`, from there back.
    pub fn pipeline<'a>(&'a self, last: &'a Command) -> impl Iterator<Item = &'a Command> {
        std::iter::successors(Some(last), |command| self.feeder(command))
    }

    pub(super) fn add_successes(&mut self, ids: &[usize]) {
        self.successes.extend(ids.iter().filter(|id| self.succeeded.insert(**id)));
    }

    pub(super) fn success_count(&self) -> usize {
        self.successes.len()
    }

    pub(super) fn successes_since(&self, count: usize) -> &[usize] {
        self.successes.get(count..).unwrap_or_default()
    }

    pub(super) fn forget_successes(&mut self, count: usize) {
        for id in self.successes.drain(count.min(self.successes.len())..) {
            self.succeeded.remove(&id);
        }
    }
}

/// Cut between words, as half a secret would not be recognised later.
fn abridged(mut written: String) -> String {
    if written.len() > LONGEST_WRITTEN {
        let start = written.get(..written.floor_char_boundary(LONGEST_WRITTEN)).unwrap_or_default();
        written.replace_range(start.rfind(char::is_whitespace).unwrap_or(0).., "…");
    }
    written
}
