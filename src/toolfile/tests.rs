use std::fs;
use std::path::Path;

use super::examples::Example;
use super::*;

/// Each built-in file's name and text, and the fallback's.
fn built_in_files() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/toolfile");
    let paths = fs::read_dir(folder.join("builtin")).unwrap().map(|file| file.unwrap().path());
    let read =
        |path: &Path| (path.file_name().unwrap().display().to_string(), fs::read_to_string(path).unwrap());
    paths.chain([folder.join("fallback.toml")]).map(|path| read(&path)).collect()
}

#[test]
fn each_built_in_entry_has_a_reason_a_hit_and_a_near_miss_that_are_true() {
    let (library, mut faults) = (Library::default(), Vec::new());
    for (name, source) in built_in_files() {
        let file = ToolFile::parse(&source).unwrap_or_else(|error| panic!("{name}, {error}"));
        let program = file.programs.words().next().unwrap_or("acme");
        let checked = ToolFile::parse(&source).unwrap().check_examples(&source, program, false);
        faults.extend(checked.faults.iter().map(|fault| format!("{name}, {fault}")));
        let harms = |example: &str| {
            let found = library
                .examine(Example::parse(example, program, &file).unwrap().input(), Fallback::Apply)
                .trusted;
            found
                .into_iter()
                .filter_map(|found| if let Finding::Harm(harm) = found { Some(harm) } else { None })
        };
        for wrapper in file.wrappers.iter().map(|wrapper| wrapper.get_ref()) {
            let has_hit = wrapper.examples.words().any(|example| example.contains("COMMAND"));
            assert!(has_hit && !wrapper.reason.is_empty() && !wrapper.not.is_empty(), "{name}: {wrapper:?}");
        }
        for entry in file.commands.iter().map(|entry| entry.get_ref()) {
            let is_whole = !entry.reason.is_empty() && !entry.examples.is_empty() && !entry.not.is_empty();
            assert!(is_whole && entry.title.is_some() == entry.effect.is_some(), "{name}: {entry:?}");
            // With the fallback and the other entries, a hit has just this effect, and a near miss none.
            let Some(id) = entry.effect else { continue };
            let wrong_hits = entry.examples.words().filter(|hit| !harms(hit).map(|harm| harm.id).eq([id]));
            let wrong_misses = entry.not.words().filter(|miss| harms(miss).next().is_some());
            for example in wrong_hits.chain(wrong_misses) {
                faults.push(format!("{name}: `{example}` gives {:?}", harms(example).collect::<Vec<_>>()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// What is found in `line`, with these files of the user's and the project's for its program.
fn found(user: &'static str, project: &'static str, line: &str) -> String {
    let words = line.split(' ').filter(|word| !word.contains('=') || word.starts_with('-'));
    let program = words.into_iter().next().unwrap().to_owned();
    let example = Example::parse(line, &program, &ToolFile::default()).unwrap();
    let library = Library::new(move |owner, name| {
        (name == program)
            .then(|| ToolFile::parse(if owner == Owner::User { user } else { project }))
            .transpose()
    });
    let findings = library.examine(example.input(), Fallback::Apply);
    library.check().unwrap();
    let describe = |finding: &Finding| match finding {
        Finding::Harm(harm) => format!("{}: {} {}", harm.id, harm.verb, harm.target),
        Finding::Delete(files) => format!("deletes {}", files.join(" ")),
        Finding::Overwrite(files) => format!("overwrites {}", files.join(" ")),
        Finding::Sql(sql) => {
            format!("runs {} in {}", sql.text.join("; "), sql.database.as_deref().unwrap_or("?"))
        }
    };
    let read_only = findings.read_only.then(|| "read-only".to_owned());
    findings
        .trusted
        .iter()
        .chain(&findings.project)
        .map(describe)
        .chain(read_only)
        .collect::<Vec<_>>()
        .join(", ")
}

const ACME: &str = r#"
    options_with_value = "--level"
    options_without_value = "--verbose"
    target = ["--server", "$ACME_SERVER"]
    local_targets = "sandbox-*"

    [[command]]
    subcommand = "disk rm | remove"
    without = "--keep-data"
    unless_local = true
    effect = "volume.delete"
    title = "Delete disk {names}"
    reason = "its data is kept nowhere else"

    [[command]]
    subcommand = "export"
    overwrites = ["-o", "operand 2"]

    [[command]]
    subcommand = "shred"
    deletes = "operand 1"

    [[command]]
    subcommand = "query"
    sql = { text = "-c", database = ["--db", "operand 1"] }

    [[command]]
    subcommand = "status"
    read_only = true
"#;

#[test]
fn an_entry_counts_if_it_may_be_meant_and_an_excuse_only_if_it_must_be() {
    let disk = "volume.delete: Delete disk d1";
    for (line, expected) in [
        ("acme disk rm d1", disk),
        ("acme --colour disk remove d1", disk),
        ("acme +beta --level +3 disk rm d1", disk),
        ("acme --colour never disk remove d1", disk),
        ("acme disk rm d1 --keep-data=false", disk),
        ("acme disk rm d1 --dry-run false", disk),
        ("acme disk rm d1 --keep-data --force", ""),
        ("acme disk rm d1 --dry-run", ""),
        ("acme --level disk rm d1", ""),
        ("acme export -oa.csv shop b.csv", "overwrites a.csv b.csv"),
        ("acme shred --level 3 notes", "deletes notes"),
        ("acme shred --passes 3 notes", "deletes 3 notes"),
        ("acme shred -o notes", "deletes notes"),
        ("acme query -vc 'drop table t' shop", "runs drop table t in shop"),
        ("acme --verbose --level 3 status", "read-only"),
        ("acme --colour status destroy", "infra.delete: Destroy what acme manages"),
        ("acme --colour destroy status", ""),
    ] {
        assert_eq!(found(ACME, "", line), expected, "{line}");
    }
}

#[test]
fn only_a_named_target_makes_a_command_local_and_production_wins() {
    let is_held = |line: &str| !found(ACME, "", line).is_empty();
    for local in ["--server localhost:80", "--server=sandbox-1", "--server http://127.0.0.1/prod"] {
        assert!(!is_held(&format!("acme disk rm d1 {local}")), "{local}");
    }
    assert!(!is_held("ACME_SERVER=sandbox-1 acme disk rm d1"));
    assert!(is_held("HTTPS_PROXY=http://127.0.0.1:7890 acme disk rm d1"));
    for remote in [
        "--callback http://localhost:80",
        "--profile sandbox-1",
        "--server sandbox-1 --server eu-1",
        "--server sandbox-prod",
        "--server localhost --profile production",
    ] {
        assert!(is_held(&format!("acme disk rm d1 {remote}")), "{remote}");
    }
}

#[test]
fn a_title_says_all_only_of_a_kind_of_thing() {
    for (line, title) in [
        ("acme apps rm x --all", "Delete apps x"),
        ("acme apps rm --all", "Delete all apps"),
        ("acme rm apps --all", "Delete all apps"),
        ("acme rm apps x --all", "Delete apps x"),
        ("acme rm x y z --all", "Delete x, y, z"),
    ] {
        assert_eq!(found("", "", line), format!("infra.delete: {title}"), "{line}");
    }
}

#[test]
fn a_guess_quotes_the_word_that_it_rests_on() {
    for (program, line, reason) in [
        ("acme", "acme --colour env nuke shop", "unknown command: `nuke` looks destructive"),
        ("npm", "npm run db:reset", "the name `db:reset` looks destructive"),
    ] {
        let example = Example::parse(line, program, &ToolFile::default()).unwrap();
        let findings = Library::new(|_, _| Ok(None)).examine(example.input(), Fallback::Apply).trusted;
        assert!(matches!(&*findings, [Finding::Harm(harm)] if harm.reason == reason), "{findings:?}");
    }
}

#[test]
fn a_known_tool_keeps_the_fallback_for_subcommands_that_its_file_does_not_name() {
    assert_eq!(found(ACME, "", "acme env nuke shop"), "infra.delete: Destroy env shop");
    assert_eq!(found(ACME, "", "acme env nuke shop --server localhost"), "");
    assert_eq!(found("", "", "npm run infra:destroy"), "infra.delete: Destroy run infra");
    assert_eq!(found("", "", "npm install destroy"), "");
}

#[test]
fn the_user_can_lift_a_hold_and_a_project_can_only_add_one() {
    let lifts = "local_targets = 'shop'\n[[command]]\nsubcommand = 'drain'\nread_only = true";
    let adds = "[[command]]\nsubcommand = 'get'\neffect = 'infra.apply'\nreason = 'slow'";
    assert_eq!(found(lifts, "", "kubectl drain n1"), "read-only");
    assert_eq!(found(lifts, "", "kubectl --context shop delete ns a"), "");
    assert_eq!(found("", lifts, "kubectl drain n1"), "infra.shutdown: Drain node n1");
    assert_eq!(found("", lifts, "kubectl --context shop delete ns a"), "infra.delete: Delete ns a in shop");
    assert_eq!(found("", "[[command]]\nharmless = true", "acme nuke a"), "infra.delete: Destroy a");
    assert_eq!(found("", adds, "kubectl get pods"), "infra.apply: Run kubectl get pods");
}

#[test]
fn a_mistake_gets_its_line_and_its_cause() {
    for (entry, expected) in [
        ("efect = 'db.drop'", "line 3, column 1: unknown field `efect`"),
        ("effect = 'db.dorp'", "line 3, column 10: unknown variant `db.dorp`"),
        ("effect = 'db.drop'", "line 2: an `effect` needs a `reason`"),
        ("subcommand = 'wipe'", "line 2: this [[command]] does not say what the command does"),
        ("subcommand = 'wipe --all'", "line 3, column 14: `--all` is an option"),
        ("subcommand = 'rm, remove'", "line 3, column 14: alternatives are separated by `|`"),
        ("with_any = '-f --force'", "line 3, column 12: `-f --force` must be one word"),
        ("harmless\u{A0}= true", "line 3: it has a non-breaking space"),
        ("deletes = 1", "line 3, column 11: invalid type: integer `1`, expected a string"),
        ("deletes = ['operand 0']", "line 3, column 11: `operand 0` names no argument"),
        ("deletes = 'operands'\nharmless = true", "line 2: a [[command]] that is `harmless`"),
        ("title = 'Drop {name}'", "line 3, column 9: `{name}` cannot be filled in"),
    ] {
        let error = ToolFile::parse(&format!("\n[[command]]\n{entry}")).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{entry}: {error}");
    }
    let error = |source| ToolFile::parse(source).unwrap_err().to_string();
    assert!(
        error("[command]\nharmless = true")
            .ends_with("write [[command]] with double brackets, since there may be several")
    );
    assert!(error("flags = 1\nversion = 2").ends_with("upgrade it"));
}

#[test]
fn an_example_that_is_not_true_says_why() {
    let earlier = "[[command]]\nsubcommand = 'wipe cache'\nharmless = true\n";
    for (entry, expected) in [
        ("examples = 'wipe a b'", "does not run `acme`"),
        ("examples = 'acme erase a b'", "does not have this entry's `subcommand`"),
        ("examples = 'acme wipe a b --keep'", "does not meet this entry's conditions"),
        ("examples = 'acme wipe cache b'", "matches the entry at line 1 first"),
        ("examples = 'acme wipe a'", "has no file where this entry says that one is"),
        ("examples = 'acme wipe FILE b'", "has FILE elsewhere: the entry picks `b`"),
        ("not = 'sudo acme wipe a b'", "is under `not`, and this entry matches it"),
    ] {
        let source = format!(
            "{earlier}[[command]]\nsubcommand = 'wipe'\nwithout = '--keep'\ndeletes = 'operand 2'\n{entry}"
        );
        let faults = ToolFile::parse(&source).unwrap().check_examples(&source, "acme", true).faults.concat();
        assert!(faults.starts_with("line 4: ") && faults.contains(expected), "{entry}: {faults}");
    }
}
