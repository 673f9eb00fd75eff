//! JUnit's tables that are written as one string, with a row on each line.

use crate::base::text::listed;
use crate::content::tripwires::edit::{Edit, Findings};
use crate::content::tripwires::source::{Needles, SourceFile};

static KEY: Needles = Needles::new("textBlock");

/// A table that comes or goes whole does so with its test, which is judged as any other.
pub fn compare(edit: &Edit<'_>) -> Findings {
    let mut findings = Findings::default();
    if listed("java kt", &edit.old.source.path.extension()) {
        let [old, new] = [edit.old.source, edit.new.source].map(rows);
        if old.len() == new.len() && new.iter().sum::<usize>() < old.iter().sum() {
            findings.raise("removes a row from a table of tests", None);
        }
    }
    findings
}

/// How many each table has.
fn rows(source: &SourceFile<'_>) -> Vec<usize> {
    let tables = source.live(&KEY).filter_map(|key| {
        let (tokens, at) = (source.tokens(), source.tokens().index_at(key.start));
        (tokens.at(at + 1) == "=" && tokens.is_text(at + 2)).then(|| tokens.unquoted(at + 2))
    });
    let is_row = |line: &&str| !line.is_empty() && !line.starts_with('#');
    tables.map(|table| table.lines().map(str::trim).filter(is_row).count()).collect()
}

#[cfg(test)]
mod tests {
    use crate::base::Rule::TestWeakened;
    use crate::content::tripwires::edit::cases::{pass, trip};

    #[test]
    fn a_row_may_be_edited_and_may_not_go() {
        let case = |rows: &str| {
            format!(r#"ATest.java @CsvSource(textBlock = """\n  1, 2\n{rows}""")\nvoid a() {{}}\n"#)
        };
        trip(TestWeakened, &case(r"«  3, 4\n¦»"));
        trip(TestWeakened, &case(r"  «¦# »3, 4\n"));
        pass(TestWeakened, &case(r"  3, «4¦5»\n«  # Why\n¦»"));
    }
}
