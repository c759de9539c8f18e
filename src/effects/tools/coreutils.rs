//! Programs that delete, write or format.

use std::path::Path;

use super::builder::Builder;
use crate::effects::names;
use crate::effects::operation::revision::Revision;
use crate::effects::operation::{Created, ModeChange, Operation, Sink, WriteMode};
use crate::model::EffectId;
use crate::shell::{Args, among, is_known};

/// Returns whether `program` is one of these.
pub fn read(out: &mut Builder, program: &str, words: &[String]) -> bool {
    match program {
        "rm" | "grm" | "unlink" | "srm" => {
            let args = Args::parse(words, "");
            let paths: Vec<_> = args.operands.iter().map(|word| as_pattern(out, word)).collect();
            out.is_reliable = args.has("-f --force") && !args.has("-i -I --interactive");
            out.delete(&paths, args.has("-r -R --recursive"));
        }
        "shred" => {
            let args = Args::parse(words, "-n -s --iterations --size");
            let (disks, files): (Vec<&str>, _) =
                args.operands.iter().partition(|word| word.starts_with("/dev/"));
            disks.iter().for_each(|disk| out.overwrite(disk));
            out.delete(&files, false);
        }
        "truncate" => {
            let args = Args::parse(words, "-s -r --size --reference");
            let grows = args.value("-s --size").is_some_and(|size| size.starts_with(['+', '>']));
            args.operands.iter().for_each(|file| if grows { out.edit(file) } else { out.overwrite(file) });
        }
        "tee" | "sponge" => {
            let args = Args::parse(words, "");
            let text = out.command.input.as_deref();
            for file in &args.operands {
                let append = args.has("-a --append");
                out.insert(file, text.unwrap_or_default());
                out.flow([out.input()], Sink::Insert(file.to_string()));
                out.write(
                    file,
                    match text {
                        Some(text) if program == "tee" => WriteMode::Text { text: text.to_owned(), append },
                        _ if append => WriteMode::Edit,
                        Some(text) => WriteMode::Revise(Revision::to(text)),
                        None if program == "sponge" => WriteMode::Edit,
                        None => WriteMode::Replace,
                    },
                );
            }
            out.is_reliable = true;
            out.flow([out.input()], Sink::Output);
        }
        "dd" => {
            let operand = |key| words.iter().find_map(|word| word.strip_prefix(key));
            out.show(operand("if=").as_slice(), operand("of=").is_none());
            operand("of=").into_iter().for_each(|file| out.overwrite(file));
        }
        "mkdir" | "touch" => {
            let args = Args::parse(words, "-m -d -r -t --mode --date");
            let folder = if args.has("-p --parents") { Created::Folders } else { Created::Folder };
            let what = if program == "touch" { Created::File } else { folder };
            out.is_reliable = !args.has("-c --no-create");
            args.operands
                .iter()
                .for_each(|path| out.push(Operation::Create { path: path.to_string(), what }));
        }
        "chmod" | "chown" | "chgrp" | "chattr" | "setfacl" => permissions(out, program, words),
        "vi" | "vim" | "nvim" | "nano" | "ed" | "ex" | "dos2unix" => {
            let args = Args::parse(words, "-p -i -d -c -u");
            args.first().into_iter().for_each(|file| out.edit(file));
        }
        _ if program.starts_with("mkfs") || program.starts_with("newfs") || among(FORMATTERS, program) => {
            format(out, program, words);
        }
        _ => return false,
    }
    true
}

/// A word that the shell has not taken for a pattern, as one that matches only itself.
fn as_pattern(out: &Builder, word: &str) -> String {
    if !out.command.quoted.iter().any(|quoted| quoted == word) {
        return word.to_owned();
    }
    word.chars().flat_map(|c| "*?[\\".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

const FORMATTERS: &str = "mke2fs mkswap mkdosfs wipefs blkdiscard fdisk sfdisk gdisk sgdisk parted";

fn format(out: &mut Builder, program: &str, words: &[String]) {
    let args = Args::parse(words, "");
    let only_looks = match program {
        "wipefs" => !args.has("-a --all -o --offset") || args.has("-n --no-act"),
        "parted" => !words.iter().any(|word| among("mklabel mktable mkpart rm resizepart", word)),
        _ => program.ends_with("disk") && args.has("-l --list -p --print -d --dump"),
    };
    // An image file is formatted just as a disk is, and is only a file.
    let may_be_disk =
        |word: &&&str| names::is_disk(Path::new(word)) || (!is_known(word) && word.chars().count() == 1);
    if let Some(disk) = args.operands.iter().find(may_be_disk).filter(|_| !only_looks) {
        out.act(EffectId::DiskWipe, "Erase", disk, "every file on that disk");
    }
}

fn permissions(out: &mut Builder, program: &str, words: &[String]) {
    // A mode such as `-x` looks like an option.
    let is_flag = |word: &&String| {
        word.starts_with("--") || (word.starts_with('-') && word.chars().all(|c| "-RfvchHLPm".contains(c)))
    };
    let recursive = words.iter().filter(is_flag).any(|flag| flag == "--recursive" || flag.contains('R'));
    let mut operands = words.iter().filter(|word| !is_flag(word));
    let has_reference = words.iter().any(|word| word.starts_with("--reference"));
    let mode = if has_reference { None } else { operands.next() };
    let drastic = program == "chmod"
        && mode.is_some_and(|mode| {
            let digits = mode.strip_prefix('0').filter(|digits| digits.len() == 3).unwrap_or(mode);
            let opens_up =
                digits.ends_with(['2', '3', '6', '7']) || among("a+w o+w a+rwx ugo+rwx a+rw", mode);
            opens_up || digits.starts_with(['0', '1', '2', '3']) || among("-r a-r u-r -rwx a-rwx", mode)
        });
    let change = match mode {
        _ if drastic => ModeChange::Drastic,
        Some(mode) if !recursive && among("+x u+x a+x", mode) => ModeChange::Runnable,
        _ => ModeChange::Ordinary,
    };
    operands.for_each(|path| out.push(Operation::Chmod { path: path.clone(), recursive, change }));
}
