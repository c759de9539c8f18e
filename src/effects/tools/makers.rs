//! Tools that put their output in place of whatever is there.

use super::builder::Builder;
use super::{scaffolders, uploads};
use crate::effects::operation::{Operation, WriteMode};
use crate::shell::{Args, among, file_name};

const COMPRESSORS: &str =
    "gzip gunzip pigz unpigz bzip2 bunzip2 xz unxz lzma unlzma zstd unzstd lz4 unlz4 brotli";

/// These may have a tool file too.
pub fn read(out: &mut Builder, program: &str, words: &[String]) {
    let has = |option| words.iter().any(|word| word == option);
    let operands = |valued| Args::parse(words, valued).operands;
    scaffolders::read(out, program, words);
    match program {
        // It asks first, and with no input that is a no.
        "ssh-keygen" if out.command.input.is_some() && has("-t") => {
            Args::parse(words, "-f").values("-f").for_each(|file| out.overwrite(file));
        }
        "docker" | "podman" | "kubectl" if has("cp") => {
            let operands = operands("-n -c --namespace --container --context");
            let [.., "cp", from, to] = operands.as_slice() else { return };
            if let Some((_, from)) = from.split_once(':') {
                let (name, destination) = (file_name(from).to_owned(), to.to_string());
                out.push(Operation::Receive { name, destination });
            } else if to.contains(':') {
                uploads::replace_if_live(out, &[from], to);
            }
        }
        "gcloud" if has("scp") => {
            if let [.., "scp", _, to] = operands("--zone --project --port").as_slice()
                && to.contains(':')
            {
                uploads::replace(out, to);
            }
        }
        "sftp" => uploads::sftp(out, words),
        "uv" if has("--clear") => {
            if let ["venv", folder] = operands("-p --python --prompt").as_slice() {
                out.delete(&[folder], true);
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
