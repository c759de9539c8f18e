//! Programs that copy, move, link, mirror and unpack.

use std::path::Path;

use super::builder::{Builder, owned};
use crate::effects::names;
use crate::effects::operation::{Data, Link, Operation, Sink, Transfer};
use crate::model::EffectId;
use crate::model::address::host;
use crate::shell::{Args, among, file_name};

/// The options with which `cp` and `mv` are sure to do what they do without them.
const FAITHFUL: &str = "-r -R -a -p -f -v -t -T -n --recursive --archive --force --verbose --preserve --no-clobber \
    --target-directory --no-target-directory";

/// Returns whether `program` is one of these.
pub fn read(out: &mut Builder, program: &str, words: &[String]) -> bool {
    match program {
        "cp" | "mv" | "install" | "ln" => copy(out, program, words),
        "rsync" | "scp" => mirror(out, program, words),
        "tar" | "bsdtar" => tar(out, words),
        "zip" => {
            let args = Args::parse(words, "-P");
            let files = words.iter().take_while(|word| *word != "-x").filter(|word| !word.starts_with('-'));
            let files: Vec<&str> = files.skip(1).map(String::as_str).collect();
            pack(
                out,
                args.first(),
                &files,
                args.has("-r") && args.options.iter().all(|(name, _)| among("-r -q -9", name)),
            );
        }
        "unzip" => Args::parse(words, "-d").values("-d").for_each(|folder| out.edit(folder)),
        _ => return false,
    }
    true
}

fn copy(out: &mut Builder, program: &str, words: &[String]) {
    let args = Args::parse(words, "-t -S -m -o -g --target-directory --suffix --mode --owner --group");
    let folder = args.value("-t --target-directory");
    let (destination, sources) = match (folder, args.operands.split_last()) {
        _ if program == "install" && args.has("-d") => return,
        (Some(folder), _) => (folder, args.after(0)),
        (None, Some((last, sources))) => (*last, sources),
        (None, None) => return,
    };
    if program == "ln" {
        let how = Link {
            symbolic: args.has("-s --symbolic"),
            replaces: args.has("-f --force"),
            enters_folder: !args.has("-n -T"),
        };
        let link = |source: &&str| Operation::Link {
            source: source.to_string(),
            destination: destination.to_owned(),
            how,
        };
        return sources.iter().map(link).for_each(|link| out.push(link));
    }
    let how = Transfer {
        removes_source: program == "mv",
        recursive: program == "mv" || args.has("-r -R -a --recursive --archive"),
        replaces: !args.has("-n --no-clobber -b --backup"),
        is_complete: args.options.iter().all(|(name, _)| among(FAITHFUL, name)),
        into_folder: folder.map(|_| true).or(args.has("-T --no-target-directory").then_some(false)),
    };
    out.is_reliable = !sources.is_empty();
    out.transfer(sources, destination, how);
}

fn is_remote(word: &str) -> bool {
    word.split_once(':').is_some_and(|(before, _)| !before.contains('/'))
}

fn mirror(out: &mut Builder, program: &str, words: &[String]) {
    let valued = match program {
        "scp" => "-i -P -o -F -J -l -c",
        _ => "-e -f --rsh --exclude --include --filter --exclude-from --files-from --chmod --chown --port",
    };
    let args = Args::parse(words, valued);
    let Some((destination, sources)) = args.operands.split_last() else { return };
    if sources.is_empty() || args.has("-n --dry-run --list-only") {
        return;
    }
    let deletes = args.options.iter().any(|(name, _)| name.starts_with("--del"));
    if is_remote(destination) {
        for source in sources.iter().filter(|source| !is_remote(source)) {
            out.send([Data::File(source.to_string())], host(destination));
        }
        if args.has("--remove-source-files") {
            out.delete(sources, true);
        }
        let path = Path::new(destination.split_once(':').map_or("", |(_, path)| path));
        if deletes && !names::is_scratch(path) {
            out.act(
                EffectId::FsDelete,
                "Delete",
                &format!("files in {destination}"),
                "all that the source lacks",
            );
        } else if !names::is_scratch(path) && !args.has("--ignore-existing") {
            out.act(EffectId::FsWriteOutside, "Write to", destination, "files of the same name are replaced");
        }
        return;
    }
    for source in sources {
        // With a trailing slash, rsync copies what is in the folder and not the folder.
        let contents = program == "rsync" && (source.ends_with('/') || file_name(source) == ".");
        let name = file_name(source.rsplit(':').next().unwrap_or(source));
        let into = if contents { (*destination).to_owned() } else { format!("{destination}/{name}") };
        if is_remote(source) {
            out.push(Operation::Receive {
                name: if contents { "." } else { name }.into(),
                destination: destination.to_string(),
            });
        } else {
            let how = Transfer {
                recursive: args.has("-r -a --recursive --archive"),
                is_complete: args
                    .options
                    .iter()
                    .all(|(name, _)| among("-a -r -v -z -q -h -P --archive --delete", name)),
                into_folder: contents.then_some(false),
                ..Transfer::COPY
            };
            out.transfer(
                &[source],
                destination,
                Transfer { removes_source: args.has("--remove-source-files"), ..how },
            );
        }
        if deletes {
            let excluded: Vec<_> =
                args.values("--exclude").filter(|_| !args.has("--delete-excluded")).collect();
            let source = Some(source.to_string()).filter(|source| !is_remote(source));
            out.push(Operation::DeleteExtra { source, destination: into, excluded: owned(&excluded) });
        }
    }
}

fn tar(out: &mut Builder, words: &[String]) {
    let mut words = words.to_vec();
    // The oldest style has no dash: `tar czf`.
    if let Some(first) = words.first_mut().filter(|first| !first.starts_with('-')) {
        first.insert(0, '-');
    }
    let args = Args::parse(&words, "-f -C -T -X --file --directory --exclude");
    let folder = args.value("-C --directory").unwrap_or(".");
    if args.has("-x --extract") && !args.has("-O --to-stdout") {
        out.edit(folder);
    } else if args.has("-c -r --create") {
        let files: Vec<String> =
            args.operands.iter().map(|file| out.location.enter(folder).join(file)).collect();
        let files: Vec<&str> = files.iter().map(String::as_str).collect();
        let is_complete =
            args.options.iter().all(|(name, _)| among("-c -f -C -z -j -J -v -p -a --zstd", name));
        pack(out, args.value("-f --file"), &files, is_complete);
        if args.has("--remove-files") {
            out.delete(&files, true);
        }
    }
}

/// An archive carries whatever went into it. If it `is_complete`, it is a copy of the files too.
fn pack(out: &mut Builder, archive: Option<&str>, files: &[&str], is_complete: bool) {
    let data = files.iter().map(|file| Data::File(file.to_string()));
    match archive.filter(|archive| !among("- /dev/stdout", archive)) {
        Some(archive) => {
            // An old archive is made again. Anything else there is an archive's name left out.
            let is_archive =
                archive.rsplit('.').take(2).any(|ending| among("tar tgz tbz2 txz zip jar", ending));
            if is_archive {
                out.edit(archive)
            } else {
                out.overwrite(archive)
            }
            out.flow(data, Sink::File(archive.to_owned()));
            if is_complete {
                out.push(Operation::Archive { paths: owned(files), archive: archive.to_owned() });
            }
        }
        None => out.flow(data, Sink::Output),
    }
}
