//! Programs that pack and unpack.

use super::builder::{Builder, owned};
use crate::effects::operation::git::{Git, GitOperation};
use crate::effects::operation::{Data, Extraction, Operation, Sink, Transfer};
use crate::shell::{Args, Command, Source, among, is_known};

const TAR_VALUED: &str = "-f -C -T -X -b -I --file --directory --exclude --exclude-from --files-from \
    --strip-components --transform --use-compress-program";

/// Returns whether `program` is one of these.
pub fn read(out: &mut Builder, program: &str, words: &[String]) -> bool {
    match program {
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
        "unzip" => unzip(out, words),
        "7z" | "7za" | "7zz" if words.iter().any(|word| among("-y -aoa", word)) => {
            let operands: Vec<&String> = words.iter().filter(|word| !word.starts_with('-')).collect();
            let [verb, archive, members @ ..] = operands.as_slice() else { return false };
            if among("x e", verb) && !words.iter().any(|word| among("-aos -aou -aot -so", word)) {
                let folder = words.iter().find_map(|word| word.strip_prefix("-o")).unwrap_or(".");
                let how =
                    Extraction { members: owned(members), is_flat: *verb == "e", ..Extraction::default() };
                extract(out, Some(archive), folder, how);
            }
            return false;
        }
        _ => return false,
    }
    true
}

fn tar(out: &mut Builder, words: &[String]) {
    let words = with_dashes(words);
    let args = Args::parse(&words, TAR_VALUED);
    let folder = args.value("-C --directory").unwrap_or(".");
    if args.has("-x --extract") && !args.has("-O --to-stdout") {
        out.edit(folder);
        let spares = "-k --keep-old-files --keep-newer-files --skip-old-files --backup --to-command --transform \
            --one-top-level";
        if !args.has(spares) {
            untar(out, &args, folder);
        }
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

/// The oldest style has no dash, and its values follow in the order of its letters: `tar xfz a.tgz`.
fn with_dashes(words: &[String]) -> Vec<String> {
    let Some((letters, rest)) = words.split_first().filter(|(first, _)| !first.starts_with('-')) else {
        return words.to_vec();
    };
    let (mut rest, mut spelled) = (rest.iter().cloned(), Vec::new());
    for option in letters.chars().map(|letter| format!("-{letter}")) {
        let value = among(TAR_VALUED, &option).then(|| rest.next()).flatten();
        spelled.extend([option].into_iter().chain(value));
    }
    spelled.into_iter().chain(rest).collect()
}

fn untar(out: &mut Builder, args: &Args, folder: &str) {
    let stripped = args.value("--strip-components").and_then(|count| count.parse().ok()).unwrap_or(0);
    let excluded = args.values("--exclude").map(str::to_owned).collect();
    let how = Extraction { members: owned(&args.operands), excluded, stripped, ..Extraction::default() };
    let archive =
        args.value("-f --file").filter(|file| *file != "-").map(str::to_owned).or_else(|| piped_file(out));
    extract(out, archive.as_deref(), folder, how);
    out.at(out.location.enter(folder), |out| {
        // A folder that cannot be looked at is nearly always a fresh one.
        if args.operands.is_empty()
            && stripped == 0
            && out.location.remote.is_none()
            && is_known(&out.location.folder)
        {
            restore_from_git(out);
            copy_from_tar(out);
        }
    });
}

/// `archive` is a path from where the command runs, and not from `folder`.
pub fn extract(out: &mut Builder, archive: Option<&str>, folder: &str, how: Extraction) {
    let archive = archive.map(|file| out.location.join(file));
    out.at(out.location.enter(folder), |out| out.push(Operation::Extract(Extraction { archive, ..how })));
}

/// The file that arrives on standard input, as it is or unpacked.
fn piped_file(out: &Builder) -> Option<String> {
    match out.symbols.whole(out.command.input.as_deref()?)? {
        Source::File(location, file) => Some(location.join(file)),
        Source::Output(feeder) if among("cat zcat gzip gunzip xz xzcat zstd zstdcat", feeder.program()) => {
            Some(feeder.location.join(Args::parse(feeder.args(), "").first()?))
        }
        _ => None,
    }
}

/// `tar c src | tar x -C there` is a copy.
fn copy_from_tar(out: &mut Builder) {
    let is_local_tar = |feeder: &&Command| feeder.program() == "tar" && feeder.location.remote.is_none();
    let Some(tar) = out.symbols.feeder(out.command).filter(is_local_tar) else { return };
    let words = with_dashes(tar.args());
    let args = Args::parse(&words, TAR_VALUED);
    let from = tar.location.enter(args.value("-C --directory").unwrap_or("."));
    for member in args.operands.iter().filter(|member| !member.starts_with('/')) {
        out.push(Operation::Transfer {
            sources: vec![from.join(member)],
            destination: member.to_string(),
            how: Transfer { is_complete: false, into_folder: Some(false), ..Transfer::COPY },
            excluded: args
                .values("--exclude")
                .map(|pattern| pattern.trim_start_matches("./").to_owned())
                .collect(),
        });
    }
}

/// `git archive HEAD | tar x` puts files back as they are in that commit.
fn restore_from_git(out: &mut Builder) {
    let Some(git) = out.symbols.pipeline(out.command).find(|stage| stage.program() == "git") else { return };
    let args = Args::parse(git.args(), "-C -c --format --prefix --remote");
    let ["archive", commit, paths @ ..] = args.operands.as_slice() else { return };
    let paths = owned(if paths.is_empty() { &["."] } else { paths });
    let operation =
        GitOperation::Restore { paths, source: Some(commit.to_string()), submodules: Some(false) };
    out.at(out.location.enter(args.value("--prefix").unwrap_or(".")), |out| {
        out.push(Operation::Git(Git { settings: Vec::new(), operation }));
    });
}

fn unzip(out: &mut Builder, words: &[String]) {
    let args = Args::parse(words, "-d -P");
    args.values("-d").for_each(|folder| out.edit(folder));
    // Without `-o` it asks first, and with no input that is a no.
    if (!args.has("-o") && out.command.input.is_none()) || args.has("-n -l -t -p -c -v -z -Z") {
        return;
    }
    let mut halves = words.split(|word| word == "-x").map(|half| Args::parse(half, "-d -P"));
    let members = halves.next().map(|half| owned(half.after(1))).unwrap_or_default();
    let excluded = halves.flat_map(|half| owned(&half.operands)).collect();
    let how = Extraction { members, excluded, is_flat: args.has("-j"), ..Extraction::default() };
    extract(out, args.first(), args.value("-d").unwrap_or("."), how);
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
