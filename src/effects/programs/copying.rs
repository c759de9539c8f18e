//! Programs that copy, move, link, mirror and unpack.

use std::path::{Path, PathBuf};

use crate::effects::flow::Carried;
use crate::effects::survey::Survey;
use crate::effects::targets::{Look, Target};
use crate::effects::transfer::Transfer;
use crate::effects::tree::Step;
use crate::effects::{names, places};
use crate::model::EffectId;
use crate::model::address::host;
use crate::shell::{Args, among, file_name, matches};

/// Returns whether `program` is one of these.
pub fn examine(survey: &mut Survey, program: &str, words: &[String]) -> bool {
    match program {
        "cp" | "mv" | "install" | "ln" => copy(survey, program, words),
        "rsync" | "scp" => mirror(survey, program, words),
        "tar" | "bsdtar" => tar(survey, words),
        "zip" => {
            let args = Args::parse(words, "-P");
            let files = words.iter().take_while(|word| *word != "-x").filter(|word| !word.starts_with('-'));
            let files: Vec<&str> = files.skip(1).map(String::as_str).collect();
            pack(survey, args.first(), &files);
        }
        "unzip" => Args::parse(words, "-d").values("-d").for_each(|folder| survey.edit(folder)),
        _ => return false,
    }
    true
}

fn copy(survey: &mut Survey, program: &str, words: &[String]) {
    let args = Args::parse(words, "-t -S -m -o -g --target-directory --suffix --mode --owner --group");
    let folder = args.value("-t --target-directory");
    let (destination, sources) = match (folder, args.operands.split_last()) {
        _ if program == "install" && args.has("-d") => return,
        (Some(folder), _) => (folder, args.after(0)),
        (None, Some((last, sources))) => (*last, sources),
        (None, None) => return,
    };
    if program == "ln" {
        return sources.iter().for_each(|source| link(survey, source, destination, &args));
    }
    let how = Transfer {
        removes_source: program == "mv",
        replaces: !args.has("-n --no-clobber -b --backup"),
        into_folder: folder.map(|_| true).or(args.has("-T --no-target-directory").then_some(false)),
    };
    survey.transfer(sources, destination, how);
}

fn link(survey: &mut Survey, source: &str, destination: &str, args: &Args) {
    let into_folder = !args.has("-n -T") && survey.local(destination).is_some_and(|path| path.is_dir());
    let name =
        if into_folder { format!("{destination}/{}", file_name(source)) } else { destination.to_owned() };
    if !args.has("-s --symbolic") {
        // A hard link is the file itself under a name that says nothing.
        survey.read(source);
    }
    for target in survey.targets(&name, Look::At) {
        let is_link = matches!(&target, Target::Local { path, .. } if path.is_symlink());
        survey.write(target.clone(), args.has("-f --force") && !is_link);
        if let Target::Local { path, .. } = target
            && args.has("-s --symbolic")
        {
            survey.tree.assume_link(path, source.into());
        }
    }
}

fn is_remote(word: &str) -> bool {
    word.split_once(':').is_some_and(|(before, _)| !before.contains('/'))
}

fn mirror(survey: &mut Survey, program: &str, words: &[String]) {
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
            let carried = survey.read(source);
            survey.send(carried, host(destination));
        }
        if args.has("--remove-source-files") {
            survey.delete(sources, true);
        }
        let path = Path::new(destination.split_once(':').map_or("", |(_, path)| path));
        if deletes && !places::is_scratch(path) {
            survey.report(
                EffectId::FsDelete,
                "Delete",
                &format!("files in {destination}"),
                "all that the source lacks",
            );
        } else if places::is_system(path) && !places::is_scratch(path) {
            survey.report(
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
            let is_folder = survey.local(destination).is_some_and(|path| path.is_dir());
            survey.overwrite(if is_folder { &into } else { destination });
        } else {
            let how = Transfer { into_folder: contents.then_some(false), ..Transfer::COPY };
            survey.transfer(&[source], destination, how);
        }
        if deletes {
            prune(survey, Some(*source).filter(|source| !is_remote(source)), &into, &args);
        }
    }
}

/// Deletes what `destination` has and `source` lacks.
fn prune(survey: &mut Survey, source: Option<&str>, destination: &str, args: &Args) {
    let to =
        survey.local(destination).filter(|to| !survey.is_disposable(to) && !survey.places.is_everything(to));
    let Some(to) = to else { return survey.delete(&[&format!("{destination}/")], true) };
    let from = source.and_then(|source| survey.local(source));
    let excluded: Vec<_> = args.values("--exclude").filter(|_| !args.has("--delete-excluded")).collect();
    let mut extra: Vec<PathBuf> = Vec::new();
    let complete = survey.tree.walk(&to, |path, _, _| {
        let inside = path.strip_prefix(&to).unwrap_or(path);
        let names = [names::of(path), inside.to_str().unwrap_or_default()];
        if excluded.iter().any(|pattern| names.iter().any(|name| matches(pattern.trim_matches('/'), name))) {
            return Step::Skip;
        }
        if from.as_ref().is_some_and(|from| survey.tree.kind(&from.join(inside)).is_some()) {
            return Step::Enter;
        }
        extra.push(path.to_owned());
        Step::Skip
    });
    let paths = if complete { extra } else { vec![to] };
    survey.delete_targets(paths.into_iter().map(|path| Target::Local { path, named: false }).collect(), true);
}

fn tar(survey: &mut Survey, words: &[String]) {
    let mut words = words.to_vec();
    // The oldest style has no dash: `tar czf`.
    if let Some(first) = words.first_mut().filter(|first| !first.starts_with('-')) {
        first.insert(0, '-');
    }
    let args = Args::parse(&words, "-f -C -T -X --file --directory --exclude");
    let folder = args.value("-C --directory").unwrap_or(".");
    if args.has("-x --extract") && !args.has("-O --to-stdout") {
        survey.edit(folder);
    } else if args.has("-c -r --create") {
        let files: Vec<String> =
            args.operands.iter().map(|file| survey.site.enter(folder).join(file)).collect();
        let files: Vec<&str> = files.iter().map(String::as_str).collect();
        pack(survey, args.value("-f --file"), &files);
        if args.has("--remove-files") {
            survey.delete(&files, true);
        }
    }
}

/// An archive carries whatever went into it.
fn pack(survey: &mut Survey, archive: Option<&str>, files: &[&str]) {
    let mut carried = Carried::default();
    files.iter().for_each(|file| carried.add(survey.read(file)));
    match archive.filter(|archive| !among("- /dev/stdout", archive)) {
        Some(archive) => {
            // An old archive is made again. Anything else there is an archive's name left out.
            let is_archive =
                archive.rsplit('.').take(2).any(|ending| among("tar tgz tbz2 txz zip jar", ending));
            if is_archive {
                survey.edit(archive)
            } else {
                survey.overwrite(archive)
            }
            survey.past.files.extend(survey.local(archive).map(|path| (path, carried)));
        }
        None => survey.output.add(carried),
    }
}
