//! Prompts against inputs, both ways, and inputs against what the flow's components put out.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::thread;

use minijinja::Environment;

use super::finding::{Check, Finding};
use super::routes::subagents;
use crate::base::text::suggest;
use crate::base::yaml::Node;

/// GitLab supplies the first four to every prompt; the rest are Jinja's own functions.
const ALWAYS_THERE: [&str; 10] = [
    "history",
    "current_date",
    "current_time",
    "current_timezone",
    "cycler",
    "dict",
    "joiner",
    "lipsum",
    "namespace",
    "range",
];

/// Results that only some types of component have.
const OUTPUTS: [(&str, &[&str]); 4] = [
    ("final_answer", &["AgentComponent"]),
    ("tool_responses", &["DeterministicStepComponent", "OneOffComponent"]),
    ("execution_result", &["DeterministicStepComponent", "OneOffComponent"]),
    ("approval", &["HumanInputComponent"]),
];

struct Prompt<'a> {
    id_at: &'a Node,
    /// Each variable, and the line that first uses it.
    variables: BTreeMap<String, u64>,
    /// Whether those are all: a template that includes another may use more.
    complete: bool,
    used: bool,
}

struct Input<'a> {
    variable: &'a str,
    /// `None` for a literal.
    source: Option<&'a str>,
    optional: bool,
    at: &'a Node,
}

pub fn check(root: &Node, source: &str) -> Vec<Finding> {
    let mut found = Vec::new();
    let lines: Vec<&str> = source.lines().collect();
    let mut prompts = BTreeMap::new();
    for prompt in root.list("prompts") {
        let Some((id, at)) = prompt.word("prompt_id") else { continue };
        if prompts.insert(id, read_prompt(prompt, at, &lines, &mut found)).is_some() {
            let problem = format!("two prompts have the id `{id}`");
            found.push(Check::Variables.error(at, problem, "rename one of them"));
        }
    }

    let components = root.list("components");
    let delegated: BTreeSet<_> = components.iter().flat_map(subagents).map(|(n, _)| n).collect();
    for component in components {
        let inputs: Vec<_> = component.list("inputs").iter().filter_map(Input::read).collect();
        for input in inputs.iter().filter(|input| !input.optional) {
            found.extend(input.source.and_then(|source| check_source(root, source, input.at)));
        }
        let Some((id, id_at)) = component.word("prompt_id") else { continue };
        if component.word("prompt_version").is_some() {
            continue; // One of GitLab's own prompts, whose text is not here.
        }
        let Some(prompt) = prompts.get_mut(id) else {
            let remedy = suggest(id, prompts.keys().copied(), "add it to `prompts`");
            found.push(Check::Variables.error(id_at, format!("there is no prompt `{id}`"), remedy));
            continue;
        };
        prompt.used = true;
        let name = component.word("name").map_or("", |(name, _)| name);
        let given_goal = !component.has("inputs") || delegated.contains(name);
        found.extend(prompt.against(name, &inputs, given_goal));
    }

    let conditions = root.list("routers").iter().filter_map(|router| router.get("condition"));
    for (source, at) in conditions.filter_map(|condition| condition.word("input")) {
        found.extend(check_source(root, source, at));
    }
    found.extend(prompts.iter().filter(|(_, prompt)| !prompt.used).map(|(id, prompt)| {
        let problem = format!("no component uses the prompt `{id}`");
        Check::Variables.warning(prompt.id_at, problem, "remove it")
    }));
    found
}

fn read_prompt<'a>(
    prompt: &'a Node,
    id_at: &'a Node,
    lines: &[&str],
    found: &mut Vec<Finding>,
) -> Prompt<'a> {
    let mut read = Prompt { id_at, variables: BTreeMap::new(), complete: true, used: false };
    for part in ["system", "user"] {
        let Some((text, at)) = prompt.get("prompt_template").and_then(|t| t.word(part)) else {
            continue;
        };
        match variables_of(text) {
            Ok(variables) => {
                read.complete &= !borrows_text(text);
                for variable in variables {
                    let line = first_use(&variable, at.line, lines);
                    read.variables.entry(variable).or_insert(line);
                }
            }
            Err(error) => {
                read.complete = false;
                let problem = format!(
                    "the {part} prompt is not valid Jinja, at its line {}: {}",
                    error.line().unwrap_or(1),
                    error.detail().unwrap_or("syntax error")
                );
                let remedy = "close the tag, or put literal braces in `{% raw %}`";
                found.push(Check::Variables.error(at, problem, remedy));
            }
        }
    }
    read
}

