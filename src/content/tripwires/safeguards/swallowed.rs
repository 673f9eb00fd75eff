//! A call whose errors were heard before the change, and are thrown away after it.

use std::collections::HashSet;
use std::ops::Range;

use crate::base::text::listed;
use crate::change::role::Language;
use crate::content::tripwires::edit::code::{Code, Line, REACH, signature};
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::{self, any_listed, is_in_name, names};
use crate::content::tripwires::edit::{Edit, Finding, Findings, Side};
use crate::content::tripwires::multiset::newly_exposed;
use crate::content::tripwires::source::fingerprint;

/// A new handler is looked for this many lines from the calls that it covers.
const MARGIN: u32 = 24;

/// How many calls of one Go function may lose their check when it stops returning an error.
const MOST_CALLERS: usize = 100;

/// What becomes of the errors of one line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Fate {
    /// They reach the caller.
    Raised,
    /// Something is done about them, or the line cannot fail.
    Handled,
    Logged,
    Ignored,
}

/// Text that throws away the error of the call on its line, and where it does so.
const DISCARDS: [(Language, &[&str]); 6] = [
    (Language::Go, &["_ = ", "_ := "]),
    (Language::Rust, &["let _ = ", ".ok();", ".unwrap_or_default()"]),
    (Language::Swift, &["try? "]),
    (Language::Ruby, &[" rescue nil", " rescue false"]),
    (Language::Shell, &["|| true", "|| :", "|| exit 0"]),
    (Language::PowerShell, &["-ErrorAction SilentlyContinue", "-ErrorAction Ignore"]),
];

static HANDLING: Phrases<()> = Phrases::new(&[(
    (),
    "^ catch/except/rescue/suppress/raise/throw/rethrow $, run catching, return ... err,
    if let err",
)]);

/// To answer a request with one of these is to raise the error.
static REPORTS: Phrases<()> = Phrases::new(&[(
    (),
    "http error (, ^ fail ( ^ w $, respond/write/server error (, internal server error, bad request, status/json/header/string .. 400/500",
)]);

/// Catching only one of these is a decision about one expected case. The rest are still raised.
const EXPECTED: &str = "found exist exists key index import attribute value parse format syntax \
    decode cancel canceled cancelled interrupt interrupted stop timeout empty disposed unique \
    duplicate uri url";

/// Calls that tidy up or look around, and that may fail.
const BEST_EFFORT: &str = "close remove rm rmdir rmtree unlink kill pkill stop cleanup disconnect \
    dispose rollback mkdir grep focus play storage cache unsubscribe cancel abort which chown";

pub fn compare(edit: &Edit<'_>, findings: &mut Findings) {
    let (old, new) = (&edit.old, &edit.new);
    let language = new.source.language;
    if !language.is_code() || old.source.text.is_empty() {
        return;
    }
    let discards = DISCARDS.iter().find(|row| row.0 == language).map_or(&[][..], |row| row.1);

    if language == Language::Go {
        let kept: HashSet<_> = fallible_functions(new).collect();
        let keys = fallible_functions(old).filter(|name| !kept.contains(name)).map(fingerprint);
        findings.excuses.extend(keys.flat_map(|key| std::iter::repeat_n(key, MOST_CALLERS)));
    }
    let may_discard = discards.iter().any(|mark| new.changes_text(mark))
        || language == Language::Go
            && old.changes_text("return ")
            && new.changes_text("return nil");
    if !(may_discard
        || old.mentions(&HANDLING)
        || new.mentions(&HANDLING)
        || old.mentions(&REPORTS))
    {
        return;
    }
    let [before, after] = [old, new].map(|side| calls(side, discards));
    let swallowed = newly_exposed([&before, &after].map(|calls| {
        let unhandled = calls.iter().filter(|(.., fate)| *fate != Fate::Handled);
        unhandled.map(|&(_, call, fate)| (call, fate != Fate::Raised))
    }));
    let mut last = None;
    for (index, call, fate) in after {
        let line = new.code().line(index);
        let what = match fate {
            Fate::Ignored => "ignores an error that used to be raised",
            Fate::Logged if !new.is_view() => "only logs an error that used to be raised",
            _ => continue,
        };
        // In a page, nobody heard the failure of a call that nothing waits for.
        if new.is_view() && !names(line.bare).any(|name| listed("await return", name)) {
            continue;
        }
        if swallowed.contains(&call)
            && !any_listed(&words::of(line.bare), BEST_EFFORT)
            && last.replace(index).is_none_or(|last| index > last + 5)
        {
            let key =
                fingerprint(first_call(line).and_then(|call| names(call).next()).unwrap_or(what));
            findings.raised.push(Finding { what, line: Some(line.number), key });
        }
    }
}

