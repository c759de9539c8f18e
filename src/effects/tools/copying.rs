//! Programs that copy, move, link and mirror.

use std::path::Path;

use super::builder::{Builder, owned};
use super::uploads;
use crate::effects::names;
use crate::effects::operation::{Data, Link, Operation, Transfer};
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
    // With no input, the answer to its question is no.
    let is_declined = args.has("-i --interactive") && !args.has("-f --force") && out.command.input.is_none();
    let how = Transfer {
        removes_source: program == "mv",
        recursive: program == "mv" || args.has("-r -R -a --recursive --archive"),
        replaces: !args.has("-n --no-clobber -b --backup")
            && args.value("--update") != Some("none")
            && !is_declined,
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
    let replaces = !args.has("--ignore-existing -b --backup --backup-dir");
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
                "every file that is not in the source",
            );
        } else if replaces {
            uploads::replace(out, destination);
        }
        return;
    }
    for source in sources {
        // With a trailing slash, rsync copies what is in the folder and not the folder.
        let contents = program == "rsync" && (source.ends_with('/') || file_name(source) == ".");
        let name = file_name(source.rsplit(':').next().unwrap_or(source));
        let into = if contents { (*destination).to_owned() } else { format!("{destination}/{name}") };
        if is_remote(source) && !replaces {
            out.edit(destination);
        } else if is_remote(source) {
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
                removes_source: args.has("--remove-source-files"),
                replaces,
            };
            let excluded =
                args.values("--exclude").filter(|_| !args.has("--include")).map(str::to_owned).collect();
            let (sources, destination) = (owned(&[source]), destination.to_string());
            out.push(Operation::Transfer { sources, destination, how, excluded });
        }
        if deletes {
            let excluded: Vec<_> =
                args.values("--exclude").filter(|_| !args.has("--delete-excluded")).collect();
            let source = Some(source.to_string()).filter(|source| !is_remote(source));
            out.push(Operation::DeleteExtra { source, destination: into, excluded: owned(&excluded) });
        }
    }
}
