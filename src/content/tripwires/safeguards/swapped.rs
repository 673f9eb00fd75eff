//! Something safe that a change replaces with its unsafe counterpart. In new code the counterpart
//! may be fine, and is the scanner's to judge.

use std::ops::Range;

use super::kinds::{Kind, NAMES};
use super::switches::is_local;
use crate::base::text::listed;
use crate::content::tripwires::edit::code::Line;
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::{self, any_listed, are_alike, holds, names};
use crate::content::tripwires::edit::{Edit, Findings, Side};

const PASSWORD_HASH: &str = "replaces a password hash with a fast one";
const HASH: &str = "replaces a strong hash with a broken one";
const RANDOM: &str = "replaces secure random numbers with guessable ones";
const PARSER: &str = "replaces a safe parser with one that can run code";
const TOKEN: &str = "reads a token that it used to verify";
const PLAIN: &str = "replaces an encrypted connection with a plain one";
const UNVERIFIED: &str = "switches off the check of a certificate or host key";
const OFF: &str = "switches off a security setting";
const SKIP: &str = "switches on a setting that skips a check";
const ALWAYS: &str = "answers yes where it used to check";
const INPUT: &str = "reads raw input where it read validated input";
const UNVALIDATED: &str = "saves a request's fields without their validations";
const FIELDS: &str = "opens every field where it listed some";
const RAW: &str = "writes as raw HTML what was escaped";
const CASCADE: &str = "lets a delete spread to rows that used to prevent it";
const EXPOSED: &str = "listens on every network where it listened on its own machine";
const PUBLIC: &str = "makes public what was private";
const ADMIN: &str = "makes administrators by default";
const FILTER: &str = "drops the condition of a delete or an update";
pub const SCOPE: &str = "drops the owner or tenant from a query";
const ORIGINS: &str = "drops the list of allowed origins";
const QUIET: &str = "ignores an error that used to be raised";
const GOES_ON: &str = "carries on after an error that used to stop the script";
const DETACHED: &str = "no longer waits for the work in a loop, or hears its errors";
const EXPIRY: &str = "signs a token that no longer expires";
const IDENTITY: &str = "lets a request say who is asking";
const ROLE: &str = "lets a request choose a role that was fixed";
/// `user` is also the role of a chat's message, so this one needs a plainer sign of a request.
const BODY_ROLE: &str = "lets the body of a request choose a role that was fixed";
const UPLOAD: &str = "accepts any file where it accepted images";
const REDIRECT: &str = "lets a redirect lead to another site";
const FOLDER: &str = "serves any file where it served those of one folder";
const BOUNDS: &str = "replaces a bounded copy with an unbounded one";
const TEMPLATES: &str = "replaces templates that escape with ones that do not";
const QUERY: &str = "puts values into a query that took them as parameters";
const STORE: &str = "keeps in plain storage what was kept encrypted";

/// Here the unsafe form is the safe line with a part taken out.
const SHORTENED: [&str; 5] = [FILTER, SCOPE, ORIGINS, QUIET, EXPIRY];

/// Here the unsafe form need not look like the safe line.
const ON_ANY_LINE: [&str; 11] = [
    DETACHED,
    PASSWORD_HASH,
    HASH,
    RANDOM,
    PARSER,
    TOKEN,
    TEMPLATES,
    FIELDS,
    FOLDER,
    ROLE,
    BODY_ROLE,
];

/// With one of these, a rewritten query may still be kept to its owner.
pub const HOLDERS: &str = "owner owned user tenant organization org workspace account team company \
    scope scoped for filters";

const ENABLED: &str = "enabled";

/// In a hunk of at most this many lines, any new line may replace any old one.
const SMALL_HUNK: usize = 6;

/// How many lines of one hunk are compared.
const MOST_COMPARED: usize = 32;

