//! Which local names lead to a function that the dialect lists.

use foldhash::HashMap;

use super::Effect;
use super::dialects::Dialect;
use super::imports::join;
use crate::base::text::listed;

pub struct Names<'a> {
    dialect: &'static Dialect,
    paths: HashMap<&'a str, String>,
    /// For each length, a bit for each first letter that a name has had. Few words get past it.
    outlines: [u32; 32],
}

impl<'a> Names<'a> {
    /// Modules go by their own names even with no import in sight.
    pub fn new(dialect: &'static Dialect) -> Self {
        let mut names = Self { dialect, paths: HashMap::default(), outlines: [0; 32] };
        names.bind("*", "");
        dialect.globals.split(' ').for_each(|global| names.insert(global, String::new()));
        names
    }

    /// False if it has no path in any letter case.
    pub fn may_know(&self, name: &str) -> bool {
        let (length, letter) = outline(name);
        self.outlines[length] & letter != 0
    }

    fn insert(&mut self, name: &'a str, path: String) {
        let (length, letter) = outline(name);
        self.outlines[length] |= letter;
        self.paths.insert(name, path);
    }

    pub fn path(&self, name: &str) -> Option<&String> {
        self.paths.get(name)
    }

    pub fn bind(&mut self, name: &'a str, path: &str) {
        let path = self.shorten(path);
        if name == "*" {
            for member in self.members(path) {
                self.insert(member, join(path, member));
            }
        } else if self.leads_somewhere(path) {
            self.insert(name, path.to_owned());
        } else {
            self.shadow(name);
        }
    }

    /// Records that the file defines `name` itself. An imported name keeps its meaning.
    pub fn shadow(&mut self, name: &str) {
        if listed(self.dialect.shadowable, name) && self.path(name).is_some_and(|path| path == name)
        {
            self.paths.remove(name);
        }
    }

    pub fn shorten<'p>(&self, mut path: &'p str) -> &'p str {
        loop {
            let (first, rest) = path.split_once('.').unwrap_or((path, ""));
            if first.is_empty() || !listed(self.dialect.globals, first) {
                return path;
            }
            path = rest;
        }
    }

    pub fn effect(&self, path: &str) -> Option<Effect> {
        let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
        let mut functions = self.dialect.functions.iter();
        functions.find(|entry| entry.1 == module && listed(entry.2, name)).map(|entry| entry.0)
    }

    pub fn leads_somewhere(&self, path: &str) -> bool {
        let is_inside = |module: &str| {
            module.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        path.is_empty()
            || self.dialect.functions.iter().any(|entry| is_inside(entry.1))
            || self.effect(path).is_some()
    }

    /// The functions and modules directly inside `path`.
    fn members(&self, path: &str) -> Vec<&'static str> {
        let mut members = Vec::new();
        for &(_, module, functions) in self.dialect.functions {
            match module.strip_prefix(path) {
                Some("") => members.extend(functions.split(' ')),
                Some(rest) if path.is_empty() || rest.starts_with('.') => {
                    members.extend(rest.split('.').find(|part| !part.is_empty()));
                }
                _ => {}
            }
        }
        members
    }
}

fn outline(name: &str) -> (usize, u32) {
    (name.len() % 32, 1 << (name.bytes().next().unwrap_or(0) % 32))
}
