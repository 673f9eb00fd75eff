//! Where a GitHub has its REST API, its GraphQL API and its repositories.

use std::str::FromStr;

use url::Url;

use crate::base::Error;
use crate::http::{segments, server_url};

pub const PUBLIC_API: &str = "https://api.github.com";

/// GitHub's own cloud has its APIs on a host of their own. Enterprise Server has them below `/api`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ApiUrl {
    /// Only addresses below it get the token. Both end in `/`.
    pub(super) root: Url,
    web: Url,
    rest_prefix: &'static str,
}

impl ApiUrl {
    /// Whether the address could be no other host's.
    pub fn is_typical(typed: &str) -> bool {
        server_url(typed).is_ok_and(|url| {
            cloud_host(&url).is_some() || url.path().trim_end_matches('/').ends_with("/api/v3")
        })
    }

    /// `route` is already percent-encoded.
    pub(super) fn rest(&self, route: &str) -> Url {
        below(&self.root, &format!("{}{route}", self.rest_prefix))
    }

    pub(super) fn graphql(&self) -> Url {
        below(&self.root, "graphql")
    }

    pub(super) fn page(&self, path: &str) -> String {
        below(&self.web, &segments(path)).into()
    }
}

fn below(root: &Url, path: &str) -> Url {
    let mut url = root.clone();
    url.set_path(&format!("{}{path}", root.path()));
    url
}

/// The host of the web pages, on github.com and on a company's `ghe.com`.
fn cloud_host(url: &Url) -> Option<&str> {
    let host = url.host_str()?.trim_start_matches("api.");
    (host == "github.com" || host.ends_with(".ghe.com")).then_some(host)
}

impl FromStr for ApiUrl {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self, Error> {
        let refuse = |why: &str| {
            Error::new(format_args!("the address of GitHub's API {why}")).remedy(format!(
                "give --api-url (GITHUB_API_URL) as {PUBLIC_API} or https://github.example.com/api/v3"
            ))
        };
        let mut web = server_url(typed).map_err(refuse)?;
        if let Some(host) = cloud_host(&web) {
            let at = |host: &str| server_url(&format!("https://{host}/")).map_err(refuse);
            return Ok(Self { root: at(&format!("api.{host}"))?, web: at(host)?, rest_prefix: "" });
        }
        let path = web.path().trim_end_matches('/');
        web.set_path(&format!("{}/", path.strip_suffix("/api/v3").unwrap_or(path)));
        Ok(Self { root: below(&web, "api/"), web, rest_prefix: "v3/" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_github_has_its_own_places() {
        for (typed, api, rest, web) in [
            ("https://api.github.com", "api.github.com", "", "github.com"),
            ("http://GitHub.com/", "api.github.com", "", "github.com"),
            ("https://api.acme.ghe.com/", "api.acme.ghe.com", "", "acme.ghe.com"),
            ("https://example.com/api/v3/", "example.com/api", "/v3", "example.com"),
            ("https://api.example.com", "api.example.com/api", "/v3", "api.example.com"),
        ] {
            let url: ApiUrl = typed.parse().unwrap();
            assert_eq!(url.rest("user").as_str(), format!("https://{api}{rest}/user"));
            assert_eq!(url.graphql().as_str(), format!("https://{api}/graphql"));
            assert_eq!(url.page("a/b.git"), format!("https://{web}/a/b.git"));
        }
    }
}