/// The Go functions that return an error, of those whose first line the change touches.
fn fallible_functions<'a>(side: &'a Side<'_>) -> impl Iterator<Item = &'a str> {
    side.changed_lines().filter_map(|line| {
        let signature = line.strip_prefix("func ")?.trim_end_matches([' ', '{', ')']);
        let receiver = signature.split_once(')').filter(|_| signature.starts_with('('));
        let name = names(receiver.map_or(signature, |(_, rest)| rest)).next();
        name.filter(|_| signature.ends_with("error"))
    })
}

/// The line is a call, and nothing takes its result.
fn is_bare_call(code: &Code, index: usize) -> bool {
    let (line, above) = (code.line(index), code.line(index.saturating_sub(1)));
    line.bare.split_once('(').is_some_and(|(callee, _)| !callee.contains([' ', ')', '}']))
        && !above.bare.ends_with(['.', ','])
        && line.bare.ends_with(')')
}

/// Each line that calls something, with the call's fingerprint and the fate of its errors.
fn calls(side: &Side<'_>, discards: &[&str]) -> Vec<(usize, u64, Fate)> {
    let (code, language) = (side.code(), side.source.language);
    let mut fates = vec![None; code.all().len()];
    // An inner handler comes first in the text, and decides unless it raises again.
    for index in side.around_changes(MARGIN + REACH as u32) {
        if let Some((covered, fate)) = handler(code, index, language) {
            let open =
                fates[covered].iter_mut().filter(|it| matches!(it, None | Some(Fate::Raised)));
            open.for_each(|covered| *covered = Some(fate));
        }
    }
    let call = |(index, fate): (usize, Option<Fate>)| {
        let line = code.line(index);
        let discard = discards.iter().find_map(|mark| line.bare.find(mark));
        // What becomes of a chain's result stands at its ends. A link such as `.clone()` cannot fail.
        let is_chained = language == Language::Rust && !line.bare.ends_with("()");
        let ends = is_chained.then(|| ends_of_chain(code, index));
        let ends_have = |mark: &str| ends.iter().flatten().any(|end| end.bare.contains(mark));
        let unhandled = match language {
            Language::Go if is_bare_call(code, index) => Fate::Ignored,
            Language::Go if !line.bare.starts_with("return ") || line.bare.contains("= ") => {
                Fate::Handled
            }
            Language::Rust
                if !["?", ".expect("].iter().any(|it| line.bare.contains(it) || ends_have(it)) =>
            {
                Fate::Handled
            }
            _ => Fate::Raised,
        };
        let is_discarded = discard.is_some() || discards.iter().any(|mark| ends_have(mark));
        let fate = if is_discarded { Fate::Ignored } else { fate.unwrap_or(unhandled) };
        let command = match language {
            Language::Ruby | Language::Shell | Language::PowerShell => {
                line.text.get(..discard.unwrap_or(line.text.len()))
            }
            _ => first_call(line),
        };
        let may_fail = line.has_names() && (!line.is_logging() || line.bare.contains(" | "));
        Some((index, signature(command.filter(|_| may_fail)?), fate))
    };
    side.around_changes(MARGIN).map(|index| (index, fates[index])).filter_map(call).collect()
}

/// The first and the last line of the chain of calls that holds this one.
fn ends_of_chain(code: &Code, index: usize) -> [Line<'_>; 2] {
    const LONGEST: usize = 12;
    let starts = |at: usize| !code.line(at).text.starts_with('.');
    let first = (index.saturating_sub(LONGEST)..=index).rfind(|&at| starts(at));
    let last = (index..index + LONGEST).find(|&at| starts(at + 1));
    [first, last].map(|at| code.line(at.unwrap_or(index)))
}

/// The name and the arguments of the first call on the line.
fn first_call(line: Line<'_>) -> Option<&str> {
    const KEYWORDS: &str = "if for while switch catch try function func return suppress Err";
    let (start, open) = line.bare.match_indices('(').find_map(|(open, _)| {
        let before = &line.bare[..open];
        let name =
            &before[before.trim_end_matches(|c| u8::try_from(c).is_ok_and(is_in_name)).len()..];
        (!name.is_empty() && !listed(KEYWORDS, name)).then_some((open - name.len(), open))
    })?;
    let end = line.bare[open..].find(')').map_or(line.bare.len(), |close| open + close);
    line.text.get(start..end)
}

