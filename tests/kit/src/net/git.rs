//! Git's smart HTTP protocol, answered by git itself.

use std::io::Write;
use std::process::{Command, Stdio};

use super::message::{Request, Response};

/// What `upload-pack` offers in protocol version 2, which takes no process to say.
const CAPABILITIES: [&str; 5] = [
    "version 2",
    "agent=git/stand-in",
    "ls-refs=unborn",
    "fetch=shallow wait-for-done filter",
    "object-format=sha1",
];

/// One step of a fetch or a push.
pub struct GitCall<'a> {
    request: &'a Request,
    service: &'a str,
    advertise: bool,
    pub pushing: bool,
}

impl<'a> GitCall<'a> {
    /// `route` is what follows `.git/`.
    pub fn read(request: &'a Request, route: &'a str) -> Option<Self> {
        let advertise = route == "info/refs";
        let service = if advertise { request.query.trim_start_matches("service=") } else { route };
        let pushing = service == "git-receive-pack";
        let call = Self { request, service, advertise, pushing };
        (pushing || service == "git-upload-pack").then_some(call)
    }

    /// Whether this step moves refs.
    pub fn writes(&self) -> bool {
        self.pushing && !self.advertise
    }

    pub fn answer(&self, git: impl FnOnce() -> Command) -> Response {
        let Self { request, service, advertise, pushing } = *self;
        let version_2 = request.header("git-protocol").is_some_and(|it| it.contains("version=2"));
        let body = if advertise && version_2 && !pushing {
            CAPABILITIES.map(packet).concat().into_bytes().into_iter().chain(*b"0000").collect()
        } else if advertise {
            let header = packet(&format!("# service={service}")) + "0000";
            [header.into_bytes(), run(git(), service, request, &["--advertise-refs"])].concat()
        } else {
            run(git(), service, request, &[])
        };
        let kind = if advertise { "advertisement" } else { "result" };
        Response::new(200, &format!("application/x-{service}-{kind}"), body)
    }
}

fn packet(line: &str) -> String {
    format!("{:04x}{line}\n", line.len() + 5)
}

fn run(mut git: Command, service: &str, request: &Request, flags: &[&str]) -> Vec<u8> {
    let mut git = git
        .args([service.trim_start_matches("git-"), "--stateless-rpc"])
        .args(flags)
        .arg(".")
        .env("GIT_PROTOCOL", request.header("git-protocol").unwrap_or_default())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .expect("git starts");
    let mut input = git.stdin.take().expect("it is piped");
    std::thread::scope(|scope| {
        // If git stops reading, its answer says why.
        scope.spawn(move || input.write_all(&request.body).ok());
        git.wait_with_output().expect("git ends").stdout
    })
}
