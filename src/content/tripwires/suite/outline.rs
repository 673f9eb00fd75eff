//! A file's statements, nested by their indentation, which works alike in every language.

use std::ops::Range;

use crate::change::role::Language;
use crate::content::tripwires::source::Tokens;

/// A line with its decorators above it and all that is indented below it. Places are tokens.
pub struct Block {
    pub start: usize,
    /// The first token after the decorators.
    pub head: usize,
    pub end: usize,
    pub indent: usize,
    parent: Option<usize>,
}

impl Block {
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }
}

pub struct Outline(Vec<Block>);

impl Outline {
    pub fn of(tokens: Tokens<'_>, language: Language) -> Self {
        let (mut blocks, mut open) = (Vec::<Block>::new(), None::<usize>);
        for at in tokens.all() {
            let is_directive =
                || tokens.at(at) == "#" && matches!(language, Language::C | Language::CSharp);
            let Some(indent) = tokens.indent(at).filter(|_| !is_directive()) else { continue };
            let continues = match tokens.at(at) {
                "}" => !matches!(tokens.at(at + 1), "else" | "elseif" | "catch" | "finally"),
                token => matches!(token, "{" | ")" | "]"),
            };
            while let Some(block) = open.map(|index| &mut blocks[index]) {
                let is_decorated =
                    || is_decorator(tokens, language, block.head) && !tokens.follows(at, "}|;");
                if block.indent < indent || block.indent == indent && (continues || is_decorated())
                {
                    break;
                }
                (block.end, open) = (at, block.parent);
            }
            match open.map(|index| &mut blocks[index]).filter(|block| block.indent == indent) {
                Some(_) if continues => {}
                Some(block) => block.head = at,
                None => {
                    blocks.push(Block {
                        start: at,
                        head: at,
                        end: tokens.all().end,
                        indent,
                        parent: open,
                    });
                    open = Some(blocks.len() - 1);
                }
            }
        }
        Self(blocks)
    }

    /// The blocks that hold a token, innermost first.
    pub fn around(&self, at: usize) -> impl Iterator<Item = &Block> {
        let last = self.0.partition_point(|block| block.start <= at).checked_sub(1);
        let parent = |block: &&Block| self.0.get(block.parent?);
        std::iter::successors(last.and_then(|last| self.0.get(last)), parent)
            .filter(move |block| at < block.end)
    }

    /// The innermost block that holds a token, or else the token alone.
    pub fn statement(&self, at: usize) -> Range<usize> {
        self.around(at).next().map_or(at..at + 1, Block::range)
    }
}

fn is_decorator(tokens: Tokens<'_>, language: Language, at: usize) -> bool {
    match tokens.at(at) {
        "@" => matches!(language, Language::Python | Language::Java | Language::Swift),
        "#" => tokens.at(at + 1) == "[",
        "[" => language == Language::CSharp,
        _ => false,
    }
}
