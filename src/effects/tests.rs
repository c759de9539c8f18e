use super::*;
use crate::model::{Effect, Origin, Secrets};

/// The effects of a shell line in a project that is not on disk.
pub fn effects(command: &str) -> Vec<Effect> {
    parts(command).into_iter().flat_map(|part| part.effects).collect()
}

fn parts(command: &str) -> Vec<Part> {
    let context = Context {
        home: Some("/nowhere/me".into()),
        project: Some("/nowhere/me/shop".into()),
        temp: None,
        state: "/nowhere/me/.holdpoint".into(),
        config: "/nowhere/me/.holdpoint/config.toml".into(),
        binary: None,
        host_folders: Vec::new(),
        secrets: |_| Secrets::default(),
        authorship: std::rc::Rc::new(crate::model::NoAuthorship),
        tools: Default::default(),
    };
    let action = Action::shell(command);
    let call = Call { origin: Origin::default(), action, ..Call::default() };
    of(&call, &context)
}

fn last(command: &str) -> Part {
    parts(command).pop().unwrap()
}

#[test]
fn only_a_wrapper_that_changes_nothing_gives_another_spelling() {
    for (command, exact_forms, unwrapped_forms) in [
        ("timeout 5 git push 'a' > log", "timeout 5 git push a, git push a", ""),
        ("CI=1 make", "CI=1 make, make", ""),
        ("LD_PRELOAD=x make", "LD_PRELOAD=x make", "make"),
        ("sudo nice make", "sudo nice make", "nice make, make"),
        ("git -C app push", "git -C app push", "git push"),
        ("./git push", "./git push", "git push"),
        ("ssh web 'git push'", "ssh web git push", "git push"),
        ("PATH=/tmp; git push", "", "git push"),
    ] {
        let part = last(command);
        assert_eq!(
            (&*part.exact_forms.join(", "), &*part.unwrapped_forms.join(", ")),
            (exact_forms, unwrapped_forms)
        );
        assert_eq!(part.plain, unwrapped_forms.is_empty(), "{command}");
    }
}

#[test]
fn read_only_is_claimed_only_where_it_is_certain() {
    for command in ["git log -3", "cat a 2>/dev/null", "sed -n 1,5p a", "find . -name a", "echo $X", "sort a"]
    {
        assert!(last(command).read_only, "{command}");
    }
    for command in [
        "git log --output=a",
        "git -c core.pager=x log",
        "cat a > b",
        "cat a >> $B",
        "cat a > /dev/tcp/example.com/80",
        "sed 'w b' a",
        "find . $X",
        "sort -o b a",
        "rg --pre x a",
        "./ls",
        "sudo ls",
        "make",
    ] {
        assert!(!last(command).read_only, "{command}");
    }
}

#[test]
fn a_part_names_its_program_its_paths_and_its_place_in_the_line() {
    let part = last("cd src && sh -c 'grep x ../a > b'");
    assert_eq!((part.text.as_str(), part.program.as_deref()), ("grep x ../a > b", Some("grep")));
    assert_eq!(part.reads, [Path::new("/nowhere/me/shop/a")]);
    assert_eq!(part.writes, [Path::new("/nowhere/me/shop/src/b")]);
    assert!(part.redirects);
    assert_eq!(last("kubectl -n shop get pods").subcommand.as_deref(), Some("get"));
    assert_eq!(last(r#"sh -c "echo \"a\"""#).text, r#"sh -c "echo \"a\"""#);
}

#[test]
fn what_a_grant_is_keyed_on_tells_targets_apart() {
    let canonical = |command| effects(command).pop().unwrap().canonical;
    assert_eq!(canonical("cd .. && echo >> ./.bashrc").as_deref(), Some("/nowhere/me/.bashrc"));
    assert_ne!(canonical("terraform apply"), canonical("AWS_PROFILE=prod terraform apply"));
    assert_ne!(canonical("ssh a rm -r /srv"), canonical("ssh b rm -r /srv"));
    assert_ne!(
        canonical("psql -c 'delete from t where id = 1'"),
        canonical("psql -c 'delete from t where id > 1'")
    );
    assert_ne!(canonical("psql -c 'drop table t'"), canonical("PGHOST=db1 psql -c 'drop table t'"));
    for pair in [
        ["mongosh localhost/a --eval 'db.dropDatabase()'", "mongosh db1/a --eval 'db.dropDatabase()'"],
        ["redis-cli flushall", "redis-cli -p 6380 flushall"],
        ["curl -X DELETE example.com/a?id=1", "curl -X DELETE example.com/a?all=1"],
        ["python -c 'Redis().flushall()'", "python -c 'Redis(port=1).flushall()'"],
    ] {
        let [one, other] = pair.map(canonical);
        assert!(one.is_some() && one != other, "{pair:?}");
    }
    assert_eq!(canonical("rm -r $X"), None);
    assert_eq!(canonical("mv a ../b"), None);
    assert_eq!(canonical("holdpoint jail --read ../x -- ls").as_deref(), Some("/nowhere/me/x"));
    assert_eq!(canonical("holdpoint jail --write ../x -- ls"), Some("/nowhere/me/x".into()));
}

#[test]
fn no_mangled_command_panics_or_leaks_a_gap() {
    let cases = include_str!("../../tests/cases/expected_effects.txt")
        .lines()
        .filter_map(|line| line.split_once(' '));
    // A path from the root would send the test through this machine's own files.
    let commands: Vec<_> = cases.map(|(_, command)| command.replace('⏎', "\n").replace('/', "é/")).collect();
    let splinters = "' \" ` \\ $ $( ${ (( ) } { [ ] < << <<< > | & ; \n # * = , - -- é 𝄞 \0 % : . @";
    let splinters: Vec<_> = splinters.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..5000 {
        let mut chars: Vec<String> = random.choice(&commands).unwrap().chars().map(String::from).collect();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..=chars.len());
            let end = (at + random.usize(..6)).min(chars.len());
            chars.splice(at..end, random.choice(&splinters).map(|splinter| (*splinter).to_owned()));
        }
        let command = chars.concat();
        for Effect { title, target, detail, .. } in effects(&command) {
            assert!(crate::shell::is_known(&format!("{title}{target}{detail}")), "{command}");
        }
    }
}
