//! An XML project file as a tree, and the properties that its values refer to.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};

use super::syntax::{LONGEST_SHARED_VALUE, malformed, span_of};
use crate::base::{Error, Result, limits};
use crate::content::dependencies::outline::{Outline, Request, Rest};

/// Properties may refer to each other in a circle.
const MOST_SUBSTITUTIONS: usize = 32;

/// An attribute is kept as a child, since MSBuild lets either stand for the other.
#[derive(Debug, Default)]
pub struct Element {
    pub name: String,
    pub text: String,
    pub children: Vec<Element>,
    /// Where the text stands in the file, if it is written in one plain piece.
    pub span: Option<Range<usize>>,
}

impl Element {
    /// The root element, which must have this name.
    pub fn parse(text: &str, root: &str) -> Result<Self> {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        Self::read(&mut reader, text).filter(|element| element.is(root)).ok_or_else(|| {
            let read = text.bytes().take(reader.buffer_position() as usize);
            malformed().at_line(read.filter(|&b| b == b'\n').count() as u64 + 1)
        })
    }

    fn read(reader: &mut Reader<&[u8]>, source: &str) -> Option<Self> {
        let mut open = vec![Self::default()];
        loop {
            match reader.read_event().ok()? {
                Event::Start(tag) => {
                    limits::NESTING.check(open.len() as u64).ok()?;
                    open.push(Self::opened_by(&tag, source)?);
                }
                Event::End(_) => {
                    let mut closed = open.pop()?;
                    closed.text = closed.text.trim().to_owned();
                    open.last_mut()?.children.push(closed.with_true_span(source));
                }
                Event::Text(text) => {
                    let (element, text) = (open.last_mut()?, text.into_inner());
                    element.span = span_of(text.trim(), source);
                    element.text += &text;
                }
                Event::CData(text) => open.last_mut()?.text += &text.into_inner(),
                Event::GeneralRef(name) => {
                    // An entity from a DTD stays as it is written, so it is never a version.
                    let written = format!("&{};", &*name);
                    open.last_mut()?.text +=
                        &escape::unescape(&written).unwrap_or((&written).into());
                }
                Event::Eof => {
                    let [document] = <[Self; 1]>::try_from(open).ok()?;
                    return <[Self; 1]>::try_from(document.children).ok().map(|[root]| root);
                }
                _ => {}
            }
        }
    }

    fn opened_by(tag: &BytesStart<'_>, source: &str) -> Option<Self> {
        let mut attributes = tag.attributes();
        // The check for repeated names takes quadratic time.
        let attributes = attributes.with_checks(false).map(|attribute| {
            let attribute = attribute.ok()?;
            let text = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?.trim().into();
            let (name, span) =
                (attribute.key.into_inner().into(), span_of(&attribute.value, source));
            Some(Self { name, text, span, children: Vec::new() }.with_true_span(source))
        });
        let children = attributes.collect::<Option<_>>()?;
        Some(Self { name: tag.local_name().into_inner().into(), children, ..Self::default() })
    }

    fn with_true_span(self, source: &str) -> Self {
        let span = self.span.filter(|span| source.get(span.clone()) == Some(&self.text));
        Self { span, ..self }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// The elements at a path such as `dependencies/dependency`.
    pub fn all(&self, path: &str) -> Vec<&Self> {
        path.split('/').fold(vec![self], |parents, name| {
            let children = parents.into_iter().flat_map(|parent| &parent.children);
            children.filter(|child| child.is(name)).collect()
        })
    }

    pub fn first(&self, path: &str) -> Option<&Self> {
        self.all(path).first().copied()
    }

    pub fn value(&self, path: &str) -> Option<&str> {
        self.first(path).map(|element| element.text.as_str())
    }

    /// The whole element without its layout, for comparing.
    pub fn summary(&self) -> String {
        let children: String = self.children.iter().map(Self::summary).collect();
        format!("<{} {}{children}>", self.name, self.text)
    }
}

/// Collects the versions that a project file asks for. All its other text must stay as it is.
pub struct Versions<'a> {
    /// By the text that refers to each, such as `${pad.version}`. `None` if it is set twice.
    properties: HashMap<String, Option<&'a Element>>,
    ignores_case: bool,
    requests: Vec<Request>,
    spans: Vec<Range<usize>>,
}

