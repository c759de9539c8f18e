use super::limits::MAX_LENGTH;
use super::*;

/// Writes down each command as `folder$ words`, leaving out the folder where the line started.
#[derive(Default)]
struct Recorder {
    commands: Vec<String>,
    /// For each command, the programs of the earlier ones that are certain by then.
    certain: Vec<String>,
    files: std::collections::HashMap<String, String>,
}

impl World for Recorder {
    fn run(&mut self, command: &Command, symbols: &Symbols) -> Outcome {
        let certain = self.commands.iter().zip(1..).take(16).filter(|(_, id)| symbols.has_succeeded(*id));
        self.certain.push(certain.map(|(seen, _)| seen.as_str()).collect::<Vec<_>>().join(" "));
        let place =
            command.location.remote.as_ref().map(|remote| format!("{}:", remote.name)).unwrap_or_default();
        let folder = symbols.values(&command.location.folder).join("|");
        let prompt = if folder == "/app" { String::new() } else { format!("{place}{folder}$ ") };
        let words: Vec<_> = command.words.iter().map(|word| symbols.values(word).join("|")).collect();
        self.commands.push(symbols.show(&(prompt + &words.join(","))));
        Outcome { scripts: Vec::new(), cannot_fail: command.program() == "sure" }
    }

    fn unwrap(&self, command: &Command) -> Option<Unwrapped> {
        crate::toolfile::Library::default().unwrap(command)
    }

    fn unreadable(&mut self, _: &str, why: &str) {
        self.commands.push(format!("unreadable: {why}"));
    }

    fn not_followed(&mut self, _: &ScriptLine, _: &str) {}

    fn finished(&mut self, _: &Command) {}

    fn exists(&self, _: &str, _: &Symbols) -> Option<bool> {
        None
    }

    fn is_secret_variable(&self, _: &str) -> bool {
        false
    }

    fn wrote(&mut self, file: &Redirect, text: String, _: Option<usize>) {
        self.files.insert(file.location.join(&file.path), text);
    }

    fn made_folder(&mut self, _: &str, _: usize) {}

    fn contents(&self, location: &Location, path: &str, _: &Symbols) -> Option<Contents> {
        Some(Contents {
            text: self.files.get(&location.join(path))?.clone(),
            is_complete: true,
            is_replaced: true,
        })
    }

    fn is_folder(&self, path: &str, _: &Symbols) -> bool {
        !path.contains("missing")
    }

    fn glob(&self, pattern: &str, _: &Symbols) -> Option<Vec<String>> {
        Some(
            ["/app/a.txt", "/app/b.txt"]
                .into_iter()
                .filter(|p| matches(pattern, p))
                .map(Into::into)
                .collect(),
        )
    }

    fn repository(&self, _: &str) -> Option<String> {
        Some("/app".into())
    }
}

fn record(line: &str) -> Recorder {
    let mut recorder = Recorder::default();
    read(line, Start { cwd: Some("/app"), home: Some("/home/me"), temp: None }, &mut recorder);
    recorder
}

fn commands(line: &str) -> Vec<String> {
    record(line).commands
}

/// Checks what `x` is run with. No line below has an `x` in any other command's name.
fn check(table: &[(&str, &str)]) {
    for (line, expected) in table {
        let runs_x = |seen: &String| seen.rsplit("$ ").next().unwrap().split(',').next() == Some("x");
        let seen: Vec<_> =
            commands(line).into_iter().filter(|s| runs_x(s) || s.starts_with("unread")).collect();
        assert_eq!(seen.join("; "), *expected, "{line}");
    }
}

