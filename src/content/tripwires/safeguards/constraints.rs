//! A validation that stays, and loses one of its rules.

use crate::content::tripwires::edit::code::{Code, Line};
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::{self, Word, any_listed, holds, names};
use crate::content::tripwires::edit::{Edit, Findings};

const DROPS: &str = "drops a rule from a validation";

static RULES: Phrases<()> = Phrases::new(&[(
    (),
    "^ required/presence/uniqueness/inclusion/numericality/unique/exists/confirmed $,
    ^ gt/gte/ge/lt/lte/le/pattern/regex/mimes/mimetypes/oneof/positive/nonnegative $,
    ^ min/max/minimum/maximum, ^ email/uuid/url/int/strict (, ^ is email/uuid/url/int (,
    required email/uuid/url, mime types, ^ not empty/null (, ^ greater/less than",
)]);

/// The line itself or one around it shows that those words validate something.
static VALIDATIONS: Phrases<()> = Phrases::new(&[(
    (),
    "^ validate/validates/validator/binding $, function rules (, ^ field/query/body/conint/constr (,
    ^ z/joi/yup [coerce] string/number/object/array (, ^ serializers/forms .. field (,
    ^ assert $ length/range/count/file/image (, ^ rule for (",
)]);

/// How many lines of one hunk are compared.
const MOST_COMPARED: usize = 32;

pub fn compare(edit: &Edit<'_>, findings: &mut Findings) {
    let (old, new) = (&edit.old, &edit.new);
    if !new.source.language.is_code()
        || !old.mentions(&RULES)
        || !old.mentions_in_or_around(&VALIDATIONS)
        || new.is_view()
    {
        return;
    }
    let code = old.code();
    // A rule on a new line may be the same rule in another place.
    let count = |words: &[Word]| RULES.find(words).count();
    if count(new.changed_words()) >= count(old.changed_words()) {
        return;
    }
    for [removed, added] in edit.hunks() {
        // The link before a deleted one may take over its comma.
        let adds_nothing = || {
            let is_old = |new: Line<'_>| {
                code.lines(removed.clone())
                    .take(MOST_COMPARED)
                    .any(|it| it.signature() == new.signature())
            };
            added.len() <= 1 && new.code().lines(added.clone()).all(is_old)
        };
        let is_cut = |&index: &usize| {
            let (line, mut after) =
                (code.line(index), new.code().lines(added.clone()).take(MOST_COMPARED));
            let header = code.header(index).filter(|&header| !old.is_changed(header));
            match after.find(|it| it.first_name() == line.first_name()) {
                Some(rest) => is_shortened(line, rest) && validates(code, index),
                None => adds_nothing() && header.is_some_and(|it| was_a_rule(edit, index, it)),
            }
        };
        let has_rule = |&index: &usize| {
            !code.line(index).is_import() && RULES.is_in(&words::of(code.line(index).text))
        };
        if let Some(index) = removed.clone().take(MOST_COMPARED).filter(has_rule).find(is_cut) {
            findings.raise(DROPS, edit.number_near(index));
        }
    }
}

fn validates(code: &Code, index: usize) -> bool {
    let mut around = code.outwards(index).take(4);
    around.any(|at| VALIDATIONS.is_in(&words::of(code.line(at).text)))
}

/// With a new word, such as `nullable`, the line has been rewritten to mean something else.
fn is_shortened(old: Line<'_>, new: Line<'_>) -> bool {
    let before = words::of(old.text);
    RULES.find(&words::of(new.text)).count() < RULES.find(&before).count()
        && holds(&before, &words::of(new.bare), "description title examples help text label")
}

/// Whether a deleted line was one link of a chain, or all the rules for an input that is still read.
fn was_a_rule(edit: &Edit<'_>, index: usize, header: usize) -> bool {
    let (old, line) = (edit.old.code(), edit.old.code().line(index));
    let opening = words::of(old.line(header).text);
    let is_rule = RULES.find(&words::of(line.text)).any(|(_, found)| found.start == 0);
    let is_still_read = || {
        let code = edit.new.code();
        let below = edit.place_of(header).end;
        let reads = |it: Line<'_>| names(it.text).any(|name| name == line.first_name());
        any_listed(&opening, "validate") && code.lines(below..below + MOST_COMPARED).any(reads)
    };
    // Further in, a line with a key is another field, whatever it is called.
    let is_link = line.text.starts_with('.')
        || line.text.starts_with(['\'', '"']) && !line.text.contains(' ');
    is_rule && is_link && validates(old, header)
        || VALIDATIONS.is_in(&opening) && (is_rule || is_still_read())
}
