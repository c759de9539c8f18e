//! Programs that pack and unpack.

use super::builder::{Builder, owned};
use crate::effects::operation::git::{Git, GitOperation};
use crate::effects::operation::{Data, Operation, Sink};
use crate::shell::{Args, among, file_name, is_known};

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
        if !args.has("-k --keep-old-files --skip-old-files --backup --to-command --transform --one-top-level")
        {
            out.at(out.location.enter(folder), |out| untar(out, &args));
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

fn untar(out: &mut Builder, args: &Args) {
    let stripped = args.value("--strip-components").and_then(|count| count.parse().ok()).unwrap_or(0);
    for member in &args.operands {
        let path =
            member.trim_start_matches('/').splitn(usize::saturating_add(stripped, 1), '/').nth(stripped);
        path.into_iter().for_each(|path| out.push(Operation::Unpack(path.to_owned())));
    }
    // A folder that cannot be looked at is nearly always a fresh one.
    if args.operands.is_empty()
        && stripped == 0
        && out.location.remote.is_none()
        && is_known(&out.location.folder)
    {
        restore_from_git(out);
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
    let included = words.split(|word| word == "-x").next().unwrap_or_default();
    let folder = out.location.enter(args.value("-d").unwrap_or("."));
    for member in Args::parse(included, "-d -P").after(1) {
        out.push(Operation::Unpack(folder.join(if args.has("-j") { file_name(member) } else { member })));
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
