//! Lets the readers of code and of test suites look at the project's files, as the line has left them so far.

use std::cell::RefCell;
use std::path::Path;

use super::script_files;
use super::simulation::Simulation;
use crate::effects::names;
use crate::effects::operation::ProjectFiles;
use crate::shell::{Location, is_known};
use crate::workspace::{FileKind, Step};

/// How many names of one folder are listed.
const MAX_ENTRIES: usize = 4096;

pub struct SimulatedFiles<'s, 'a>(RefCell<&'s mut Simulation<'a>>);

impl<'s, 'a> SimulatedFiles<'s, 'a> {
    pub fn new(sim: &'s mut Simulation<'a>) -> Self {
        Self(RefCell::new(sim))
    }

    /// What the line itself has written to a file.
    fn written(&self, path: &str) -> Option<(String, bool)> {
        let (sim, here) = (self.0.borrow(), Location { folder: "/".to_owned(), remote: None });
        sim.view().contents(&here, path).map(|written| (written.text, written.is_replaced))
    }

    fn with_written(&self, path: &str, on_disk: impl FnOnce() -> Option<String>) -> Option<String> {
        match self.written(path) {
            Some((text, true)) => Some(text),
            Some((text, false)) => Some(on_disk().unwrap_or_default() + &text),
            None => on_disk(),
        }
    }
}

impl ProjectFiles for SimulatedFiles<'_, '_> {
    fn script(&self, path: &str) -> Option<String> {
        self.with_written(path, || {
            let mut sim = self.0.borrow_mut();
            let text = script_files::at(&mut sim, path).pop()?.text;
            sim.add_to_digest(&text);
            Some(text)
        })
    }

    fn text(&self, path: &str) -> Option<String> {
        self.with_written(path, || {
            let sim = self.0.borrow();
            let (view, path) = (sim.view(), Path::new(path));
            // A copy that the line has made has the text of its source.
            let origins = view.origins(path)?.into_iter().filter(|origin| origin.appears_at == path);
            let source = origins.map(|origin| origin.on_disk).max_by_key(|file| file != path)?;
            let bytes = sim.disk.start(&source, script_files::MAX_SIZE)?;
            script_files::decode(&bytes).filter(|_| view.may_exist(&view.resolve(path, true)))
        })
    }

    fn entries(&self, folder: &str) -> Vec<(String, bool)> {
        let (sim, mut entries) = (self.0.borrow(), Vec::new());
        sim.disk.walk(Path::new(if folder.is_empty() { "/" } else { folder }), |path, kind, _| {
            entries.push((names::of(path).to_owned(), kind == FileKind::Folder));
            if entries.len() < MAX_ENTRIES { Step::Skip } else { Step::Stop }
        });
        for written in sim.state.overlay.texts.local_paths() {
            let mut below =
                written.strip_prefix(folder).into_iter().flatten().filter_map(|name| name.to_str());
            entries.extend(below.next().map(|name| (name.to_owned(), below.next().is_some())));
        }
        entries.sort();
        entries.dedup();
        entries
    }

    fn is_folder(&self, path: &str) -> Option<bool> {
        let sim = self.0.borrow();
        let path = sim.view().resolve(Some(path).filter(|path| is_known(path))?, true);
        sim.view().must_be(&path).map(|kind| kind == FileKind::Folder)
    }

    fn is_late(&self) -> bool {
        self.0.borrow().disk.is_late()
    }
}
