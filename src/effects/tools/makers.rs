//! Tools that put their output in place of whatever is there, or clear a folder for it.

use super::builder::Builder;
use crate::effects::operation::{Operation, WriteMode};
use crate::shell::{Args, among, file_name};

const COMPRESSORS: &str =
    "gzip gunzip pigz unpigz bzip2 bunzip2 xz unxz lzma unlzma zstd unzstd lz4 unlz4 brotli";

/// These may have a tool file too.
pub fn read(out: &mut Builder, program: &str, words: &[String]) {
    let has = |option| words.iter().any(|word| word == option);
    let operands = |valued| Args::parse(words, valued).operands;
    match program {
        "create-vite" if has("--overwrite") => clear(out, operands("-t --template").first()),
        "npm" | "pnpm" | "yarn" | "bun" if has("--overwrite") => {
            if let ["create" | "init", _, folder, ..] = operands("-t --template").as_slice() {
                clear(out, Some(folder));
            }
        }
        // It asks first, and with no input that is a no.
        "ssh-keygen" if out.command.input.is_some() && has("-t") => {
            Args::parse(words, "-f").values("-f").for_each(|file| out.overwrite(file));
        }
        "docker" | "podman" | "kubectl" if has("cp") => {
            if let [.., "cp", from, to] = operands("-n -c --namespace --container --context").as_slice()
                && let Some((_, from)) = from.split_once(':')
            {
                out.push(Operation::Receive {
                    name: file_name(from).to_owned(),
                    destination: to.to_string(),
                });
            }
        }
        _ if among(COMPRESSORS, program) => decompress(out, program, words),
        "artisan"
            if has("key:generate")
                && !words
                    .iter()
                    .any(|word| among("--show --env", word.split('=').next().unwrap_or(word))) =>
        {
            // What was encrypted with the old key cannot be read without it.
            out.push(Operation::If {
                files: vec![".env".into()],
                test: Box::new(|settings| settings.contains("APP_KEY=base64:")),
                then: Box::new(Operation::Write { path: ".env".into(), mode: WriteMode::Replace }),
            });
        }
        _ => {}
    }
}

/// Only with `-f` do these replace a file.
fn decompress(out: &mut Builder, program: &str, words: &[String]) {
    let args = Args::parse(words, "-o -S --output --suffix");
    let unpacks = program.contains("un") || args.has("-d --decompress --uncompress");
    if !unpacks || !args.has("-f --force") || args.has("-c --stdout --to-stdout -t --test -l --list") {
        return;
    }
    if let Some(file) = args.value("-o --output") {
        return out.overwrite(file);
    }
    for (stem, ending) in args.operands.iter().filter_map(|file| file.rsplit_once('.')) {
        match ending {
            // `*.gz` stands for the packed files, and `*` would stand for all.
            _ if file_name(stem) == "*" => {}
            "gz" | "z" | "Z" | "bz2" | "xz" | "lzma" | "zst" | "lz4" | "br" => out.overwrite(stem),
            "tgz" | "tbz2" | "txz" | "tzst" => out.overwrite(&format!("{stem}.tar")),
            _ => {}
        }
    }
}

/// A scaffolder leaves only `.git`.
fn clear(out: &mut Builder, folder: Option<&&str>) {
    if let Some(folder) = folder {
        out.delete(&[&format!("{folder}/*"), &format!("{folder}/.[!g]*")], true);
    }
}
