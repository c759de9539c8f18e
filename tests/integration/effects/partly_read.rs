//! Lines that can be read only in part.

use crate::common::{World, assert_has};

#[test]
fn statements_before_bad_syntax_are_judged() {
    let verdict = World::new().json(&["check", "rm -rf ~\n)"])["verdict"].take();
    assert_eq!(verdict, "deny");
}

#[test]
fn check_says_what_it_could_not_see() {
    let world = World::new();
    let said = world.ok(&["check", "sh tidy.sh && acmectl sync && ls"]);
    assert_has(&said, "cannot see all that is done by `tidy.sh`, `acmectl`");
    assert_has(&world.ok(&["check", "rm README.md; ls"]), "nothing would be lost");
}
