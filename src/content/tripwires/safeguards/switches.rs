//! Settings and calls that switch a protection off, wherever a change adds them.

use std::ops::Range;

use crate::base::Rule;
use crate::content::tripwires::edit::code::{Code, Line, REACH};
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::{self, Word, any_listed};
use crate::content::tripwires::edit::{Edit, Finding, Findings, Side};
use crate::content::tripwires::multiset::Multiset;
use crate::content::tripwires::source::fingerprint;

const TLS: &str = "switches off the check of a certificate or host key";
const SIGNATURE: &str = "switches off the check of a signature or token";
const CSRF: &str = "switches off CSRF protection";
const ACCESS: &str = "opens something to people who are not signed in or permitted";
const ORIGIN: &str = "accepts any origin or host";
const DEBUG: &str = "switches on debug mode or an endpoint for debugging";
const HARDENING: &str = "switches off a security setting";
const VALIDATION: &str = "switches off validation or escaping";
const CIPHER: &str = "allows a broken protocol or cipher";
const WEAK: &str = "protects a password or token with a weak hash or a guessable number";
const SCHEMA: &str = "lets tables or columns be dropped with no migration";
const FALLBACK: &str = "falls back on a secret that anyone can read";
const WRITABLE: &str = "makes a file writable by everyone";
const LOGGED: &str = "writes a password or secret to a log";
const SERVED: &str = "adds the hash of a password to what callers read";
const STORED: &str = "keeps a password in the browser";
const GRANTS: &str = "lets a request say who is an administrator";
const DEVICE: &str = "asks for another permission on the user's device";

const PLIST_TRUE: &str = "<true/>";

/// Values that often stand on a line below their key.
const LONE_VALUES: [&str; 3] = ["\"*\"", "'*'", PLIST_TRUE];

