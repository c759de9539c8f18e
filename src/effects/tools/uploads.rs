//! Copies to another machine, a container or a bucket, where it cannot be seen what they replace.

use std::path::Path;

use super::builder::Builder;
use crate::effects::names;
use crate::effects::operation::Data;
use crate::model::EffectId;
use crate::model::address::host;
use crate::shell::{Args, Source, among, file_name, is_known};
use crate::toolfile::is_production;

/// `destination` is `place:path`. Temp has nothing to lose, and a name with the time in it is new.
pub fn replace(out: &mut Builder, destination: &str) {
    let path = destination.split_once(':').map_or("", |(_, path)| path);
    let is_dated = !is_known(path) && out.symbols.sources(path).iter().any(|gap| matches!(gap, Source::Name));
    let is_dated = is_dated && out.symbols.show(path).contains("$(date");
    if !names::is_scratch(Path::new(path)) && !is_dated {
        out.act(EffectId::FsWriteOutside, "Write to", destination, "files of the same name are replaced");
    }
}

/// Where copying files in is routine, as to a container or a bucket, it counts for a database or in production.
pub fn replace_if_live(out: &mut Builder, sources: &[&str], destination: &str) {
    let others = out.command.args().iter().filter(|word| !sources.contains(&word.as_str()));
    let mut words = others.chain(out.command.environment.iter().map(|(_, value)| value));
    let is_database = |path: &&str| names::is_database(file_name(path));
    if words.any(|word| is_production(word)) || sources.iter().any(is_database) {
        replace(out, destination);
    }
}

/// The commands that `sftp` is given on its input.
pub fn sftp(out: &mut Builder, words: &[String]) {
    let args = Args::parse(words, "-b -i -o -P -F -J -c -l");
    let (Some(address), Some(input)) = (args.first(), out.command.input.as_deref()) else { return };
    let (machine, folder) = address.split_once(':').unwrap_or((address, ""));
    let mut folder = Path::new(folder).to_owned();
    for line in input.lines() {
        let words = shlex::split(line.trim_start_matches(['-', '@'])).unwrap_or_default();
        let there = |path: &str| folder.join(path).to_string_lossy().into_owned();
        match Args::parse(&words, "").operands.as_slice() {
            ["cd", path] => folder = folder.join(path),
            [verb, source, path @ ..] if among("put mput", verb) => {
                out.send([Data::File(source.to_string())], host(machine));
                replace(out, &format!("{machine}:{}", there(path.first().unwrap_or(&file_name(source)))));
            }
            ["rm", path] if !names::is_scratch(Path::new(&there(path))) => {
                let target = format!("{machine}:{}", there(path));
                out.act(EffectId::FsDelete, "Delete", &target, "what is there cannot be seen from here");
            }
            _ => {}
        }
    }
}
