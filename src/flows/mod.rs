//! Duo flows and custom agents: their schema, their wiring and the privileges they need.