static SWITCHES: Phrases<&str> = Phrases::new(&[
    (
        TLS,
        "^ verify $ false,
        verify ssl/tls/cert/certs/certificate/peer/host/hostname [name] false/0/no/off/none,
        ssl/tls/cert verify/verification/validation false/0/no/off/none, ssl verify none,
        verify mode ... none, verify verify none, verifypeer/verifyhost false/0/0l,
        validate cert/certs/certificate false/no, reject unauthorized false/0, strict ssl false,
        check hostname false, ssl cert none, cert reqs .. none, create unverified context,
        skip [tls/ssl/cert] verify/verification true, ^ insecure true,
        - insecure skip tls verify ;, tcp connector ... ssl false, url credential trust,
        accept invalid certs/hostnames true,
        ignore https/ssl/tls errors true, noop hostname verifier, allow all hostname verifier,
        trust all strategy/certs/manager/certificates, insecure trust manager,
        new/object x509 trust manager, hostname verifier ... true,
        accept any server certificate, certificate [custom] validation callback ... true,
        bad certificate callback ... true, trust server certificate true,
        allows arbitrary loads, cleartext traffic [permitted] true,
        curl ... - k/insecure $, no check certificate,
        skip certificate check, - trusted host, ssl no verify true/1, pythonhttpsverify 0,
        strict host key checking no/false, insecure ignore host key, auto add policy,
        check server identity ;, check server identity undefined/null, host key checking false,
        without verifying (, ^ ignore ssl errors ( ;,
        get/post/put/request/client/session ... ^ verify $ .. getenv/environ ... ==/!=,
        reject unauthorized process env, insecure skip verify os getenv",
    ),
    (
        SIGNATURE,
        "verify signature/exp/aud/iss/expiration false, ignore expiration true,
        algorithm/algorithms/alg [hs256/rs256/es256] none $,
        validate issuer/audience/lifetime [signing] [key] false, require signed tokens false,
        parse unverified, allow none signature, signing method none, insecure disable signature,
        dangerous insecure decode, without claims validation, jwt decode .. nil false,
        gpgcheck 0, allow unauthenticated ;, - nogpgcheck, want assertions signed false",
    ),
    (
        CSRF,
        "@ csrf exempt, csrf exempt (, csrf .. disable/disabled $ not:false,
        csrf abstract http configurer disable,
        csrf/xsrf [protection/enabled/check/prevention/cookies] false/off,
        disable csrf/antiforgery not:false, skip forgery protection,
        skip before action/filter verify authenticity, forgery protection false,
        forgery with null session,
        ignore antiforgery token, without middleware ... csrf, csrf ... ignoring,
        check origin false, no csrf required $",
    ),
    (
        ACCESS,
        "allow anonymous $ not:false, permit all $, permission classes ... allow any,
        permissions allow any, permission/authentication classes ;, login not required,
        @ public (, @ skip auth, @ public page ;, public access $ ;,
        skip before action/filter ...
        authenticate/authorize/login/auth/admin/authentication/authorization,
        skip authorization $, allow unauthenticated access, without middleware ... auth,
        ^ auth/authentication/authorization/security enabled/required false,
        require auth/authentication/login false,
        disable/skip/bypass auth/authentication/authorization true, login disabled true,
        acl .. public read, object acl public, predefined acl public,
        wp ajax nopriv, permission callback return true",
    ),
    (
        ORIGIN,
        "origin/origins [patterns] *, allowed hosts *, allow all origins true,
        origin allow all true, allow any origin, ^ origin true, cors layer permissive,
        cors permissive, check origin func ... return true, hosts clear ;,
        allow origin .. req/request headers [get] origin",
    ),
    (
        DEBUG,
        "^ debug $ [default] true/1/on,
        app/flask/django/wp debug $ [default] true/1/on, debug mode/enabled true,
        use debugger true, consider all requests local true, display errors 1/on,
        use developer exception page, set mode gin debug, include stacktrace always,
        debug errors true, exposure include *, android debuggable true, custom errors mode off,
        debug exceptions true, h2 console enabled true, exposure include ... ^ env $,
        ^ include $ ... heapdump/threaddump/configprops, ^ include $ health/info ... ^ env $,
        middleware profiler (, ^ pprof register/index/profile $,
        web contents debugging enabled true",
    ),
    (
        HARDENING,
        "cookie secure/httponly false, http only false, httponly false, force ssl false,
        ssl redirect false, require https [metadata] false, content security policy false,
        frame options .. disable, xframe options exempt, headers disable (, web security false,
        node integration true, context isolation false, hsts seconds 0, resolve entities true,
        dtd processing parse, libxml noent, @ skip throttle, attr accessible always,
        no file protection, mode world readable/writeable, access from file urls true,
        external general/parameter entities true, disallow doctype decl false",
    ),
    (
        VALIDATION,
        "autoescape false/off, auto escape false, save ... validate false, permit ! ;,
        to unsafe h/hash, validate request/input false, skip validation true,
        run validators false, validate before save false, sanitize false, bypass security trust,
        filter fully trusted, allowed tags/attributes false, allowed/add tags ... script/iframe,
        ^ model unguard (",
    ),
    (
        CIPHER,
        "min/minimum version ... tls10/tls11/ssl30, protocol tlsv1/sslv3/sslv2 $, mode ecb,
        aes .. ecb, get instance des/rc4, des/rc4 new cipher,
        key/modulus size/length/bits 1024",
    ),
    (
        WEAK,
        "md5/sha1 .. password/passwd, token/secret/password/salt/otp .. math random,
        gensalt [rounds] 4/5/6, bcrypt hash [sync] .. 1/2/3/4/5/6, bcrypt min cost",
    ),
    (
        SCHEMA,
        "ddl/hbm2ddl auto create, sequelize sync force true, ^ synchronize true ;,
        drop schema true, - accept data loss, fallback to destructive migration $,
        delete realm if migration needed not:false, erase database on schema change true",
    ),
    (
        FALLBACK,
        "env/environ/getenv ... secret [key] [||/or/?/default] [?]
        ^ dev/changeme/change/insecure/fallback/supersecret/your,
        env ... secret [key] ||/? [?] ^ secret ;",
    ),
    (WRITABLE, "chmod ... 777/0777/0o777/666/0666/0o666"),
    (
        LOGGED,
        "^ log/logger/logging/console/slog $ info/debug/log/warn/warning/error/printf/println/trace
        ... ^ password/passwd/secret $ not:length/is/==/!=,
        ^ log/logger/logging/console/slog $ info/debug/log/warn/warning/error/printf/println/trace
        ... ^ api/secret/private key $ not:length/is/id/==/!=",
    ),
    (SERVED, "^ attributes $ ... password digest/hash $, ^ attributes $ ... encrypted password $"),
    (STORED, "local/session storage set item ( .. ^ password $ not:==/!=/length"),
    (GRANTS, "^ permit ( ... ^ admin/superuser $, ^ permit ( ... is admin $"),
    (DEVICE, "uses permission android name"),
]);

pub fn compare(edit: &Edit<'_>, findings: &mut Findings) {
    let mut before: Multiset<_> = find(&edit.old).into_iter().map(|found| found.key).collect();
    let gained = find(&edit.new).into_iter().filter(|found| !before.take(&found.key));
    // The other switches open a door, and a second door needs a look.
    let is_copy =
        |found: &Finding| found.what == VALIDATION && stays_in_a_split_function(edit, found);
    findings.raised.extend(gained.filter(|found| !is_copy(found)));
    findings.excuses.extend(before.into_rest());
}

/// Whether the same function had the same line, and has handed a part of its body to another.
fn stays_in_a_split_function(edit: &Edit<'_>, found: &Finding) -> bool {
    let (old, new) = (edit.old.code(), edit.new.code());
    let number = found.line.unwrap_or(1);
    let index = new.within(&(number - 1..number)).start;
    let Some(header) = new.header(index).filter(|&header| !edit.new.is_changed(header)) else {
        return false;
    };
    let same = |line: Line<'_>, other: usize| line.signature() == new.line(other).signature();
    let count =
        |code: &Code, header| code.lines(code.body(header)).filter(|it| same(*it, index)).count();
    let mut near = edit.old.around_changes(REACH as u32);
    let Some(before) = near.find(|&at| same(old.line(at), header)) else { return false };
    old.body(before).len() > new.body(header).len() && count(old, before) >= count(new, header)
}

/// On the changed lines.
fn find(side: &Side<'_>) -> Vec<Finding> {
    let has_lone_value = || LONE_VALUES.iter().any(|value| side.changes_text(value));
    if !(side.mentions(&SWITCHES) || has_lone_value() || side.changes_text("curl "))
        || !side.is_live()
    {
        return Vec::new();
    }
    let (code, mut found) = (side.code(), Vec::new());
    for index in side.changed() {
        let line = code.line(index);
        let words = words::of(line.bare);
        let switch = SWITCHES.find(&words).next().map(|(what, phrase)| (*what, phrase));
        let Some((what, phrase)) = switch.or_else(|| Some((TLS, insecure_curl(line, &words)?)))
        else {
            found.extend(set_under_a_key(code, index).map(|what| finding(what, line)));
            continue;
        };
        let lead = line.bare.get(..words[phrase.end - 1].at as usize).unwrap_or_default();
        if what == ORIGIN && multiplies(side, line, lead) {
            continue;
        }
        if what == LOGGED && lead.ends_with(['"', '\'', '`']) {
            continue;
        }
        let is_in_string = lead.matches('"').count() % 2 == 1;
        if is_in_string && any_listed(&words[..phrase.start], "help usage description") {
            continue;
        }
        if what == ACCESS && (is_health_check(side, index) || is_label(side, lead)) {
            continue;
        }
        if what == WEAK && any_listed(&words, "pbkdf2") || only_names(line, &words, &phrase) {
            continue;
        }
        let header = code.header(index).map(|header| code.line(header));
        let is_for_developers = header.is_some_and(asks_for_development) || is_local(line);
        let is_about_logs =
            what == DEBUG && (line.is_logging() && line.text.contains('(') || side.is_view());
        if !(is_for_developers || is_about_logs || line.is_import() || line.opens_condition()) {
            found.push(finding(what, line));
        }
    }
    found
}

/// In a page, a string that names a switch is the text beside it.
fn is_label(side: &Side<'_>, lead: &str) -> bool {
    side.is_view() && ends_in_a_string(lead)
}

/// Whether the star after `lead` is no wildcard.
fn multiplies(side: &Side<'_>, line: Line<'_>, lead: &str) -> bool {
    let language = side.source.language;
    language.is_code()
        && !language.is_shell()
        && line.bare[lead.len()..].starts_with("* ")
        && !ends_in_a_string(lead)
}

fn ends_in_a_string(lead: &str) -> bool {
    lead.matches(['"', '\'', '`']).count() % 2 == 1
}

fn finding(what: &'static str, line: Line<'_>) -> Finding {
    Finding { what, line: Some(line.number), key: fingerprint((Rule::SafeguardRemoved, what)) }
}

/// The word `curl`, if a `k` is among its short options, as in `-fsSLk`.
fn insecure_curl(line: Line<'_>, words: &[Word]) -> Option<Range<usize>> {
    let (before, command) = line.bare.split_once("curl ")?;
    let mut options = command.split(['|', ';', '&']).next()?.split_whitespace();
    let is_insecure = |it: &str| it.contains('k') && it.bytes().all(|b| b.is_ascii_alphabetic());
    let curl = words.iter().position(|word| word.at as usize == before.len())?;
    options.any(|it| it.strip_prefix('-').is_some_and(is_insecure)).then_some(curl..curl + 1)
}

/// A load balancer has no login, and learns only that the service is up.
fn is_health_check(side: &Side<'_>, index: usize) -> bool {
    static OPENED: Phrases<()> = Phrases::new(&[(
        (),
        "map health checks ( health/healthz allow anonymous ;,
        ^ request matchers ( [actuator] health/healthz permit all ;",
    )]);
    static FILE: Phrases<()> = Phrases::new(&[((), "^ health/healthcheck [check] controller")]);
    let (code, words) = (side.code(), words::of(side.code().line(index).text));
    let gets = |line: Line<'_>| line.is_annotation() && any_listed(&line.words(), "get");
    OPENED.is_in(&words) && SWITCHES.find(&words).count() == 1
        || FILE.is_in(&words::of(side.source.path.file_name()))
            && code.lines(index.saturating_sub(1)..index + 2).any(gets)
}

/// The switch that a line sets together with the key above it, in a list, YAML or a property list.
fn set_under_a_key(code: &Code, index: usize) -> Option<&'static str> {
    let line = code.line(index);
    let key = match *LONE_VALUES.iter().find(|value| line.text.contains(**value))? {
        PLIST_TRUE => index.checked_sub(1)?,
        _ => code.header(index)?,
    };
    let mut words = words::of(code.line(key).bare.trim_end_matches("</key>"));
    let value = words.len();
    words.last_mut()?.ends_line = false;
    words::append(line.bare.trim_start_matches(['-', ' ']), &mut words);
    let ends_in_value = |end: usize| end > value || line.text == PLIST_TRUE && end == value;
    SWITCHES.find(&words).find(|(_, found)| ends_in_value(found.end)).map(|(what, _)| *what)
}

/// To declare or read something that is named after a switch does not set it.
fn only_names(line: Line<'_>, words: &[Word], phrase: &Range<usize>) -> bool {
    let is_one_name = !words[phrase.clone()].iter().skip(1).any(|word| word.starts_name);
    let neighbours = &words[phrase.start.saturating_sub(1)..words.len().min(phrase.end + 1)];
    // Applications keep their own setting under this name, and pass it around.
    let is_read = || {
        let last = words[phrase.end - 1];
        any_listed(&[last], "anonymous")
            && words.len() > phrase.len()
            && (!last.is_called || any_listed(words, "&& ||"))
    };
    is_one_name
        && (any_listed(neighbours, "bool boolean") || is_read())
        && !any_listed(words, "true 1 on yes")
        && !line.is_annotation()
}

fn asks_for_development(header: Line<'_>) -> bool {
    let words = words::of(header.text);
    header.opens_condition()
        && any_listed(&words, "dev development debug test testing local localhost")
        && !any_listed(&words, "! != not unless")
}

/// It talks to the machine that it runs on.
pub fn is_local(line: Line<'_>) -> bool {
    line.text.contains("//localhost") || line.text.contains("//127.0.0.1")
}
