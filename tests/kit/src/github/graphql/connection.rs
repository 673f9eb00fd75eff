//! Pages of a list.

use serde_json::{Value, json};

use super::{Ask, Problem, Resolved};

impl Ask<'_> {
    /// The page of `rows` that the arguments ask for. With no size, only the count can be read.
    pub fn connection<T>(&self, mut rows: Vec<T>, view: impl Fn(&T) -> Value) -> Resolved {
        if self.args["orderBy"]["direction"] == "DESC" {
            rows.reverse();
        }
        let (first, last) = (self.args["first"].as_u64(), self.args["last"].as_u64());
        let Some(size) = first.or(last) else { return Ok(json!({"totalCount": rows.len()})) };
        if size > 100 {
            let message = format!(
                "Requesting {size} records on the `{}` connection exceeds the limit of 100 records.",
                self.name
            );
            return Err(Problem::Failed("EXCESSIVE_PAGINATION", message));
        }
        let size = (size as usize).min(self.world.server.page_limit.unwrap_or(100));
        let place = |name| self.text(name).strip_prefix("cursor:")?.parse::<usize>().ok();
        let mut end = place("before").unwrap_or(rows.len()).min(rows.len());
        let mut start = place("after").map_or(0, |at| at + 1).min(end);
        match first {
            Some(_) => end = end.min(start + size),
            None => start = start.max(end.saturating_sub(size)),
        }
        let cursor = |at: usize| (start < end).then(|| format!("cursor:{at}"));
        Ok(json!({
            "totalCount": rows.len(), "nodes": Vec::from_iter(rows[start..end].iter().map(view)),
            "pageInfo": {
                "hasNextPage": end < rows.len(), "endCursor": cursor(end.saturating_sub(1)),
                "hasPreviousPage": start > 0, "startCursor": cursor(start),
            },
        }))
    }
}
