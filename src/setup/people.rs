//! Tells a team's people from its bots, by the names and addresses in its history.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::base::text::listed;
use crate::base::{Oid, Result, Username};
use crate::change::{Commit, Identity, Repo};

/// A bot that has been quiet for a while may come back, so bots are looked for this far.
const COMMITS_SEARCHED_FOR_BOTS: u32 = 10_000;

/// A domain is the team's if this many people use it, and they made this share of people's commits.
const FEWEST_AT_A_DOMAIN: usize = 3;
const LEAST_SHARE_OF_A_DOMAIN: f64 = 0.25;

/// In a history this long, somebody with fewer commits and another domain is taken for a visitor.
const LONG_HISTORY: usize = 100;
const FEWEST_COMMITS: usize = 3;

/// A word of a name, or of an address before its `@`, that marks a machine.
const MACHINE_WORDS: &str = "actions agent ai aider argocd automation bots build builder ci \
    claude codex copilot crowdin cursor cursoragent deploy devin donotreply duo flux gemini github \
    gitlab jenkins mergify noreply openhands pipeline release reply root runner service snyk svc \
    system teamcity transifex weblate";
const DEPENDENCY_BOTS: &str = "renovate renovatebot dependabot depfu";
/// Bots whose names are several words, written as one.
const LONGER_DEPENDENCY_BOTS: [&str; 4] = ["snykbot", "pyupbot", "scalasteward", "greenkeeper"];
const CODING_APPS: &str = "amazon-q-developer chatgpt-codex-connector claude cursor \
    devin-ai-integration google-labs-jules";
const SURNAMES_THAT_END_IN_BOT: &str = "abbot barbot cabot chabot talbot";

/// A part of a domain at which strangers can have an address: a mail provider in any country, a
/// university, a host's private addresses, or a machine's own name.
const SHARED_DOMAINS: &str = "126 139 163 abv ac alice aliyun alumni aol apache arcor att \
    bellsouth bigpond bk bluewin bol btinternet centrum comcast cox daum debian disroot duck \
    earthlink edu foxmail free freenet gmx hey home icloud iinet inbox interia internal kakao lan \
    laposte libero list live local localdomain localhost mac me msn nate naver noreply o2 onet \
    optusnet orange outlook pm pobox posteo privaterelay proton qq rambler riseup rogers sapo \
    sbcglobal seznam sfr shaw sina sky skynet sohu stud student studenti students sunrise \
    sympatico t-online telenet telia telus terra tiscali tuta tutanota ukr uol users verizon \
    virgilio virginmedia wanadoo web wp xs4all ya yahoo yandex yeah ziggo zoho";

#[derive(Debug, Default)]
pub struct People {
    /// The entries for `humans`: whole domains, then addresses, the most active first.
    pub humans: Vec<String>,
    /// The addresses of machines, because of which a domain of the team is not listed whole.
    pub machines_at_own_domains: Vec<String>,
    /// The address of a bot that updates dependencies.
    pub dependency_bot: Option<String>,
    /// The GitHub Apps among the recent authors that write code or update dependencies.
    pub apps: BTreeSet<Username>,
}

impl People {
    pub fn of(repo: &Repo, head: &Oid, recent: &[Commit], agents: &[Username]) -> Result<Self> {
        let authorship = repo.authorship(head, COMMITS_SEARCHED_FOR_BOTS)?;
        let identities = || authorship.iter().flat_map(|it| [&it.author, &it.committer]);
        let mut commits = commits_by_address(recent);
        let machines = machines(identities(), &commits, agents);
        let is_recent_bot = |it: &&Identity| {
            commits.contains_key(&it.email.to_lowercase())
                && (is_dependency_bot(&it.name) || is_dependency_bot(&it.email))
        };
        let dependency_bot = identities().find(is_recent_bot).map(|it| it.email.clone());
        let apps = commits.keys().filter_map(|email| app_of(email)).collect();

        commits.retain(|email, count| *count > 0 && is_plain(email) && !machines.contains(email));
        let mut people = Self { dependency_bot, apps, ..Self::default() };
        let own = own_domains(&commits);
        let mut whole = BTreeSet::new();
        for &own in &own {
            match machines.iter().find(|email| domain(email) == own) {
                Some(machine) => people.machines_at_own_domains.push(machine.clone()),
                None => _ = whole.insert(own),
            }
        }
        let fewest = if recent.len() < LONG_HISTORY { 1 } else { FEWEST_COMMITS };
        let mut named: Vec<_> = (commits.iter())
            .filter(|(email, count)| own.contains(domain(email)) || **count >= fewest)
            .filter(|(email, _)| !whole.contains(domain(email)))
            .collect();
        named.sort_by_key(|(_, count)| Reverse(**count));
        people.humans.extend(whole.iter().map(|domain| format!("*@{domain}")));
        people.humans.extend(named.into_iter().map(|(email, _)| email.clone()));
        Ok(people)
    }
}

