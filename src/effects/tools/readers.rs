//! Programs that read files or print, and what of a secret each lets through.

use super::builder::Builder;
use super::{filters, grep, redaction};
use crate::effects::names;
use crate::effects::operation::{Data, Secret, Sink, Transfer};
use crate::shell::{Args, Reach, UNKNOWN, among, is_known};

/// Whatever their arguments, these touch no file.
const INERT: &str = "true false : pwd cd pushd popd test [ sleep wait whoami id uname uptime nproc which type \
    whereis basename dirname realpath readlink seq expr yes df free ps pgrep lsof lsblk lscpu groups tty locale \
    arch exit return shift read unset getconf";

/// These show names, sizes and digests.
const SUMMARISE: &str = "ls stat du wc cksum md5sum md5 sha1sum sha256sum sha512sum shasum b2sum cmp";

/// These show what is in their files or their input. With each go its options that have a value.
const SHOW: &[(&str, &str)] = &[
    ("cat tac rev strings hexdump od base64 base32 fold fmt expand paste comm join zcat column nl", ""),
    ("head tail", "-n -c --lines --bytes"),
    ("diff", "-U -x -I --exclude --label"),
    ("cut", "-d -f -c -b --delimiter --fields"),
];

/// Returns whether `program` is one of these.
pub fn read(out: &mut Builder, program: &str, words: &[String]) -> bool {
    // `cat` has nothing to miss when it only passes its input on.
    out.is_reliable =
        among("echo printf true : pwd sleep set unset", program) || (program == "cat" && words.is_empty());
    out.part.read_only = match program {
        "mktemp" => {
            out.is_reliable = !words.iter().any(|word| word != "-d");
            false
        }
        "echo" | "printf" => {
            out.flow([Data::Text(words.join(" "))], Sink::Output);
            true
        }
        "env" | "printenv" | "set" => environment(out, program, words),
        "export" | "declare" if words.iter().all(|word| among("-p -x", word)) => {
            environment(out, program, &[])
        }
        "grep" | "egrep" | "fgrep" | "rg" | "ag" | "zgrep" => grep::read(out, program, words),
        "sed" | "gsed" => sed(out, words),
        "awk" | "gawk" | "mawk" => awk(out, words),
        "jq" | "yq" => query(out, words),
        "sort" | "uniq" | "xxd" | "less" | "more" | "bat" | "iconv" => with_output(out, program, words),
        "openssl" => {
            let shows_key =
                words.first().is_some_and(|tool| among("rsa ec pkey pkcs8 pkcs12 base64 enc", tool));
            let args = Args::parse(words, "-in -out -keyout");
            let makes_key = words.first().is_some_and(|tool| among("genrsa genpkey ecparam", tool));
            args.values(if makes_key { "-out" } else { "-keyout" }).for_each(|file| out.overwrite(file));
            if shows_key && !words.iter().any(|word| among("-pubout -check -modulus", word)) {
                out.show(args.value("-in").as_slice(), !args.has("-out"));
            }
            false
        }
        "tr" => {
            out.show(&[], true);
            true
        }
        "command" => Args::parse(words, "").has("-v -V"),
        "date" | "hostname" => words.iter().all(|word| word.starts_with('+') || among("-u -I -R -f", word)),
        "tree" | "file" => {
            let args = Args::parse(words, "-L -I -P -o");
            args.operands.iter().for_each(|word| out.list(word));
            !args.has("-o -C")
        }
        _ if among(INERT, program) => true,
        _ if among(SUMMARISE, program) => {
            Args::parse(words, "-a -I").operands.iter().for_each(|word| out.list(word));
            true
        }
        _ => {
            let Some((_, valued)) = SHOW.iter().find(|(programs, _)| among(programs, program)) else {
                return false;
            };
            let args = Args::parse(words, valued);
            let names_only = args.value("-d --delimiter") == Some("=")
                && args.value("-f --fields") == Some("1")
                && !args.has("--complement");
            let is_brief = program == "diff" && args.has("-q --brief");
            out.show(&args.operands, !names_only && !is_brief);
            !(program == "base64" && args.has("-o"))
        }
    };
    true
}

fn environment(out: &mut Builder, program: &str, words: &[String]) -> bool {
    let names = Args::parse(words, "").operands;
    if words.is_empty()
        && !out.location.remote.as_ref().is_some_and(|remote| remote.reach == Reach::Throwaway)
    {
        out.reveal(Secret::Environment);
    }
    for name in names.iter().filter(|name| program == "printenv" && names::is_secret_variable(name)) {
        out.reveal(Secret::Variable(name.to_string()));
    }
    program == "printenv" || words.is_empty()
}

