//! Fetches the text of what a command runs or reads as code.

use super::simulation::Simulation;
use super::{flow, script_files, targets};
use crate::effects::operation::{Code, Language, Script, Syntax};
use crate::effects::tasks::ScriptFile;
use crate::shell::{Location, Source};

/// A script's text, for the reader of its language.
pub struct Fetched {
    pub script: Script,
    /// What the line itself supplies.
    pub texts: Vec<String>,
    pub files: Vec<ScriptFile>,
}

/// A download is reported instead of being read, and a file that is not read is noted as unseen.
pub fn fetch(sim: &mut Simulation, script: Script) -> Fetched {
    let is_program = !matches!(script.language, Language::Sql(..) | Language::Patch | Language::Diff(_));
    // The shell follows what the line has written to a file by itself.
    let is_for_shell = matches!(script.language, Language::Shell | Language::Sourced | Language::Shebang);
    // Its reader takes every call to run, which is too much for a whole file.
    let is_ruby = matches!(script.language, Language::Inline { syntax: Syntax::Ruby, .. });
    let (mut texts, mut files) = (Vec::new(), Vec::new());
    for source in &script.sources {
        let (text, taint) = match source {
            Code::File(word) if is_program => {
                let written = sim.view().contents(&sim.location, word).map(|written| written.text);
                let on_disk = if is_ruby { Vec::new() } else { script_files::at(sim, word) };
                if written.is_none() && on_disk.is_empty() {
                    opaque(sim, word.clone());
                }
                files.extend(on_disk);
                let may_be_download = written.is_some() || !sim.state.file_taints.is_empty();
                (written.filter(|_| !is_for_shell), may_be_download.then(|| flow::of_file(sim, word)))
            }
            Code::File(word) => (text_of(sim, &sim.location, word), None),
            Code::Input(input) if !is_program => (Some(text_in(sim, input)), None),
            Code::Input(input)
                if let Some(Source::File(_, word)) = sim.symbols.whole(input).cloned()
                    && matches!(script.language, Language::Inline { .. })
                    && !is_ruby
                    && sim.state.file_taints.is_empty() =>
            {
                files.extend(script_files::at(sim, &word));
                (sim.view().contents(&sim.location, &word).map(|written| written.text), None)
            }
            // A download that is merely quoted in the code is data.
            Code::Text(text) | Code::Input(text) => {
                let is_all_of_it =
                    matches!(script.language, Language::Inline { .. }) && sim.symbols.whole(text).is_some();
                (Some(text.clone()), is_all_of_it.then(|| flow::of_text(sim, text)))
            }
        };
        if !flow::execute(sim, taint.unwrap_or_default()) {
            texts.extend(text);
        }
    }
    Fetched { script, texts, files }
}

/// Notes a program that may do anything, to the files that the line has written too.
pub fn opaque(sim: &mut Simulation, name: String) {
    sim.state.overlay.texts.change_any(sim.command.id);
    sim.report.unseen.get_or_insert(name);
}

/// All that may be in a file by now: what is on disk, and what the line has written.
pub fn text_of(sim: &Simulation, location: &Location, word: &str) -> Option<String> {
    let on_disk = || sim.disk.text(&targets::local_at(sim, location, word)?);
    match sim.view().contents(location, word) {
        Some(written) if written.is_complete => Some(written.text),
        Some(written) => Some(on_disk().unwrap_or_default() + &written.text),
        None => on_disk(),
    }
}

/// `input`, with the files that are redirected to it or that `cat` prints filled in.
fn text_in(sim: &Simulation, input: &str) -> String {
    let text = match sim.symbols.whole(input) {
        Some(Source::File(location, word)) => text_of(sim, location, word),
        Some(Source::Output(cat)) if cat.program() == "cat" => {
            cat.args().iter().map(|word| text_of(sim, &cat.location, word)).collect()
        }
        _ => None,
    };
    text.unwrap_or_else(|| input.to_owned())
}
