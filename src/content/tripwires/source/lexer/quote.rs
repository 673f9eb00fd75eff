//! The marks by which a language closes, escapes and interpolates a string.

#[derive(Clone, Copy)]
pub(super) struct Quote<'a> {
    pub close: &'a [u8],
    /// An opening bracket that takes one `close` for itself.
    pub nests: Option<u8>,
    pub escape: Option<u8>,
    /// The closing mark written twice stands for itself.
    pub doubles: bool,
    pub multiline: bool,
    /// What opens code inside the string, up to the partner of the bracket in it.
    pub hole: Option<&'static [u8]>,
}

impl<'a> Quote<'a> {
    pub fn line(close: &'a [u8]) -> Self {
        Self {
            close,
            nests: None,
            escape: Some(b'\\'),
            doubles: false,
            multiline: false,
            hole: None,
        }
    }

    pub fn block(close: &'a [u8]) -> Self {
        Self { multiline: true, ..Self::line(close) }
    }

    pub fn raw(close: &'a [u8]) -> Self {
        Self { escape: None, ..Self::block(close) }
    }

    pub fn with(self, hole: &'static [u8], interpolates: bool) -> Self {
        Self { hole: interpolates.then_some(hole), ..self }
    }
}
