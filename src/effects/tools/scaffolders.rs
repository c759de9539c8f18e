//! Tools that start a project in a folder or build one into it, and do not spare what is there.

use std::path::Path;

use super::builder::Builder;
use crate::effects::names;
use crate::effects::operation::Operation;
use crate::shell::{Args, among, file_name, is_known};

/// Each empties the folder that it is given: its name, its subcommand, and the options that tell it not to ask.
const CLEARING: &[(&str, &str, &str)] = &[
    ("create-vite create-rsbuild create-tauri-app", "", "--overwrite --override --force -f"),
    ("create-vue create-preact create-qwik", "", "--force"),
    ("vue @vue/cli", "create", "--force -f"),
    ("laravel", "new", "--force -f"),
    ("nuxi nuxt", "init", "--force -f"),
    ("create-nuxt", "", "--force -f"),
];

/// Each writes a template over the files in the folder.
const FILLING: &[(&str, &str, &str)] = &[
    ("rails", "new", "--force -f"),
    ("flutter", "create", "--overwrite"),
    ("dart", "create", "--force"),
    ("ng @angular/cli", "new", "--force -f"),
    ("express express-generator", "", "--force -f"),
];

/// Each empties its output folder: its name, the options that name it, and one that it needs, if any.
const BUILDING: &[(&str, &str, &str)] = &[
    ("vite astro vitepress", "--outDir", ""),
    ("mkdocs", "-d --site-dir", ""),
    ("jekyll", "-d --destination", ""),
    ("hugo", "-d --destination", "--cleanDestinationDir"),
    ("typedoc", "--out", ""),
    ("storybook", "-o --output-dir", ""),
    ("docusaurus", "--out-dir", ""),
    ("tsup", "-d --out-dir", "--clean"),
    ("babel", "-d --out-dir", "--delete-dir-on-start"),
    ("webpack", "-o --output-path", "--output-clean"),
    ("ng", "--output-path", ""),
    ("pytest", "--basetemp", ""),
    ("cargo", "--target-dir", "clean"),
];
const KEEPS_OUTPUT: &str = "--no-emptyOutDir --emptyOutDir=false --dirty --cleanOutputDir=false";
/// What people call the folder that a site is built into.
const SITES: &str = "site _site public www html static";
const VALUED: &str =
    "-t -p -m --template --preset --packageManager --database --org --platforms --project-name";

pub fn read(out: &mut Builder, program: &str, words: &[String]) {
    match (program, words) {
        // `npm create vite` runs `create-vite`.
        ("npm" | "pnpm" | "yarn" | "bun", [verb, name, rest @ ..]) if among("create init", verb) => {
            let words: Vec<String> = rest.iter().filter(|word| *word != "--").cloned().collect();
            scaffold(out, &format!("create-{}", name.split('@').next().unwrap_or(name)), &words);
        }
        _ => {
            // Without its scope, `@vue/cli` is just `cli`.
            let package = out.command.words.first().filter(|word| word.starts_with('@') && program == "cli");
            scaffold(out, package.map_or(program, String::as_str), words);
            build(out, program, words);
        }
    }
}

/// The folder that a tool of `table` is told to use whatever is in it.
fn forced_folder<'a>(table: &[(&str, &str, &str)], program: &str, words: &'a [String]) -> Option<&'a str> {
    let (_, subcommand, forcing) = table.iter().find(|(programs, ..)| among(programs, program))?;
    let args = Args::parse(words, VALUED);
    let is_meant = args.has(forcing) && (subcommand.is_empty() || args.first() == Some(subcommand));
    args.after(usize::from(!subcommand.is_empty())).first().copied().filter(|_| is_meant)
}

fn scaffold(out: &mut Builder, program: &str, words: &[String]) {
    if let Some(folder) = forced_folder(CLEARING, program, words) {
        clear(out, folder);
    } else if let Some(folder) = forced_folder(FILLING, program, words) {
        out.push(Operation::Template(folder.to_owned()));
    } else if among("degit tiged giget copier", program) {
        // These take the template first.
        let args = Args::parse(words, "-d --data -r --vcs-ref");
        let folder = args.after(1 + usize::from(program == "copier")).first().unwrap_or(&".");
        if args.has("--force-clean") {
            clear(out, folder);
        } else if args.has("-f --force --overwrite") {
            out.push(Operation::Template(folder.to_string()));
        }
    }
}

/// A scaffolder leaves only `.git`.
fn clear(out: &mut Builder, folder: &str) {
    if folder == "." { out.delete(&["./*", "./.[!g]*"], true) } else { out.delete(&[folder], true) }
}

fn build(out: &mut Builder, program: &str, words: &[String]) {
    let Some((_, options, needed)) = BUILDING.iter().find(|(programs, ..)| among(programs, program)) else {
        return;
    };
    let has = |wanted: &str| words.iter().any(|word| among(wanted, word));
    // Vite spares a folder outside the project, unless it is told otherwise. Its tool file has that case.
    let is_spared =
        |folder: &str| program == "vite" && (has("--emptyOutDir") || folder.starts_with(['/', '.']));
    if let Some(folder) = Args::parse(words, options).value(options)
        && (needed.is_empty() || has(needed))
        && !has(KEEPS_OUTPUT)
        && !has("preview serve dev")
        && !is_spared(folder)
        && !among(SITES, file_name(folder))
        && !names::looks_like_output(Path::new(folder))
        && is_known(folder)
    {
        out.delete(&[folder], true);
    }
}
