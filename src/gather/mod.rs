//! Collects the facts that the judge needs, from a repository and from GitLab.
