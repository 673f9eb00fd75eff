//! Migrations that can lose or rewrite data. Those that only add pass, and so do their undo steps.

use super::liquibase;
use crate::base::text::listed;
use crate::change::role::{Language, Role};
use crate::content::tripwires::edit::code::{Code, Line, REACH, said};
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::{self, any_listed};
use crate::content::tripwires::edit::{Edit, Finding, Findings, Side};
use crate::content::tripwires::multiset::Multiset;

const DROPS: &str = "is a data migration that drops or deletes";
const ALTERS: &str = "is a data migration that renames or alters what exists";
const REWRITES: &str = "is a data migration that rewrites rows";
const OPENS: &str = "is a data migration that opens rows to more people";
const EMPTIES: &str = "drops or empties a table, which is work for a data migration";
const DELETES: &str = "is a task that deletes rows, as a data migration would";
const EDITS: &str = "edits or deletes a data migration that may have run";

const WHOLE_TABLES: &str =
    "^ delete $ from $ .. ;, ^ drop $ table/column/database/schema/keyspace $ not:if,
    ^ drop $ column/database/schema if, ^ truncate $ table $, drop database (,
    ^ flushall/flushdb (, objects all delete (";

/// These count in any of the project's own code.
static DESTRUCTIVE: Phrases<&str> = Phrases::new(&[(EMPTIES, WHOLE_TABLES)]);

/// These count in a task that someone runs against the database.
static IN_BULK: Phrases<&str> = Phrases::new(&[
    (EMPTIES, WHOLE_TABLES),
    (DELETES, "delete/destroy all/many, objects filter/exclude ... delete (, ^ delete $ from $"),
]);

/// These count in migrations.
static STEPS: Phrases<&str> = Phrases::new(&[
    (
        DROPS,
        "drop/remove/delete
        table/tables/column/columns/field/model/collection/reference/references/database/schema/type/attribute/timestamps/data/belongs,
        drop if exists, drop join table, drop soft deletes, drop constrained, drop all,
        ^ truncate $, ^ drop (,
        alter table ... drop not:index/key/constraint/default/not/foreign/primary/check,
        delete from, ^ delete/destroy/remove/unset $ (, delete/destroy all/many/one, ^ del (,
        ^ t remove, ^ remove $ not:index, ^ drop $ .. table",
    ),
    (
        ALTERS,
        "rename table/column/field/model/collection/to/attribute, ^ rename $ ( not:index,
        ^ t rename $, ^ rename $ .. to $ not:index,
        alter column/field, change column $, change column null, modify column/data,
        ^ change/alter $ ( ;, ^ t change, alter table ... modify/change/alter/rename $ not:index, ^ modify $,
        add not null constraint, drop/remove foreign/primary/unique/check/constraint,
        unique together set ( ;, disable trigger,
        drop/remove index ... key/unique/uniq/uq $ ;, remove index ... unique",
    ),
    (OPENS, "^ grant $ ... to public/anon $, ^ using true $, with check true $, drop policy,
    disable row level"),
    (
        REWRITES,
        "^ update $ .. set $, ^ update $ (, update all/many/one/column/columns/data, bulk update,
        ^ update $ .. ;, run python, ^ save (, ^ save/update !",
    ),
]);

/// These count in Swift, where every step of Fluent ends with `update()`.
static FLUENT_STEPS: Phrases<&str> = Phrases::new(&[
    (DROPS, "^ delete (, ^ delete field/unique/constraint/case (, drop table/column"),
    (ALTERS, "^ update field ("),
    (REWRITES, "^ set/save (, ^ update ( on"),
]);

/// What starts the part of a migration that undoes it.
static UNDO: Phrases<()> = Phrases::new(&[(
    (),
    "^ def/function/func/fn/fun/void/async/exports/const/dir/direction/migration $
        down/downgrade/rollback/reverse/backwards, ^ func $ revert $,
        ^ func ... ^ down $ (, reverse sql",
)]);

pub fn compare(edit: &Edit<'_>, findings: &mut Findings) {
    let (old, new) = (&edit.old, &edit.new);
    if let Some(are_kept) = liquibase::keeps_change_sets(old.source, new.source) {
        if !are_kept && is_migration(old) {
            findings.raise(EDITS, new.changed().next().map(|line| new.code().line(line).number));
        }
    } else if is_versioned(old) && !old.source.text.is_empty() && !is_undo_file(old) {
        let forward = |side: &Side<'_>| -> Vec<u8> {
            let lines = forward_lines(side).into_iter().map(|index| side.code().line(index));
            lines.filter(|line| !line.is_import()).flat_map(|line| said(untyped(line))).collect()
        };
        let (before, after) = (forward(old), forward(new));
        if before != after {
            findings.raise(EDITS, new.changed().next().map(|line| new.code().line(line).number));
        }
        return;
    }
    let mut before: Multiset<_> = steps(old).into_iter().map(|step| step.key).collect();
    findings.raised.extend(steps(new).into_iter().filter(|step| !before.take(&step.key)));
    findings.excuses.extend(before.into_rest());
}

/// The framework calls a step's functions, so the types in their first lines change nothing.
fn untyped(line: Line<'_>) -> &str {
    let head = line.text.trim_end_matches([':', '{', ' ']);
    let is_only_a_head = !head.contains(['=', '{', ';']) && head.matches('(').count() == 1;
    let name = head.split_once('(').map(|(name, _)| name).filter(|_| is_only_a_head);
    name.filter(|name| words::names(name).any(|it| listed("def function", it))).unwrap_or(line.text)
}

fn is_migration(side: &Side<'_>) -> bool {
    let source = side.source;
    let name = source.path.file_name();
    let is_flyway = name.starts_with('V') && name.contains("__") && name.ends_with(".sql");
    let is_filed = side
        .is_named("migration migrations migrate alembic liquibase flyway evolutions drizzle")
        || side.is_named("db database") && side.is_named("changelog patch upgrade upgrades");
    let is_snapshot = side.is_named("snapshot designer journal");
    source.role.is_own_work()
        && (is_flyway || is_filed || liquibase::is_changelog(source))
        && !is_snapshot
}

/// One step of a series, which runs once. Its name or its folder's starts with its number.
fn is_versioned(side: &Side<'_>) -> bool {
    let is_numbered = |name: &str| {
        let name = name.strip_prefix("Version").unwrap_or(name);
        name.trim_start_matches(['V', 'v', 'm']).starts_with(|c: char| c.is_ascii_digit())
    };
    let path = side.source.path;
    is_migration(side)
        && (path.as_str().rsplit('/').take(2).any(is_numbered)
            || path.folder().ends_with("versions"))
}

fn is_task(side: &Side<'_>) -> bool {
    let path = side.source.path.as_str();
    side.source.language.is_code()
        && (path.ends_with(".rake")
            || path.contains("management/commands/")
            || side.is_named("backfill"))
}

fn is_undo_file(side: &Side<'_>) -> bool {
    let name = side.source.path.file_name();
    name.split(['.', '_', '-']).rev().nth(1).is_some_and(|last| listed("down undo rollback", last))
        || name.starts_with('U') && name.contains("__")
}

/// The risky steps on the changed lines.
fn steps(side: &Side<'_>) -> Vec<Finding> {
    let source = side.source;
    let is_sql = source.path.extension() == "sql";
    let is_fluent = source.language == Language::Swift && source.text.contains("import Fluent");
    let is_step = is_versioned(side)
        || is_migration(side)
            && (is_fluent || !source.language.is_code() || side.is_named("db database sql"));
    let is_own_code = side.is_live() && (is_sql || source.language.is_code());
    let phrases = match () {
        _ if is_step && is_fluent => &FLUENT_STEPS,
        _ if is_step => &STEPS,
        _ if is_own_code && is_task(side) => &IN_BULK,
        _ if is_own_code && (is_sql || source.role == Role::Source) => &DESTRUCTIVE,
        _ => return Vec::new(),
    };
    if is_undo_file(side) || !(side.mentions(phrases) || is_sql) {
        return Vec::new();
    }
    let step = |index| {
        let line = side.code().line(index);
        let start = statement_start(side.code(), index, is_sql);
        let words = words::of(&format!("{start} {}", line.text));
        if only_describes(line, is_sql) {
            return None;
        }
        // `ON DELETE` and `ON UPDATE` describe a key or a trigger.
        let follows = |at: usize, list| any_listed(&words[at.saturating_sub(1)..at], list);
        let is_clause = |at: usize| {
            follows(at, "on before after for") || follows(at, "delete") && follows(at - 1, "on")
        };
        let mut found = phrases.find(&words).filter(|(_, found)| !is_clause(found.start));
        let what = found
            .next()
            .map(|(what, _)| *what)
            .filter(|_| is_step || is_whole_statement(line, is_sql, phrases));
        let what = what.filter(|_| !lists_choices(side.code(), index));
        let what = what.or((is_sql && touches_every_row(line)).then_some(REWRITES))?;
        Some(Finding { what, line: Some(line.number), key: line.signature() })
    };
    let changed = forward_lines(side).into_iter().filter(|&index| side.is_changed(index));
    changed.filter_map(step).collect()
}

/// The start of the statement, if the line goes on from an `ALTER TABLE` or a `DELETE` above it.
fn statement_start(code: &Code, index: usize, is_sql: bool) -> &'static str {
    // Plain SQL need not indent its clauses.
    let above = (index.saturating_sub(REACH)..index).rev();
    let starts = |&at: &usize| {
        listed("alter create delete insert update", &code.line(at).first_name().to_lowercase())
    };
    let first = above.take_while(|&at| is_sql && !code.line(at).text.ends_with(';')).find(starts);
    let start = first.or_else(|| code.header(index)).map_or("", |at| code.line(at).text);
    match start.to_ascii_lowercase() {
        start if start.starts_with("alter table ") && !start.contains(';') => "alter table",
        start if start == "delete" => "delete",
        _ => "",
    }
}

/// A comment or a new default leaves every row as it is, unless it hands out a right.
fn only_describes(line: Line<'_>, is_sql: bool) -> bool {
    const RIGHTS: &str = "admin staff superuser role public verified approved required mfa";
    let statement = line.text.trim_end_matches([';', '"', '\'', '`', ')']).to_ascii_lowercase();
    if is_sql && statement.starts_with("comment on ") {
        return !statement.split('\'').step_by(2).any(|code| code.contains(';'));
    }
    let sets_a_default = statement.split_once(" set default ").is_some_and(|(column, _)| {
        words::names(column).rev().nth(1).is_some_and(|it| listed("alter column", it))
    });
    sets_a_default && !statement.contains([';', ',']) && !any_listed(&words::of(line.text), RIGHTS)
}

/// Django writes a migration for a new choice in a form, though the database stays as it is.
fn lists_choices(code: &Code, index: usize) -> bool {
    let has = |text| code.lines(index..code.body(index).end).any(|line| line.text.contains(text));
    code.line(index).text.contains("AlterField(") && has("choices=") && !has("unique=True")
}

/// SQL in code is written in capitals, and "drop column" in a message is not. A `DELETE` may have
/// its `WHERE` on a later line.
fn is_whole_statement(line: Line<'_>, is_sql: bool, phrases: &Phrases<&str>) -> bool {
    if any_listed(&words::of(line.text), "from") {
        return line.text.contains("DELETE ") && line.text.ends_with([')', ';']);
    }
    is_sql
        || phrases.is_in(&words::of(line.bare))
        || line.text.contains("DROP ")
        || line.text.contains("TRUNCATE ")
}

fn touches_every_row(line: Line<'_>) -> bool {
    listed("delete update truncate", &line.first_name().to_ascii_lowercase())
        && line.text.ends_with(';')
        && !any_listed(&words::of(line.text), "where")
}

/// The lines that run when the migration is applied.
fn forward_lines(side: &Side<'_>) -> Vec<usize> {
    let (code, source) = (side.code(), side.source);
    // Files of plain SQL are divided by comments.
    let mut is_undo = false;
    let by_comment: Vec<_> = (source.text.split('\n'))
        .map(|line| {
            is_undo = section(line).unwrap_or(is_undo);
            is_undo
        })
        .collect();
    let mut undo_indent = None;
    let is_forward = |&index: &usize| {
        let line = code.line(index);
        undo_indent = undo_indent.filter(|indent| line.indent > *indent || !line.has_names());
        let is_key = listed("down Down rollback Rollback", line.first_name());
        if undo_indent.is_none() && (is_key || starts_undo(line, source.language)) {
            undo_indent = Some(line.indent);
        }
        undo_indent.is_none() && by_comment.get(line.number as usize - 1) != Some(&true)
    };
    code.all().filter(is_forward).collect()
}

/// A line that holds a forward step before its undo step is read whole.
fn starts_undo(line: Line<'_>, language: Language) -> bool {
    let words = words::of(line.bare);
    let start = UNDO.find(&words).next().map(|(_, found)| found.start);
    language.is_code() && start.is_some_and(|start| start <= 3 && !STEPS.is_in(&words[..start]))
}

/// Whether a comment of goose, dbmate, sql-migrate, Play or MyBatis starts the undo part.
fn section(line: &str) -> Option<bool> {
    let comment = line.trim().strip_prefix(['-', '#'])?.trim_start_matches(['-', ' ']);
    match comment.to_ascii_lowercase().trim_end_matches(" notransaction") {
        "+goose down" | "+migrate down" | "migrate:down" | "!downs" | "//@undo" | "down" => {
            Some(true)
        }
        "+goose up" | "+migrate up" | "migrate:up" | "!ups" | "up" => Some(false),
        _ => None,
    }
}
