use super::*;

/// Writes down each command as `folder$ words`, leaving out the folder where the line started.
#[derive(Default)]
struct Recorder(Vec<String>);

impl World for Recorder {
    fn run(&mut self, command: &Command, known: &Known) -> Vec<String> {
        let place = command.site.away.as_ref().map(|away| format!("{}:", away.name)).unwrap_or_default();
        let folder = known.readings(&command.site.folder).join("|");
        let prompt = if folder == "/app" { String::new() } else { format!("{place}{folder}$ ") };
        let words: Vec<_> = command.words.iter().map(|word| known.readings(word).join("|")).collect();
        self.0.push(known.show(&(prompt + &words.join(","))));
        Vec::new()
    }

    fn unreadable(&mut self, _: &str, why: &str) {
        self.0.push(format!("unreadable: {why}"));
    }

    fn is_folder(&mut self, path: &str) -> bool {
        !path.contains("missing")
    }

    fn glob(&mut self, pattern: &str) -> Option<Vec<String>> {
        Some(
            ["/app/a.txt", "/app/b.txt"]
                .into_iter()
                .filter(|p| matches(pattern, p))
                .map(Into::into)
                .collect(),
        )
    }

    fn repository(&mut self, _: &str) -> Option<String> {
        Some("/app".into())
    }
}

fn commands(line: &str) -> Vec<String> {
    let mut recorder = Recorder::default();
    read(line, Start { cwd: Some("/app"), home: Some("/home/me"), temp: None }, &mut recorder);
    recorder.0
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

#[test]
fn patterns_match_whole_names() {
    for (pattern, hit, miss) in [
        ("*.rs", "a.rs", "a.rsx"),
        ("a?c", "aéc", "ac"),
        (".[!.]*", ".env", ".."),
        ("[a-c]x", "bx", "dx"),
        ("*a*b", "aab", "aba"),
        ("[", "[", "a"),
    ] {
        assert!(matches(pattern, hit) && !matches(pattern, miss), "{pattern}");
    }
}
