//! What sed, Perl, awk, grep, `head` and `tail` leave of a text, so that an edit in place can be judged by its
//! result.
//!
//! Each is read into the same small [`Program`], which is modelled on sed's. Only the forms that pick, drop and
//! replace lines are known. Any other gives no program, and counts as an ordinary edit.

mod one_liners;
mod program;
mod sed;

use self::program::Program;
use super::builder::Builder;
use crate::effects::operation::revision::{Excerpt, Revision};
use crate::effects::operation::{Operation, WriteMode};
use crate::shell::{Args, among, is_known};

pub fn sed_in_place(out: &mut Builder, files: &[&str], args: &Args, scripts: &[&str]) {
    in_place(out, files, sed::parse(args, scripts));
}

pub fn perl_in_place(out: &mut Builder, files: &[&str], args: &Args, script: &str) {
    in_place(out, files, one_liners::perl(args, script));
}

pub fn awk_in_place(out: &mut Builder, files: &[&str], script: &str) {
    in_place(out, files, one_liners::awk(script));
}

fn in_place(out: &mut Builder, files: &[&str], program: Option<Program>) {
    let inserted = program.as_ref().map(Program::inserted).unwrap_or_default();
    let revision =
        program.filter(Program::may_drop_lines).map(|program| Revision::by(program.into_transform()));
    for file in files {
        out.insert(file, &inserted);
        out.write(file, revision.clone().map_or(WriteMode::Edit, WriteMode::Revise));
    }
}

/// Notes what a filter prints, if that goes to a file or to another command.
pub fn note(out: &mut Builder) {
    let (command, words) = (out.command, out.command.args());
    if command.shown || !among("cat head tail sed gsed awk gawk mawk grep egrep fgrep", command.program()) {
        return;
    }
    let (program, files) = match command.program() {
        "cat" => (Some(Program::default()), Args::parse(words, "").operands),
        "head" | "tail" => {
            let args = Args::parse(words, "-n --lines");
            (one_liners::head_or_tail(command.program(), &args), args.operands)
        }
        name => {
            let args = Args::parse(words, "-e --expression --regexp");
            let is_operand = !args.has("-e --expression --regexp");
            let given = args.values("-e --expression --regexp");
            let scripts: Vec<_> = given.chain(args.first().filter(|_| is_operand)).collect();
            let program = match name {
                "sed" | "gsed" => sed::parse(&args, &scripts),
                _ if name.ends_with("awk") => {
                    one_liners::awk(&scripts.concat()).filter(|_| args.options.is_empty())
                }
                _ => one_liners::grep(name, &args, &scripts),
            };
            (program, args.after(usize::from(is_operand)).to_vec())
        }
    };
    if let Some(program) = program.filter(|_| files.len() <= 1 && words.iter().all(|word| is_known(word))) {
        let file = files.first().filter(|file| **file != "-").map(|file| file.to_string());
        out.push(Operation::PrintLines(Excerpt { file, transform: program.into_transform() }));
    }
}

#[cfg(test)]
mod tests;
