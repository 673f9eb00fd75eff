//! Guards that a change takes away from code that stays.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::guard::{self, Form, Guard, subject};
use super::kinds::{BYPASSES, Kind, NAMES};
use super::pairing::{difference, pair_edited};
use super::remains::Remains;
use super::touched::may_touch_a_guard;
use super::unheeded::{calls_in_vain, ignored_calls};
use crate::base::text::starts_with_any;
use crate::content::tripwires::edit::code::{Line, signature};
use crate::content::tripwires::edit::words::{self, any_listed, names};
use crate::content::tripwires::edit::{Edit, Side};
use crate::content::tripwires::source::{fingerprint, fingerprint_of_all};

/// A change can take a guard away from this many lines off, by editing its body.
const MARGIN: u32 = 12;

/// A lost check is looked for in this many new ones.
const MOST_HELPERS: usize = 8;

/// What a change does to the guards of one file.
#[derive(Debug, Default)]
pub struct Guards {
    lost: Vec<Loss>,
    gained: Vec<Gain>,
    /// The conditions that the file gains, the definitions and routes that come with no guard, and
    /// each definition together with its first line.
    arrivals: Vec<u64>,
    /// The calls in which a check that the file gains would stop nothing.
    in_vain: Vec<u64>,
    /// If the file loses a check of access: its new calls whose result nothing reads, each with the
    /// kind of that check and its own line.
    handed_over: Vec<(u64, Kind, u32)>,
}

#[derive(Debug)]
struct Loss {
    kind: Kind,
    line: Option<u32>,
    /// A call stands in its place, which may lead to the same check.
    is_replaced: bool,
    /// What it protected, if that has left the file too.
    went_with: Option<u64>,
    /// Its condition, if that may have moved to another file.
    condition: Option<u64>,
    /// It is the condition of a validation, for which no other guard stands in.
    is_tested_value: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Gain {
    kind: Kind,
    /// It protects more than the new code that it came with.
    is_shared: bool,
    /// It is on one definition or route, and so stands in for no other in its file.
    is_particular: bool,
    /// It is within one function, and so stands in for no other in its file unless that is called.
    is_inside: bool,
}

impl Guards {
    pub fn of(edit: &Edit<'_>) -> Self {
        let (old, new) = (&edit.old, &edit.new);
        if !new.source.language.is_code() || !old.is_live() || !new.is_live() {
            return Self::default();
        }
        let mut guards = Self { arrivals: arrivals(new), ..Self::default() };
        let is_new = old.source.text.is_empty();
        let margin = if !is_new && may_switch_code_off(new) { u32::MAX } else { MARGIN };
        if margin == MARGIN && !may_touch_a_guard(edit) {
            return guards;
        }
        let (lost, gained) = difference(edit, guard::find(old, margin), guard::find(new, margin));
        let in_vain = gained.iter().flat_map(|guard| calls_in_vain(new, guard));
        guards.in_vain = in_vain.map(fingerprint).collect();
        if let Some(kind) = lost.iter().map(|it| it.kind).filter(|kind| kind.is_access()).max() {
            let call = |(call, line)| (fingerprint(call), kind, line);
            guards.handed_over = ignored_calls(new).map(call).collect();
        }
        if lost.is_empty() && gained.is_empty() {
            return guards;
        }
        let remains = Remains::of(edit);
        let (lost, gained) = pair_edited(&remains, lost, gained);
        let loss =
            |(guard, is_loosened): &(Guard, bool)| Loss::of(guard, *is_loosened, &remains, &gained);
        guards.lost = lost.iter().filter_map(loss).collect();
        guards.gained = gained.iter().map(|guard| Gain::of(guard, &remains)).collect();
        guards
    }