/// The engine recurses once for each operator of an expression, and a flow of the largest size can
/// hold twenty thousand in a row.
fn variables_of(template: &str) -> Result<HashSet<String>, minijinja::Error> {
    const STACK: usize = 256 << 20;
    let read = || Ok(Environment::empty().template_from_str(template)?.undeclared_variables(false));
    thread::scope(|scope| {
        let reader = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, read);
        let outcome = reader.ok().and_then(|reader| reader.join().ok());
        outcome.unwrap_or_else(|| Err(minijinja::ErrorKind::InvalidOperation.into()))
    })
}

fn borrows_text(template: &str) -> bool {
    template.split("{%").skip(1).any(|tag| {
        let tag = tag.trim_start_matches(['-', '+', ' ']);
        tag.starts_with("include") || tag.starts_with("extends")
    })
}

/// The template engine names variables without positions, so the line is found by its words.
fn first_use(variable: &str, from_line: u64, lines: &[&str]) -> u64 {
    let uses = |line: &str| {
        line.split_once('{').is_some_and(|(_, rest)| {
            rest.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == variable)
        })
    };
    let mut below = (1..).zip(lines).skip(from_line as usize - 1);
    below.find(|(_, line)| uses(line)).map_or(from_line, |(number, _)| number)
}

impl Prompt<'_> {
    fn against(&self, component: &str, inputs: &[Input<'_>], given_goal: bool) -> Vec<Finding> {
        let supplied = |variable: &str| {
            ALWAYS_THERE.contains(&variable)
                || given_goal && variable == "goal"
                || inputs.iter().any(|input| input.variable == variable)
        };
        let missing = self.variables.iter().filter(|(variable, _)| !supplied(variable));
        let missing = missing.map(|(variable, &line)| {
            let problem =
                format!("the prompt uses `{variable}`, which is no input of `{component}`");
            let add = format!("add `{{from: ..., as: {variable}}}` to its `inputs`");
            let remedy = suggest(variable, inputs.iter().map(|input| input.variable), add);
            Check::Variables.error_at((line, 1), problem, remedy)
        });
        let unused = inputs.iter().filter(|input| {
            self.complete && !input.optional && !self.variables.contains_key(input.variable)
        });
        let unused = unused.map(|Input { variable, at, .. }| {
            let problem = format!("the prompt of `{component}` never uses the input `{variable}`");
            let remedy = format!("remove the input, or write `{{{{{variable}}}}}` in the prompt");
            Check::Variables.error(at, problem, remedy)
        });
        missing.chain(unused).collect()
    }
}

impl<'a> Input<'a> {
    fn read(at: &'a Node) -> Option<Self> {
        if let Some(source) = at.text() {
            let variable = source.rsplit([':', '.']).next()?;
            return Some(Self { variable, source: Some(source), optional: false, at });
        }
        let source = at.word("from").filter(|_| !at.is_set("literal")).map(|(source, _)| source);
        Some(Self { variable: at.word("as")?.0, source, optional: at.is_set("optional"), at })
    }
}

fn check_source(root: &Node, source: &str, at: &Node) -> Option<Finding> {
    let error = |problem: String, remedy: String| Some(Check::Variables.error(at, problem, remedy));
    let (target, path) = source.split_once(':').unwrap_or((source, ""));
    let states = ["context", "conversation_history", "status", "ui_chat_log"];
    if !states.contains(&target) {
        let remedy =
            "write `context:goal` or `context:<component>.final_answer`, or add `literal: true`";
        return error(format!("`{source}` is not something that a flow holds"), remedy.into());
    }
    let mut path = path.split('.');
    let (owner, output) = (path.next()?, path.next()?);
    if owner == "inputs" {
        let declared = root.get("flow")?.list("inputs").iter().filter_map(|i| i.word("category"));
        let problem = format!("`flow.inputs` declares no category `{output}`");
        return (!declared.into_iter().any(|(category, _)| category == output))
            .then(|| Check::Variables.warning(at, problem, "declare it, or GitLab may drop it"));
    }
    let (_, types) = OUTPUTS.iter().find(|(name, _)| *name == output)?;
    let named = root.list("components").iter().filter_map(|c| Some((c.word("name")?.0, c)));
    let Some((_, component)) = named.clone().find(|(name, _)| *name == owner) else {
        let remedy = suggest(owner, named.map(|(name, _)| name), "name a component that has run");
        return error(format!("`{source}` reads from `{owner}`, which is no component"), remedy);
    };
    let kind = component.word("type")?.0;
    let has = OUTPUTS.iter().filter(|(_, types)| types.contains(&kind)).map(|(name, _)| *name);
    let has = has.collect::<Vec<_>>().join("` or `");
    if types.contains(&kind) || has.is_empty() {
        return None;
    }
    error(format!("`{owner}` is of type {kind}, which has no `{output}`"), format!("read `{has}`"))
}
