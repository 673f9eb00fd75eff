//! Where a path that a model wrote really leads. The file and its folders need not exist.

use std::path::{Component, Path, PathBuf};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// As the system resolves an absolute path: `..` leaves the folder that a link leads to.
pub fn follow_links(path: &Path) -> PathBuf {
    resolve(path, &mut { MOST_LINKS })
}

/// As a program tidies a path before it opens it: `..` only drops the name before it.
pub fn tidy(path: &Path) -> PathBuf {
    resolve(path, &mut 0)
}

fn resolve(path: &Path, links_left: &mut usize) -> PathBuf {
    let mut real = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(component);
        if *links_left > 0
            && let Ok(destination) = real.read_link()
        {
            *links_left -= 1;
            real.pop();
            real = resolve(&real.join(destination), links_left);
        }
    }
    real
}
