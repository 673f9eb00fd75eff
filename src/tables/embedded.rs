//! Reads the CSV files in `data/`, which are compiled into the program.

use serde::de::DeserializeOwned;

/// The rows of an embedded table that pass `wanted`.
pub fn rows<T: DeserializeOwned>(
    table: &str,
    wanted: impl Fn(&csv::StringRecord) -> bool,
) -> Vec<T> {
    csv::ReaderBuilder::new()
        .comment(Some(b'#'))
        .from_reader(table.as_bytes())
        .into_records()
        .filter_map(|record| record.ok().filter(&wanted)?.deserialize(None).ok())
        .collect()
}

pub fn rows_of<T: DeserializeOwned>(table: &str, model: &str) -> Vec<T> {
    rows(table, |record| record.get(0) == Some(model))
}

/// The first column.
pub fn names(table: &str) -> impl Iterator<Item = &str> {
    let lines = table.lines().filter(|line| !line.starts_with('#')).skip(1);
    lines.filter_map(|line| line.split(',').next())
}

#[cfg(test)]
/// Fails if a row would be skipped as malformed, and returns the first column.
pub fn every_row<T: DeserializeOwned>(table: &str) -> Vec<&str> {
    let names: Vec<_> = names(table).collect();
    assert_eq!(rows::<T>(table, |_| true).len(), names.len());
    names
}