impl<'a> Versions<'a> {
    pub fn new(style: &Properties, properties: impl IntoIterator<Item = &'a Element>) -> Self {
        let ((open, close), mut by_reference) = (style.marks, HashMap::new());
        for property in properties {
            let reference = format!("{open}{}{close}", style.key(&property.name));
            by_reference.entry(reference).and_modify(|it| *it = None).or_insert(Some(property));
        }
        let (requests, spans) = Default::default();
        Self { properties: by_reference, ignores_case: style.ignores_case, requests, spans }
    }

    /// Where `version` is a property of this file, it is the property that may be bumped.
    pub fn ask(&mut self, name: &str, version: Option<&'a Element>) {
        let written = version.map_or("", |it| &it.text);
        let reference = if self.ignores_case { written.to_lowercase() } else { written.to_owned() };
        let holder = self.properties.get(&reference).copied().flatten().or(version);
        let plain = holder.filter(|it| it.span.is_some() && it.text.len() <= LONGEST_SHARED_VALUE);
        self.spans.extend(plain.and_then(|it| it.span.clone()));
        self.requests.push(Request::new(&"".into(), name, plain.map_or("", |it| &it.text)));
    }

    pub fn outline(self, text: &str) -> Outline {
        Outline { requests: self.requests, rest: Rest::cut(text, self.spans), ..Outline::default() }
    }
}

pub struct Properties {
    /// What stands around a property's name where it is used.
    marks: (&'static str, char),
    ignores_case: bool,
    values: BTreeMap<String, Property>,
}

#[derive(Default)]
struct Property {
    value: String,
    is_used: bool,
}

impl Properties {
    pub fn of_maven() -> Self {
        Self { marks: ("${", '}'), ignores_case: false, values: BTreeMap::new() }
    }

    pub fn of_msbuild() -> Self {
        Self { marks: ("$(", ')'), ignores_case: true, values: BTreeMap::new() }
    }

    fn key(&self, name: &str) -> String {
        if self.ignores_case { name.to_lowercase() } else { name.to_owned() }
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.values.entry(self.key(name)).or_default().value = value.to_owned();
    }

    /// For a value that holds only under a condition. The result is never one exact version.
    pub fn may_set(&mut self, name: &str, value: &str) {
        self.values.entry(self.key(name)).or_default().value.extend([" or ", value]);
    }

    /// A property that another file sets stays as it is written.
    pub fn expand(&mut self, written: &str) -> Result<String> {
        let (open, close) = self.marks;
        let (mut done, mut rest) = (String::new(), written.to_owned());
        for _ in 0..MOST_SUBSTITUTIONS {
            if done.len() + rest.len() > LONGEST_SHARED_VALUE {
                break;
            }
            let reference =
                rest.split_once(open).and_then(|(a, b)| Some((a, b.split_once(close)?)));
            let Some((before, (name, after))) = reference else { return Ok(done + &rest) };
            done += before;
            rest = match self.values.get_mut(&self.key(name)) {
                Some(property) => {
                    property.is_used = true;
                    format!("{}{after}", property.value)
                }
                None => {
                    done += &format!("{open}{name}{close}");
                    after.to_owned()
                }
            };
        }
        Err(Error::new("a property refers to itself, or is too long for a name or a version")
            .remedy("give it a plain value"))
    }

    /// Those that no expansion needed. Another file may take a version from them.
    pub fn unused(&self) -> impl Iterator<Item = (&str, &str)> {
        let unused = self.values.iter().filter(|(_, property)| !property.is_used);
        unused.map(|(name, property)| (name.as_str(), property.value.as_str()))
    }
}