/// If the line starts a handler of errors: the lines that it covers, and what it does.
fn handler(code: &Code, index: usize, language: Language) -> Option<(Range<usize>, Fate)> {
    let line = code.line(index);
    if line.bare.contains("runCatching {") {
        return Some(run_catching(code, index));
    } else if line.bare.starts_with("if let Err(") {
        return Some((index..index + 1, fate_in(code.lines(code.body(index)))));
    }
    if !["catch", "except", "rescue", "suppress(", "err != nil"]
        .iter()
        .any(|it| line.bare.contains(it))
    {
        return None;
    }
    let earlier = |opens: &dyn Fn(Line<'_>) -> bool| {
        let is_opener =
            |it: Line<'_>| it.indent < line.indent || it.indent == line.indent && opens(it);
        (index.saturating_sub(REACH)..index).rev().find(|&at| is_opener(code.line(at)))
    };
    if line.first_name() == "with" && line.bare.contains("suppress(") {
        let is_expected = any_listed(&words::of(line.bare), EXPECTED);
        return Some((code.body(index), if is_expected { Fate::Raised } else { Fate::Ignored }));
    }
    let (covered, clause) = if language == Language::Go {
        let (call, clause) = line.text.split_once("err != nil")?;
        let start = if call.contains('(') { index } else { index.checked_sub(1)? };
        (start..start + 1, clause)
    } else if let Some((call, clause)) = line.text.split_once(".catch(") {
        let starts_here = call.contains('(') || names(call).next().is_some();
        let start = if starts_here { index } else { earlier(&|it| it.text.contains('('))? };
        (start..start + 1, clause)
    } else if listed("catch except rescue", line.first_name()) {
        let opener =
            earlier(&|it| it.has_names() && !listed("catch except rescue", it.first_name()))?;
        (opener + usize::from(!code.line(opener).text.starts_with("try {"))..index, line.text)
    } else {
        (index..index + 1, line.text.split_once("} catch")?.1)
    };
    let opens_body = if language == Language::Python { ":" } else { "{" };
    let split = clause.split_once(opens_body).or_else(|| clause.split_once("=>"));
    let (caught, inline) = split.filter(|_| language != Language::Ruby).unwrap_or((clause, ""));
    let is_named_handler = split.is_none() && line.text.contains(".catch(");
    let is_logger = || Line { text: clause, ..line }.is_logging();
    if is_named_handler && line.bare.contains("await ") && is_logger() {
        return Some((covered, Fate::Logged));
    } else if is_named_handler {
        return Some((covered, Fate::Handled));
    } else if any_listed(&words::of(caught), EXPECTED) {
        return Some((covered, Fate::Raised));
    }
    let inline = Line { text: inline.trim(), bare: inline.trim(), ..line };
    Some((covered, fate_in(std::iter::once(inline).chain(code.lines(code.body(index))))))
}

/// Kotlin puts the error in a result, and what is chained to that decides.
fn run_catching(code: &Code, index: usize) -> (Range<usize>, Fate) {
    let line = code.line(index);
    let last = if line.text.ends_with('{') { code.body(index).end } else { index };
    let first_link = code.line(last).text.split_once('}').map_or("", |(_, rest)| rest);
    let links = (code.lines(last + 1..last + REACH))
        .take_while(|next| next.indent > line.indent || next.text.starts_with('.'));
    let chain = std::iter::once(Line { text: first_link, ..line }).chain(links).map(|link| {
        let text = link.text.trim_start_matches(".onFailure {");
        Line { text, bare: text, ..link }
    });
    let is_result_used = line.first_name() != "runCatching" && first_link != ".getOrNull()";
    (index..last + 1, if is_result_used { Fate::Handled } else { fate_in(chain) })
}

fn fate_in<'a>(body: impl Iterator<Item = Line<'a>>) -> Fate {
    const NOTHING: &str =
        "pass continue return nil null None undefined false False true True void 0 ok getOrNull";
    const SUCCESS: &str = "return 200 204 ok OK success true True status status_code jsonify \
        JsonResponse HttpResponse Response";
    const RAISES: &str = "raise throw rethrow panic reject exit fatal fatalf";
    let (mut fate, mut log_indent) = (Fate::Ignored, None);
    for line in body {
        let is_in_log_call = log_indent.is_some_and(|indent| line.indent > indent);
        let words = words::of(line.bare);
        let returns_error = line.first_name() == "return" && any_listed(&words, "err errorf");
        if returns_error || any_listed(&words, RAISES) || REPORTS.is_in(&words) {
            return Fate::Raised;
        } else if line.is_logging() && fate != Fate::Handled {
            (fate, log_indent) = (Fate::Logged, Some(line.indent));
        } else if !is_in_log_call
            && !names(line.text).all(|name| listed(SUCCESS, name))
            && !names(line.text).all(|name| listed(NOTHING, name) || name == "end")
        {
            fate = Fate::Handled;
        }
    }
    fate
}
