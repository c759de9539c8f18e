//! Works out what a jail lets a command do with each path.
//!
//! A [`LayoutBuilder`] collects paths as they were written, in any order, and follows their symbolic links.
//! The resulting [`Layout`] has only real paths, and is all that a mechanism needs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

/// The kernel's own limit on the links in one path.
const MOST_LINKS: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Hidden,
    Read,
    Write,
}

/// What a jail should contain, in any order. Paths that do not exist are left out.
#[derive(Default)]
pub struct LayoutBuilder {
    opened: Vec<(Resolved, Access)>,
    limited: Vec<(Resolved, Access)>,
    sealed: Vec<Resolved>,
    placeholders: Vec<Resolved>,
}

/// Everything is hidden, except as the nearest area above it says.
#[derive(Debug, Default)]
pub struct Layout {
    /// Real paths, each of which differs from its surroundings. Parents come before their children.
    pub areas: BTreeMap<PathBuf, Access>,
    /// The symbolic links on the way to them, and what each holds.
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// Hidden paths that must still seem to exist. Only bubblewrap makes a hidden path vanish.
    pub placeholders: BTreeSet<PathBuf>,
}

/// Where a path leads, and through which links.
struct Resolved {
    end: PathBuf,
    links: Vec<(PathBuf, PathBuf)>,
}

impl LayoutBuilder {
    /// Gives at least `access` to each path and to what is below it, down to the next limit.
    pub fn open(&mut self, paths: impl IntoIterator<Item = PathBuf>, access: Access) {
        self.opened.extend(resolve_all(paths).map(|resolved| (resolved, access)));
    }

    /// Lets no more than `access` come down from above. Opening the path itself, or one in it, still counts.
    pub fn limit(&mut self, paths: impl IntoIterator<Item = PathBuf>, access: Access) {
        self.limited.extend(resolve_all(paths).map(|resolved| (resolved, access)));
    }

    /// Hides each path, whatever is opened.
    pub fn seal(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.sealed.extend(resolve_all(paths));
    }

    /// Lets a command see that each path exists, though not what it holds.
    pub fn add_placeholders(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.placeholders.extend(resolve_all(paths));
    }

    pub fn build(mut self) -> Layout {
        // One command could plant a link, say as `node_modules/.bin`, to choose what the next may reach.
        // What is merely read-only counts as writable here: not every mechanism enforces that.
        let naive = self.layout(|limit| limit == Access::Hidden);
        let planted = |link: &Path| link.parent().is_some_and(|folder| naive.access(folder) == Access::Write);
        self.opened.retain(|(resolved, _)| !resolved.links.iter().any(|(link, _)| planted(link)));
        let mut layout = self.layout(|_| true);
        for Resolved { end, links } in self.placeholders {
            layout.links.extend(links);
            if layout.access(&end) == Access::Hidden && layout.around(&end) == Access::Hidden {
                layout.placeholders.insert(end);
            }
        }
        layout
    }

    fn layout(&self, applies: impl Fn(Access) -> bool) -> Layout {
        let all = || self.opened.iter().chain(&self.limited).map(|(resolved, _)| resolved);
        let links = all().flat_map(|resolved| resolved.links.iter().cloned()).collect();
        let mut layout = Layout { links, ..Layout::default() };
        for path in all().chain(&self.sealed).map(|resolved| &resolved.end).collect::<BTreeSet<_>>() {
            let here = |(resolved, access): &(Resolved, Access)| (resolved.end == *path).then_some(*access);
            let around = layout.access(path);
            let access = if self.sealed.iter().any(|sealed| path.starts_with(&sealed.end)) {
                Access::Hidden
            } else {
                let limits = self.limited.iter().filter_map(here).filter(|limit| applies(*limit));
                let inherited = limits.fold(around, Access::min);
                self.opened.iter().filter_map(here).fold(inherited, Access::max)
            };
            if access != around {
                layout.areas.insert(path.clone(), access);
            }
        }
        layout
    }
}

impl Layout {
    /// For a real path.
    pub fn access(&self, path: &Path) -> Access {
        path.ancestors().find_map(|folder| self.areas.get(folder)).copied().unwrap_or(Access::Hidden)
    }

    /// The access of the folder that `path` is in.
    pub fn around(&self, path: &Path) -> Access {
        path.parent().map_or(Access::Hidden, |folder| self.access(folder))
    }
}

fn resolve_all(paths: impl IntoIterator<Item = PathBuf>) -> impl Iterator<Item = Resolved> {
    paths.into_iter().filter(|path| path.is_absolute()).filter_map(|path| {
        let mut resolved = Resolved { end: PathBuf::new(), links: Vec::new() };
        resolved.follow(&path).map(|()| resolved)
    })
}

impl Resolved {
    fn follow(&mut self, path: &Path) -> Option<()> {
        for component in path.components() {
            match component {
                Component::CurDir => continue,
                Component::ParentDir => _ = self.end.pop(),
                _ => self.end.push(component),
            }
            if fs::symlink_metadata(&self.end).ok()?.is_symlink() {
                let target = fs::read_link(&self.end).ok().filter(|_| self.links.len() < MOST_LINKS)?;
                self.links.push((self.end.clone(), target.clone()));
                self.end.pop();
                self.follow(&target)?;
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::Access::{Hidden, Read, Write};
    use super::*;

    fn tree(folders: &[&str]) -> (tempfile::TempDir, impl Fn(&str) -> PathBuf + use<>) {
        let root = tempfile::tempdir().unwrap();
        let real = root.path().canonicalize().unwrap();
        folders.iter().for_each(|folder| fs::create_dir_all(real.join(folder)).unwrap());
        (root, move |path: &str| real.join(path))
    }

    #[test]
    fn openings_add_up_limits_cut_them_off_and_seals_beat_both() {
        let (_root, at) = tree(&["home/shop/bin", "home/shop/hooks", "home/keys", "home/state/jail"]);
        let mut builder = LayoutBuilder::default();
        builder.open([at(""), at("home/shop"), at("home/state/jail"), at("home/missing")], Write);
        builder.open([at("home/shop/bin")], Read);
        builder.limit([at("home")], Hidden);
        builder.limit([at("home/shop/hooks"), at("home/keys")], Read);
        builder.seal([at("home/state")]);
        let areas = [("", Write), ("home", Hidden), ("home/shop", Write), ("home/shop/hooks", Read)];
        assert_eq!(builder.build().areas, areas.map(|(path, access)| (at(path), access)).into());
    }

    #[test]
    fn a_link_is_followed_unless_a_jailed_command_could_have_made_it() {
        let (_root, at) = tree(&["shop/settings", "dotfiles", "keys"]);
        symlink("shop/../dotfiles", at("config")).unwrap();
        symlink("../../keys", at("shop/settings/bin")).unwrap();
        symlink("loop", at("loop")).unwrap();
        let mut builder = LayoutBuilder::default();
        builder.open([at("shop")], Write);
        builder.limit([at("shop/settings")], Read);
        builder.open([at("config"), at("shop/settings/bin"), at("loop")], Read);
        assert_eq!(
            builder.build().areas,
            [(at("shop"), Write), (at("shop/settings"), Read), (at("dotfiles"), Read)].into()
        );
    }
}
