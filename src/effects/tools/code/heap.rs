//! The program's lists and records. A scope is a record too, and its parent is the scope around it, as an
//! object's parent is its class. Changes in a branch are logged, so that they can be taken back and merged.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::value::{Arguments, Value};
use crate::shell::{among, is_known, is_pattern};

const MAX_ITEMS: usize = 256;
/// How many bytes of items and fields a program may store in all.
const MAX_SIZE: usize = 32 << 20;

#[derive(Default)]
pub struct Heap {
    lists: Vec<List>,
    records: Vec<Record>,
    size: usize,
    /// For each open branch, how many records there were at its start, and the old values of what it has changed.
    branches: Vec<(usize, Vec<Change>)>,
}

pub struct List {
    pub items: Vec<Value>,
    /// It has just these items. If not, each stands for any number of them.
    pub is_exact: bool,
}

#[derive(Default)]
pub struct Record {
    pub fields: BTreeMap<Rc<str>, Value>,
    pub parent: Option<usize>,
    /// What a field that it lacks is taken from: a foreign base class, or `Nothing` if it has no others.
    pub rest: Value,
    pub is_block: bool,
}

/// A record, one of its fields and a value for that.
pub type Change = (usize, Rc<str>, Value);

impl Heap {
    pub fn is_full(&self) -> bool {
        self.size > MAX_SIZE
    }

    pub fn new_list(&mut self, mut items: Vec<Value>, is_exact: bool) -> Value {
        let is_exact = is_exact && items.len() <= MAX_ITEMS;
        items.truncate(MAX_ITEMS);
        self.size += items.iter().map(Value::size).sum::<usize>();
        self.lists.push(List { items, is_exact });
        Value::List(self.lists.len() - 1)
    }

    pub fn list(&self, id: usize) -> &List {
        &self.lists[id]
    }

    pub fn change_list(&mut self, id: usize, change: impl FnOnce(&mut List)) {
        let list = &mut self.lists[id];
        change(list);
        list.is_exact &= self.branches.is_empty() && list.items.len() <= MAX_ITEMS;
        list.items.truncate(MAX_ITEMS);
    }

    /// What a loop over `value` goes through, and whether that is exact.
    pub fn items(&self, value: &Value) -> (Vec<Value>, bool) {
        match value {
            Value::List(id) => (self.lists[*id].items.clone(), self.lists[*id].is_exact),
            Value::Record(id) => {
                let record = &self.records[*id];
                (record.fields.keys().map(Value::of).collect(), matches!(record.rest, Value::Nothing))
            }
            Value::Either(choices) => {
                (choices.iter().flat_map(|choice| self.items(choice).0).collect(), false)
            }
            // The rows of a query and the tables of a schema still lead to their database.
            Value::Foreign(_) => (vec![value.clone()], false),
            _ => (vec![Value::Unknown], false),
        }
    }

    /// Each string that `value` may be, or has in it.
    pub fn texts(&self, value: &Value) -> Vec<String> {
        let flat = |value: &Value| value.choices().iter().map(Value::text).collect::<Vec<_>>();
        match value.settled() {
            Value::List(id) => self.lists[*id].items.iter().flat_map(flat).collect(),
            _ => value.choices().iter().filter(|it| !matches!(it, Value::Nothing)).map(Value::text).collect(),
        }
    }

    pub fn new_record(&mut self, record: Record) -> usize {
        self.records.push(record);
        self.records.len() - 1
    }

    /// A record with just these fields.
    pub fn record_of<N: Into<Rc<str>>>(&mut self, fields: impl IntoIterator<Item = (N, Value)>) -> Value {
        let fields = fields.into_iter().map(|(name, value)| (name.into(), value)).collect();
        Value::Record(self.new_record(Record { fields, rest: Value::Nothing, ..Record::default() }))
    }

    pub fn record(&self, id: usize) -> &Record {
        &self.records[id]
    }

