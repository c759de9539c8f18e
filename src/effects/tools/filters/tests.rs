//! The readers against the real programs, which get their text on stdin and touch no file.

use std::io::Write;
use std::process::{Command, Stdio};

use super::*;

const TEXT: &str = "# Orders\n- ann 1\n- Bob 22\n\n- cy (3+)\nend a/b\n- dee 4444\nlast\n";

fn read(line: &str) -> Option<Program> {
    let words = shlex::split(line).unwrap();
    let args = Args::parse(&words[1..], if among("head tail", &words[0]) { "-n" } else { "-e" });
    let scripts: Vec<_> = args.values("-e").chain(args.first()).collect();
    match words[0].as_str() {
        "sed" => sed::parse(&args, &scripts),
        "perl" => one_liners::perl(&args, scripts[0]),
        "awk" => one_liners::awk(scripts[0]),
        "grep" => one_liners::grep("grep", &args, &scripts),
        name => one_liners::head_or_tail(name, &args),
    }
}

fn really(line: &str) -> String {
    let words = shlex::split(line).unwrap();
    let mut command = Command::new(&words[0]);
    let mut child = command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(TEXT.as_bytes()).unwrap();
    String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn a_filter_leaves_what_the_real_program_does() {
    let lines = r"sed '2,$d'
        sed 3q
        sed -n '2p;4,5p'
        sed '5,2d'
        sed '/ann/,/end/d'
        sed '/^-/!d'
        sed -e '$d' -e '/^$/d'
        sed 's/.*//'
        sed 's/\([a-z]*\) \([0-9]\{2,\}\)/\2 $& \1/'
        sed -E 's|([0-9])+|<\1>|g'
        sed 's/(3+)/x/;/a\/b/d'
        perl -pe 's/(\w+) (\d+)/$2th $1/; s/^-//'
        perl -0777 -pe 's/bob.*//si'
        perl -ne 's/ann/eve/'
        perl -ne 'print if $. < 3'
        perl -ne 'print unless /\d\d/'
        awk 'NR<=2'
        awk 'NR > 6 {print}'
        awk '!/^-/'
        awk '{ sub(/a/, 1) }'
        grep -v -e ann -e end
        grep -i 'bob\|cy'
        grep -F '(3+)'
        head -3
        head -n 20
        tail -n 2
        tail -12
        tail -n +7";
    for line in lines.lines() {
        assert_eq!(read(line).and_then(|program| program.run(TEXT)), Some(really(line)), "{line}");
    }
}

#[test]
fn what_is_not_understood_gives_no_result() {
    let lines = r"sed '/a/{n;d}'
        sed '1!G;h;$!d'
        sed 's/\(a\)\1*//'
        sed '/a/s//b/'
        perl -pe 's/(\d+)/$1+1/e'
        perl -ne 'print if /a/ .. /b/'
        awk '!seen[$0]++'
        grep -A2 ann
        head -c 5";
    for line in lines.lines() {
        assert_eq!(read(line).and_then(|program| program.run(TEXT)), None, "{line}");
    }
}

#[test]
fn a_script_that_multiplies_its_text_is_given_up() {
    let line = format!("sed '{}'", "s/.*/&&&&&&&&/;".repeat(40));
    assert_eq!(read(&line).unwrap().run(TEXT), None);
}
