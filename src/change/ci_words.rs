//! The words of a script or a task file, read with no regard for its grammar.

use crate::base::text::{listed, typed_lines};

/// Stands for a variable or a substitution of any syntax.
pub const VALUE: char = '\u{1}';

/// Words after which a command or a job names the folder that it works in.
pub const BEFORE_A_FOLDER: &str = "cd pushd -C --prefix --cwd --dir --directory --working-dir -d -w \
    --workspace working-directory: dir:";

/// What opens a substitution, and the two brackets that nest in it.
const SUBSTITUTIONS: [(&str, [char; 2]); 3] =
    [("$(", ['(', ')']), ("${", ['{', '}']), ("{{", ['{', '}'])];

/// The words of each command, apart from comments and messages. A word that starts with a
/// substitution starts with [`VALUE`], and the words inside the substitution are a command too.
pub fn commands(text: &str) -> Vec<Vec<String>> {
    let lines = without_messages(text).filter(|line| !line.trim_start().starts_with('#'));
    let mut commands = Vec::new();
    for piece in lines.flat_map(without_substitutions) {
        for command in piece.split(['&', ';', '|', '`']) {
            let words = command.split(|c: char| c.is_whitespace() || "[](){},=<>".contains(c));
            let words = words.map(|word| word.trim_start_matches('@').replace(['"', '\''], ""));
            let words = Vec::from_iter(words.filter(|word| !matches!(word.as_str(), "" | "-")));
            if words.first().is_some_and(|program| !listed("echo printf", program)) {
                commands.push(words);
            }
        }
    }
    commands
}

/// A here-document that `cat` only prints is a message, if it is seen to end.
fn without_messages(text: &str) -> impl Iterator<Item = &str> {
    const LONGEST_MESSAGE: usize = 200;
    let lines = Vec::from_iter(typed_lines(text));
    let length_of_message = |first: &str, below: &[&str]| {
        let mark = first.trim().strip_prefix("cat <<")?.trim_matches(['-', ' ', '"', '\'']);
        let mut plain = below.iter().take_while(|it| !it.contains("$(") && !it.contains('`'));
        plain.by_ref().take(LONGEST_MESSAGE).position(|line| line.trim() == mark)
    };
    let mut next = 0;
    std::iter::from_fn(move || {
        let line = *lines.get(next)?;
        next += 1 + length_of_message(line, &lines[next + 1..]).unwrap_or(0);
        Some(line)
    })
}

/// The line with [`VALUE`] for each substitution, and then what was inside each.
fn without_substitutions(mut line: &str) -> Vec<String> {
    let mut pieces = vec![String::new()];
    while let Some(at) = line.find(['$', '{']) {
        let (before, rest) = line.split_at(at);
        let length = length_of_substitution(rest);
        pieces[0].push_str(before);
        if length == 0 {
            pieces[0].push_str(&rest[..1]);
        } else {
            pieces[0].push(VALUE);
            pieces.push(rest[1..length].replace(['{', '}'], " ").replace(":-", " "));
        }
        line = &rest[length.max(1)..];
    }
    pieces[0].push_str(line);
    pieces
}

/// 0 if the text does not start with one.
fn length_of_substitution(text: &str) -> usize {
    let Some((_, [open, close])) = SUBSTITUTIONS.iter().find(|row| text.starts_with(row.0)) else {
        let name = text.strip_prefix('$').unwrap_or_default();
        let letters = name.bytes().take_while(|it| it.is_ascii_alphanumeric() || *it == b'_');
        return Some(letters.count()).filter(|count| *count > 0).map_or(0, |count| count + 1);
    };
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(c == *open) - i32::from(c == *close);
        c == *close && depth == 0
    });
    end.map_or(text.len(), |end| end + 1)
}
