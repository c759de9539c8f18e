//! A program whose name is only known once the line runs, such as `$CMD` or `eval "$(…)"`.

use super::builder::Builder;
use super::listings::is_filter;
use crate::effects::operation::{Data, Language, Sink};
use crate::shell::{Command, Location, Source, Symbols, UNKNOWN, among, file_name, is_known, quote};

/// The shell hands over a script that it cannot see as a program that it cannot name.
pub fn read(out: &mut Builder) {
    let (symbols, name) = (out.symbols, out.command.words.first().map_or("", String::as_str));
    out.opaque(name);
    // A script that starts a program of its own choosing is no more than a script that is not read.
    if name.contains(UNKNOWN) {
        return;
    }
    out.flow([Data::Text(name.to_owned())], Sink::Interpreter);
    let sources = symbols.sources(name);
    if let Some(program) = symbols.whole(name).and_then(|source| searched_for(symbols, source)) {
        let args = out.command.args().iter().map(String::as_str);
        out.shell([program].into_iter().chain(args).map(quote).collect::<Vec<_>>().join(" "));
    } else if let Some((location, file)) = symbols.whole(name).and_then(contents_of) {
        out.at(location.clone(), |out| out.run_file(Language::Shell, file, &[]));
    } else if sources.is_empty() || !sources.iter().all(|source| is_routine_script(symbols, source)) {
        out.unreadable(&format!("what `{name}` stands for is only known once the command runs"));
    }
}

/// The file whose text is all that a gap stands for, as in `bash < x.sh` and `cat x.sh | bash`.
fn contents_of(source: &Source) -> Option<(&Location, &str)> {
    match source {
        Source::File(location, file) => Some((location, file)),
        Source::Output(cat) if cat.program() == "cat" && cat.args().len() == 1 => {
            Some((&cat.location, &cat.args()[0]))
        }
        _ => None,
    }
}

/// The name of the program whose path a search prints: `psql` for `find /usr -name psql | head -1`.
fn searched_for<'a>(symbols: &'a Symbols, source: &'a Source) -> Option<&'a str> {
    let Source::Output(last) = source else { return None };
    let search = symbols.pipeline(last).find(|command| !is_filter(command))?;
    let path = match (search.program(), search.args()) {
        ("find", words) if !words.iter().any(|word| among("-printf -exec -execdir", word)) => {
            words.iter().skip_while(|word| *word != "-name").nth(1)
        }
        ("ls" | "which", [.., path]) => Some(path),
        (_, [verb, name] | [name, verb]) if among("which find --find", verb) => Some(name),
        _ => None,
    };
    path.map(|path| file_name(path)).filter(|name| is_known(name))
}

/// A script on disk, which is no more than running it by name, or a tool's own shell set-up.
fn is_routine_script<'a>(symbols: &'a Symbols, source: &'a Source) -> bool {
    let sets_up = "init hook env shellenv export export-credentials activate completion completions shell.bash \
        shell.posix docker-env";
    let Source::Output(command) = source else { return matches!(source, Source::File(..)) };
    let loads_settings =
        symbols.pipeline(command).all(|stage| among("cat grep sed xargs tr", stage.program()))
            && symbols.pipeline(command).flat_map(Command::args).any(|word| word.contains(".env"));
    (command.program() == "cat" && !command.args().is_empty())
        || among("ssh-agent dircolors lesspipe", command.program())
        || command.args().iter().take(2).any(|word| among(sets_up, word))
        || loads_settings
}
