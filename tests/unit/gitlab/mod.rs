//! The client, over real HTTP against the stand-in.

mod artifacts;
mod duo;
mod faults;
mod reads;
mod secrets;
mod writes;

use crate::base::Error;
use crate::forge::{Host, Number, ProjectId, RequestId};
use crate::gitlab::{GitLab, Settings, Token, TokenKind};
use crate::http::ApiError;
use charter_testkit as kit;

/// A stand-in with one project and one open merge request, and a client of it.
struct Scene {
    server: kit::GitLab,
    project: kit::Project,
    request: kit::MergeRequest,
    client: GitLab,
    id: RequestId,
}

impl Scene {
    fn new() -> Self {
        Self::on(kit::GitLab::start())
    }

    fn on(server: kit::GitLab) -> Self {
        let project = server.project("acme/shop");
        let request = project.change().open();
        let client = GitLab::new(settings(&server)).unwrap();
        let id = Host::GitLab.request(ProjectId(project.id), Number(request.iid));
        Self { server, project, request, client, id }
    }

    fn client_with(&self, kind: TokenKind, secret: &str) -> GitLab {
        let token = Token::new(kind, secret).unwrap();
        GitLab::new(Settings { token, duo_token: None, ..settings(&self.server) }).unwrap()
    }
}

pub fn settings(server: &kit::GitLab) -> Settings {
    let token = Token::new(TokenKind::Access, kit::GATE_TOKEN).unwrap();
    Settings {
        duo_token: Token::new(TokenKind::Duo, kit::DUO_TOKEN).ok(),
        ca_file: Some(server.ca_file()).filter(|file| file.exists()),
        api_url: server.api_url().parse().unwrap(),
        token,
        timeout: std::time::Duration::from_secs(60),
    }
}

/// All that a user would see.
fn shown(error: ApiError) -> String {
    let error = Error::from(error);
    format!("{error}\n{}", error.remedy.as_deref().unwrap())
}
