//! The lines that `doctor` prints, and its count of failures.

use std::fmt::Display;

use anyhow::Result;
use console::style;

use crate::model::text;

#[derive(Default)]
pub struct Report {
    pub failures: usize,
}

impl Report {
    pub fn check(&mut self, subject: &str, found: Result<String>) {
        match found {
            Ok(detail) => Self::line(style("ok  ").green(), subject, &detail),
            Err(error) => {
                self.failures += 1;
                Self::line(style("FAIL").red().bold(), subject, &format!("{error:#}"));
            }
        }
    }

    pub fn warn(&self, subject: &str, detail: &str) {
        Self::line(style("note").yellow(), subject, detail);
    }

    fn line(mark: impl Display, subject: &str, detail: &str) {
        say!("{mark}  {subject:<12} {}", text::one_line(detail, 1000));
    }
}
