//! Typed access to a payload's fields, with errors that name the field.

use std::ops::Index;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::Value;

pub trait Fields {
    fn optional(&self, key: &str) -> Result<Option<String>>;
    fn flag(&self, key: &str) -> Result<bool>;
    fn list(&self, key: &str) -> Result<&[Value]>;

    fn text(&self, key: &str) -> Result<String> {
        self.optional(key)?.with_context(|| format!("`{key}` is missing"))
    }

    fn optional_path(&self, key: &str) -> Result<Option<PathBuf>> {
        Ok(self.optional(key)?.filter(|path| !path.is_empty()).map(PathBuf::from))
    }

    /// A list of paths, or one, or none.
    fn paths(&self, key: &str) -> Result<Vec<PathBuf>> {
        let Ok(list) = self.list(key) else { return Ok(Vec::from_iter(self.optional_path(key)?)) };
        let paths: Option<_> = list.iter().map(|path| path.as_str().map(PathBuf::from)).collect();
        paths.with_context(|| format!("`{key}` is not a list of paths"))
    }

    fn path(&self, key: &str) -> Result<PathBuf> {
        self.optional_path(key)?.with_context(|| format!("`{key}` is missing"))
    }
}

impl<T: for<'a> Index<&'a str, Output = Value>> Fields for T {
    fn optional(&self, key: &str) -> Result<Option<String>> {
        match &self[key] {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.clone())),
            _ => bail!("`{key}` is not a string"),
        }
    }

    fn flag(&self, key: &str) -> Result<bool> {
        match &self[key] {
            Value::Null => Ok(false),
            Value::Bool(flag) => Ok(*flag),
            _ => bail!("`{key}` is neither true nor false"),
        }
    }

    fn list(&self, key: &str) -> Result<&[Value]> {
        self[key].as_array().map(Vec::as_slice).with_context(|| format!("`{key}` is not a list"))
    }
}
