//! Reads import statements, for the names that they bring into a file.

use crate::content::tripwires::source::Tokens;

/// A local name, or `*` for all of a module's, and the dotted path that it stands for.
pub type Import<'a> = (&'a str, String);

/// If a statement starts at the index, adds its names and gives the index after it.
pub type Reader = for<'a> fn(Tokens<'a>, usize, &mut Vec<Import<'a>>) -> Option<usize>;

/// Longer than any path that matters. Cutting there keeps a long list of names linear.
const LONGEST_PATH: usize = 64;

pub fn join(module: &str, name: &str) -> String {
    let module = &module[..module.floor_char_boundary(LONGEST_PATH)];
    match name {
        "default" | "self" | "*" => module.to_owned(),
        _ if module.is_empty() => name.to_owned(),
        _ => format!("{module}.{name}"),
    }
}

pub fn none<'a>(_: Tokens<'a>, _: usize, _: &mut Vec<Import<'a>>) -> Option<usize> {
    None
}

/// `name` or `name as local`: the local name, and the index after it.
fn renamed(tokens: Tokens<'_>, at: usize) -> (&str, usize) {
    if tokens.at(at + 1) == "as" { (tokens.at(at + 2), at + 3) } else { (tokens.at(at), at + 1) }
}

pub fn javascript<'a>(
    tokens: Tokens<'a>,
    start: usize,
    out: &mut Vec<Import<'a>>,
) -> Option<usize> {
    if tokens.at(start) != "import" {
        return None;
    }
    let in_clause =
        |at| (tokens.is_word(at) && tokens.at(at) != "import") || tokens.reads(at, "{|}|,|*");
    let end = (start + 1..).find(|&at| !in_clause(at))?;
    let module = tokens.follows(end, "from").then(|| tokens.unquoted(end))?;
    let module = module.trim_start_matches("node:");
    let (mut at, mut named) = (start + 1, false);
    while at + 1 < end {
        let (name, (local, next)) = (tokens.at(at), renamed(tokens, at));
        named |= name == "{";
        if tokens.is_word(at) || name == "*" {
            out.push((local, join(module, if named { name } else { "default" })));
        }
        at = next;
    }
    Some(end + 1)
}

pub fn python<'a>(tokens: Tokens<'a>, start: usize, out: &mut Vec<Import<'a>>) -> Option<usize> {
    let dotted = |mut at: usize| {
        let mut path = tokens.at(at).to_owned();
        while tokens.at(at + 1) == "." {
            at += 2;
            path = join(&path, tokens.at(at));
        }
        (path, at)
    };
    let (module, keyword) = match tokens.at(start) {
        "import" => (String::new(), start),
        "from" => {
            let name = (start + 1..).find(|&at| tokens.at(at) != ".")?;
            let (module, last) = dotted(name);
            let keyword = if module == "import" { name } else { last + 1 };
            (if name > start + 1 { format!(".{module}") } else { module }, keyword)
        }
        _ => return None,
    };
    let mut at = tokens.reads(keyword, "import").then_some(keyword + 1)?;
    at += usize::from(tokens.at(at) == "(");
    loop {
        let (name, last) = dotted(at);
        let (local, next) = renamed(tokens, last);
        if last == at || next > last + 1 {
            out.push((local, join(&module, &name)));
        }
        if tokens.at(next) != "," || !tokens.is_word(next + 1) {
            return Some(next);
        }
        at = next + 1;
    }
}

pub fn go<'a>(tokens: Tokens<'a>, start: usize, out: &mut Vec<Import<'a>>) -> Option<usize> {
    let end = match (tokens.at(start), tokens.at(start + 1)) {
        ("import", "(") => tokens.group_end(start + 1),
        ("import", _) => start + if tokens.is_text(start + 1) { 2 } else { 3 },
        _ => return None,
    };
    for at in (start + 2..end).filter(|&at| tokens.is_text(at)) {
        let package = tokens.unquoted(at).rsplit('/').next().unwrap_or_default().to_owned();
        match tokens.at(at - 1) {
            "." => out.push(("*", package)),
            alias if tokens.is_word(at - 1) => out.push((alias, package)),
            _ => {}
        }
    }
    Some(end)
}

pub fn rust<'a>(tokens: Tokens<'a>, start: usize, out: &mut Vec<Import<'a>>) -> Option<usize> {
    if tokens.at(start) != "use" {
        return None;
    }
    let (mut at, mut path, mut outer) = (start + 1, String::new(), Vec::new());
    loop {
        match tokens.at(at) {
            ":" => {}
            "{" => outer.push(path.clone()),
            "}" => drop(outer.pop()),
            "," => path = outer.last().cloned().unwrap_or_default(),
            name if tokens.is_word(at) && tokens.at(at + 1) == ":" => path = join(&path, name),
            name if tokens.is_word(at) || name == "*" => {
                let (local, next) = renamed(tokens, at);
                out.push((local, join(&path, name)));
                at = next - 1;
            }
            _ => return Some(at),
        }
        at += 1;
    }
}

/// `use function system as run;`
pub fn php<'a>(tokens: Tokens<'a>, start: usize, out: &mut Vec<Import<'a>>) -> Option<usize> {
    let (local, end) = tokens.reads(start, "use function").then(|| renamed(tokens, start + 2))?;
    out.push((local, tokens.at(start + 2).to_ascii_lowercase()));
    Some(end)
}

/// `using static System.Diagnostics.Process;`
pub fn csharp<'a>(tokens: Tokens<'a>, start: usize, out: &mut Vec<Import<'a>>) -> Option<usize> {
    let (mut at, mut path) =
        (tokens.reads(start, "using static").then_some(start + 2)?, String::new());
    while tokens.is_word(at) {
        path = join(&path, tokens.at(at));
        at += 1 + usize::from(tokens.at(at + 1) == ".");
    }
    out.push(("*", path));
    Some(at)
}
