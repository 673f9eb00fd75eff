//! Replays a repository's history through the judge.
