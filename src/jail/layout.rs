//! From paths as they were spelled to one access for each real path.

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
pub struct Wishes {
    opened: Vec<(Route, Access)>,
    limited: Vec<(Route, Access)>,
    sealed: Vec<Route>,
}

/// Everything is hidden, except as the nearest area above it says.
#[derive(Debug, Default)]
pub struct Layout {
    /// Real paths, each of which differs from its surroundings. Parents come before their children.
    pub areas: BTreeMap<PathBuf, Access>,
    /// The symbolic links on the way to them, and what each holds.
    pub links: BTreeMap<PathBuf, PathBuf>,
}

/// Where a path leads, and through which links.
struct Route {
    end: PathBuf,
    links: Vec<(PathBuf, PathBuf)>,
}

impl Wishes {
    /// Gives at least `access` to each path and to what is below it, down to the next limit.
    pub fn open(&mut self, paths: impl IntoIterator<Item = PathBuf>, access: Access) {
        self.opened.extend(routes(paths).map(|route| (route, access)));
    }

    /// Lets no more than `access` come down from above. Opening the path itself, or one in it, still counts.
    pub fn limit(&mut self, paths: impl IntoIterator<Item = PathBuf>, access: Access) {
        self.limited.extend(routes(paths).map(|route| (route, access)));
    }

    /// Hides each path, whatever is opened.
    pub fn seal(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.sealed.extend(routes(paths));
    }

    pub fn settle(mut self) -> Layout {
        // One command could plant a link, say as `node_modules/.bin`, to choose what the next may reach.
        // What is merely read-only counts as writable here: not every mechanism enforces that.
        let naive = self.layout(|limit| limit == Access::Hidden);
        let planted = |link: &Path| link.parent().is_some_and(|folder| naive.access(folder) == Access::Write);
        self.opened.retain(|(route, _)| !route.links.iter().any(|(link, _)| planted(link)));
        self.layout(|_| true)
    }

    fn layout(&self, heeds: impl Fn(Access) -> bool) -> Layout {
        let routes = || self.opened.iter().chain(&self.limited).map(|(route, _)| route);
        let links = routes().flat_map(|route| route.links.iter().cloned()).collect();
        let mut layout = Layout { areas: BTreeMap::new(), links };
        for path in routes().chain(&self.sealed).map(|route| &route.end).collect::<BTreeSet<_>>() {
            let here = |(route, access): &(Route, Access)| (route.end == *path).then_some(*access);
            let around = layout.access(path);
            let access = if self.sealed.iter().any(|sealed| path.starts_with(&sealed.end)) {
                Access::Hidden
            } else {
                let limits = self.limited.iter().filter_map(here).filter(|limit| heeds(*limit));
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

fn routes(paths: impl IntoIterator<Item = PathBuf>) -> impl Iterator<Item = Route> {
    paths.into_iter().filter(|path| path.is_absolute()).filter_map(|path| {
        let mut route = Route { end: PathBuf::new(), links: Vec::new() };
        route.follow(&path).map(|()| route)
    })
}

impl Route {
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
        let mut wishes = Wishes::default();
        wishes.open([at(""), at("home/shop"), at("home/state/jail"), at("home/missing")], Write);
        wishes.open([at("home/shop/bin")], Read);
        wishes.limit([at("home")], Hidden);
        wishes.limit([at("home/shop/hooks"), at("home/keys")], Read);
        wishes.seal([at("home/state")]);
        let areas = [("", Write), ("home", Hidden), ("home/shop", Write), ("home/shop/hooks", Read)];
        assert_eq!(wishes.settle().areas, areas.map(|(path, access)| (at(path), access)).into());
    }

    #[test]
    fn a_link_is_followed_unless_a_jailed_command_could_have_made_it() {
        let (_root, at) = tree(&["shop/settings", "dotfiles", "keys"]);
        symlink("shop/../dotfiles", at("config")).unwrap();
        symlink("../../keys", at("shop/settings/bin")).unwrap();
        symlink("loop", at("loop")).unwrap();
        let mut wishes = Wishes::default();
        wishes.open([at("shop")], Write);
        wishes.limit([at("shop/settings")], Read);
        wishes.open([at("config"), at("shop/settings/bin"), at("loop")], Read);
        assert_eq!(
            wishes.settle().areas,
            [(at("shop"), Write), (at("shop/settings"), Read), (at("dotfiles"), Read)].into()
        );
    }
}
