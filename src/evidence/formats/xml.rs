//! What the XML formats share: one streaming pass that fetches no DTD and expands no entity.

use std::borrow::Cow;

use quick_xml::errors::Error as XmlError;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::format::{cut_off, malformed};
use crate::base::{Error, Result, limits};

pub fn root(text: &str) -> Option<String> {
    let mut reader = Reader::from_str(text);
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag) | Event::Empty(tag)) => return Some(name(&tag).to_owned()),
            Ok(Event::Eof) => return None,
            // Cut off inside the first tag.
            Err(_) => {
                let rest = text.get(usize::try_from(reader.error_position()).ok()?..)?;
                let (name, _) = rest.strip_prefix('<')?.split_once(char::is_whitespace)?;
                return name.starts_with(char::is_alphabetic).then(|| name.to_owned());
            }
            Ok(_) => {}
        }
    }
}

pub fn ends_early(text: &str) -> Option<Error> {
    let error = Document::new(text).find_map(Result::err)?;
    // HTML leaves elements open, and other text can start with `<` too.
    let is_xml = root(text).is_none_or(|root| !root.eq_ignore_ascii_case("html"));
    (is_xml && error.problem == cut_off(0).problem).then_some(error)
}

pub enum Node<'a> {
    Open(BytesStart<'a>),
    Close,
    /// A piece of text; an entity such as `&amp;` is a piece of its own.
    Text(Cow<'a, str>),
}

/// Yields each node with its depth: 0 for the root element and the text directly in it.
pub struct Document<'a> {
    text: &'a str,
    reader: Reader<&'a [u8]>,
    open: u64,
    started: bool,
}

impl<'a> Document<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut reader = Reader::from_str(text);
        // Test runners copy a bare `&` from a log into their report.
        reader.config_mut().allow_dangling_amp = true;
        reader.config_mut().expand_empty_elements = true;
        Self { text, reader, open: 0, started: false }
    }

    /// Counts from the start of the text, so it is for errors only.
    pub fn line(&self) -> u64 {
        self.line_at(self.reader.buffer_position())
    }

    fn line_at(&self, offset: u64) -> u64 {
        let bytes = self.text.as_bytes();
        let before = usize::try_from(offset).ok().and_then(|end| bytes.get(..end)).unwrap_or(bytes);
        memchr::memchr_iter(b'\n', before).count() as u64 + 1
    }

    fn open(&mut self, tag: BytesStart<'a>) -> Result<(u64, Node<'a>)> {
        self.started = true;
        self.open += 1;
        limits::NESTING.check(self.open).map_err(|error| error.at_line(self.line()))?;
        Ok((self.open - 1, Node::Open(tag)))
    }
}

impl<'a> Iterator for Document<'a> {
    type Item = Result<(u64, Node<'a>)>;

    fn next(&mut self) -> Option<Self::Item> {
        let text = loop {
            match self.reader.read_event() {
                Ok(Event::Start(tag)) => return Some(self.open(tag)),
                Ok(Event::End(_)) => {
                    self.open = self.open.saturating_sub(1);
                    return Some(Ok((self.open, Node::Close)));
                }
                Ok(Event::Text(text)) => break text.into_inner(),
                Ok(Event::CData(text)) => break text.into_inner(),
                Ok(Event::GeneralRef(entity)) => {
                    let known = quick_xml::escape::resolve_predefined_entity(&entity);
                    break Cow::Borrowed(known.unwrap_or_default());
                }
                Ok(Event::Eof) if self.started && self.open == 0 => return None,
                Ok(Event::Eof) | Err(XmlError::Syntax(_)) => {
                    return Some(Err(cut_off(self.line())));
                }
                Err(_) => {
                    let line = self.line_at(self.reader.error_position());
                    return Some(Err(malformed("this is not well-formed XML", line)));
                }
                Ok(_) => {}
            }
        };
        Some(Ok((self.open.saturating_sub(1), Node::Text(text))))
    }
}

pub fn name<'a>(tag: &'a BytesStart<'_>) -> &'a str {
    tag.local_name().into_inner()
}

pub fn attribute<'a>(tag: &'a BytesStart<'_>, key: &str) -> Option<Cow<'a, str>> {
    let found = tag.try_get_attribute(key).ok()??;
    Some(found.normalized_value(XmlVersion::Implicit1_0).unwrap_or(found.value))
}
