//! Fits charter to a project, and checks the settings it depends on.
