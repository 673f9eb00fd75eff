//! GitLab's built-in tools and the privileges that each needs.
//!
//! Names and groups are those of the AI gateway's tool registry in August 2026 (GitLab 19.3).

use crate::base::Privilege::{self, *};

/// The one tool that GitLab lists under both `read_only_files` and `read_only_gitlab`.
pub const IN_BOTH_READ_GROUPS: &str = "extract_lines_from_text";

#[rustfmt::skip]
const GROUPS: &[(&[Privilege], &str)] = &[
    (&[],
        "add_new_task clarification_question create_plan get_plan handover_tool notify_me_when
         remove_task render_ui request_user_clarification_tool set_task_status todo_write
         update_task_description"),
    (&[ReadOnlyFiles],
        "extract_lines_from_text find_files grep list_dir read_file read_files"),
    (&[ReadWriteFiles],
        "create_file_with_contents edit_file mkdir"),
    (&[ReadOnlyGitlab],
        "ascp_list_components ascp_list_scans build_review_merge_request_context ci_linter
         evaluate_vuln_fp_status get_commit get_commit_comments get_commit_diff get_current_user
         get_downstream_pipelines get_epic get_failing_bridge_jobs get_glql_schema get_issue
         get_issue_note get_job_logs get_merge_request get_pipeline_failing_jobs get_project
         get_repository_file get_repository_files get_security_finding_details
         get_session_context get_vulnerability_details get_wiki_page get_work_item
         get_work_item_notes get_work_item_statuses gitlab__user_search gitlab_api_get
         gitlab_blob_search gitlab_commit_search gitlab_documentation_search gitlab_graphql
         gitlab_group_project_search gitlab_issue_search gitlab_merge_request_search
         gitlab_milestone_search gitlab_note_search gitlab_wiki_blob_search
         list_all_merge_request_notes list_commits list_epic_notes list_epics
         list_group_audit_events list_instance_audit_events list_issue_notes list_issues
         list_merge_request_diffs list_mr_discussions list_project_audit_events
         list_repository_tree list_security_findings list_vulnerabilities list_work_items
         run_glql_query"),
    (&[ReadWriteGitlab],
        "ascp_create_component ascp_create_scan ascp_create_security_context create_branch
         create_commit create_epic create_issue create_issue_note create_merge_request
         create_merge_request_diff_note create_merge_request_note create_vulnerability_issue
         create_work_item create_work_item_note link_vulnerability_to_issue
         link_vulnerability_to_merge_request post_duo_code_review post_suggested_reviewers
         reply_to_discussion set_form_permissions update_epic update_form_fields
         update_form_permissions update_issue update_work_item"),
    (&[ReadWriteGitlab, UpdateMergeRequests],
        "add_merge_request_reviewers set_discussion_resolved submit_mr_review
         update_merge_request"),
    // Each of these can take a finding out of sight or mark it as judged.
    (&[ReadWriteGitlab, DismissVulnerabilities],
        "confirm_vulnerability dismiss_vulnerability post_sast_fp_analysis_to_gitlab
         post_secret_fp_analysis_to_gitlab revert_to_detected_vulnerability
         update_vulnerability_severity"),
    (&[RunCommands], "run_command"),
    // GitLab files it under writing files, but it runs whatever command it is given.
    (&[ReadWriteFiles, RunCommands], "run_tests"),
    // Git runs any command through an alias or a hook.
    (&[UseGit, RunCommands], "run_git_command"),
    (&[StartFlows], "start_flow"),
];

/// `None` for a name that is no built-in tool.
pub fn privileges(tool: &str) -> Option<&'static [Privilege]> {
    GROUPS
        .iter()
        .find(|(_, names)| names.split_ascii_whitespace().any(|name| name == tool))
        .map(|(privileges, _)| *privileges)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    GROUPS.iter().flat_map(|(_, names)| names.split_ascii_whitespace())
}
