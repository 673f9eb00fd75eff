//! Finds the calls that evaluate code or start a process, through imports and aliases.

mod dialects;
mod imports;
mod names;
mod spelled;
mod syntax;

use std::ops::Range;

use self::dialects::Dialect;
pub use self::dialects::{Effect, dialect_of};
use self::imports::join;
use self::names::Names;
use self::syntax::{REACH, Syntax};
use super::source::Tokens;
use crate::base::text::listed;
use crate::change::role::Language;

/// How many tokens before a call are taken to prepare its argument.
const LEAD_UP: usize = 48;

#[derive(Debug)]
pub struct Call {
    pub effect: Effect,
    /// The first token of the function's name.
    pub start: usize,
    /// With their brackets. Empty when the function is handed on rather than called.
    pub arguments: Range<usize>,
}

impl Call {
    /// The arguments, if they open with a string that nothing is added to.
    pub fn constant_argument<'a>(&self, tokens: Tokens<'a>) -> Option<&'a str> {
        let first = self.arguments.clone().find(|&at| !tokens.reads(at, "(|["))?;
        let whole = first + 1 == self.arguments.end || tokens.reads(first + 1, ",|)|]");
        (tokens.is_text(first) && whole).then(|| tokens.unquoted(first))
    }

    /// Whether a word that `is_source` stands in the arguments or shortly before the call.
    pub fn is_fed_by(&self, tokens: Tokens<'_>, is_source: impl Fn(&str) -> bool) -> bool {
        let lead_up = self.start.saturating_sub(LEAD_UP)..self.start;
        let constant = self.constant_argument(tokens).is_some();
        !constant && lead_up.chain(self.arguments.clone()).any(|at| is_source(tokens.unquoted(at)))
    }
}

pub fn find(
    dialect: &'static Dialect,
    language: Language,
    text: &str,
    tokens: Tokens<'_>,
) -> Vec<Call> {
    let methods = dialect.methods.iter().filter(|method| text.contains(method.2));
    let types = dialect.process_types.iter().filter(|(_, mark)| text.contains(mark));
    let mut finder = Finder {
        tokens,
        language,
        methods: methods.map(|&(effect, name, _)| (effect, name)).collect(),
        process_types: types.map(|&(name, _)| name).collect(),
        names: Names::new(dialect),
        declares: vec![false; tokens.all().end],
        may_have_learnt: false,
    };
    finder.read_imports(dialect);
    let calls = finder.calls();
    // A name may be used above the line that binds it.
    if finder.may_have_learnt { finder.calls() } else { calls }
}

struct Finder<'a> {
    tokens: Tokens<'a>,
    language: Language,
    methods: Vec<(Effect, &'static str)>,
    process_types: Vec<&'static str>,
    names: Names<'a>,
    /// The tokens of imports and destructuring patterns, where a name is not a use.
    declares: Vec<bool>,
    /// The code after the imports may have bound a name, or given it a meaning of its own.
    may_have_learnt: bool,
}

