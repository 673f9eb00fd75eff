//! Environment variables.

/// CI sets some variables to nothing, which means that they are not set.
pub fn var(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
