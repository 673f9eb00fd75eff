//! The flags that `init` and `setup` share.

use crate::base::Username;
use crate::forge::Host;
use crate::setup::{Choices, Image};

#[derive(Debug, Clone, clap::Args)]
pub struct SetupArgs {
    /// Your image built from charter's Dockerfile, for the CI jobs
    #[arg(long)]
    image: Option<Image>,
    /// An account that is called in and may accept a breach; repeatable
    #[arg(long, value_name = "USER", value_delimiter = ',')]
    owner: Vec<Username>,
    /// An account whose work may be merged; repeatable
    #[arg(long, value_name = "USER", value_delimiter = ',')]
    pub agent: Vec<Username>,
}

impl SetupArgs {
    pub fn choices(self, host: Host, gate_account: Option<Username>) -> Choices {
        Choices { host, image: self.image, owners: self.owner, agents: self.agent, gate_account }
    }
}
