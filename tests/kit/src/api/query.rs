//! Reads a GraphQL query: fields, aliases, arguments, variables and fragments.

use serde_json::{Map, Value};

#[derive(Clone)]
pub struct Field {
    pub alias: String,
    pub name: String,
    pub arguments: Map<String, Value>,
    pub fields: Vec<Field>,
}

pub fn parse(query: &str, variables: &Value) -> Option<Vec<Field>> {
    let tokens = tokenize(query)?;
    let start = (0..tokens.len()).find(|&at| {
        let depth = |mark: &str| tokens[..at].iter().filter(|token| **token == mark).count();
        matches!(tokens[at], "query" | "{")
            && depth("{") == depth("}")
            && (at == 0 || tokens[at] == "query")
    })?;
    Parser { tokens: &tokens, at: start, variables }.definition()
}

fn tokenize(mut text: &str) -> Option<Vec<&str>> {
    let in_word = |each: char| each.is_alphanumeric() || matches!(each, '_' | '-' | '$');
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start_matches(|each: char| each.is_whitespace() || each == ',');
        let length = match text.chars().next() {
            None => return Some(tokens),
            Some('#') => {
                text = text.split_once('\n').map_or("", |(_, rest)| rest);
                continue;
            }
            Some('"') => text[1..].find('"')? + 2,
            Some('.') => 3,
            Some(first) if in_word(first) => text.find(|each| !in_word(each)).unwrap_or(text.len()),
            Some(first) => first.len_utf8(),
        };
        let (token, rest) = text.split_at_checked(length)?;
        tokens.push(token);
        text = rest;
    }
}

struct Parser<'a> {
    tokens: &'a [&'a str],
    at: usize,
    variables: &'a Value,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<&'a str> {
        self.at += 1;
        self.tokens.get(self.at - 1).copied()
    }

    fn take(&mut self, token: &str) -> bool {
        let found = self.tokens.get(self.at) == Some(&token);
        self.at += usize::from(found);
        found
    }

    /// Skips a header, such as `query($id: ID!)` or `on Issue`, and reads the fields after it.
    fn definition(&mut self) -> Option<Vec<Field>> {
        while self.next()? != "{" {}
        self.fields()
    }

    fn fields(&mut self) -> Option<Vec<Field>> {
        let mut fields = Vec::new();
        while !self.take("}") {
            if !self.take("...") {
                fields.push(self.field()?);
            } else if self.take("on") {
                fields.extend(self.definition()?);
            } else {
                let name = self.next()?;
                let at = self.tokens.windows(2).position(|pair| pair == ["fragment", name])?;
                fields.extend(Parser { at, ..*self }.definition()?);
            }
        }
        Some(fields)
    }

    fn field(&mut self) -> Option<Field> {
        let alias = self.next()?;
        let name = if self.take(":") { self.next()? } else { alias };
        let mut arguments = Map::new();
        if self.take("(") {
            while !self.take(")") {
                let name = self.next()?;
                self.take(":").then_some(())?;
                arguments.insert(name.to_owned(), self.value()?);
            }
        }
        let fields = if self.take("{") { self.fields()? } else { Vec::new() };
        Some(Field { alias: alias.to_owned(), name: name.to_owned(), arguments, fields })
    }

    fn value(&mut self) -> Option<Value> {
        let token = self.next()?;
        if let Some(name) = token.strip_prefix('$') {
            return Some(self.variables[name].clone());
        }
        if token != "[" {
            return Some(serde_json::from_str(token).unwrap_or_else(|_| token.into()));
        }
        let mut items = Vec::new();
        while !self.take("]") {
            items.push(self.value()?);
        }
        Some(items.into())
    }
}
