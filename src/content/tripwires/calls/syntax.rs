//! Tells a call from a definition and from a function that is only handed on.

use std::ops::Range;

use crate::base::text::listed;
use crate::change::role::Language;
use crate::content::tripwires::source::Tokens;

/// How many tokens a call without brackets, or a destructuring pattern, is followed for.
pub const REACH: usize = 64;

pub struct Syntax<'a> {
    pub tokens: Tokens<'a>,
    pub language: Language,
}

impl Syntax<'_> {
    /// The index after TypeScript's `!`, or the `as any)` of a cast, neither of which alters a value.
    pub fn after_type_assertion(&self, start: usize, end: usize) -> usize {
        let tokens = self.tokens;
        match tokens.at(end) {
            _ if self.language != Language::JavaScript => end,
            "!" if tokens.reads(end + 1, "(|.") => end + 1,
            "as" | "satisfies" if tokens.back(start, 1) == "(" => {
                let mut depth = 0;
                let close = (end..end + REACH).find(|&at| {
                    depth += tokens.nesting(at);
                    depth < 0
                });
                close.map_or(end, |close| close + 1)
            }
            _ => end,
        }
    }

    /// The arguments of the function whose name ends at `end`, if it is called.
    pub fn arguments(&self, end: usize) -> Option<Range<usize>> {
        let tokens = self.tokens;
        let open = match (self.language, tokens.at(end)) {
            (_, "(") => end,
            // `Cmd{` builds a value, and `Cmd {` ends a signature.
            (Language::Go, "{") if tokens.bytes(end - 1..end).end == tokens.offset(end) => end,
            (_, ")") if tokens.at(end + 1) == "(" && !tokens.starts_line(end + 1) => end + 1,
            (Language::Rust, "!") => end + 1,
            (Language::CSharp, "<") => (end..end + 16).find(|&at| tokens.reads(at, "> ("))? + 1,
            (Language::Java, ":") if tokens.reads(end, ": : new") => return Some(end..end + 3),
            (_, "?") if tokens.reads(end + 1, ". (") => end + 2,
            (Language::JavaScript, text) if text.starts_with('`') => return Some(end..end + 1),
            (Language::Ruby, next) if !tokens.starts_line(end) => {
                let value = tokens.is_text(end) || tokens.is_word(end) || listed("@ *", next);
                let keyword = listed("do if unless and or then end while rescue", next);
                return (value && !keyword).then(|| end..tokens.statement_end(end, REACH));
            }
            _ => return None,
        };
        Some(open..tokens.group_end(open))
    }

    pub fn defines(&self, name: usize, arguments: Option<&Range<usize>>) -> bool {
        let tokens = self.tokens;
        let is_method = |arguments: &Range<usize>| {
            let body = tokens.at(arguments.end) == "{" && !tokens.starts_line(arguments.end);
            let typed = tokens.at(arguments.end) == ":" && !tokens.follows(name, "?|case|new");
            let in_class = tokens.starts_line(name)
                || tokens.follows(name, "{|}|,|;|async|static|public|private|protected");
            self.language == Language::JavaScript && in_class && (body || typed)
        };
        (tokens.follows(name, "def|function|fn|func|struct|enum|class")
            && !tokens.starts_line(name))
            || tokens.follows(name, "def self .")
            || self.language == Language::Swift && tokens.follows(name, "case")
            || self.language == Language::C && self.follows_a_type(name)
            || arguments.is_some_and(is_method)
    }

    /// As in `int system(const char *)` and `World system(size)`.
    fn follows_a_type(&self, name: usize) -> bool {
        let tokens = self.tokens;
        name.checked_sub(1).is_some_and(|before| tokens.is_word(before))
            && !tokens.starts_line(name)
            && !tokens.follows(name, "return|co_return|else|do|and|or|not|throw")
            && tokens.back(name, 2) != "define"
    }

    /// Some functions take either a string of code or a block, and only the string is a concern.
    pub fn takes_code(&self, name: &str, arguments: &Range<usize>) -> bool {
        let tokens = self.tokens;
        let first = arguments.start + usize::from(tokens.at(arguments.start) == "(");
        match name {
            "setTimeout" | "setInterval" => tokens.is_text(first) || tokens.reads(first, "atob ("),
            "constructor" => {
                tokens.at(arguments.end) == "("
                    || tokens.follows(arguments.start, "constructor . constructor")
            }
            "instance_eval" | "class_eval" | "module_eval" => !tokens.reads(first, "&|)"),
            // The name of a library that the project already refers to, or a script in plain sight.
            "Assembly.Load" | "evaluateJavaScript" | "callAsyncJavaScript" => {
                !(tokens.is_text(first) && tokens.reads(first + 1, ")|,"))
            }
            _ => true,
        }
    }

    /// Passed, stored or exported, for other code to call.
    pub fn is_handed_on(&self, start: usize, path: &str, end: usize) -> bool {
        let tokens = self.tokens;
        let is_value = tokens.follows(start, "(|,|=|:|[|{|return")
            && (tokens.reads(end, ")|,|]|}|;") || tokens.starts_line(end));
        match path {
            "eval" | "exec" if self.language == Language::Python => tokens.follows(start, "map ("),
            "eval" => is_value && self.language == Language::JavaScript,
            "Function" => tokens.follows(start, "Reflect . construct|apply ("),
            // These are also types.
            "subprocess.Popen" | "exec.Cmd" | "vm.Script" | "Deno.Command" => false,
            _ => is_value && path.contains('.'),
        }
    }
}