impl<'a> Finder<'a> {
    fn syntax(&self) -> Syntax<'a> {
        Syntax { tokens: self.tokens, language: self.language }
    }

    fn read_imports(&mut self, dialect: &Dialect) {
        let (mut at, mut imports) = (0, Vec::new());
        while at < self.declares.len() {
            let read = || (dialect.imports)(self.tokens, at, &mut imports);
            let end = self.tokens.is_word(at).then(read).flatten().unwrap_or(at);
            self.declares.iter_mut().take(end).skip(at).for_each(|token| *token = true);
            at = end.max(at + 1);
        }
        for (name, path) in imports {
            self.names.bind(name, &path);
        }
    }

    fn calls(&mut self) -> Vec<Call> {
        let tokens = self.tokens;
        let candidates = tokens.all().filter(|&at| tokens.is_word(at) || tokens.is_text(at));
        candidates.filter_map(|at| self.call_at(at)).collect()
    }

    fn call_at(&mut self, start: usize) -> Option<Call> {
        let tokens = self.tokens;
        if self.declares[start] {
            return None;
        }
        if tokens.is_text(start) {
            return spelled::in_text(tokens, self.language, start).map(|arguments| Call {
                effect: Effect::Spawns,
                start,
                arguments,
            });
        } else if self.process_types.contains(&tokens.at(start))
            && let Some(arguments) = spelled::construction(tokens, start)
        {
            return Some(Call { effect: Effect::Spawns, start, arguments });
        }
        let Some((path, end)) = self.root(start) else { return self.method_call(start) };
        let (path, end) = self.follow(start, path, end);
        if !self.names.leads_somewhere(&path) {
            return None;
        }
        self.may_have_learnt = true;
        // The global scope itself, which minified code names on every line.
        if path.is_empty() {
            self.alias(start, &path, end);
            return None;
        }
        let bare = end == start + 1;
        let arguments = self.syntax().arguments(end);
        if bare && self.syntax().defines(start, arguments.as_ref()) {
            self.names.shadow(tokens.at(start));
            return None;
        }
        let call = |effect, arguments| Some(Call { effect, start, arguments });
        match (self.names.effect(&path), arguments) {
            (Some(effect), Some(arguments)) if self.syntax().takes_code(&path, &arguments) => {
                call(effect, arguments)
            }
            (Some(_), Some(_)) => None,
            (effect, _) => {
                let aliased = self.alias(start, &path, end);
                if bare && self.language == Language::JavaScript {
                    self.names.shadow(tokens.at(start));
                }
                // Whatever is picked from these modules by a computed name starts a process.
                let computed = tokens.at(end) == "[" || tokens.follows(start, "getattr (");
                match effect {
                    None if computed && listed("child_process subprocess", &path) => {
                        call(Effect::Spawns, end..tokens.statement_end(end, REACH))
                    }
                    Some(effect) if !aliased && self.syntax().is_handed_on(start, &path, end) => {
                        call(effect, end..end)
                    }
                    _ => None,
                }
            }
        }
    }

    fn method_call(&self, start: usize) -> Option<Call> {
        let tokens = self.tokens;
        let name = tokens.at(start);
        let &(effect, _) = self.methods.iter().find(|method| method.1 == name)?;
        let arguments = self.syntax().arguments(start + 1).filter(|_| tokens.is_member(start))?;
        self.syntax().takes_code(name, &arguments).then_some(Call { effect, start, arguments })
    }

    /// What the name or the module load at `start` stands for, and the index after it.
    fn root(&self, start: usize) -> Option<(String, usize)> {
        let tokens = self.tokens;
        match tokens.at(start) {
            _ if self.loads_module(start) => {
                let (module, end) =
                    tokens.constant(start + 2).filter(|_| tokens.at(start + 1) == "(")?;
                let wrapped = tokens.follows(start, "( await") && tokens.at(end + 1) == ")";
                let module = self.names.shorten(module.trim_start_matches("node:"));
                Some((module.to_owned(), tokens.group_end(start + 1) + usize::from(wrapped)))
            }
            // `(handler as Function)(event)` names a type.
            "Function" if tokens.follows(start, "as|satisfies|instanceof") => None,
            "send" | "__send__" | "public_send" if self.language == Language::Ruby => {
                let name = start + 1 + usize::from(tokens.at(start + 1) == "(");
                let name = name + usize::from(tokens.at(name) == ":");
                let global =
                    tokens.reads(name + 1, ",") && listed("eval system", tokens.unquoted(name));
                global.then(|| (tokens.unquoted(name).to_owned(), name + 2))
            }
            "method" if self.language == Language::Ruby => (tokens
                .reads(start + 1, "( : eval|system ) . call"))
            .then(|| (tokens.at(start + 3).to_owned(), start + 7)),
            name if !self.names.may_know(name) => None,
            name => {
                let in_lower_case = || self.names.path(&name.to_ascii_lowercase());
                let is_php_function =
                    || self.language == Language::Php && tokens.back(start, 1) != "new";
                let path =
                    self.names.path(name).or_else(|| is_php_function().then(in_lower_case)?)?;
                // `::std` and `::Kernel` start at the top.
                let absolute = tokens.follows(start, "(|)|=|{|}|;|,|return : :");
                (absolute && self.language != Language::Php || !tokens.is_member(start))
                    .then(|| (path.clone(), start + 1))
            }
        }
    }

    /// With `createRequire`, `require` can have any name, so any call with the argument
    /// `child_process` counts too.
    fn loads_module(&self, start: usize) -> bool {
        let tokens = self.tokens;
        tokens.at(start + 1) == "("
            && (matches!(
                tokens.at(start),
                "require" | "import" | "getBuiltinModule" | "__import__" | "import_module"
            ) || spelled::names_child_process(tokens, start + 2))
    }

    /// Follows `.name`, `::name`, `["name"]` and `getattr` while the path can still lead to a call.
    fn follow(&self, start: usize, mut path: String, mut end: usize) -> (String, usize) {
        let tokens = self.tokens;
        for _ in 0..8 {
            end = self.syntax().after_type_assertion(start, end);
            let member = |at: usize| tokens.is_word(at).then(|| (tokens.at(at).to_owned(), at + 1));
            let quoted = || tokens.constant(end + 1).map(|(name, close)| (name, close + 1));
            let step = match (tokens.at(end), tokens.at(end + 1)) {
                (".", "call" | "apply" | "bind") if self.names.effect(&path).is_some() => {
                    return (path, end + 2);
                }
                (":", ":") if self.language == Language::Java => break,
                (".", _) => member(end + 1),
                ("?", ".") | (":", ":") => member(end + 2),
                ("[", _) => quoted(),
                (",", _) if tokens.follows(start, "getattr (") => quoted(),
                _ => None,
            };
            let Some((name, next)) = step else { break };
            (path, end) = (self.names.shorten(&join(&path, &name)).to_owned(), next);
            if !self.names.leads_somewhere(&path) {
                break;
            }
        }
        (path, end)
    }

    /// Learns `name = path`, `name = promisify(path)` and `{ a, b: c } = path`.
    fn alias(&mut self, start: usize, path: &str, end: usize) -> bool {
        let tokens = self.tokens;
        let wrappers: &[&str] = match tokens.back(start, 1) {
            "=" => &["="],
            "await" => &["= await"],
            "(" => &["= promisify (", "= util . promisify ("],
            _ => &[],
        };
        let Some(wrapper) = wrappers.iter().find(|wrapper| tokens.follows(start, wrapper)) else {
            return false;
        };
        let Some(target) = start.checked_sub(wrapper.split(' ').count() + 1) else { return false };
        if tokens.at(target) == "}" {
            let open = (target.saturating_sub(REACH)..target).rfind(|&at| tokens.at(at) == "{");
            for at in open.unwrap_or(target)..target {
                self.declares[at] = true;
                if tokens.is_word(at) && tokens.follows(at, "{|,") {
                    let local = if tokens.at(at + 1) == ":" { at + 2 } else { at };
                    self.names.bind(tokens.at(local), &join(path, tokens.at(at)));
                }
            }
            return true;
        }
        let target = target - usize::from(tokens.at(target) == ":" && target > 0);
        let is_argument = tokens.follows(target, "(|,") && tokens.reads(end, ",|)");
        let is_variable = tokens.is_word(target) && !tokens.is_member(target) && !is_argument;
        if is_variable
            && self
                .names
                .path(tokens.at(target))
                .is_none_or(|known| known.is_empty() || known == tokens.at(target))
        {
            self.names.bind(tokens.at(target), path);
        }
        is_variable && !tokens.follows(target, "export const|let|var")
    }
}
