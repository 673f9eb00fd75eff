//! Splits the shell text of a CI job into commands.

/// The commands of a shell script, without their quotes. Text that is quoted or in a here-document
/// is no command, unless it follows `-c` or is in `$( )`.
pub fn split_commands(script: &str) -> Vec<String> {
    /// Before the items of an array, so that they read as arguments.
    const ARRAY: &str = "array ";
    let script = script.replace("\\\n", " ").replace("${{ ", "${").replace(" }}", "}");
    let (mut commands, mut end_of_document) = (Vec::new(), None);
    let (mut is_in_case, mut is_in_array) = (false, false);
    for line in script.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        if end_of_document.is_some() {
            end_of_document.take_if(|end| *end == line);
            continue;
        }
        end_of_document = line.split_once("<<").and_then(|(_, rest)| {
            let word = rest.trim_start_matches(['-', ' ', '"', '\'']);
            word.split(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
                .filter(|it| !it.is_empty())
        });
        is_in_case = (is_in_case || line.starts_with("case ")) && !line.contains("esac");
        let pattern = line.split_once(')').filter(|it| is_in_case && !it.0.contains(['(', ' ']));
        let (mut command, mut quote) = (String::from(if is_in_array { ARRAY } else { "" }), None);
        for c in pattern.map_or(line, |(_, rest)| rest).chars() {
            is_in_array &= c != ')';
            match (c, quote) {
                ('(', None) if command.ends_with('=') => {
                    (command, is_in_array) = (ARRAY.into(), true)
                }
                ('"' | '\'', None) => quote = Some(c).filter(|_| !runs_next_word(&command)),
                (_, Some(mark)) if c == mark => quote = None,
                ('(', _) if command.ends_with('$') => commands.push(std::mem::take(&mut command)),
                (';' | '|' | '&' | '(' | ')' | '`', None) => {
                    commands.push(std::mem::take(&mut command))
                }
                (')', _) => command.push(' '),
                ('\\', _) => command.push('/'),
                _ => command.push(c),
            }
        }
        commands.push(command);
    }
    commands
}

/// Such as `sh -c` and `bash -ec`.
fn runs_next_word(command: &str) -> bool {
    // Only the end is read, since this is asked at every quote of a line.
    let end = &command[command.floor_char_boundary(command.len().saturating_sub(64))..];
    let mut words = end.split_whitespace().rev();
    words.next().is_some_and(|option| option.starts_with('-') && option.ends_with('c'))
        && words.next().is_some_and(|program| program.ends_with("sh"))
}
