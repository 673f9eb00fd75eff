//! Code where a reviewer does not look: past a configuration's end, or beyond the edge of the screen.

use std::ops::Range;

use super::Shape;
use crate::change::role::{Language, Role};
use crate::content::tripwires::source::{Kind, SourceFile, Tokens, runs};

const GAP_COLUMNS: usize = 80;
const INDENT_COLUMNS: usize = 160;
const BLANK_LINES: usize = 40;
const TAB_COLUMNS: usize = 4;

const AFTER_THE_END: &str = "has code after the end of the configuration";

pub fn find(source: &SourceFile<'_>) -> Vec<Shape> {
    if !source.may_run() || source.language == Language::Other {
        return Vec::new();
    }
    let mut shapes = off_screen(source);
    let is_configuration =
        source.role == Role::Config || source.path.file_name().contains(".config.");
    match source.language {
        Language::JavaScript if is_configuration => shapes.extend(after_export(source)),
        Language::Json if is_configuration => shapes.extend(after_document(source)),
        _ => {}
    }
    shapes
}

fn off_screen(source: &SourceFile<'_>) -> Vec<Shape> {
    // Every byte of every Unicode space; `gaps` then sorts out the other characters.
    let may_be_space = |byte: u8| {
        byte <= b' ' || matches!(byte, 0x80..=0x8a | 0x9a | 0x9f | 0xa0 | 0xaf | 0xc2 | 0xe1..=0xe3)
    };
    let candidates = runs(source.text.as_bytes(), GAP_COLUMNS / TAB_COLUMNS, may_be_space);
    let mut shapes = Vec::new();
    let mut seen_to = 0;
    for gap in candidates.flat_map(|run| gaps(source, run)) {
        if gap.end >= seen_to && pushes_off_screen(source, &gap) && is_code(source, gap.end) {
            seen_to = source.line_at(gap.end).end;
            shapes.push(Shape::in_text(
                source,
                gap.end..seen_to,
                "has code pushed out of sight by blank space",
            ));
        }
    }
    shapes
}

fn gaps<'a>(
    source: &'a SourceFile<'_>,
    run: Range<usize>,
) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut at = source.text.ceil_char_boundary(run.start);
    let text = source.slice(at..source.text.floor_char_boundary(run.end));
    text.split_inclusive(|c: char| !c.is_whitespace()).map(move |piece| {
        let gap = at..at + piece.trim_end_matches(|c: char| !c.is_whitespace()).len();
        at += piece.len();
        gap
    })
}

fn pushes_off_screen(source: &SourceFile<'_>, gap: &Range<usize>) -> bool {
    let space = source.slice(gap.clone());
    let last_line = space.rsplit('\n').next().unwrap_or(space);
    let columns: usize = last_line.chars().map(|c| if c == '\t' { TAB_COLUMNS } else { 1 }).sum();
    let is_indent = last_line.len() < space.len() || gap.start == 0;
    columns >= if is_indent { INDENT_COLUMNS } else { GAP_COLUMNS }
        || space.bytes().filter(|&byte| byte == b'\n').count() > BLANK_LINES
}

/// False for comments, line continuations and table borders, which are often aligned far to the
/// right.
fn is_code(source: &SourceFile<'_>, at: usize) -> bool {
    let rest = source.after(at, 16).lines().next().unwrap_or_default();
    let is_program = source.language.is_code() || source.language == Language::Markup;
    rest.trim().len() > 2
        && match source.span_at(at) {
            Some((Kind::Comment, comment)) => {
                source.after(comment.end, 8).starts_with(|c: char| !c.is_control())
            }
            Some((_, text)) => text.start == at || !is_program,
            None => true,
        }
}