pub fn is_dependency_bot(name: &str) -> bool {
    let name = name.to_lowercase();
    let joined = String::from_iter(words(&name));
    words(&name).any(|word| listed(DEPENDENCY_BOTS, word))
        || LONGER_DEPENDENCY_BOTS.iter().any(|bot| joined.contains(bot))
}

/// An App commits as `ID+name[bot]@users.noreply.HOST`, except for Copilot's.
fn app_of(email: &str) -> Option<Username> {
    let account = email.split_once("@users.noreply.")?.0.rsplit('+').next()?;
    if email.starts_with("198982749+copilot@") {
        return Some("copilot-swe-agent[bot]".into());
    }
    let name = account.strip_suffix("[bot]")?;
    (listed(DEPENDENCY_BOTS, name) || listed(CODING_APPS, name)).then(|| account.into())
}

/// A commit that links to an agent's log is that agent's work, and counts for nobody.
fn commits_by_address(commits: &[Commit]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for commit in commits {
        let emails = [&commit.author_email, &commit.committer_email].map(|it| it.to_lowercase());
        for email in BTreeSet::from(emails) {
            *counts.entry(email).or_default() += usize::from(commit.usage_links.is_empty());
        }
    }
    counts
}

/// The addresses that no person is seen to use.
fn machines<'a>(
    identities: impl Iterator<Item = &'a Identity>,
    commits: &BTreeMap<String, usize>,
    agents: &[Username],
) -> BTreeSet<String> {
    let distinct: BTreeSet<_> = identities.map(|it| (&it.email, &it.name)).collect();
    let (mut people, mut machines) = (BTreeSet::new(), BTreeSet::new());
    for (email, name) in distinct {
        let (email, name) = (email.to_lowercase(), name.to_lowercase());
        let local = email.split('@').next().unwrap_or_default();
        let is_machine = commits.get(&email) == Some(&0)
            || [local, &name].into_iter().any(|name| names_a_machine(name, agents));
        if is_machine { &mut machines } else { &mut people }.insert(email);
    }
    &machines - &people
}

fn names_a_machine(name: &str, agents: &[Username]) -> bool {
    let marks_a_machine = |word: &str| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        listed(MACHINE_WORDS, word)
            || (word.ends_with("bot") && !listed(SURNAMES_THAT_END_IN_BOT, word))
    };
    words(name).any(marks_a_machine)
        || is_dependency_bot(name)
        || agents.iter().any(|agent| words(agent.as_str()).eq(words(name)))
}

fn own_domains(commits: &BTreeMap<String, usize>) -> BTreeSet<&str> {
    let mut domains = BTreeMap::<_, Vec<usize>>::new();
    for (email, count) in commits {
        domains.entry(domain(email)).or_default().push(*count);
    }
    let enough = LEAST_SHARE_OF_A_DOMAIN * commits.values().sum::<usize>() as f64;
    domains.retain(|domain, counts| {
        counts.len() >= FEWEST_AT_A_DOMAIN
            && counts.iter().sum::<usize>() as f64 >= enough
            && !is_shared(domain)
    });
    domains.into_keys().collect()
}

fn is_shared(domain: &str) -> bool {
    let mut parts = domain.split('.');
    !domain.contains('.')
        || parts.any(|part| {
            listed(SHARED_DOMAINS, part) || part.contains("mail") || part.ends_with("reply")
        })
}

fn domain(email: &str) -> &str {
    email.rsplit_once('@').map_or("", |(_, domain)| domain)
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether it is an address that means only itself in a pattern.
fn is_plain(email: &str) -> bool {
    let is_plain = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.chars().all(|c| c.is_alphanumeric() || "._-+'".contains(c))
    };
    email.split_once('@').is_some_and(|(local, domain)| is_plain(local) && is_plain(domain))
}
