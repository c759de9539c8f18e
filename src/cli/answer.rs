//! `holdpoint answer`: answers an agent's questions, from `--answers` or by prompting.

use anyhow::{Context, Result, ensure};
use console::style;
use dialoguer::theme::ColorfulTheme;
use dialoguer::{Input, MultiSelect, Select};
use serde_json::{Map, Value, json};

use super::{decide, print};
use crate::client::Client;
use crate::model::{DecisionForm, Kind, Question, Verb};
use crate::state::Paths;

#[derive(clap::Args)]
pub struct Args {
    /// The request's id, or its first characters
    id: String,
    /// Maps each question's text to a label, a list of labels, or {"labels": […], "text": "…"}.
    /// Beside a single choice, the text is a note on it.
    /// Without --answers you are prompted
    #[arg(long, value_name = "JSON")]
    answers: Option<String>,
}

pub fn run(paths: &Paths, args: Args) -> Result<()> {
    let client = Client::for_request(paths, &args.id)?;
    let request = client.request(&args.id)?;
    let answers = match args.answers {
        Some(json) => serde_json::from_str(&json)
            .context(r#"--answers is not JSON; write it like '{"Question?": "Label"}'"#)?,
        // There is nothing to answer. The daemon refuses this, and its error says why.
        None if request.asked.kind != Kind::Question || !request.is_pending() => json!({}),
        None => {
            ensure!(
                print::is_interactive(),
                "there is no terminal to prompt in; give the answers with --answers"
            );
            let answer = |question: &Question| Ok((question.question.clone(), prompt(question)?));
            Value::Object(request.asked.questions.iter().map(answer).collect::<Result<Map<_, _>>>()?)
        }
    };
    decide::send(
        &client,
        &request,
        &DecisionForm { answers: Some(answers), ..DecisionForm::new(Verb::Answer) },
    )
}

fn prompt(question: &Question) -> Result<Value> {
    let theme = ColorfulTheme::default();
    let heading = match question.header.as_str() {
        "" => print::line(&question.question),
        header => print::line(format!("{header}: {}", question.question)),
    };
    let option = |option: &crate::model::Choice| {
        format!(
            "{}  {}",
            print::line(&option.label),
            style(print::line(&option.description)).for_stderr().dim()
        )
    };
    let items: Vec<String> =
        question.options.iter().map(option).chain(["Something else…".to_owned()]).collect();
    let picked = loop {
        let picked = if question.multi_select {
            let heading = format!("{heading} (Space ticks, Enter sends)");
            MultiSelect::with_theme(&theme).with_prompt(heading).items(&items).interact_opt()?
        } else {
            let picked =
                Select::with_theme(&theme).with_prompt(&heading).items(&items).default(0).interact_opt()?;
            picked.map(|index| vec![index])
        };
        match picked.context("nothing was sent, and the request is still pending")? {
            none if none.is_empty() => eprintln!("Tick at least one."),
            picked => break picked,
        }
    };
    let labels: Vec<&str> =
        picked.iter().filter_map(|index| Some(&*question.options.get(*index)?.label)).collect();
    let type_in = || Input::<String>::with_theme(&theme).with_prompt("Your answer").interact_text();
    let text = (labels.len() < picked.len()).then(type_in).transpose()?;
    Ok(json!({"labels": labels, "text": text}))
}
