//! The tables of dependencies that Cargo, Poetry and Pipenv share: `name = "1.2"`, or
//! `name = { version = "1.2", … }`.

use super::syntax::label;
use crate::base::Result;
use crate::content::dependencies::outline::Request;
use crate::content::dependencies::tree::Tree;

pub fn requests(section: String, table: Tree) -> Result<Vec<Request>> {
    let (section, mut requests) = (label(section)?, Vec::new());
    for (name, entry) in table.into_entries()? {
        let name = label(name)?;
        // Poetry takes a list, with an entry for each environment.
        let entries = if let Tree::List(entries) = entry { entries } else { vec![entry] };
        for mut options in entries {
            let range = match options {
                Tree::Text(_) => std::mem::take(&mut options),
                _ => options.take("version"),
            };
            let range = range.into_text()?.unwrap_or_default();
            // Beside these keys the version selects nothing, so it may not move.
            let is_elsewhere = ["git", "path", "url", "file"].iter().any(|key| options.has(key));
            if is_elsewhere {
                options.put("version", Tree::Text(range.as_str().into()));
            }
            requests.push(Request { options, ..Request::new(&section, &*name, range) });
        }
    }
    Ok(requests)
}
