//! Works out what a call would do, and above all what it would destroy.
//!
//! Each part of a call gets a [`Survey`], which knows the program (`programs`), turns its
//! arguments into paths (`targets`), and asks the work tree what is there to lose (`tree`, `loss`).

mod code;
mod files;
mod flow;
mod line;
mod loss;
mod mcp;
mod names;
mod places;
mod programs;
mod secret_files;
mod sql;
mod survey;
mod targets;
mod transfer;
mod tree;
mod wording;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use self::line::Line;
use self::survey::Survey;
use crate::model::{Action, Authorship, Call, EffectId, Part, Secrets, address};
use crate::shell::file_name;
use crate::toolfile::Library;

/// The surroundings of a call.
#[derive(Debug, Clone)]
pub struct Context {
    pub home: Option<PathBuf>,
    /// The canonical root of the repository, or else the working folder.
    pub project: Option<PathBuf>,
    /// `$TMPDIR`. The usual temp folders are known anyway.
    pub temp: Option<PathBuf>,
    /// holdpoint's state folder.
    pub state: PathBuf,
    /// holdpoint's config file, which may lie inside `state`.
    pub config: PathBuf,
    /// holdpoint's executable.
    pub binary: Option<PathBuf>,
    /// Where the hosts keep their settings, plans and memory.
    pub host_folders: Vec<PathBuf>,
    /// Loads the values in a project's env files. Most calls have no need of them.
    pub secrets: fn(Option<&Path>) -> Secrets,
    pub authorship: Rc<dyn Authorship>,
    pub tools: Rc<Library>,
}

/// The parts of `call`, each with its effects. What cannot be read is an effect too.
pub fn of(call: &Call, context: &Context) -> Vec<Part> {
    let mut line = Line::new(&call.origin, context);
    let tool = call.tool.as_str();
    match &call.action {
        Action::Shell { command, unsandboxed } => {
            line.shell(command, None);
            if *unsandboxed {
                line.tool(command, |survey| {
                    let detail = "it can reach any file and host that you can";
                    survey.report(EffectId::JailWiden, "Run", "outside the sandbox", detail).canonical = None;
                });
            }
        }
        Action::Read(path) => line.tool(&path.to_string_lossy(), |survey| {
            survey.part.read_only = true;
            survey.print(&path.to_string_lossy());
        }),
        Action::Search { path, glob, shows_content } => {
            let path = path.as_deref().map_or(".".into(), Path::to_string_lossy);
            line.tool(&path, |survey| search(survey, &path, glob.as_deref(), *shows_content));
        }
        Action::Change(changes) => {
            for change in changes {
                line.tool(&change.path().to_string_lossy(), |survey| survey.apply(change));
            }
        }
        Action::Fetch(urls) => {
            urls.iter().for_each(|url| line.tool(url, |survey| survey.send_text(url, address::host(url))))
        }
        Action::WebSearch { query } => line.tool(query, |survey| survey.send_text(query, "a search engine")),
        Action::Mcp { server, tool: name, arguments } => {
            mcp::examine(&mut line, tool, server, name, arguments)
        }
        Action::Ask(_) | Action::Plan(_) | Action::Other => line.tool(tool, |_| {}),
    }
    line.finish()
}

fn search(survey: &mut Survey, path: &str, glob: Option<&str>, shows_content: bool) {
    survey.part.read_only = true;
    if !shows_content {
        return survey.list(path);
    }
    survey.print(path);
    if let Some(glob) = glob.map(file_name).filter(|glob| names::may_match_secret(glob)) {
        survey.print(&format!("{path}/{glob}"));
    }
}

#[cfg(test)]
mod tests;