#[test]
fn words_expand_as_in_bash() {
    check(&[
        (r#"x 'a b' "c d"e \f $'\x41\n' """#, "x,a b,c de,f,A\n,"),
        (r#"v='a b'; x $v "$v" ${v}c"#, "x,a,b,a b,a,bc"),
        ("x ~ ~/a '~' a~ of=~/b", "x,/home/me,/home/me/a,~,a~,of=/home/me/b"),
        ("x a{b,c}d {1..3} {} '{a,b}'", "x,abd,acd,1,2,3,{},{a,b}"),
        (r#"a=(1 "2 3"); a+=(4); x "${a[@]}""#, "x,1,2 3,4"),
        ("f=a/b.tar.gz; x ${f%.*} ${f%%.*} ${f##*/} ${f/tar/zip}", "x,a/b.tar,a/b,b.tar.gz,a/b.zip.gz"),
        ("e=; x ${e:-d} ${HOME:-d} ${U:-d} ${e:+d}", "x,d,/home/me,d|$U"),
        ("x $(echo a b) \"`basename /c/d.rs .rs`\" $(dirname /e/f)", "x,a,b,d,/e"),
        ("x $(git rev-parse --show-toplevel) $(mktemp -d)", "x,/app,/tmp/tmp.XXXXXX"),
        ("x a#b # c", "x,a#b"),
        ("x \\\n a", "x,a"),
    ]);
}

#[test]
fn commands_are_found_wherever_they_run() {
    check(&[
        ("echo ${v:-$(x 1)} $(( $(x 2) + 1 )) <(x 3)", "x,1; x,2; x,3"),
        ("[[ -n $(x 1) && a =~ ^(b|c)$ ]] && (( n > $(x 2) ))", "x,1; x,2"),
        ("echo $(echo $(echo $(echo $(x 4))))", "x,4"),
        ("cat <<E\n`x 1` \\$(x 2)\nE\nx 3", "x,1; x,3"),
        ("case $v in a|b) x 1;; (*) x 2;& esac", "x,1; x,2"),
        ("echo $(case a in a) x 1;; esac)", "x,1"),
        ("f() { x \"$@\"; }; g() { x no; }; f a 'b c'", "x,a,b c"),
        ("for f in *.txt; do x ${f%.txt}; done", "x,a; x,b"),
        ("trap 'x $d' EXIT; d=1", "x,1"),
        ("ls @(a|?(b)$(x 1))", "x,1"),
        ("((x 1) | x 2)", "x,1; x,2"),
        ("echo 'x 1' | sh; eval x 2; bash -c 'x $1' _ 3; sh <<< 'x 4'", "x,1; x,2; x,3; x,4"),
        ("printf 'x %s\\n' 1 2 > s.sh; chmod +x s.sh; ./s.sh", "x,1; x,2"),
        (
            "echo a b | xargs x; echo c | xargs -I% x %/d; find . -exec x {} +",
            "x,a,b; x,c/d; x,what find finds",
        ),
    ]);
}

#[test]
fn data_is_never_a_command() {
    check(&[
        ("echo 'x $(x)' \"x; x\" # ; x", ""),
        ("cat <<'E' > f\n$(x)\nx\nE", ""),
        ("git commit -m \"$(cat <<'E'\nDon't (x\nE\n)\"", ""),
        ("cat <<-A <<B\n\tx\n\tA\nx\nB", ""),
        ("command -v x; bash -n -c x", ""),
    ]);
}

#[test]
fn state_follows_the_flow() {
    check(&[
        ("cd a && x; (cd /b); x; cd ..; x", "/app/a$ x; /app/a$ x; x"),
        ("cd missing && x; x", "/app/missing$ x; /app|/app/missing$ x"),
        ("cd missing || exit; x", "/app/missing$ x"),
        ("set -e; cd missing; x", "/app/missing$ x"),
        ("pushd /b; x; popd; x", "/b$ x; x"),
        ("if t; then d=a; else d=b; fi; x $d", "x,a|b"),
        ("d=a; [ -f t ] && d=b; x $d", "x,a|b"),
        ("d=a; f() { local d=b; }; f; d=c true; echo | d=e; x $d", "x,a"),
        ("a=1; export b=2; c=3 sh -c 'x $a $b $c'", "x,$a,2,3"),
        ("printf 'a\\nb\\n' | while read -r l; do x $l; done", "x,a|b"),
    ]);
}

#[test]
fn a_variable_has_every_value_that_some_path_gives_it() {
    check(&[
        ("d=a; t && d=b; x $d", "x,a|b"),
        ("t && cd /b; x", "/app|/b$ x"),
        ("d=a; f() { if t; then d=b; return; fi; d=c; }; f; x $d", "x,b|c"),
        ("for i in 1 2; do d=$i; t && break; done; x $d", "x,1|2"),
        ("d=a; while t; do x $d; d=b; done", "x,a; x,a|b"),
        ("while read l; do x; done", "x"),
        ("if t; then set -e; fi; cd missing; x", "/app|/app/missing$ x"),
        ("die() { exit 1; }; cd missing || die; x", "/app/missing$ x"),
    ]);
}

#[test]
fn a_function_hides_a_program_only_where_it_must_be_defined() {
    check(&[
        ("x() { :; }; x", ""),
        ("x() { :; }; export -f x; bash -c x", ""),
        ("if t; then x() { :; }; fi; x", "x"),
        ("(x() { :; }); x", "x"),
        ("x() { :; }; unset -f x; x", "x"),
        ("x() { :; }; command x; sh -c x; echo 1 | xargs x", "x; x; x,1"),
        ("if t; then f() { x 1; }; else f() { x 2; }; fi; f", "x,1; x,2"),
    ]);
}

#[test]
fn a_command_is_certain_only_if_it_has_succeeded_on_every_path() {
    for (line, certain) in [
        ("a; sure; x", "sure"),
        ("a && b && x", "a b"),
        ("a && sure; x", ""),
        ("sure && sure; x", "sure sure"),
        ("a || x", ""),
        ("sure || x", ""),
        ("! sure && x", ""),
        ("a || b && x", ""),
        ("a && b || exit; x", "a b"),
        ("! a && x", ""),
        ("{ a; b; } && x", "b"),
        ("(a && b) && x", "a b"),
        ("a | b && x", "b"),
        ("sure & x", ""),
        ("if a; then sure; fi; x", ""),
        ("if a; then sure; x; fi", "a sure"),
        ("if a; then sure; else x; fi", ""),
        ("if ! a; then exit; fi; x", "a"),
        ("case $v in 1) sure;; esac; x", ""),
        ("while a; do sure; done; x", ""),
        ("for i in 1 2; do sure; break; done; x", "sure"),
        ("f() { a || return; sure; }; f; x", ""),
        ("set -e; a; b && c; x", "set,-e a"),
        ("(set -e; a; sure); x", ""),
        ("set -e; f() { a; x; }; f || b", "set,-e"),
        ("trap x EXIT; a || exit; sure", ""),
    ] {
        let recorder = record(line);
        let at = recorder.commands.iter().position(|command| command == "x").unwrap();
        assert_eq!(recorder.certain[at], certain, "{line}");
    }
}

#[test]
fn wrappers_come_off() {
    check(&[
        ("sudo -u pg nice -n 5 env A=1 timeout -k 1 5 x -n 1", "x,-n,1"),
        ("npx -y x@latest a; uv run --with b x; bundle exec x", "x,a; x; x"),
        ("env -C /b x; su pg -c 'x 1'; holdpoint jail -- x", "/b$ x; x,1; x"),
        ("ssh -p 22 web 'cd /srv && x ~'", "web:/srv$ x,~"),
        ("ssh web <<E\nx\nE", "web:~$ x"),
        ("docker compose -f a.yml exec -T -w /w db x", "db:/w$ x"),
        ("kubectl -n prod exec pod -c app -- x -c", "pod in prod:~$ x,-c"),
        ("ssh web docker exec db x", "db on web:~$ x"),
    ]);
}

#[test]
fn bad_syntax_is_named() {
    check(&[
        ("echo 'a", "unreadable: the shell syntax lacks a closing `'`"),
        ("x 1\n)", "x,1; unreadable: the shell syntax has an unexpected `)`"),
        ("if a; then b", "unreadable: the shell syntax lacks a closing `fi`"),
        ("echo a (b)", "unreadable: the shell syntax has an unexpected `(b)`"),
        ("sh -c 'a &&'", "unreadable: the shell syntax lacks the rest of a command"),
    ]);
}

#[test]
fn limits_count_nesting_and_not_brackets_in_data() {
    let brackets = "$({[(".repeat(1000);
    assert_eq!(check_limits(&format!("cat <<'E'\n{brackets}\nE\necho '{brackets}'")), Ok(()));
    assert_eq!(check_limits(&("a && ".repeat(100_000) + "b")), Ok(()));
    assert_eq!(check_limits(&"a".repeat(MAX_LENGTH + 1)), Err(Limit::Length));
    for opener in ["$(", "( ", "{ ", "${a:-", "\"$(", "if ", "<(", "f() "] {
        assert_eq!(check_limits(&opener.repeat(10_000)), Err(Limit::Depth), "{opener}");
    }
}

#[test]
fn runaway_expansion_is_unreadable() {
    for line in [
        ":(){ :|:& };:".to_owned(),
        "a='eval $a'; eval $a".to_owned(),
        "a=aaaa;".to_owned() + &"a=$a$a;".repeat(60),
        "sudo ".repeat(100) + "x",
        "xargs ".repeat(1000) + "x",
        (0..30).map(|n| format!("f{n}() {{ f{0}; f{0}; }};", n + 1)).collect::<String>() + "f0",
    ] {
        assert!(commands(&line).last().unwrap().starts_with("unreadable"), "{line}");
    }
}

#[test]
fn loops_in_loops_are_folded_and_still_reach_their_body() {
    let line = "for i in {1..30}; do ".repeat(6) + "x" + &"; done".repeat(6);
    let seen = commands(&line);
    assert!(seen.len() < 2000 && seen.iter().all(|command| command == "x"));
}