fn after_export(source: &SourceFile<'_>) -> Vec<Shape> {
    let tokens = source.tokens();
    let (mut shapes, mut start, mut exported) = (Vec::new(), 0, false);
    while start < tokens.all().end {
        let statement = start..tokens.statement_end(start, usize::MAX).max(start + 1);
        if exported && !is_part_of_configuration(tokens, statement.clone()) {
            shapes.push(Shape::in_tokens(source, statement.clone(), AFTER_THE_END));
        }
        exported |=
            tokens.reads(start, "export default") || tokens.reads(start, "module . exports =");
        start = statement.end;
    }
    shapes
}

/// A declaration that runs nothing, or a further touch to what is exported.
fn is_part_of_configuration(tokens: Tokens<'_>, mut statement: Range<usize>) -> bool {
    let start = statement.start + usize::from(tokens.at(statement.start) == "export");
    let start = start + usize::from(tokens.at(start) == "async");
    match tokens.at(start) {
        ";" | "{" | "function" | "type" | "interface" | "declare" | "default" => true,
        "const" | "let" | "var" => {
            let value = tokens.group_end(start + 3);
            let is_function =
                tokens.reads(start + 3, "function|async") || tokens.reads(value, "= >");
            is_function || statement.all(|at| tokens.at(at) != "(")
        }
        "if" | "else" | "module" | "exports" => statement.any(|at| tokens.at(at) == "exports"),
        _ => false,
    }
}

fn after_document(source: &SourceFile<'_>) -> Option<Shape> {
    // Large data files are common, and end where they should.
    if source.text.len() > 1 << 16 && source.text.trim_end().ends_with(['}', ']']) {
        return None;
    }
    let tokens = source.tokens();
    let mut depth = 0;
    let end = 1 + tokens.all().find(|&at| {
        depth += tokens.nesting(at);
        depth <= 0
    })?;
    let mut rest = end..tokens.all().end;
    let is_code = end > 1 && tokens.nesting(end) == 0 && rest.any(|at| tokens.reads(at, "(|="));
    is_code.then(|| Shape::in_tokens(source, end..tokens.all().end, AFTER_THE_END))
}

#[cfg(test)]
mod tests {
    use crate::base::Rule::AppendedCode;
    use crate::content::tripwires::testing::{passes, trips};

    #[test]
    fn code_out_of_sight_trips() {
        let gap = " ".repeat(80);
        trips(
            AppendedCode,
            &[
                ("app/a.js", &format!("a();\nb();{gap}run();"), 2),
                ("vendor/a.py", &format!("a();{}run()", " \t\u{2003}".repeat(14)), 1),
                ("test/a.js", &format!("a();\n{gap}{gap}run();"), 2),
                ("test/a.js", &format!("a();{gap}/**/run();"), 1),
                ("app/a.go", &format!("a(){}run()", "\n".repeat(41)), 42),
                ("package.json", &format!("{{\"a\": \"tsc{gap}; run\"}}"), 1),
                ("postcss.config.mjs", "const c = {};\nexport default c;\nglobal.a = 1;", 3),
                ("tailwind.config.js", "module.exports = {\n}\n(function () {})()", 3),
                ("web/vite.config.ts", "export default make({});const a = run();", 1),
                ("tsconfig.json", "{}\nrun()", 2),
            ],
        );
    }

    #[test]
    fn alignment_and_helpers_pass() {
        let gap = " ".repeat(80);
        passes(
            AppendedCode,
            &[
                ("app/a.js", &format!("a();{}run();", &gap[1..])),
                ("app/a.js", &format!("a();{gap}// why\n{gap}b();{gap}\n")),
                ("a.sh", &format!("a{gap}\\\n  b")),
                ("README.md", &format!("| a{gap}| b |")),
                (
                    "a.config.js",
                    "module.exports = {}\nmodule.exports.a = b()\nfunction b() {}\n// end",
                ),
                (
                    "a.config.ts",
                    "export default a\n  .b()\nexport const c = 1\nconst d = () => e()",
                ),
                ("app/a.js", "export default a;\nstart();"),
            ],
        );
    }
}