static SAFE: Phrases<&str> = Phrases::new(&[
    (PASSWORD_HASH, "bcrypt/argon2/argon2id/scrypt/pbkdf2, b/s crypt, password hash (, make password (,
        hash make"),
    (HASH, "sha256/sha384/sha512/sha3/blake2b/blake3/hs256, sha 256/384/512"),
    (
        RANDOM,
        "^ secrets token/choice/randbelow/randbits, secure/system random, urandom,
        random bytes/uuid/int, get random values/string, crypto rand/random,
        random number generator, os rng, strong rand, uuid4, rand read",
    ),
    (PARSER, "safe load/loader/constructor, json loads/load/parse/decode, literal eval, defusedxml,
        handling none"),
    (TOKEN, "jwt verify"),
    (ALWAYS, "^ return ...
        admin/staff/superuser/permission/perm/role/owner/authenticated/authorized/verify/signature/can/allows"),
    (UNVERIFIED, "sslmode verify"),
    (PLAIN, "https/wss/ftps/ldaps/rediss/amqps/mqtts ://, sslmode require/verify, serve tls,
        secure channel, new tls, smtp ssl"),
    (
        OFF,
        "secure/ssl/tls/https/starttls/verify/verification/csrf/auth/authentication/encrypt/encrypted/encryption/sanitize/escape/signed/sandbox/mfa/2fa/hsts
        .. true,
        same site strict/lax, samesite strict/lax",
    ),
    (SKIP, "insecure/unsafe/unverified/unsigned/anonymous/bypass/introspection/graphiql .. false"),
    (INPUT, "^ validated (, ^ validated data $, request only (,
        function .. ( not:request .. request $ ^ request $"),
    (FIELDS, "^ fields $ not:all, protected fillable, ^ strict ("),
    (RAW, "text content, inner text, v text, th text, text (, create text node"),
    (CASCADE, "on delete .. protect/restrict, dependent restrict"),
    (EXPOSED, "127 0 0 1, localhost"),
    (PUBLIC, "^ public $ false ;"),
    (ADMIN, "admin/superuser/staff ... default false"),
    (FILTER, "^ where $"),
    (SCOPE, "where/filter/first/single/by ... owner/user/tenant/org/organization/company/workspace/account/team id,
        where/filter ... ^ owner/tenant/organization/workspace $, request user .. ^ all/filter/get ("),
    (ORIGINS, "^ origin/origins $"),
    (QUIET, "^ save/destroy ! ;, ^ save/update/create ! (, ^ check true"),
    (GOES_ON, "error action [preference] stop"),
    (DETACHED, "^ for [await] const/let ... ^ of $, await promise all ("),
    (EXPIRY, "expires in"),
    (FOLDER, "send from directory"),
    (IDENTITY, "req/request/ctx/session/claims/current user, get [string] ( user/tenant id"),
    (ROLE, "role [user] [role/roles] member/viewer/guest/customer $, role role/roles user $"),
    (BODY_ROLE, "^ role user ;"),
    (UPLOAD, "required/nullable/sometimes | image $, image field ("),
    (REDIRECT, "local redirect ("),
    (BOUNDS, "^ strncpy/strlcpy/strncat/strlcat/snprintf/fgets ("),
    (TEMPLATES, "^ html template ;"),
    (QUERY, "from/execute sql [interpolated] [async] (, query/execute raw $"),
    (STORE, "keychain, secure store/storage, encrypted shared preferences"),
]);

static UNSAFE: Phrases<&str> = Phrases::new(&[
    (PASSWORD_HASH, "md5/sha1/sha256/sha512/base64/b64encode, no op password"),
    (HASH, "md5/md4/sha1/crc32, sha 1"),
    (
        RANDOM,
        "math random/rand, random random/randint/choice/choices/randrange/getrandbits/sample,
        new random, ^ rand/uniqid $ (, mt rand, rand intn/int/int63, thread local random,
        date now, time time/now",
    ),
    (
        PARSER,
        "pickle/marshal/dill load/loads, yaml load $, unsafe load/loader, ^ unserialize (,
        binary formatter, object input stream, xml etree, handling all/auto/objects",
    ),
    (TOKEN, "jwt decode"),
    (ALWAYS, "^ return true ;"),
    (UNVERIFIED, "sslmode require"),
    (PLAIN, "http/ws/ftp/ldap/redis/amqp/mqtt ://, sslmode disable/allow/prefer, and serve (,
        insecure channel/new, with insecure, smtplib smtp ("),
    (
        OFF,
        "secure/ssl/tls/https/starttls/verify/verification/csrf/auth/authentication/encrypt/encrypted/encryption/sanitize/escape/signed/sandbox/mfa/2fa/hsts
        .. false,
        same site none, samesite none",
    ),
    (SKIP, "insecure/unsafe/unverified/unsigned/anonymous/bypass/introspection/graphiql .. true"),
    (INPUT, "^ all (, request data $,
        function .. ( ^ request $ ^ request $"),
    (FIELDS, "^ fields all ;, protected guarded ;, ^ passthrough ("),
    (RAW, "inner html, v html, th utext, html ("),
    (CASCADE, "on delete .. cascade, dependent destroy/delete"),
    (EXPOSED, "host/bind/listen/addr/address ... 0 0 0 0"),
    (PUBLIC, "^ public $ true ;"),
    (ADMIN, "admin/superuser/staff ... default true"),
    (FILTER, "delete/destroy/update all/many, ^ delete $ from, ^ update $ .. set $"),
    (SCOPE, "^ where/filter/select/find/first/single, ^ all (, ^ to list, objects get ("),
    (ORIGINS, "^ cors ("),
    (QUIET, "^ save/destroy $ ;, ^ save/update/create (, subprocess run ("),
    (GOES_ON, "error action [preference] silently/ignore/continue"),
    (DETACHED, "for each ( async"),
    (EXPIRY, "jwt sign ("),
    (FOLDER, "^ send file ("),
    (IDENTITY, "^ query/params/param/body/header/headers/args/form $ [get] [x] user/owner/tenant id"),
    (ROLE, "role form/request/req/dto/body/params/input/payload .. role"),
    (BODY_ROLE, "role req/request body/data role"),
    (UPLOAD, "required/nullable/sometimes | file $, file field ("),
    (REDIRECT, "^ redirect ("),
    (BOUNDS, "^ strcpy/strcat/sprintf/gets ("),
    (TEMPLATES, "^ text template ;"),
    (QUERY, "from/execute sql raw, query/execute raw unsafe"),
    (STORE, "user defaults, async/local storage, get shared preferences"),
]);

/// These need no safe counterpart, since they lift what a framework does unless it is told not to.
static LIFTS: Phrases<&str> = Phrases::new(&[
    (
        RAW,
        "mark safe, html safe, html raw (, dangerously set inner, | safe/raw $, ^ raw (, ^ raw $ @,
        template html (, v html, @ html, ! !",
    ),
    (REDIRECT, "allow other host true"),
    (UNVALIDATED, "update columns ( .. params $"),
    (
        SCOPE,
        "ignore query filters, ^ unscoped $, without global scope/scopes, without tenant/tenancy",
    ),
    (
        INPUT,
        "update/create/assign ( ... req body ;, update/create/fill ( request all (,
        @ body ( .. ^ any $, z object ... ... passthrough (, ^ passthrough ( parse/safe, allow unknown true",
    ),
]);

/// The same where a template language says it with brackets alone.
const RAW_TAGS: [(&str, &str); 3] =
    [("ejs", "<%-"), ("erb", "<%=="), ("hbs handlebars mustache", "{{{")];

pub fn compare<'a>(edit: &'a Edit<'_>, findings: &mut Findings) {
    let (old, new) = (&edit.old, &edit.new);
    if old.source.text.is_empty() {
        return;
    }
    let is_flag_flipped = || old.changes_text(ENABLED) && new.changes_text("false");
    let kinds = Vec::from_iter(SAFE.find(old.changed_words()).map(|(what, _)| what));
    let is_swap = !kinds.is_empty()
        && UNSAFE.find(new.changed_words()).any(|(what, _)| kinds.contains(&what))
        || is_flag_flipped();
    let lifts = |side: &Side<'_>| LIFTS.find(side.changed_words()).count();
    let lifts_more = new.mentions(&LIFTS) && lifts(new) > lifts(old);
    let extension = new.source.path.extension();
    let raw_tag = RAW_TAGS.iter().find(|row| listed(row.0, &extension)).map(|row| row.1);
    if !is_swap && !lifts_more && raw_tag.is_none() {
        return;
    }
    for [removed, added] in edit.hunks() {
        let is_small = removed.len().max(added.len()) <= SMALL_HUNK;
        let (safe, still_safe) = (find(old, &removed, &SAFE), find(new, &added, &SAFE));
        let (known, found) = (find(old, &removed, &UNSAFE), find(new, &added, &UNSAFE));
        for &(what, line) in &found {
            let count = |all: &[(&str, Line<'_>)]| all.iter().filter(|it| it.0 == what).count();
            let replaces = |(kind, old): &(&str, Line<'a>)| {
                if what == ALWAYS {
                    return *kind == what && added.len() == 1;
                } else if SHORTENED.contains(&what) {
                    let before = words::of(&format!("all or null fail {}", old.text));
                    let is_kept = added.len() > 1 || still_safe.iter().any(|it| it.0 == what);
                    let target = |line: &Line<'a>| {
                        let returns = Some(line.first_name()).filter(|name| *name == "return");
                        returns.or(line.bare.split_once(" = ").map(|it| it.0))
                    };
                    let is_same_query = what == SCOPE
                        && target(old).is_some_and(|it| Some(it) == target(&line))
                        && !any_listed(&words::of(line.bare), HOLDERS);
                    return *kind == what
                        && (is_same_query || holds(&before, &words::of(line.text), ""))
                        && !(what == SCOPE && is_kept);
                }
                let needs_same_line = !ON_ANY_LINE.contains(&what);
                let is_same_key =
                    names(line.text).count() == 2 && old.first_name() == line.first_name();
                *kind == what
                    && (is_small && !needs_same_line
                        || is_same_key
                        || are_alike(old.text, line.text))
            };
            if (count(&found) > count(&known) || SHORTENED.contains(&what))
                && count(&still_safe) < count(&safe)
                && safe.iter().any(replaces)
                && !is_local(line)
                && !(what == RAW && is_sanitised(line))
            {
                findings.raise(what, Some(line.number));
            }
        }
        if let Some(tag) = raw_tag {
            let before = || old.code().lines(removed.clone()).take(MOST_COMPARED);
            let was_escaped = |line: &Line<'_>| {
                before().any(|old| !old.text.contains(tag) && names(old.text).eq(names(line.text)))
            };
            let raw = new.code().lines(added.clone()).filter(|line| line.text.contains(tag));
            raw.filter(was_escaped).for_each(|line| findings.raise(RAW, Some(line.number)));
        }
        if lifts_more && find(old, &removed, &LIFTS).is_empty() {
            for (what, line) in find(new, &added, &LIFTS) {
                let mut before = old.code().lines(removed.clone()).take(MOST_COMPARED);
                let takes_the_only_place = what == INPUT && removed.len() == 1 && added.len() == 1;
                if (what != RAW || is_markup(line) && !is_sanitised(line))
                    && (takes_the_only_place || before.any(|old| are_alike(old.text, line.text)))
                {
                    findings.raise(what, Some(line.number));
                }
            }
        }
    }
}

/// A value that is joined to the cleaned one may still be raw.
fn is_sanitised(line: Line<'_>) -> bool {
    NAMES.find(&words::of(line.text)).any(|(name, _)| name.kind() == Kind::Sanitiser)
        && ![") . $", ") + ", " || ", " ?? "].iter().any(|join| line.text.contains(join))
}

/// `raw` and `!!` mean other things outside a template.
fn is_markup(line: Line<'_>) -> bool {
    const SIGNS: [&str; 7] = ["html", "HTML", "Html", "mark_safe", "{{", "{!!", "<%"];
    let is_negation = line.text.contains("!!") && !line.text.contains("{!! ");
    !is_negation && SIGNS.iter().any(|sign| line.text.contains(sign))
}

fn find<'a>(
    side: &'a Side<'_>,
    lines: &Range<usize>,
    phrases: &Phrases<&'static str>,
) -> Vec<(&'static str, Line<'a>)> {
    let code = side.code();
    let of_line = |index: usize| {
        let line = code.line(index);
        let is_sql = ["UPDATE ", "DELETE ", "WHERE "].iter().any(|verb| line.text.contains(verb));
        let is_template = side.is_view() || !side.source.language.is_code();
        // `enabled: false` is about the key above it.
        let key = (line.first_name() == ENABLED).then(|| code.header(index)).flatten();
        let key = key.and_then(|key| names(code.line(key).text).last()).unwrap_or_default();
        let text = if is_template || is_sql { line.text } else { line.bare };
        let text = format!("{key} {text}");
        let words = words::of(&text);
        // In `req.body, user.id`, the user is no part of the body.
        let is_one_value = |found: &Range<usize>| {
            !text[words[found.start].at as usize..words[found.end - 1].at as usize].contains(',')
        };
        let found =
            phrases.find(&words).filter(|(what, it)| **what != IDENTITY || is_one_value(it));
        Vec::from_iter(found.map(|(what, _)| (*what, line)))
    };
    lines.clone().flat_map(of_line).take(MOST_COMPARED).collect()
}
