//! The credentials in a project's env files, so that they can be recognised elsewhere.

use std::fs;
use std::path::{Path, PathBuf};

use super::files;
use crate::model::Secrets;
use crate::model::text::{self, unquoted};

const MAX_SIZE: u64 = 256 << 10;
/// Where a monorepo keeps its packages.
const WORKSPACES: [&str; 3] = ["apps", "packages", "services"];
/// Below the top, files are tried by name and in only so many folders, since each try slows the hook.
const USUAL_NAMES: [&str; 5] = [".env", ".env.local", ".env.development", ".env.production", ".dev.vars"];
const MAX_FOLDERS: usize = 64;

/// Reads a project's env files. One that cannot be read is left out.
pub fn secrets(project: Option<&Path>) -> Secrets {
    secrets_with(project, &[])
}

/// The same, and the contents of some more env files.
pub fn secrets_with(project: Option<&Path>, more: &[Vec<u8>]) -> Secrets {
    let texts: Vec<String> =
        more.iter().map(|bytes| decode(bytes)).chain(project.into_iter().flat_map(texts)).collect();
    Secrets::new(texts.iter().flat_map(|text| text.lines()).filter_map(secret).collect())
}

/// The credentials, and also every other value that could be told from ordinary text, each with its name.
pub fn values(project: &Path) -> Vec<(String, String)> {
    let telling = |line: &str| {
        let (name, value) = assignment(line)?;
        let is_word = value.len() < 16 && value.chars().all(char::is_alphabetic);
        let is_telling =
            if Secrets::is_secret_name(name) { value.len() >= 4 } else { value.len() >= 6 && !is_word };
        is_telling.then(|| (name.to_owned(), value.to_owned()))
    };
    let of_text = |text: String| {
        text.lines().flat_map(|line| [secret(line), telling(line)]).flatten().collect::<Vec<_>>()
    };
    texts(project).flat_map(of_text).collect()
}

fn texts(project: &Path) -> impl Iterator<Item = String> {
    // Some secret managers put a pipe there, and reading that would block.
    let is_small_file = |path: &PathBuf| fs::metadata(path).is_ok_and(|m| m.is_file() && m.len() <= MAX_SIZE);
    candidates(project).filter(is_small_file).map(|path| decode(&fs::read(path).unwrap_or_default()))
}

/// Windows PowerShell writes UTF-16. Its `>>` adds that to a UTF-8 file with no byte order mark, which leaves a NUL
/// beside each letter.
fn decode(bytes: &[u8]) -> String {
    text::decode(bytes).replace('\0', "")
}

fn candidates(project: &Path) -> impl Iterator<Item = PathBuf> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let folders_in = move |parent: PathBuf| {
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.map(|entry| entry.path()).filter(move |path| !name(path).starts_with('.'))
    };
    let parents = [project.to_owned()].into_iter().chain(WORKSPACES.map(|name| project.join(name)));
    let folders = parents.flat_map(folders_in).take(MAX_FOLDERS);
    let at_top = files::children(project).filter(move |path| Secrets::is_env_file(&name(path)));
    at_top.chain(folders.flat_map(|folder| USUAL_NAMES.map(|name| folder.join(name))))
}

fn assignment(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once('=')?;
    let name = name.split_whitespace().last()?;
    let value = value.trim();
    (!value.is_empty()).then(|| (name, unquoted(value)))
}

fn secret(line: &str) -> Option<(String, String)> {
    let (name, value) = assignment(line)?;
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
            secrets(Some(project.path()))
                .mask("t0ps3cret! Pa55word9 shop.example.com postgres pk12345678 s4mpleT0ken"),
            "[masked] [masked] shop.example.com postgres pk12345678 s4mpleT0ken"
        );
    }

    #[test]
    fn an_env_file_in_utf16_is_masked_like_any_other() {
        let utf16 =
            |text: &str, bytes: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(bytes));
        let marked = "\u{FEFF}API_TOKEN=t0ps3crét!\r\n";
        for (contents, value) in [
            (utf16(marked, u16::to_le_bytes), "t0ps3crét!"),
            (utf16(marked, u16::to_be_bytes), "t0ps3crét!"),
            ([b"PORT=80\n", &*utf16("API_TOKEN=app3nded!\r\n", u16::to_le_bytes)].concat(), "app3nded!"),
        ] {
            let project = tempfile::tempdir().unwrap();
            fs::write(project.path().join(".env"), &contents).unwrap();
            assert_eq!(secrets(Some(project.path())).mask(value), "[masked]");
            assert_eq!(secrets_with(None, &[contents]).mask(value), "[masked]");
            assert!(values(project.path()).contains(&("API_TOKEN".into(), value.into())));
        }
    }

    #[test]
    fn a_packages_env_file_counts_and_so_does_one_that_is_not_utf8() {
        let project = tempfile::tempdir().unwrap();
        for (folder, value) in [("backend", "Fir5tValue"), ("apps/web", "Sec0ndValue")] {
            let folder = project.path().join(folder);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join(".env"), [b"# caf\xe9\r\nAPI_TOKEN=", value.as_bytes(), b"\r\n"].concat())
                .unwrap();
        }
        assert_eq!(secrets(Some(project.path())).mask("Fir5tValue Sec0ndValue"), "[masked] [masked]");
    }
}
