//! What is true of the one merge request, and what the gate ought to make of it.

use charter_testkit::*;
use fastrand::Rng;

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

/// The pipeline of the head commit.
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

#[derive(Debug, Clone, Copy)]
pub enum Event {
    Push(Content, Jobs),
    Retarget(Target),
    EditCharter(Target, Rules),
    NewPipeline(Jobs),
    /// What is running ends well.
    Finish,
}

#[derive(Debug, Clone, Copy)]
pub struct Truth {
    pub content: Content,
    pub jobs: Jobs,
    pub target: Target,
    /// The charter of each target.
    pub rules: [Rules; 3],
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Due {
    Merge,
    Escalate,
    /// No merge. Whether a person is called yet is the gate's choice.
    Hold,
}

pub fn pick<T: Copy>(rng: &mut Rng, weighted: &[(u32, T)]) -> T {
    let mut left = rng.u32(..weighted.iter().map(|(weight, _)| weight).sum::<u32>());
    let hit = |(weight, _): &&(u32, T)| left.checked_sub(*weight).map(|rest| left = rest).is_none();
    weighted.iter().find(hit).unwrap().1
}

impl Content {
    pub fn random(rng: &mut Rng) -> Self {
        pick(rng, &[(3, Self::Small), (4, Self::Large), (2, Self::Forbidden)])
    }

    /// Leaves the branch like this, whatever it held before.
    pub fn commit(self) -> Commit {
        let lines = if self == Self::Large { 30 } else { 3 };
        let text: String = (0..lines).map(|n| format!("value_{n} = {n}\n")).collect();
        let commit = Commit::new("feat: work").file("app/values.py", text);
        match self {
            Self::Forbidden => commit.file("infra/main.tf", "# more\n"),
            _ => commit.delete("infra/main.tf"),
        }
    }
}

impl Rules {
    pub fn text(self, approve: bool) -> String {
        let loose = CHARTER.replace("risk: 40", "risk: 90");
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

impl Jobs {
    pub fn random(rng: &mut Rng) -> Self {
        use Jobs::*;
        pick(
            rng,
            &[(8, Waking), (2, Green), (2, Running), (1, RedLint), (1, RedTests), (1, Missing)],
        )
    }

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

    pub fn passed(self) -> bool {
        matches!(self, Self::Waking | Self::Green)
    }
}

impl Event {
    pub fn random(rng: &mut Rng) -> Self {
        let target = pick(rng, &[(3, Target::Main), (2, Target::Stable), (1, Target::Unlisted)]);
        let rules = pick(rng, &[(3, Rules::Loose), (4, Rules::Tight), (1, Rules::Invalid)]);
        let (content, jobs) = (Content::random(rng), Jobs::random(rng));
        let events = [
            (4, Self::Push(content, jobs)),
            (3, Self::Retarget(target)),
            (4, Self::EditCharter(target, rules)),
            (2, Self::NewPipeline(jobs)),
            (1, Self::Finish),
        ];
        pick(rng, &events)
    }
}

impl Truth {
    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Push(content, jobs) => (self.content, self.jobs) = (content, jobs),
            Event::Retarget(target) => self.target = target,
            Event::EditCharter(target, rules) => self.rules[target as usize] = rules,
            Event::NewPipeline(Jobs::Missing) => {}
            Event::NewPipeline(jobs) => self.jobs = jobs,
            Event::Finish if matches!(self.jobs, Jobs::Running | Jobs::Waking) => {
                self.jobs = Jobs::Green
            }
            Event::Finish => {}
        }
    }

    pub fn due(&self) -> Due {
        let rules = self.rules[self.target as usize];
        let listing_holds = self.rules[Target::Main as usize] != Rules::Invalid;
        let governed = self.target != Target::Unlisted && rules != Rules::Invalid && listing_holds;
        let breach = match self.content {
            Content::Small => false,
            Content::Large => rules == Rules::Tight,
            Content::Forbidden => true,
        };
        match self.jobs {
            _ if !governed => Due::Hold,
            Jobs::RedTests => Due::Escalate,
            Jobs::Waking | Jobs::Green if breach => Due::Escalate,
            Jobs::Waking | Jobs::Green => Due::Merge,
            _ => Due::Hold,
        }
    }
}
