//! The user's and the project's tool files, against their own examples.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::report::Report;
use crate::model::text::count;
use crate::state::{Paths, files, project, tool_files};
use crate::toolfile::{Checked, Owner, ToolFile};

pub fn check(report: &mut Report, paths: &Paths) {
    let user = tool_files::user_folder(paths);
    check_folder(report, &user, Owner::User);
    let project = project::here(paths).map(|project| tool_files::project_folder(&project));
    if let Some(folder) = project.ok().filter(|folder| *folder != user) {
        check_folder(report, &folder, Owner::Project);
    }
}

fn check_folder(report: &mut Report, folder: &Path, owner: Owner) {
    let paths = match list(folder) {
        Ok(paths) => paths,
        Err(error) => return report.check("tools", Err(error)),
    };
    for path in paths {
        let name = path.display();
        if path.extension().is_none_or(|extension| extension != "toml") {
            report.warn("tools", &format!("{name} is not read; a tool file is named PROGRAM.toml"));
            continue;
        }
        let checked = match check_file(&path, owner) {
            Ok(checked) => checked,
            Err(error) => {
                report.check("tools", Err(error));
                continue;
            }
        };
        checked.faults.iter().for_each(|fault| report.check("tools", Err(anyhow!("{name}, {fault}"))));
        if checked.faults.is_empty() {
            let examples =
                if checked.examples == 0 { "no examples".into() } else { count(checked.examples, "example") };
            report.check("tools", Ok(format!("{name}, with {examples}")));
        }
        if let Some(line) = checked.first_excuse.filter(|_| owner == Owner::Project) {
            let why = "a project's file can only add holds, so its `harmless` and `read_only` apply only to its own entries";
            report.warn("tools", &format!("{name}, line {line}: {why}"));
        }
    }
}

/// The files in a folder, without those that editors and file managers leave there.
fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if files::is_absent(&error) => return Ok(Vec::new()),
        entries => entries.with_context(|| format!("cannot read {}", folder.display()))?,
    };
    let names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let mut paths: Vec<_> = names
        .filter(|name| !name.starts_with('.') && !name.ends_with('~'))
        .map(|name| folder.join(name))
        .collect();
    paths.sort();
    Ok(paths)
}

fn check_file(path: &Path, owner: Owner) -> Result<Checked> {
    let name = path.display();
    let source = files::read_text(path)?.with_context(|| format!("{name} is a broken link"))?;
    let program = path.file_stem().unwrap_or_default().to_string_lossy();
    let file = ToolFile::parse(&source).map_err(|error| anyhow!("{name}, {error}"))?;
    for other in file.programs.words() {
        let link = path.with_file_name(format!("{other}.toml"));
        ensure!(
            link.exists(),
            "{name} lists `{other}`, but a file is found by its name; run `ln -s {program}.toml {}`",
            link.display()
        );
    }
    Ok(file.check_examples(&source, &program, owner == Owner::User))
}