    pub fn set_rest(&mut self, id: usize, rest: Value) {
        self.records[id].rest = rest;
    }

    /// `id` and its parents.
    pub fn lineage(&self, id: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(id), |id| self.records[*id].parent)
    }

    pub fn get(&self, id: usize, name: &str) -> Option<&Value> {
        self.lineage(id).find_map(|id| self.records[id].fields.get(name))
    }

    /// The first of these fields that `value` has.
    pub fn field(&self, value: &Value, names: &str) -> Option<&Value> {
        let (Value::Record(id) | Value::Class(id)) = value.settled() else { return None };
        let mut values = names.split_ascii_whitespace().filter_map(|name| self.get(*id, name));
        values.find(|value| !matches!(value, Value::Nothing))
    }

    /// The fields that `value` itself has.
    pub fn fields(&self, value: &Value) -> Vec<(Rc<str>, Value)> {
        let (Value::Record(id) | Value::Class(id)) = value.settled() else { return Vec::new() };
        self.records[*id]
            .fields
            .iter()
            .take(MAX_ITEMS)
            .map(|(name, value)| (Rc::clone(name), value.clone()))
            .collect()
    }

    /// A keyword argument, or the field of an object of options.
    pub fn option<'a>(&'a self, arguments: &'a Arguments, names: &str) -> Option<&'a Value> {
        let named = arguments
            .named
            .iter()
            .find(|(name, value)| among(names, name) && !matches!(value, Value::Nothing));
        named
            .map(|(_, value)| value)
            .or_else(|| arguments.positional.iter().find_map(|it| self.field(it, names)))
    }

    pub fn set(&mut self, id: usize, name: Rc<str>, value: Value) {
        self.size += value.size();
        let old = self.records[id].fields.insert(Rc::clone(&name), value);
        if let (Some(old), Some((_, log))) = (old, self.branches.last_mut().filter(|(older, _)| id < *older))
        {
            log.push((id, name, old));
        }
    }

    /// Sets a field whose name may not be known.
    pub fn set_at(&mut self, id: usize, key: &Value, value: Value) {
        match Some(key.text()).filter(|key| is_known(key) && !is_pattern(key)) {
            Some(name) => self.set(id, name.into(), value),
            None => self.set_rest(id, Value::Unknown),
        }
    }

    /// Copies the fields of `from`, as a spread does.
    pub fn extend(&mut self, id: usize, from: &Value) {
        self.fields(from).into_iter().for_each(|(name, value)| self.set(id, name, value));
        if !matches!(from, Value::Record(from) if matches!(self.records[*from].rest, Value::Nothing)) {
            self.set_rest(id, Value::Unknown);
        }
    }

    pub fn is_in_branch(&self) -> bool {
        !self.branches.is_empty()
    }

    pub fn open_branch(&mut self) {
        self.branches.push((self.records.len(), Vec::new()));
    }

    /// Takes the branch's changes back, and returns them.
    pub fn close_branch(&mut self) -> Vec<Change> {
        let mut changes = BTreeMap::new();
        for (id, name, old) in self.branches.pop().unwrap_or_default().1.into_iter().rev() {
            let new = self.records[id].fields.insert(Rc::clone(&name), old).unwrap_or_default();
            changes.entry((id, name)).or_insert(new);
        }
        changes.into_iter().map(|((id, name), value)| (id, name, value)).collect()
    }

    /// Gives each field every value that it has at the end of one of these branches.
    pub fn merge(&mut self, branches: Vec<Vec<Change>>) {
        let (count, mut values) = (branches.len(), BTreeMap::<_, Vec<Value>>::new());
        for (id, name, value) in branches.into_iter().flatten() {
            values.entry((id, name)).or_default().push(value);
        }
        for ((id, name), mut values) in values {
            if values.len() < count {
                values.extend(self.records[id].fields.get(&name).cloned());
            }
            self.set(id, name, Value::either(values));
        }
    }
}
