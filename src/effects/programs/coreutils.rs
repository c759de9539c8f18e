//! Programs that delete, write or format.

use std::path::Path;

use crate::effects::places;
use crate::effects::survey::Survey;
use crate::model::EffectId;
use crate::shell::{Args, among, is_known};

/// Returns whether `program` is one of these.
pub fn examine(survey: &mut Survey, program: &str, words: &[String]) -> bool {
    match program {
        "rm" | "grm" | "unlink" | "srm" => {
            let args = Args::parse(words, "");
            survey.delete(&args.operands, args.has("-r -R --recursive"));
        }
        "shred" => {
            let args = Args::parse(words, "-n -s --iterations --size");
            let (disks, files): (Vec<&str>, _) =
                args.operands.iter().partition(|word| word.starts_with("/dev/"));
            disks.iter().for_each(|disk| survey.overwrite(disk));
            survey.delete(&files, false);
        }
        "truncate" => {
            let args = Args::parse(words, "-s -r --size --reference");
            let grows = args.value("-s --size").is_some_and(|size| size.starts_with(['+', '>']));
            args.operands
                .iter()
                .for_each(|file| if grows { survey.edit(file) } else { survey.overwrite(file) });
        }
        "tee" | "sponge" => {
            let args = Args::parse(words, "");
            let keeps = program == "sponge" || args.has("-a --append");
            args.operands
                .iter()
                .for_each(|file| if keeps { survey.edit(file) } else { survey.overwrite(file) });
            survey.output = survey.carried_by_input();
        }
        "dd" => {
            let operand = |key| words.iter().find_map(|word| word.strip_prefix(key));
            let carried = operand("if=").map(|file| survey.read(file));
            match operand("of=") {
                Some(file) => survey.overwrite(file),
                None => survey.output.add(carried.unwrap_or_default()),
            }
        }
        "mkdir" | "touch" => {
            let args = Args::parse(words, "-m -d -r -t --mode --date");
            args.operands.iter().for_each(|path| survey.create(path, program == "mkdir"));
        }
        "chmod" | "chown" | "chgrp" | "chattr" | "setfacl" => permissions(survey, program, words),
        "patch" | "vi" | "vim" | "nvim" | "nano" | "ed" | "ex" | "dos2unix" => {
            let args = Args::parse(words, "-p -i -d -c -u --input");
            args.first().into_iter().for_each(|file| survey.edit(file));
        }
        _ if program.starts_with("mkfs") || program.starts_with("newfs") || among(FORMATTERS, program) => {
            format(survey, program, words);
        }
        _ => return false,
    }
    true
}

const FORMATTERS: &str = "mke2fs mkswap mkdosfs wipefs blkdiscard fdisk sfdisk gdisk sgdisk parted";

fn format(survey: &mut Survey, program: &str, words: &[String]) {
    let args = Args::parse(words, "");
    let only_looks = match program {
        "wipefs" => !args.has("-a --all -o --offset") || args.has("-n --no-act"),
        "parted" => !words.iter().any(|word| among("mklabel mktable mkpart rm resizepart", word)),
        _ => program.ends_with("disk") && args.has("-l --list -p --print -d --dump"),
    };
    // An image file is formatted just as a disk is, and is only a file.
    let may_be_disk =
        |word: &&&str| places::is_disk(Path::new(word)) || (!is_known(word) && word.chars().count() == 1);
    if let Some(disk) = args.operands.iter().find(may_be_disk).filter(|_| !only_looks) {
        survey.report(EffectId::DiskWipe, "Erase", disk, "every file on that disk");
    }
}

fn permissions(survey: &mut Survey, program: &str, words: &[String]) {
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
    let only_enables = !recursive && mode.is_some_and(|mode| among("+x u+x a+x", mode));
    operands.for_each(|file| {
        if only_enables { survey.make_runnable(file) } else { survey.permit(file, recursive, drastic) }
    });
}
