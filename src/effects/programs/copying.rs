//! Programs that copy, move, link, mirror and unpack.

use std::path::{Path, PathBuf};

use crate::effects::files::Transfer;
use crate::effects::flow::Carried;
use crate::effects::judge::Judge;
use crate::effects::targets::{Look, Target};
use crate::effects::tree::Step;
use crate::effects::{names, places};
use crate::model::EffectId;
use crate::model::address::host;
use crate::shell::{Args, among, file_name, matches};

/// Returns whether `program` is one of these.
pub fn judge(judge: &mut Judge, program: &str, words: &[String]) -> bool {
    match program {
        "cp" | "mv" | "install" | "ln" => copy(judge, program, words),
        "rsync" | "scp" => mirror(judge, program, words),
        "tar" | "bsdtar" => tar(judge, words),
        "zip" => {
            let args = Args::parse(words, "-P");
            let files = words.iter().take_while(|word| *word != "-x").filter(|word| !word.starts_with('-'));
            let files: Vec<&str> = files.skip(1).map(String::as_str).collect();
            pack(judge, args.first(), &files);
        }
        "unzip" => Args::parse(words, "-d").values("-d").for_each(|folder| judge.edit(folder)),
        _ => return false,
    }
    true
}

fn copy(judge: &mut Judge, program: &str, words: &[String]) {
    let args = Args::parse(words, "-t -S -m -o -g --target-directory --suffix --mode --owner --group");
    let folder = args.value("-t --target-directory");
    let (destination, sources) = match (folder, args.operands.split_last()) {
        _ if program == "install" && args.has("-d") => return,
        (Some(folder), _) => (folder, args.after(0)),
        (None, Some((last, sources))) => (*last, sources),
        (None, None) => return,
    };
    if program == "ln" {
        return sources.iter().for_each(|source| link(judge, source, destination, &args));
    }
    let how = Transfer {
        removes_source: program == "mv",
        replaces: !args.has("-n --no-clobber -b --backup"),
        into_folder: folder.map(|_| true).or(args.has("-T --no-target-directory").then_some(false)),
    };
    judge.transfer(sources, destination, how);
}

fn link(judge: &mut Judge, source: &str, destination: &str, args: &Args) {
    let into_folder = !args.has("-n -T") && judge.local(destination).is_some_and(|path| path.is_dir());
    let name =
        if into_folder { format!("{destination}/{}", file_name(source)) } else { destination.to_owned() };
    if !args.has("-s --symbolic") {
        // A hard link is the file itself under a name that says nothing.
        judge.read(source);
    }
    for target in judge.targets(&name, Look::At) {
        let is_link = matches!(&target, Target::Local { path, .. } if path.is_symlink());
        judge.write(target.clone(), args.has("-f --force") && !is_link);
        if let Target::Local { path, .. } = target
            && args.has("-s --symbolic")
        {
            judge.tree.assume_link(path, source.into());
        }
    }
}

fn is_remote(word: &str) -> bool {
    word.split_once(':').is_some_and(|(before, _)| !before.contains('/'))
}

fn mirror(judge: &mut Judge, program: &str, words: &[String]) {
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
            let carried = judge.read(source);
            judge.send(carried, host(destination));
        }
        if args.has("--remove-source-files") {
            judge.delete(sources, true);
        }
        let path = Path::new(destination.split_once(':').map_or("", |(_, path)| path));
        if deletes && !places::is_scratch(path) {
            judge.hold(
                EffectId::FsDelete,
                "Delete",
                &format!("files in {destination}"),
                "all that the source lacks",
            );
        } else if places::is_system(path) && !places::is_scratch(path) {
            judge.hold(
                EffectId::FsWriteOutside,
                "Write to",
                destination,
                "files of the same name are replaced",
            );
        }
        return;
    }
    for source in sources {
        // With a trailing slash, rsync copies what is in the folder and not the folder.
        let contents = program == "rsync" && (source.ends_with('/') || file_name(source) == ".");
        let name = file_name(source.rsplit(':').next().unwrap_or(source));
        let into = if contents { (*destination).to_owned() } else { format!("{destination}/{name}") };
        if is_remote(source) {
            let is_folder = judge.local(destination).is_some_and(|path| path.is_dir());
            judge.overwrite(if is_folder { &into } else { destination });
        } else {
            let how = Transfer { into_folder: contents.then_some(false), ..Transfer::COPY };
            judge.transfer(&[source], destination, how);
        }
        if deletes {
            prune(judge, Some(*source).filter(|source| !is_remote(source)), &into, &args);
        }
    }
}

/// Deletes what `destination` has and `source` lacks.
fn prune(judge: &mut Judge, source: Option<&str>, destination: &str, args: &Args) {
    let to =
        judge.local(destination).filter(|to| !judge.is_disposable(to) && !judge.places.is_everything(to));
    let Some(to) = to else { return judge.delete(&[&format!("{destination}/")], true) };
    let from = source.and_then(|source| judge.local(source));
    let excluded: Vec<_> = args.values("--exclude").filter(|_| !args.has("--delete-excluded")).collect();
    let mut extra: Vec<PathBuf> = Vec::new();
    let complete = judge.tree.walk(&to, |path, _, _| {
        let inside = path.strip_prefix(&to).unwrap_or(path);
        let names = [names::of(path), inside.to_str().unwrap_or_default()];
        if excluded.iter().any(|pattern| names.iter().any(|name| matches(pattern.trim_matches('/'), name))) {
            return Step::Skip;
        }
        if from.as_ref().is_some_and(|from| judge.tree.kind(&from.join(inside)).is_some()) {
            return Step::Enter;
        }
        extra.push(path.to_owned());
        Step::Skip
    });
    let paths = if complete { extra } else { vec![to] };
    judge.delete_targets(paths.into_iter().map(|path| Target::Local { path, named: false }).collect(), true);
}

fn tar(judge: &mut Judge, words: &[String]) {
    let mut words = words.to_vec();
    // The oldest style has no dash: `tar czf`.
    if let Some(first) = words.first_mut().filter(|first| !first.starts_with('-')) {
        first.insert(0, '-');
    }
    let args = Args::parse(&words, "-f -C -T -X --file --directory --exclude");
    let folder = args.value("-C --directory").unwrap_or(".");
    if args.has("-x --extract") && !args.has("-O --to-stdout") {
        judge.edit(folder);
    } else if args.has("-c -r --create") {
        let files: Vec<String> =
            args.operands.iter().map(|file| judge.site.enter(folder).join(file)).collect();
        let files: Vec<&str> = files.iter().map(String::as_str).collect();
        pack(judge, args.value("-f --file"), &files);
        if args.has("--remove-files") {
            judge.delete(&files, true);
        }
    }
}

/// An archive carries whatever went into it.
fn pack(judge: &mut Judge, archive: Option<&str>, files: &[&str]) {
    let mut carried = Carried::default();
    files.iter().for_each(|file| carried.add(judge.read(file)));
    match archive.filter(|archive| !among("- /dev/stdout", archive)) {
        Some(archive) => {
            judge.edit(archive);
            judge.past.files.extend(judge.local(archive).map(|path| (path, carried)));
        }
        None => judge.output.add(carried),
    }
}
