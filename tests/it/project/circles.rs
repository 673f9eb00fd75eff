//! No source files import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use super::{files, read, root};

/// Each file by its module's path, such as `crate::change::repo`.
struct Modules(BTreeMap<String, Module>);

struct Module {
    /// Each name that a `use` brings in, and the path that it stands for.
    imports: BTreeMap<String, String>,
    /// The paths that the file's own code depends on: neither re-exports nor those of its tests.
    paths: Vec<String>,
}

impl Modules {
    fn parse(sources: impl IntoIterator<Item = (String, String)>) -> Self {
        let comment_or_string = Regex::new(r#"(?s)//[^\n]*|'\\?"'|"(\\.|[^"\\])*""#).unwrap();
        let statement = Regex::new(r"(?m)^ *(pub\S* )?use ([^;]+);").unwrap();
        let path = Regex::new(r"\w+(::\w+)+").unwrap();
        let parse = |(name, source): (String, String)| {
            let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let code = comment_or_string.replace_all(code, "");
            let mut module = Module { imports: BTreeMap::new(), paths: Vec::new() };
            for found in statement.captures_iter(&code) {
                for (name, path) in imports(&found[2]) {
                    module.paths.extend(found.get(1).is_none().then(|| path.clone()));
                    module.imports.insert(name, path);
                }
            }
            let code = statement.replace_all(&code, "");
            module.paths.extend(path.find_iter(&code).map(|found| found.as_str().to_owned()));
            (name, module)
        };
        Self(sources.into_iter().map(parse).collect())
    }

    /// The file that defines the item which `path` names in `module`. None if it names a module.
    fn defining(&self, module: &str, path: &str) -> Option<String> {
        let (first, rest) = path.split_once("::").unwrap_or((path, ""));
        let next = match first {
            "" | "*" => return None,
            "crate" => "crate".to_owned(),
            "self" => module.to_owned(),
            "super" => module.rsplit_once("::")?.0.to_owned(),
            child => format!("{module}::{child}"),
        };
        // `use name;` exports a macro of this very file.
        match self.0.get(module)?.imports.get(first).filter(|import| *import != first) {
            _ if self.0.contains_key(&next) && !rest.is_empty() => self.defining(&next, rest),
            Some(import) if import.split("::").next() != Some(first) || rest.is_empty() => {
                let path = if rest.is_empty() { import } else { &format!("{import}::{rest}") };
                self.defining(module, path)
            }
            _ => (!self.0.contains_key(&next)).then(|| module.to_owned()),
        }
    }

    /// Each group of files that can all reach each other.
    fn circles(&self) -> BTreeSet<Vec<&str>> {
        let direct = |name: &str| -> BTreeSet<_> {
            let used = self.0[name].paths.iter().filter_map(|path| self.defining(name, path));
            used.filter(|other| other != name).collect()
        };
        let edges: BTreeMap<_, _> = self.0.keys().map(|name| (&**name, direct(name))).collect();
        let reach = |start: &str| {
            let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(&edges[start]));
            while let Some(name) = pending.pop() {
                if reached.insert(name.as_str()) {
                    pending.extend(&edges[name.as_str()]);
                }
            }
            reached
        };
        let reached: BTreeMap<_, _> = edges.keys().map(|&name| (name, reach(name))).collect();
        let group = |name: &str| -> Vec<_> {
            let others = self.0.keys().map(String::as_str);
            others.filter(|it| reached[name].contains(it) && reached[it].contains(name)).collect()
        };
        reached.keys().map(|name| group(name)).filter(|group| !group.is_empty()).collect()
    }
}

/// The names in a tree such as `a::{self, b::c as d}`, each with its whole path.
fn imports(tree: &str) -> Vec<(String, String)> {
    let (mut found, mut prefixes) = (Vec::new(), vec![String::new()]);
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let item = piece.trim_end_matches(['{', '}', ',']).trim();
        let whole = format!("{}{item}", prefixes.last().unwrap());
        if piece.ends_with('{') {
            prefixes.push(whole);
        } else if !item.is_empty() {
            let (path, alias) = whole.split_once(" as ").unzip();
            let path = path.unwrap_or(&whole).trim_end_matches("::self");
            let name = alias.or(path.rsplit("::").next()).unwrap();
            found.push((name.to_owned(), path.to_owned()));
        }
        prefixes.pop_if(|_| piece.ends_with('}'));
    }
    found
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let sources = files("src", "rs").into_iter().map(|file| {
        let path = file.strip_prefix(root().join("src")).unwrap().with_extension("");
        let name = format!("crate::{}", path.display()).replace('/', "::");
        (name.trim_end_matches("::mod").trim_end_matches("::lib").to_owned(), read(&file))
    });
    let modules = Modules::parse(sources);
    let circles = modules.circles();
    assert!(circles.is_empty(), "{circles:?}");
}

#[test]
fn a_circle_is_found_through_a_re_export_and_a_re_export_alone_is_none() {
    let circles = |in_b: &str| {
        let sources = [
            ("crate", "mod m;"),
            ("crate::m", "mod a;\nmod b;\npub use a::A;\npub use b::{B as Bee};"),
            ("crate::m::a", "use super::{Bee, b};\npub struct A(Bee);"),
            ("crate::m::b", in_b),
        ];
        let modules = Modules::parse(sources.map(|(name, code)| (name.into(), code.into())));
        Vec::from_iter(modules.circles().iter().map(|circle| circle.join(" ")))
    };
    assert_eq!(circles("// Not crate::m::A.\npub struct B;"), [""; 0]);
    for in_b in ["use super::A;", "struct B(crate::m::A);", "use crate::m::{self};\nfn f(m::A) {}"]
    {
        assert_eq!(circles(in_b), ["crate::m::a crate::m::b"], "{in_b}");
    }
}
