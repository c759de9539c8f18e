//! The credentials in a project's env files, so that they can be recognised elsewhere.

use std::fs;
use std::path::Path;

use crate::model::Secrets;

const MAX_SIZE: u64 = 256 << 10;

/// Reads the env files at the top of `project`. One that cannot be read is left out.
pub fn secrets(project: &Path) -> Secrets {
    let mut known = Vec::new();
    for entry in fs::read_dir(project).into_iter().flatten().flatten() {
        // Some secret managers put a pipe there, and reading that would block.
        let is_small_file = || fs::metadata(entry.path()).is_ok_and(|m| m.is_file() && m.len() <= MAX_SIZE);
        if entry.file_name().to_str().is_some_and(Secrets::is_env_file) && is_small_file() {
            known.extend(fs::read_to_string(entry.path()).unwrap_or_default().lines().filter_map(secret));
        }
    }
    Secrets::new(known)
}

fn secret(line: &str) -> Option<(String, String)> {
    let (name, value) = line.split_once('=')?;
    let name = name.split_whitespace().last()?;
    let value = value.trim();
    let value = match value.chars().next()? {
        quote @ ('"' | '\'') => value.split(quote).nth(1)?,
        _ => value.split(" #").next()?.trim_end(),
    };
    let password =
        || value.split_once("://")?.1.rsplit_once('@')?.0.split_once(':').map(|(_, password)| password);
    let (value, labelled) = match password() {
        Some(password) => (password, true),
        None => (value, Secrets::is_secret_name(name) || name.ends_with("_KEY")),
    };
    let is_public = name.contains("PUBLIC") || name.contains("PUBLISHABLE");
    let is_words = value.chars().all(|c| c.is_ascii_lowercase() || "-_ ".contains(c));
    let is_ordinary =
        value.len() < 8 || (is_words && value.len() < 20) || value.starts_with(['$', '/', '.', '<']);
    let is_generated = value.len() >= 32 && value.chars().all(|c| c.is_ascii_alphanumeric());
    ((labelled || is_generated) && !is_public && !is_ordinary).then(|| (name.to_owned(), value.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_values_from_real_env_files_are_known() {
        let project = tempfile::tempdir().unwrap();
        let env = "export API_TOKEN='t0ps3cret!' # ours\nDB_URL=pg://me:Pa55word9@db/x\nHOST=shop.example.com\n\
                   DB_PASSWORD=postgres\nNEXT_PUBLIC_API_KEY=pk12345678\n";
        fs::write(project.path().join(".env.local"), env).unwrap();
        fs::write(project.path().join(".env.example"), "API_TOKEN=s4mpleT0ken\n").unwrap();
        assert_eq!(
            secrets(project.path())
                .mask("t0ps3cret! Pa55word9 shop.example.com postgres pk12345678 s4mpleT0ken"),
            "[masked] [masked] shop.example.com postgres pk12345678 s4mpleT0ken"
        );
    }
}
