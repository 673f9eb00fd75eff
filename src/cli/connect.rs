//! The flags that say which GitLab and which project.
