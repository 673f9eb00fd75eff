//! The kinds of guard, and the names by which frameworks and their users call them.

use crate::content::tripwires::edit::phrases::Phrases;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Login,
    Permission,
    Admin,
    Csrf,
    RateLimit,
    Hardening,
    Signature,
    Origin,
    Validation,
    Sanitiser,
    Comparison,
    Encryption,
    Transaction,
    StopOnError,
}
use Kind::*;

impl Kind {
    pub fn is_access(self) -> bool {
        self <= Admin
    }

    /// It decides whose request is served.
    pub fn is_gate(self) -> bool {
        self.is_access() || matches!(self, Signature | Csrf)
    }

    /// It works on a value within a statement, and does not stand before other code.
    pub fn is_inline(self) -> bool {
        matches!(self, Sanitiser | Comparison | Encryption)
    }

    /// Whether a guard of this kind can take the place of one of the other.
    pub fn covers(self, other: Self) -> bool {
        self == other
            || (self.is_access() && self > other)
            || (other == Validation && (self.is_access() || matches!(self, Signature | Sanitiser)))
            || (other, self) == (Comparison, Signature)
    }

    pub fn loss(self) -> &'static str {
        match self {
            Login => "drops a check that the user is signed in",
            Permission => "drops or weakens a permission check",
            Admin => "drops or weakens a check for an administrator",
            Csrf => "drops CSRF protection",
            RateLimit => "drops a rate limit",
            Hardening => "drops a security header, setting or middleware",
            Signature => "drops the check of a signature, token or password",
            Origin => "drops the check of where a message comes from",
            Validation => "drops a validation",
            Sanitiser => "drops escaping or a sanitiser",
            Comparison => "drops a constant-time comparison",
            Encryption => "drops encryption or the hashing of a password",
            Transaction => "drops a transaction or a lock on rows",
            StopOnError => "goes on after an error that used to stop it",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Name {
    /// It turns a request away by itself.
    Enforces(Kind),
    /// It gives an answer, and so guards only in a condition, an annotation or a route.
    Asks(Kind),
    /// It guards only in an annotation or a route, and is an ordinary word elsewhere.
    Marks(Kind),
    /// In the body of a condition, it shows that the condition is a guard.
    Refuses(Kind),
}
use Name::*;

impl Name {
    pub fn kind(self) -> Kind {
        let (Enforces(kind) | Asks(kind) | Marks(kind) | Refuses(kind)) = self;
        kind
    }
}

pub static NAMES: Phrases<Name> = Phrases::new(&[
    (
        Enforces(Login),
        "login/auth/authentication/jwt/token/session/signin required,
        require/requires/ensure/must/needs [be/valid/api/user]
        auth/authn/authenticated/authentication/login/logged/signin/signed/session/jwt/token,
        ^ require user $, check/verify/assert auth/authentication/login/authenticated/session $,
        ^ authenticate $, authenticate user/request/token/jwt/account/api $,
        auth/authn/authentication/jwt/login middleware/guard/filter/interceptor $,
        ^ with auth $,
        middleware/middlewares/use/plug/handler ... ^ auth/authenticated/jwt $,
        pipe through ... auth/authenticated/protected, basic auth $ not:false,
        use authentication/guards, ^ depends/security ( ... current .. user,
        ^ depends/security ( .. auth/token/key/oauth2, permission classes ... authenticated,
        permissions is authenticated, request/matchers ... authenticated (, ^ authenticated $ ;,
        protected procedure, must be signed, auth protect (, guard middleware (",
    ),
    (
        Enforces(Permission),
        "permission/permissions/perm/role/roles/scope/scopes/group/owner required/accepted/allowed,
        require/requires/ensure/check/assert/verify/enforce/demand [has/any/user/ownable/own/object]
        permission/permissions/perm/role/roles/scope/scopes/access/owner/ownership/policy/privilege/authorization/authorized/capability/member/membership,
        ^ authorize/authorise $, ^ authorize resource/user/access/request/action/async,
        use authorization, pre/post authorize, user passes test, deny access unless,
        load and authorize, policy scope, ^ ensure/assert/check can, throw unless can,
        use guards ( not:jwt/auth, accessible by, abort if/unless ... can/cannot/denies/allows/403,
        permission/permissions/role/roles/rbac/acl/authz/authorization/owner/policy
        middleware/guard $,
        middleware/middlewares ... can/role/permission/ability/abilities/verified,
        permission classes,
        matchers/request ... has [any] role/authority, deny all (,
        ^ has [any] role/authority ( ... ;,
        owner/user/tenant/account/author/org/organization [id] [==] [self/ctx] request/req user,
        filter/where/find/get ... owner/user/tenant/account/author [id] [==] current
        user/tenant/account,
        current user/account/tenant .. find/where (, current user/account/tenant .. find by $,
        current user/account/tenant .. includes/preload/joins/order ... find/where [by] (,
        request/auth user ( .. find/where/get/paginate/latest [or] [fail] (,
        ^ filter ( ... request/current user $, get object or 404 ... request user $,
        depends ( ^ require/ensure + not:auth/authenticated/login/user/session/token/admin,
        has query filter ... tenant/organization/owner, acts as tenant, set current tenant,
        global/default scope ... tenant",
    ),
    (
        Enforces(Admin),
        "require/requires/ensure/must/assert/authenticate/authorize/check/verify/only ..
        admin/administrator/superuser/staff $,
        admin/superuser/staff [member] required/only/guard/middleware/procedure $,
        is admin user $, middleware/middlewares/plug .. admin $,
        depends/security ( ... admin/superuser/staff [user] $",
    ),
    (
        Asks(Login),
        "is/user authenticated/anonymous $, logged/signed in $,
        ^ req/request/ctx/locals/session user ;,
        ! req/request/ctx/locals/session [session] user $ not:is/has/can/role,
        auth check/guest (",
    ),
    (
        Asks(Permission),
        "has/have [any/all/object]
        perm/perms/permission/permissions/role/roles/authority/access/scope/privilege/right/rights,
        is authorized/authorised/allowed/permitted/granted/owner/member/moderator, is in role,
        ^ can/cannot $,
        ^ can/may edit/delete/write/read/view/access/manage/update/create/modify/admin,
        user can, gate allows/denies, ^ role/roles $ ==/!=/includes/contains/not/in,
        owner/author/user/tenant/account [id] !=/== not:null/nil/none/undefined ...
        user/tenant/account,
        workspace/org/organization/team/company/customer id !=/== ... session/user/claims/current,
        user [id] !=/== ... owner/author",
    ),
    (Asks(Admin), "is [site/super] admin/administrator/superuser/staff $, ^ admin ?, user admin $"),
    (Marks(Login), "^ auth/authenticated/protect/protected/jwt/secured $,
        ^ with session/user/login/token/jwt ("),
    (Marks(Admin), "^ with admin ("),
    (
        Marks(Permission),
        "^ roles/permissions/policies/acl $, ^ require/ensure +
        not:auth/authn/authenticated/authentication/authorization/login/logged/signin/signed/session/jwt/token/user/valid/api/admin/csrf/rate/post/get/safe/http/https/json/trailing/annotations",
    ),
    (
        Enforces(Csrf),
        "csrf [view] protect/protection/middleware/guard/filter, protect from forgery,
        ^ csurf/csrf (, verify/validate/check csrf/xsrf, verify authenticity,
        validate anti/antiforgery, use antiforgery, is csrf token valid, wp verify nonce,
        check admin/ajax referer, use/middleware/plug .. csrf",
    ),
    (
        Enforces(RateLimit),
        "rate limit/limiter $, rate limit/limiter/limiting middleware, ^ ratelimit/ratelimiter $,
        limiter limit (, use/enable/require rate limiter/limiting, @ throttle, throttle classes,
        throttler guard, middleware .. throttle, use rack attack, use .. limiter $",
    ),
    (Asks(Origin), "^ event/evt/e/message/msg origin !=/==, includes/has ( ^ event/evt/e origin $"),
    (Marks(RateLimit), "limiter $"),
    (
        Enforces(Hardening),
        "^ helmet (, certificate pinner (, use hsts, use https redirection,
        force ssl true, ssl redirect true,
        cookie ... secure true, http only true, httponly true, security middleware, frame options $,
        frame options middleware, secure browser headers, content security policy $,
        strict transport security,
        content type options, ^ talisman (, https redirect middleware, trusted host middleware,
        max bytes reader, request body limit, password validation .. validator,
        requires secure, set feature ... disallow doctype decl true,
        ^ whitelist true, forbid non whitelisted true, ^ extra forbid, disallow unknown fields,
        feature secure processing, resolve entities false, autoescape true/select",
    ),
    (
        Enforces(Signature),
        "verify/check/validate/valid [webhook/request/jwt/id/access/async]
        signature/hmac/token/jwt/password/otp/totp/captcha/checksum/certificate/hostname $,
        jwt/jws/hmac/signature/signer/verifier/webhook/key/argon2/totp verify, password verify,
        bcrypt compare/checkpw, compare hash and password, webhook/webhooks construct event,
        parse claims jws, parse signed claims, verify webhook, hash check (, encoder matches (,
        sha256sum/sha512sum/shasum ... - c/check, gpg/cosign ... verify, middleware .. ^ signed $",
    ),
    (
        Enforces(Validation),
        "^ validate/validates $, ^ validate ... (, validate request/body/input/params/schema $,
        @ valid/validated $, full clean (, is valid ( raise exception true, validation pipe, schema [safe] parse [async] (,
        params ... permit (, params expect (,
        ^ check/ensure/assert valid/safe/allowed, ^ validators $,
        check argument (, ^ precondition (, throw if negative/zero/greater/less,
        regex field (, request validated/safe (, ^ safe parse [async] (, ^ checked add/sub/mul ( ... ^ else $,
        ^ checked add/sub/mul ( ... ok or, ^ match ... checked add/sub/mul (,
        ^ ensure ! (, @ not blank/empty $, @ size/pattern (",
    ),
    (
        Asks(Validation),
        "is valid/safe/local, is relative to, ^ valid ?, allowed host/hosts,
        allowed/allowlist/whitelist .. includes/include/contains/has $,
        ^ not in allowed/allowlist/whitelist",
    ),
    (
        Marks(Validation),
        "^ is email/uuid/url/int/number/string/enum/in/positive/length (, ^ is not empty (,
        @ min/max/email/positive/length/matches $, ^ string/min/max length (, ^ required ;,
        ^ range (, ^ regular expression (, ^ email address ;, ^ unique entity $,
        ^ assert $ not/email/length/range/regex/choice/count/file/image/url/uuid/valid/positive/greater/less",
    ),
    (
        Enforces(Sanitiser),
        "sanitize/sanitise/sanitized/sanitizer/purify/dompurify/bluemonday, ^ escape/xss (,
        shlex/pipes/connection/conn/db/pdo quote (, purifier clean (,
        escape html/string/xml/sql/shell/attr/attribute/regexp/like/js/javascript,
        html/xml/query/path/shell escape/encode/escaper,
        ^ htmlspecialchars/htmlentities/escapeshellarg/escapeshellcmd/addslashes $, strip tags,
        ^ esc html/attr/url/js/sql, bleach/nh3/jsoup/ammonia clean, secure filename/join,
        ^ basename ( .. filename/originalname/params/query/request, ^ get file name ( .. file name,
        filepath base ( .. filename/query, format html (, safe join, has allowed host and scheme, encode for html, ^ wp kses, echo/nl2br e (",
    ),
    (
        Enforces(Comparison),
        "compare digest, timing safe, constant time, fixed time equals, hash equals, hmac equal,
        secure/safe compare, digest is equal, ^ ct eq, crypto/sodium memcmp, verify slice (",
    ),
    (
        Enforces(Encryption),
        "^ encrypt/encrypts $, encrypt string/data/value (, hash/make password (,
        password hash (, bcrypt/argon2 hash/hashpw, generate from password, hash make (,
        encoder encode (, has secure password, rand read ( nonce/iv/salt, rand reader nonce/iv/salt",
    ),
    (Enforces(Transaction), "transaction atomic, @ transactional, select for update (, ^ with lock do"),
    (Enforces(StopOnError), "^ set - e/eu/ex/eux/euo/eo/euxo/exo/eeuo, error action preference stop,
        raise/error for status (, ensure success status code ("),
    (
        Refuses(Login),
        "401/unauthorized/unauthenticated, not authenticated,
        authentication error/exception/failed, redirect ... login/signin",
    ),
    (
        Refuses(Permission),
        "403/forbidden/forbid, permission/access denied, permission/security error/exception,
        not authorized, ^ return - eperm/eacces",
    ),
    (
        Refuses(Validation),
        "^ raise/throw/abort/panic/bail/die/halt/reject $, wp die, 400/413/422, bad request,
        unprocessable, codes invalid argument, ^ return - 1/einval, errors new/add, fmt errorf,
        ^ return ... err invalid, ^ return err/error (, http error (",
    ),
]);

/// These take `..` and links out of a path.
pub static RESOLVERS: Phrases<()> = Phrases::new(&[(
    (),
    "^ resolve/realpath/normalize/normpath/abspath/canonicalize/cleanpath (, filepath clean/abs (,
    get full/canonical path (, to real path (, file expand path",
)]);

pub static PREFIX_TESTS: Phrases<()> =
    Phrases::new(&[((), "is relative to, starts/start with, startswith, has prefix, commonpath")]);

/// These send a refusal, and the handler runs on unless it returns.
pub static ANSWERS: Phrases<()> = Phrases::new(&[(
    (),
    "http error (, write header (, ^ res [send] status (, ^ http exception (,
    response forbidden (, next response json (, ^ forbidden/unauthorized ( ^ w $",
)]);

/// Answers that give a caller nothing, besides those that show a guard.
pub static FAILURES: Phrases<()> = Phrases::new(&[(
    (),
    "204/304/402/404/405/406/408/409/410/411/412/415/423/428/429/500/501/502/503/504,
    err/error/errorf/exception/redirect/fail/failure/invalid/unavailable/deny, not found,
    return/success/ok/nil false,
    gone/conflict/unsupported, not allowed/acceptable/implemented/modified, too many/large,
    no content, payment/precondition required/failed, bad gateway, status locked, ^ back (",
)]);

/// A condition with one of these has a fixed answer, or can be made to.
pub static BYPASSES: Phrases<()> = Phrases::new(&[(
    (),
    "^ if false/0 ;, ^ if true ;, false &&/and, &&/and false, true ||/or, ||/or true",
)]);
