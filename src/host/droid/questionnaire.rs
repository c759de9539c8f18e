//! Droid's questions, which come as plain text with a tag on each line:
//!
//! ```text
//! 1. [question] Which checks should run? (multi)
//! [topic] Checks
//! [option] Lint
//! [option] Tests
//! ```
//!
//! Droid forgives more than this does. What is an error here goes to its own dialog.

use anyhow::{Context, Result, bail, ensure};

use crate::host::common;
use crate::model::{Question, check_questions};

const TAGS: [&str; 3] = ["[question]", "[topic]", "[option]"];

pub fn parse(text: &str) -> Result<Vec<Question>> {
    let mut questions: Vec<Question> = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        match (tagged(line)?, questions.last_mut()) {
            (("[question]", words), _) => questions.push(question(words)),
            (("[topic]", words), Some(last)) => words.clone_into(&mut last.header),
            ((_, words), Some(last)) => last.options.push(common::choice(words)),
            ((tag, _), None) => bail!("`{tag}` comes before any question"),
        }
    }
    ensure!(questions.len() <= common::MAX_QUESTIONS, "there are too many questions");
    for question in questions.iter_mut().filter(|question| question.options.is_empty()) {
        question.options = common::yes_or_no();
    }
    check_questions(&questions)?;
    Ok(questions)
}

/// The line's tag and its words, without any number or bullet before them.
fn tagged(line: &str) -> Result<(&'static str, &str)> {
    let line = line.trim_start_matches(|c: char| c.is_ascii_digit() || ".)-*• ".contains(c));
    let found = TAGS.iter().find_map(|tag| Some((*tag, line.strip_prefix(tag)?.trim())));
    let (tag, words) = found.context("a line of the questionnaire has no tag")?;
    ensure!(!words.is_empty(), "`{tag}` has no text");
    ensure!(!TAGS.iter().any(|other| words.contains(other)), "a line of the questionnaire has two tags");
    Ok((tag, words))
}

fn question(words: &str) -> Question {
    let multi = words.strip_suffix("(multi)").map(str::trim_end);
    Question {
        question: multi.unwrap_or(words).to_owned(),
        header: String::new(),
        options: Vec::new(),
        multi_select: multi.is_some(),
        field: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(question: &Question) -> String {
        let labels: Vec<&str> = question.options.iter().map(|option| option.label.as_str()).collect();
        let between = if question.multi_select { " and " } else { " or " };
        format!("{}: {} {}", question.header, question.question, labels.join(between))
    }

    #[test]
    fn each_question_has_its_topic_and_options_or_else_yes_and_no() {
        let text = "1. [question] Which checks? (multi)\r\n[topic] CI\n- [option] Lint\n[option] 2 tests\n\n\
                    2) [question] Ship?";
        let outlines: Vec<String> = parse(text).unwrap().iter().map(outline).collect();
        assert_eq!(outlines, ["CI: Which checks? Lint and 2 tests", ": Ship? Yes or No"]);
    }

    #[test]
    fn what_might_be_misread_is_an_error() {
        for text in [
            "",
            "[option] Lint",
            "[question]",
            "[question] Ship?\nIt takes an hour.",
            "[question] Ship? [option] Now [option] Later",
            "[question] Ship?\n[question] Ship?",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
