//! A typed client for the parts of GitLab's API that charter uses.
