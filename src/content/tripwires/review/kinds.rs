//! The kinds of file that are reviewed whenever their meaning changes.

use crate::base::text::{self, listed, starts_with_any};
use crate::change::role::{Language, Role};
use crate::content::tripwires::edit::Side;
use crate::content::tripwires::edit::comments::PAGES;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Licence,
    Release,
    Infrastructure,
    Authentication,
    Permissions,
    Cryptography,
}

const LICENCES: &str = "license licence licenses licences copying unlicense eula patents";

/// Names up to their first dot, without a leading one.
const RELEASE_FILES: &str = "goreleaser releaserc release-it release-please-config release-plz \
    jreleaser dist-workspace fastfile appfile deliverfile matchfile electron-builder snapcraft \
    nfpm lerna npmignore pypirc";
const RELEASE_SCRIPTS: &str = "release publish";

const INFRASTRUCTURE_EXTENSIONS: &str = "tf tfvars tofu hcl bicep bicepparam nomad service timer";
const INFRASTRUCTURE_FILES: &str = "docker-compose compose docker-stack kustomization \
    helmfile skaffold serverless samconfig cdk pulumi fly vercel netlify render railway wrangler \
    heroku firebase appspec cloudbuild procfile caddyfile nginx haproxy traefik envoy httpd \
    apache2 htaccess sshd_config sudoers crontab ansible playbook cloud-init cloud-config deploy \
    dockerrun";
const SERVER_SETTINGS: &str =
    "supervisord.conf redis.conf pg_hba.conf postgresql.conf my.cnf _headers";
const INFRASTRUCTURE_FOLDERS: &str = "terraform k8s kubernetes kube helm kustomize ansible \
    playbooks cloudformation deploy deployment deployments infra infrastructure ops nginx systemd \
    .ebextensions .platform";
const INFRASTRUCTURE_LIBRARIES: [&str; 5] =
    ["aws-cdk-lib", "aws_cdk", "@pulumi/", "import pulumi", "cdktf"];

/// Settings that hold both pieces of a row describe infrastructure, wherever they are kept.
const INFRASTRUCTURE_SIGNS: [[&str; 2]; 9] = [
    ["runtime:", "\nhandlers:"],
    ["runtime:", "\nentrypoint:"],
    ["apiVersion:", "\nkind:"],
    ["kind:", "\napiVersion:"],
    ["Resources", "AWS::"],
    ["\"Statement\"", "\"Effect\""],
    ["deploymentTemplate.json", "resources"],
    [" hosts:", " tasks:"],
    [" hosts:", " roles:"],
];

/// Words in the path of code.
const SECURITY_CODE: [(Kind, &str); 3] = [
    (
        Kind::Authentication,
        "auth authn authenticate authentication authenticator oauth oauth2 oidc openid saml saml2 sso \
         ldap jwt totp mfa 2fa webauthn passkey passkeys csrf devise password passwords",
    ),
    (
        Kind::Permissions,
        "authz authorization authorisation authorize authorizer permission permissions rbac acl \
         security",
    ),
    (Kind::Cryptography, "crypto cryptography encrypt encryption encryptor hasher hashers"),
];

const PERMISSION_FILES: &str = "roles abilities access_control access-control accesscontrol";

/// Code that only names or carries values decides nothing.
const PASSIVE_CODE: &str = "dto dtos types exception exceptions errors event events stories mock \
    mocks factories price prices currency currencies migrations lang locale locales i18n translations";

