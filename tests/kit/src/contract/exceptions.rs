//! Where the description is not followed, and why. A test fails on a row that nothing needs.

use Allowed::{Entity, Fields, Parameters};

#[derive(PartialEq)]
pub struct Exception {
    /// Methods and routes as the description names them, where `*` stands for any text.
    pub operations: &'static [&'static str],
    pub allows: Allowed,
    pub reason: &'static str,
}

#[derive(PartialEq)]
pub enum Allowed {
    /// The answer is this entity, and not the one described.
    Entity(&'static str),
    /// The answer has these fields too.
    Fields(&'static [&'static str]),
    /// The request has these parameters too.
    Parameters(&'static [&'static str]),
}

pub const EXCEPTIONS: &[Exception] = &[
    Exception {
        operations: &["GET */closes_issues", "GET */related_issues"],
        allows: Entity("APIEntitiesIssue"),
        reason: "they list issues, and are described with a note and with no entity",
    },
    Exception {
        operations: &["GET *_iid}/approvals", "POST *_iid}/approve", "POST *_iid}/unapprove"],
        allows: Entity("APIEntitiesApprovalState"),
        reason: "only the Community Edition's shorter answer is described",
    },
    Exception {
        operations: &["POST */cancel_merge_when_pipeline_succeeds"],
        allows: Fields(&["status", "message", "http_status"]),
        reason: "it answers with the result of cancelling, and is described as a merge request",
    },
    Exception {
        operations: &["GET *_iid}/pipelines", "GET */related_merge_requests"],
        allows: Parameters(&["page", "per_page"]),
        reason: "GitLab pages these lists without declaring the parameters",
    },
];