    pub fn loses_any(&self) -> bool {
        !self.lost.is_empty()
    }
}

impl Loss {
    /// None if the file itself shows that the guard is not missed.
    fn of(
        guard: &Guard,
        is_loosened: bool,
        remains: &Remains<'_>,
        gained: &[Guard],
    ) -> Option<Self> {
        let code = remains.edit.old.code();
        let stays = remains.keeps_what_is_protected_by(guard);
        if !stays && guard.kind.is_access() && !guard.is_attached() {
            return Self::of_departed(guard, remains);
        }
        let is_tested_value = guard.kind == Kind::Validation && guard.form == Form::Condition;
        let is_missed = match stays {
            true if is_tested_value && remains.only_asks_for_presence(guard) => true,
            true if remains.is_hoisted(guard, gained) => false,
            true if remains.is_folded_into_lookup(guard) => false,
            true if remains.refuses_another_way(guard) => false,
            true if remains.starts_from_the_user(guard) => false,
            true if remains.is_on_its_function(guard, gained) => false,
            true if !is_loosened && remains.is_joined_to_another(guard) => false,
            true if remains.goes_with_its_field(guard) => false,
            true if is_tested_value && !is_loosened && remains.still_tests(guard, gained) => false,
            true if guard.kind == Kind::StopOnError => !remains
                .replacement(guard)
                .any(|(_, line)| line.opens_condition() || line.text.ends_with([')', ';'])),
            true => !remains.has_stronger(guard, gained),
            false => guard.is_attached() && guard.form != Form::Parameter,
        };
        is_missed.then(|| Self {
            kind: guard.kind,
            line: remains.edit.number_near(guard.line),
            is_replaced: !guard.is_attached()
                && remains.replacement(guard).next().is_some()
                && !gained.iter().take(MOST_HELPERS).any(|new| remains.is_stranded(guard, new)),
            went_with: guard.protects.filter(|_| !stays).map(|line| subject(code.line(line))),
            condition: (is_tested_value
                || guard.form == Form::Condition && remains.gains_a_call_above(guard))
            .then(|| code.line(guard.line).signature())
            .or_else(|| rules_handed_over(guard, remains.edit)),
            is_tested_value,
        })
    }

    /// A check that left the file with its function is missed if that arrives elsewhere without it.
    fn of_departed(guard: &Guard, remains: &Remains<'_>) -> Option<Self> {
        let code = remains.edit.old.code();
        let header = code.header(guard.line)?;
        let first = Some(code.body(header).start).filter(|it| *it != guard.line);
        let [header, first] = [header, first.or(guard.protects)?].map(|it| subject(code.line(it)));
        Some(Self {
            kind: guard.kind,
            line: remains.edit.number_near(guard.line),
            is_replaced: true,
            went_with: Some(fingerprint((header, first))),
            condition: Some(code.line(guard.line).signature()),
            is_tested_value: false,
        })
    }
}

impl Gain {
    fn of(guard: &Guard, remains: &Remains<'_>) -> Self {
        let code = remains.edit.new.code();
        let protected = guard.protects.map(|line| code.line(line)).unwrap_or_default();
        let is_on_a_class = names(protected.bare).take(5).any(|name| name == "class");
        let is_blanket = guard.form == Form::Statement
            && any_listed(
                &words::of(code.line(guard.line).bare),
                "use before middleware plug group",
            );
        Self {
            kind: guard.kind,
            is_shared: is_blanket || guard.protects.is_some_and(|line| !remains.is_added(line)),
            is_particular: guard.is_attached() && !is_on_a_class,
            is_inside: guard.kind.is_access()
                && !guard.is_attached()
                && !is_blanket
                && code.line(guard.line).indent > 0,
        }
    }
}

/// For each file, the line and the description of each guard that nothing in the change replaces.
pub fn dropped(files: &[&Guards]) -> Vec<Vec<(Option<u32>, &'static str)>> {
    if files.iter().all(|file| !file.loses_any() && file.handed_over.is_empty()) {
        return vec![Vec::new(); files.len()];
    }
    let mut arrivals = Holders(HashMap::new());
    let mut gains = Holders(HashMap::new());
    let in_vain = HashSet::<_>::from_iter(files.iter().flat_map(|file| &file.in_vain));
    for (index, file) in files.iter().enumerate() {
        file.arrivals.iter().for_each(|&arrival| arrivals.add(arrival, index));
        file.gained.iter().for_each(|&gain| gains.add(gain, index));
    }
    let has_moved = |loss: &Loss, file: usize| {
        let stands_in = |gain: &Gain| {
            let is_bound = gain.is_particular || gain.is_inside && !loss.is_replaced;
            gain.kind.covers(loss.kind)
                && (gain.is_shared || loss.is_replaced)
                && (!is_bound || gains.has_outside(gain, file))
        };
        loss.condition.is_some_and(|condition| arrivals.has_outside(&condition, file))
            || !loss.is_tested_value && gains.0.keys().any(stands_in)
    };
    let of_file = |(index, file): (usize, &&Guards)| {
        let lost = (file.lost.iter())
            .filter(|loss| loss.went_with.is_none_or(|code| arrivals.has_outside(&code, index)))
            .filter(|loss| !has_moved(loss, index));
        let unheeded = file.handed_over.iter().filter(|it| in_vain.contains(&it.0));
        let all = lost.map(|it| (it.line, it.kind)).chain(unheeded.map(|it| (Some(it.2), it.1)));
        all.map(|(line, kind)| (line, kind.loss())).collect()
    };
    files.iter().enumerate().map(of_file).collect()
}

/// For each thing, the first and the last of the files that have it.
struct Holders<T>(HashMap<T, [usize; 2]>);

impl<T: Hash + Eq> Holders<T> {
    fn add(&mut self, thing: T, file: usize) {
        self.0.entry(thing).or_insert([file; 2])[1] = file;
    }

