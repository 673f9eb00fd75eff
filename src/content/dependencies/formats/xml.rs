//! An XML project file as a tree, and the properties that its values refer to.

use std::collections::BTreeMap;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};

use super::syntax::{LONGEST_SHARED_VALUE, malformed};
use crate::base::{Error, Result, limits};

/// Properties may refer to each other in a circle.
const MOST_SUBSTITUTIONS: usize = 32;

/// An attribute is kept as a child, since MSBuild lets either stand for the other.
#[derive(Debug, Default)]
pub struct Element {
    pub name: String,
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    /// The root element, which must have this name.
    pub fn parse(text: &str, root: &str) -> Result<Self> {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        Self::read(&mut reader).filter(|element| element.is(root)).ok_or_else(|| {
            let read = text.bytes().take(reader.buffer_position() as usize);
            malformed().at_line(read.filter(|&b| b == b'\n').count() as u64 + 1)
        })
    }

    fn read(reader: &mut Reader<&[u8]>) -> Option<Self> {
        let mut open = vec![Self::default()];
        loop {
            match reader.read_event().ok()? {
                Event::Start(tag) => {
                    limits::NESTING.check(open.len() as u64).ok()?;
                    open.push(Self::opened_by(&tag)?);
                }
                Event::End(_) => {
                    let mut closed = open.pop()?;
                    closed.text = closed.text.trim().to_owned();
                    open.last_mut()?.children.push(closed);
                }
                Event::Text(text) => open.last_mut()?.text += &text.into_inner(),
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

    fn opened_by(tag: &BytesStart<'_>) -> Option<Self> {
        let mut attributes = tag.attributes();
        // The check for repeated names takes quadratic time.
        let attributes = attributes.with_checks(false).map(|attribute| {
            let attribute = attribute.ok()?;
            let text = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?.trim().into();
            Some(Self { name: attribute.key.into_inner().into(), text, children: Vec::new() })
        });
        let children = attributes.collect::<Option<_>>()?;
        Some(Self { name: tag.local_name().into_inner().into(), text: String::new(), children })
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

    pub fn value(&self, path: &str) -> Option<&str> {
        self.all(path).first().map(|element| element.text.as_str())
    }

    /// The whole element without its layout, for comparing.
    pub fn summary(&self) -> String {
        let children: String = self.children.iter().map(Self::summary).collect();
        format!("<{} {}{children}>", self.name, self.text)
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