fn sed(out: &mut Builder, words: &[String]) -> bool {
    // What follows `-i` is a backup suffix, and not more options.
    let suffix = |word: &String| {
        let letters = word.strip_prefix('-')?.trim_start_matches(['E', 'r', 'n', 's', 'z']);
        let long = word.strip_prefix("--in-place").map(|rest| rest.trim_start_matches('='));
        letters.strip_prefix('i').or(long).map(str::to_owned)
    };
    let in_place = words.iter().find_map(suffix);
    let is_quiet =
        |word: &String| word.split('i').next().is_some_and(|flags| among("-n -nE -En -nr -rn", flags));
    let is_quiet = words.iter().any(is_quiet);
    // The letters before `i` are options still.
    let without_suffix = |word: &String| match suffix(word) {
        Some(_) => word.split('i').next().filter(|flags| !flags.ends_with('-')).map(str::to_owned),
        None => Some(word.clone()).filter(|word| !word.is_empty()),
    };
    let words: Vec<String> = words.iter().filter_map(without_suffix).collect();
    let args = Args::parse(&words, "-e -f --expression --file");
    let in_options = args.has("-e -f --expression --file");
    let scripts: Vec<_> =
        args.values("-e --expression").chain(args.first().filter(|_| !in_options)).collect();
    let files = args.after(usize::from(!in_options));
    if let Some(suffix) = in_place {
        // With `-n`, only the lines that the script prints are left.
        let empties = is_quiet || scripts.iter().any(|script| among("d 1,$d", script));
        for file in files.iter().filter(|_| !suffix.is_empty()) {
            out.transfer(&[file], &format!("{file}{suffix}"), Transfer::COPY);
        }
        match (suffix.is_empty(), empties) {
            (true, true) => files.iter().for_each(|file| out.overwrite(file)),
            (true, false) => filters::sed_in_place(out, files, &args, &scripts),
            (false, _) => files.iter().for_each(|file| out.edit(file)),
        }
        return false;
    }
    out.show(files, !scripts.iter().any(|script| redaction::by_sed(script)));
    // Other commands of sed can write files and run programs.
    let prints_lines = |script: &&str| script.chars().all(|c| c.is_ascii_digit() || ",;$pqd ".contains(c));
    !args.has("-f --file") && scripts.iter().all(prints_lines)
}

fn awk(out: &mut Builder, words: &[String]) -> bool {
    let args = Args::parse(words, "-F -v -f -i");
    let script = args.first().filter(|_| !args.has("-f")).unwrap_or_default();
    let files = args.after(usize::from(!args.has("-f")));
    if args.value("-i") == Some("inplace") {
        filters::awk_in_place(out, files, script);
    }
    let names_only = args.value("-F") == Some("=") && redaction::by_awk(script);
    out.show(files, !names_only);
    for call in script.split("system(").skip(1) {
        let line = call.trim_start().strip_prefix('"').and_then(|text| text.split_once('"'));
        if let Some((text, after)) = line {
            let is_whole = after.trim_start().starts_with(')');
            out.shell(if is_whole { text.to_owned() } else { format!("{text}{UNKNOWN}") });
        }
    }
    !args.has("-f -i") && is_known(script) && !script.contains(['>', '|', '@']) && !script.contains("system")
}

fn query(out: &mut Builder, words: &[String]) -> bool {
    let args = Args::parse(words, "--indent -o -p");
    let operands = args.after(usize::from(args.first().is_some_and(|word| among("e eval", word))));
    let (filter, files) = operands.split_first().map_or(("", operands), |(filter, files)| (filter, files));
    if args.has("-i --inplace") {
        files.iter().for_each(|file| out.edit(file));
    }
    out.show(files, !redaction::by_query(filter));
    !args.has("-i --inplace -s --split-exp") && !filter.contains("env") && !filter.contains("$ENV")
}

/// Filters that can be told to write a file, or to run a helper.
fn with_output(out: &mut Builder, program: &str, words: &[String]) -> bool {
    let args =
        Args::parse(words, if program == "xxd" { "-l -s -c -g" } else { "-o --output -k -t -f -S -T" });
    let second = args.after(1).first().copied().filter(|_| among("uniq xxd", program));
    let inputs: Vec<_> = args.operands.iter().copied().filter(|file| Some(*file) != second).collect();
    let output = args.value("-o --output").or(second);
    match output {
        Some(file) if inputs.contains(&file) => out.edit(file),
        Some(file) => out.overwrite(file),
        None => {}
    }
    out.show(&inputs, output.is_none());
    output.is_none() && among("sort uniq xxd", program) && !args.has("--compress-program")
}
