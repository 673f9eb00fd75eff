//! YAML into typed values, with errors that point at the line and name the likely key.

use serde::de::DeserializeOwned;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error as YamlError, RenderOptions, SnippetMode, UserMessageFormatter};

use crate::base::{Error, Result, limits, text};

/// Parses one document. The caller names the file with [`Error::in_file`].
pub fn parse<T: DeserializeOwned>(source: &str) -> Result<T> {
    limits::YAML_FILE.check(source.len() as u64)?;
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: limits::NESTING.max as usize,
            max_nodes: limits::YAML_VALUES.max as usize,
            max_total_scalar_bytes: limits::YAML_TEXT.max as usize,
        },
    };
    serde_saphyr::from_str_with_options(source, options).map_err(|error| explain(&error))
}

fn explain(error: &YamlError) -> Error {
    let unknown = |noun: &str, typed: &str, known: &[&str]| {
        let others = format!("use one of: {}", known.join(", "));
        let remedy = text::suggest(typed, known.iter().copied(), others);
        Error::new(format_args!("unknown {noun} `{typed}`")).remedy(remedy)
    };
    let explained = match error.original_error() {
        YamlError::SerdeUnknownField { field, expected, .. } => unknown("key", field, expected),
        YamlError::SerdeUnknownVariant { variant, expected, .. } => {
            unknown("value", variant, expected)
        }
        YamlError::SerdeMissingField { field, .. } => {
            Error::new(format_args!("the key `{field}` is missing"))
                .remedy(format_args!("add `{field}:` here"))
        }
        YamlError::DuplicateMappingKey { key, .. } => {
            Error::new(format_args!("the key `{}` is repeated", key.as_deref().unwrap_or_default()))
                .remedy("merge the two entries into one")
        }
        YamlError::UnknownAnchor { .. } => {
            Error::new("a value that starts with `*` is read as a YAML alias")
                .remedy("put the value in quotes, as in \"*.snap\"")
        }
        YamlError::NullIntoString { .. } => {
            Error::new("a value is missing").remedy("give one, or remove the key")
        }
        YamlError::Eof { .. } => {
            Error::new("the file is empty or cut off").remedy("restore its content")
        }
        YamlError::Unexpected { expected: "sequence start", .. } => Error::new("expected a list")
            .remedy("write `[a, b]`, or each entry on its own line after `- `"),
        YamlError::Unexpected { expected: "mapping start", .. } => {
            Error::new("expected keys and values")
                .remedy("write `{key: value}`, or each `key: value` indented on its own line")
        }
        YamlError::InvalidScalar { ty: "boolean", .. } => Error::new("expected `true` or `false`"),
        YamlError::Budget { breach: BudgetBreach::Depth { .. }, .. } => limits::NESTING.exceeded(),
        YamlError::Budget { breach: BudgetBreach::Nodes { .. }, .. } => {
            limits::YAML_VALUES.exceeded()
        }
        YamlError::Budget { breach: BudgetBreach::ScalarBytes { .. }, .. } => {
            limits::YAML_TEXT.exceeded()
        }
        deep if message(deep).starts_with("recursion limit") => limits::NESTING.exceeded(),
        syntax @ YamlError::ExternalMessage { .. } => Error::new(message(syntax)).remedy(
            "indent with spaces, and put quotes around a value that starts with @, *, ! or %",
        ),
        other => Error::new(message(other)),
    };
    match error.location().filter(|location| location.line() > 0) {
        Some(location) => explained.at(location.line(), location.column()),
        None => explained,
    }
}

/// The library's own words, without the position that [`Error`] shows itself.
fn message(error: &YamlError) -> String {
    let mut options = RenderOptions::new(&UserMessageFormatter);
    options.snippets = SnippetMode::Off;
    let rendered = error.render_with_options(options);
    rendered.rsplit_once(" at line ").map_or(rendered.as_str(), |(words, _)| words).to_owned()
}