impl Kind {
    pub fn of(side: &Side<'_>) -> Option<Self> {
        let source = side.source;
        let path = source.path.as_str().to_ascii_lowercase();
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
        let stem = name.trim_start_matches('.').split('.').next().unwrap_or_default();
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let under = |list: &str| folders.split('/').any(|folder| listed(list, folder));

        let is_text = matches!(source.language, Language::Prose | Language::Other)
            && !listed(PAGES, extension);
        if is_text && matches!(source.role, Role::Docs | Role::Source) {
            let first_word = stem.split(['-', '_']).next().unwrap_or_default();
            let is_licence = listed(LICENCES, first_word)
                || stem.ends_with("-license")
                || folders.is_empty() && stem == "notice";
            // Deeper down, a licence comes with someone else's font or library.
            let is_own =
                folders.split('/').count() <= 2 && !under("docs doc fonts static public assets");
            if is_licence && is_own || folders == "licenses" {
                return Some(Self::Licence);
            }
        }
        // Even a development stage is made of real resources in the cloud.
        let is_cloud = listed("tf tfvars tofu bicep", extension) && !under("example examples");
        let is_live = side.is_live() || is_cloud && source.role.is_own_work();
        if !is_live || source.text.is_empty() || under(".github .gitlab") {
            return None;
        }
        let is_product = source.language.is_code() && source.role == Role::Source;
        let is_page = source.language == Language::Markup || listed("css scss less", extension);
        let is_tooling = !is_product && !is_page && !under("src app lib");
        let is_release_script = match stem.split_once(['-', '_']) {
            Some((verb, _)) => verb == "publish" && source.language.is_shell(),
            None => listed(RELEASE_SCRIPTS, stem),
        };
        if is_tooling && (listed(RELEASE_FILES, stem) || is_release_script)
            || name == "fastfile"
            || path.ends_with(".changeset/config.json")
        {
            Some(Self::Release)
        } else if listed(INFRASTRUCTURE_EXTENSIONS, extension)
            || listed(SERVER_SETTINGS, name)
            || is_tooling && is_infrastructure_name(stem, source.language)
            || is_tooling && under(INFRASTRUCTURE_FOLDERS) && !listed("csproj props", extension)
            || path.starts_with("config/deploy")
            || describes_infrastructure(side)
        {
            Some(Self::Infrastructure)
        } else if listed("firestore.rules storage.rules ability.rb security.yaml web.config", name)
            || name.ends_with(".guard.ts")
            || listed("rego cedar polar", extension)
            || changes_row_permissions(side)
            || is_product && !side.is_view() && listed(PERMISSION_FILES, stem)
            || is_product && under("policies") && listed("rb php", extension)
        {
            Some(Self::Permissions)
        } else if is_product && is_next_middleware(name, side) {
            Some(Self::Authentication)
        } else if is_product && !side.is_view() && !side.is_named(PASSIVE_CODE) {
            // In JavaScript, such a name is as often that of a page.
            let is_login = source.language != Language::JavaScript && side.is_named("login signin");
            let named = SECURITY_CODE.iter().find(|(_, words)| side.is_named(words));
            let named = named.map(|(kind, _)| *kind).or(is_login.then_some(Self::Authentication));
            named.or(is_cipher(side).then_some(Self::Cryptography))
        } else {
            None
        }
    }

    pub fn what(self) -> &'static str {
        match self {
            Self::Licence => "changes the licence",
            Self::Release => "changes how releases are made",
            Self::Infrastructure => "changes infrastructure or deployment",
            Self::Authentication => "changes authentication code",
            Self::Permissions => "changes permission code",
            Self::Cryptography => "changes cryptography code",
        }
    }
}

/// Hasura keeps who may read and write a table among its other settings.
fn changes_row_permissions(side: &Side<'_>) -> bool {
    const KEYS: &str =
        "select_permissions insert_permissions update_permissions delete_permissions";
    if side.source.language != Language::Yaml || !side.source.text.contains("_permissions:") {
        return false;
    }
    // The items of a list may stand as far in as their key.
    let (code, mut key_indent) = (side.code(), None);
    code.all().any(|index| {
        let line = code.line(index);
        let depth = line.indent + usize::from(line.text.starts_with('-'));
        key_indent = key_indent.filter(|indent| depth > *indent);
        key_indent = key_indent.or(listed(KEYS, line.first_name()).then_some(line.indent));
        key_indent.is_some() && side.is_changed(index)
    })
}

/// A password manager calls each item that it stores a cipher.
fn is_cipher(side: &Side<'_>) -> bool {
    side.is_named("cipher") && !side.is_named("model models entity entities")
}

/// In Next.js, one file lists the pages that need a login.
fn is_next_middleware(name: &str, side: &Side<'_>) -> bool {
    const SIGNS: [&str; 6] = ["next-auth", "withAuth", "@clerk/", "@auth0/", "/auth", "/login"];
    listed("middleware.ts middleware.js proxy.ts", name)
        && SIGNS.iter().any(|sign| side.source.after(0, 1024).contains(sign))
}

fn is_infrastructure_name(stem: &str, language: Language) -> bool {
    listed(INFRASTRUCTURE_FILES, stem)
        || starts_with_any(stem, &["docker-compose-", "deploy-", "deploy_"])
        || language == Language::Yaml
            && (listed("chart values", stem) || stem.starts_with("values-"))
}

fn describes_infrastructure(side: &Side<'_>) -> bool {
    const START: usize = 4096;
    let start = side.source.after(0, START);
    match side.source.language {
        Language::Yaml | Language::Json => {
            INFRASTRUCTURE_SIGNS.iter().any(|signs| signs.iter().all(|sign| start.contains(sign)))
                && !side.source.path.file_name().starts_with("catalog-info")
        }
        Language::Other if side.source.path.extension() == "conf" => {
            start.contains("proxy_pass ")
                || start.contains("server {")
                || start.contains("<VirtualHost")
        }
        Language::JavaScript | Language::Python => text::lines(start)
            .filter(|line| starts_with_any(line, &["import ", "from "]))
            .any(|line| INFRASTRUCTURE_LIBRARIES.iter().any(|library| line.contains(library))),
        _ => false,
    }
}
