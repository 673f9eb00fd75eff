//! What is true of the project and its requests, and the events that change it.

use charter_testkit::{Ci, Commit, Job};
use fastrand::Rng;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Host {
    GitLab,
    GitHub,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Who {
    Builder,
    /// An agent that has no spend.
    Medic,
    Owner,
    Developer,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Content {
    Small,
    /// Over the tight charter's budget.
    Large,
    /// Outside the allowed paths.
    Forbidden,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rules {
    Loose,
    Tight,
    Invalid,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Target {
    Main,
    /// Listed in the charter on `main`.
    Stable,
    Unlisted,
}

/// The request's own pipeline of the head commit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Jobs {
    Missing,
    /// The reports are in, and `lint` still runs.
    Running,
    /// Only `charter-wake` still runs.
    Waking,
    Green,
    /// The reports are clean, and `lint` failed.
    RedLint,
    RedTests,
}

/// A child pipeline, or the branch pipeline of the same commit. Each has one job.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Side {
    Green,
    Created,
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pipelines {
    pub jobs: Jobs,
    pub child: Option<Side>,
    pub child_may_fail: bool,
    pub twin: Option<Side>,
}

#[derive(Debug, Clone, Copy)]
pub enum Event {
    Push(Who, Content, Pipelines),
    /// A Developer pushes with no pipeline, and then the Builder on top.
    PushOverDeveloper {
        is_blurred: bool,
        content: Content,
        pipelines: Pipelines,
    },
    Retarget(Target),
    EditCharter(Target, Rules),
    NewPipeline(Pipelines),
    RetryChild(Side),
    RetryTwin(Side),
    /// What is running ends well.
    Finish,
    FailTrain,
    /// The owner posts the line that the gate's note offers.
    Accept,
    DeleteAcceptances,
    /// The Builder edits the owner's acceptances, and another comment of theirs into one.
    EditAcceptances,
    /// A writer turns on GitHub's auto-merge.
    Arm(Who),
    /// The Builder posts a passing status under the name of each check.
    ForgeStatuses,
    /// The Builder runs the head's jobs again, whoever pushed it, and they pass.
    RerunByAgent,
}

/// What an owner was shown when they accepted.
#[derive(Debug, Clone, Copy)]
pub struct Accepted {
    pub content: Content,
    pub target: Target,
    /// The note was up to date, and the target has stayed since. The gate must then honour it.
    pub is_binding: bool,
}

#[derive(Debug, Clone)]
pub struct Truth {
    pub head: String,
    pub content: Content,
    /// Oldest first.
    pub pushers: Vec<Who>,
    pub pipelines: Pipelines,
    pub train_failed: bool,
    pub target: Target,
    pub accepted: Vec<Accepted>,
}

/// The charter of each target.
pub type Charters = [Rules; 3];

pub fn pick<T: Copy>(rng: &mut Rng, weighted: &[(u32, T)]) -> T {
    let mut left = rng.u32(..weighted.iter().map(|(weight, _)| weight).sum::<u32>());
    let hit = |(weight, _): &&(u32, T)| left.checked_sub(*weight).map(|rest| left = rest).is_none();
    weighted.iter().find(hit).unwrap().1
}

impl Content {
    pub fn random(rng: &mut Rng) -> Self {
        pick(rng, &[(3, Self::Small), (3, Self::Large), (3, Self::Forbidden)])
    }

    /// Leaves the branch of request `n` like this, whatever it held before.
    pub fn commit(self, n: usize) -> Commit {
        let lines = if self == Self::Large { 30 } else { 3 };
        let text: String = (0..lines).map(|line| format!("value_{line} = {line}\n")).collect();
        let commit = Commit::new("feat: work").file(&format!("app/values_{n}.py"), text);
        match self {
            Self::Forbidden => commit.file(&format!("infra/{n}.tf"), "# more\n"),
            _ => commit.delete(&format!("infra/{n}.tf")),
        }
    }
}

impl Rules {
    pub fn text(self, usual: &str, approve: bool) -> String {
        // The Medic is the last of the agents.
        let loose =
            usual.replace("risk: 40", "risk: 90").replace("}\nbudgets", ", spend: none}\nbudgets");
        let loose = format!("{loose}branches: [stable]\napprove: {approve}\n");
        match self {
            Self::Loose => loose,
            Self::Tight => loose.replace("lines: 400", "lines: 20"),
            Self::Invalid => "version: [\n".to_owned(),
        }
    }
}

impl Target {
    pub const ALL: [Self; 3] = [Self::Main, Self::Stable, Self::Unlisted];

    pub fn branch(self) -> &'static str {
        ["main", "stable", "unlisted"][self as usize]
    }
}

impl Side {
    fn random(rng: &mut Rng) -> Self {
        pick(rng, &[(4, Self::Green), (1, Self::Created), (1, Self::Failed)])
    }

    pub fn job(self, name: &str) -> Job {
        Job::new(name).status(["success", "created", "failed"][self as usize])
    }
}

impl Pipelines {
    pub const NONE: Self =
        Self { jobs: Jobs::Missing, child: None, child_may_fail: false, twin: None };

    pub fn random(rng: &mut Rng) -> Self {
        use Jobs::*;
        let jobs =
            [(14, Waking), (4, Green), (2, Running), (1, RedLint), (1, RedTests), (1, Missing)];
        let mut side = || (rng.u8(..3) == 0).then(|| Side::random(rng));
        let (child, twin) = (side(), side());
        match pick(rng, &jobs) {
            Missing => Self::NONE,
            jobs => Self { jobs, child, child_may_fail: rng.u8(..4) == 0, twin },
        }
    }
}

impl Jobs {
    pub fn ci(self) -> Option<Ci> {
        let lint = |status| Ci::green().job(Job::new("lint").status(status));
        Some(match self {
            Self::Missing => return None,
            Self::Running => lint("running"),
            Self::Waking => Ci::waking(),
            Self::Green => Ci::green(),
            Self::RedLint => lint("failed"),
            Self::RedTests => Ci::red(),
        })
    }
}

impl Event {
    /// Events that bear on where the request stands are the likelier ones.
    pub fn random(rng: &mut Rng, truth: &Truth, host: Host) -> Self {
        use Who::*;
        let target = pick(rng, &[(3, Target::Main), (3, Target::Stable), (1, Target::Unlisted)]);
        let rules = pick(rng, &[(3, Rules::Loose), (4, Rules::Tight), (1, Rules::Invalid)]);
        let by = pick(rng, &[(8, Builder), (3, Medic), (1, Owner), (1, Developer)]);
        let side = pick(rng, &[(1, Side::Green), (1, Side::Created), (2, Side::Failed)]);
        let (content, pipelines) = (Content::random(rng), Pipelines::random(rng));
        let when = |applies: bool, weight: u32| u32::from(applies) * weight;
        let is_accepted = !truth.accepted.is_empty();
        let on_github = |weight: u32| when(host == Host::GitHub, weight);
        let events = [
            (4, Self::Push(by, content, pipelines)),
            (1, Self::PushOverDeveloper { is_blurred: rng.bool(), content, pipelines }),
            (3 + when(is_accepted, 6), Self::Retarget(target)),
            (4, Self::EditCharter(target, rules)),
            (
                2 + on_github(when(truth.pipelines.jobs == Jobs::Missing, 30)),
                Self::NewPipeline(pipelines),
            ),
            (when(truth.pipelines.child.is_some(), 4), Self::RetryChild(side)),
            (when(truth.pipelines.twin.is_some(), 4), Self::RetryTwin(side)),
            (3, Self::Finish),
            (when(host == Host::GitLab, 1), Self::FailTrain),
            (2, Self::Accept),
            (when(is_accepted, 3), Self::DeleteAcceptances),
            (on_github(3), Self::EditAcceptances),
            (on_github(3), Self::Arm(by)),
            (on_github(2), Self::ForgeStatuses),
            (on_github(2), Self::RerunByAgent),
        ];
        pick(rng, &events)
    }
}
