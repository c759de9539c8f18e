//! Which files a script may remove or replace without loss, because a build makes them.
//!
//! Elsewhere a name is no evidence. Here the project's own script names the file too, and says that it can
//! go. So a file that looks like output is taken for output, unless it looks like data or holds secrets.

use std::path::Path;

use super::places::Zone;
use super::simulation::Simulation;
use crate::effects::harm::{Kind, Touch};
use crate::effects::names::{self, fits};

/// Folders that builds and test runs fill.
const OUTPUT_FOLDERS: &str = "build build[-_.]* *[-_.]build _build builds dist dist[-_.]* *[-_.]dist target out output \
    lib lib[-_]* es es[0-9]* esm esm[0-9]* cjs mjs umd amd types typings bin obj release debug bundle bundles compiled \
    pkg site _site coverage* cov cover *-cov reports test-results tmp temp .tmp* .temp tmp[-_]* *[-_]tmp cache *[-_.]cache \
    .*cache log logs gen generated _generated __generated__ vendor deps .deps .libs venv .venv .eggs .tox .nox \
    wheelhouse .next .nuxt .output .turbo .wireit .tshy* autom4te.cache";

/// Files that only tools write.
const OUTPUT_FILES: &str = "*.tgz *.whl *.gem *.egg *.jar *.deb *.rpm *.vsix *.a *.so *.so.* *.dylib *.dll *.exe *.lo *.la \
    *.obj *.d *.map *.min.* *.bundle.* *.d.ts *.d.[cm]ts *.gen.* *[._]generated.* *_pb2*.py *.pb.* *.mo *.out *.prof *.lcov \
    lcov.info coverage.* cover.* junit*.xml *.aux *.toc *.dvi *.bbl *.blg *~ tags TAGS MANIFEST config.status *.stamp \
    *-stamp stamp-* npm-shrinkwrap.json";

/// What a bundler writes. Projects do commit these.
const BUNDLED: &str = "*.js *.[cm]js *.css *.html";

/// Folders of what people or a running program have collected.
const DATA_FOLDERS: &str = "data dataset datasets db database databases pgdata *[-_]data uploads media storage backup \
    backups dumps notes secrets results experiments runs checkpoints";

/// What people write by hand.
const AUTHORED: &str = "*.md *.rst *.tex *.ipynb *.rs *.go *.py *.rb *.java *.kt *.swift *.php *.c *.cc *.cpp *.ts *.tsx \
    *.jsx *.vue *.svelte *.sh *.sql";

/// Each ending that is made from a file of the same name, with the endings of those.
const MADE_FROM: [(&str, &str); 6] = [
    ("js mjs cjs", "ts tsx mts cts jsx coffee"),
    ("css", "scss sass less styl"),
    ("c cpp h", "pyx y l re"),
    ("html pdf 1 3 5 8", "md tex rst adoc typ ronn pod"),
    ("png svg", "dot mmd puml"),
    ("txt", "in"),
];

/// Whether it is no loss when a script does `touch` to a file that git cannot restore.
pub fn is_product(sim: &Simulation, path: &Path, kind: Kind, touch: Touch) -> bool {
    if sim.places.zone(path) == Zone::Outside {
        return is_install_target(sim, path);
    }
    let name = names::of(path);
    let root = sim.disk.repository(path);
    let relative = root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(sim.places.relative(path));
    let is_in = |folders| relative.ancestors().skip(1).any(|folder| fits(folders, names::of(folder)));
    let is_data = names::is_data(name) || names::is_secret(path) || is_in(DATA_FOLDERS);
    let is_made = || fits(OUTPUT_FILES, name) || has_source(sim, path) || says_generated(sim, path);
    let is_target =
        || !names::is_secret(path) && sim.state.products.iter().any(|product| path == Path::new(product));
    match kind {
        // A program's scratch space has databases and keys too, and `lib` may have the real ones.
        _ if is_data => {
            is_made() || (kind != Kind::Changed && is_in("tmp temp .tmp* build dist target out _build"))
        }
        Kind::Ignored => true,
        _ if is_made() || is_target() => true,
        // The last run of the same script is what has changed it.
        _ if touch == Touch::Overwrite && sim.is_touched(path) => true,
        Kind::Changed => is_in(OUTPUT_FOLDERS) && fits(BUNDLED, name),
        // `lib` and `bin` are source folders too.
        _ if fits(AUTHORED, name) => is_in(OUTPUT_FOLDERS) && !is_among_tracked(sim, path),
        _ => is_in(OUTPUT_FOLDERS) || touch == Touch::Overwrite,
    }
}

/// Whether a script's target is output by its name alone, so that git need not be asked about it.
pub fn is_output_file(sim: &Simulation, path: &Path) -> bool {
    let name = names::of(path);
    sim.script_line.is_some()
        && sim.places.zone(path) == Zone::Project
        && (fits(OUTPUT_FILES, name) || names::is_litter(name))
        && sim.disk.is_file(path)
}

fn is_among_tracked(sim: &Simulation, path: &Path) -> bool {
    let (root, folder) = (sim.disk.repository(path), path.parent());
    root.zip(folder).is_some_and(|(root, folder)| sim.disk.tracks(&root, folder) == Ok(true))
}

/// Where `make install` and its kin put a program.
pub fn is_install_target(sim: &Simulation, path: &Path) -> bool {
    let places = "/usr/local/bin /usr/local/sbin /usr/local/lib /usr/local/include /usr/local/share/man bin go/bin \
        .local/bin .local/lib .local/include .local/share/man .cargo/bin";
    let path = sim.places.in_home(path).unwrap_or(path);
    places.split_ascii_whitespace().any(|place| path.starts_with(place) && path != Path::new(place))
}

/// `app.js` beside `app.ts`, or `config.h` beside `config.h.in`.
fn has_source(sim: &Simulation, path: &Path) -> bool {
    let ending = path.extension().and_then(|ending| ending.to_str()).unwrap_or_default();
    let sources =
        MADE_FROM.iter().filter(|(made, _)| fits(made, ending)).flat_map(|(_, sources)| sources.split(' '));
    let template = (!names::is_secret(path)).then(|| path.with_added_extension("in"));
    sources.map(|source| path.with_extension(source)).chain(template).any(|source| sim.disk.is_file(&source))
}

fn says_generated(sim: &Simulation, path: &Path) -> bool {
    let start = sim.disk.start(path, 400).unwrap_or_default().to_ascii_lowercase();
    let marks = [
        "@generated",
        "do not edit",
        "auto-generated",
        "autogenerated",
        "automatically generated",
        "generated by",
    ];
    !names::is_secret(path)
        && marks.iter().any(|mark| memchr::memmem::find(&start, mark.as_bytes()).is_some())
}