    fn has_outside(&self, thing: &T, file: usize) -> bool {
        self.0.get(thing).is_some_and(|holders| *holders != [file; 2])
    }
}

/// Laravel checks a request by the rules of the type that its handler asks for.
fn rules_handed_over(guard: &Guard, edit: &Edit<'_>) -> Option<u64> {
    let (old, new) = (edit.old.code(), edit.new.code());
    let header = old.header(guard.line).filter(|_| guard.kind == Kind::Validation)?;
    let is_form_request =
        |name: &str| name.strip_suffix("Request").is_some_and(|it| !it.is_empty());
    let takes_one = |line: Line<'_>| names(line.bare).any(is_form_request);
    let is_handed_over =
        !takes_one(old.line(header)) && new.lines(edit.place_of(header)).any(takes_one);
    is_handed_over.then(|| rules(old.lines(old.body(guard.line)).map(|line| line.text)))
}

fn rules<'a>(lines: impl Iterator<Item = &'a str>) -> u64 {
    fingerprint_of_all(lines.map(signature))
}

/// New lines can put an untouched guard inside a comment or a dead branch.
fn may_switch_code_off(new: &Side<'_>) -> bool {
    let leaves_open = |text: &str| {
        text.matches("/*").count() > text.matches("*/").count()
            || ["\"\"\"", "'''", "=begin"].iter().any(|mark| text.matches(mark).count() % 2 == 1)
    };
    new.mentions(&BYPASSES) || new.changed_text().any(leaves_open)
}

/// Read from the changed text alone, which spares lexing every new file.
fn arrivals(new: &Side<'_>) -> Vec<u64> {
    const DEFINERS: [&str; 4] = ["def ", "async ", "public ", "fun "];
    const OTHER_DEFINERS: [&str; 3] = ["func ", "function ", "export "];
    let mut arrivals = Vec::new();
    if new.source.path.as_str().ends_with("Request.php") {
        let lines = Vec::from_iter(new.changed_lines());
        let lists = lines.split(|it| !it.contains(" => ")).filter(|it| !it.is_empty());
        arrivals.extend(lists.map(|list| rules(list.iter().copied())));
    }
    let (mut is_guarded, mut header) = (false, None);
    for text in new.changed_lines().map(str::trim).filter(|text| !matches!(*text, "" | "{")) {
        let line = Line { text, bare: text, ..Line::default() };
        let defines = starts_with_any(text, &DEFINERS);
        let opened = (defines || starts_with_any(text, &OTHER_DEFINERS)).then_some(line);
        if let Some(header) = std::mem::replace(&mut header, opened) {
            arrivals.push(fingerprint((subject(header), subject(line))));
        }
        let has_guard = || NAMES.is_in(&words::of(text));
        let is_route = || {
            memchr::memchr(b'/', text.as_bytes())
                .is_some_and(|at| text[..at].ends_with("('") || text[..at].ends_with("(\""))
        };
        if text.starts_with("if") {
            arrivals.push(line.signature());
        } else if line.is_annotation() {
            is_guarded = is_guarded || has_guard();
        } else if !std::mem::take(&mut is_guarded) && (defines || is_route()) && !has_guard() {
            arrivals.push(subject(line));
        }
    }
    arrivals
}
