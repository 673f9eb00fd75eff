//! The fields that charter's client reads, against GitLab's description of its API.
//!
//! A misspelt optional field reads as absent for ever, which no request shows. So the structs are
//! taken from the source, and each must fit, with those nested in it, within one answer of a route
//! that the source spells. A required field needs no more than the stand-in's own check: charter
//! fails without it, and the stand-in may not invent it.

use std::collections::HashSet;
use std::path::Path;

use charter_testkit::Description;
use regex::Regex;
use serde_json::Value;
use walkdir::WalkDir;

/// Fields that are always absent here, because their struct also reads a fuller answer. Charter
/// must use each only from that answer.
const SHARED: &[&str] = &[
    // From the list of environments, not from a deployment.
    "environment.tier",
    // From a pipeline that was read by itself, not from a trigger job.
    "downstream_pipeline.user",
];

struct Struct {
    name: String,
    file: usize,
    /// Charter also writes it, so it is known to be GitLab's only inside another struct.
    is_stored: bool,
    fields: Vec<Field>,
}

struct Field {
    /// As in the JSON. A flattened field has none.
    names: Vec<String>,
    /// The words of its type, such as `Option` and `User`.
    types: Vec<String>,
}

#[derive(Debug)]
struct Misfit {
    field: String,
    /// The struct, and the answer that fits it best.
    place: String,
}

struct Client {
    structs: Vec<Struct>,
    /// The words in its string literals, of which its routes are made.
    words: HashSet<String>,
}

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// Reads a struct's body as rustfmt lays it out.
fn fields(body: &str) -> Vec<Field> {
    let field =
        Regex::new(r"((?:#\[[^\]]*\]\s*)*)(?:pub\S* (?:\S+\) )?)?(?:r#)?(\w+): (.+),").unwrap();
    let read = field.captures_iter(body).filter_map(|found| {
        let flags = captures(r"(\w+)\s*[,)]", &found[1]);
        let has = |flag: &str| flags.iter().any(|each| each == flag);
        let mut names = captures(r#"\brename = "(.*?)""#, &found[1]);
        if names.is_empty() && !has("flatten") {
            names.push(found[2].to_owned());
        }
        names.extend(captures(r#"\balias = "(.*?)""#, &found[1]));
        let types = found[3].split(|it: char| !it.is_alphanumeric()).map(str::to_owned).collect();
        (!has("skip") && !has("skip_deserializing")).then_some(Field { names, types })
    });
    read.collect()
}

impl Client {
    fn parse(sources: &[String]) -> Self {
        let comment = Regex::new(r"(?m)^\s*//.*$").unwrap();
        let item =
            r"#\[derive\(([^)]*\bDeserialize\b[^)]*)\)\]([^{;]*?)struct (\w+)[^{;(]*\{([^}]*)\}";
        let item = Regex::new(item).unwrap();
        let mut client = Self { structs: Vec::new(), words: HashSet::new() };
        for (file, source) in sources.iter().enumerate() {
            let code = comment.replace_all(source, "");
            client.words.extend(captures(r"(\w+)", &captures(r#""(.*?)""#, &code).join(" ")));
            // The description has no GraphQL.
            if code.contains("graphql") || code.contains("\"query(") || code.contains("page_info") {
                continue;
            }
            // One that is converted from another type reads that type's fields, not its own.
            let own = item.captures_iter(&code).filter(|found| !found[2].contains("from = "));
            client.structs.extend(own.map(|found| Struct {
                name: found[3].to_owned(),
                file,
                is_stored: found[1].contains("Serialize"),
                fields: fields(&found[4]),
            }));
        }
        client
    }

    fn nested(&self, outer: &Struct, field: &Field) -> Option<&Struct> {
        let named = self.structs.iter().filter(|each| field.types.contains(&each.name));
        named.min_by_key(|each| each.file != outer.file)
    }

    /// The fields of `read`, at any depth, that `schema` lacks.
    fn lacking(&self, description: &Description, read: &Struct, schema: &Value) -> Vec<String> {
        let described = description.fields(schema);
        let mut lacking = Vec::new();
        for field in &read.fields {
            let inner = |schema| {
                let nested = self.nested(read, field).into_iter();
                nested.flat_map(move |nested| self.lacking(description, nested, schema))
            };
            if field.names.is_empty() {
                lacking.extend(inner(schema));
            }
            for name in &field.names {
                match described.and_then(|fields| fields.get(name)) {
                    Some(schema) => lacking.extend(inner(schema).map(|it| format!("{name}.{it}"))),
                    None => lacking.push(name.clone()),
                }
            }
        }
        lacking
    }

    /// What each outermost struct reads and the nearest answer lacks.
    fn misfits(&self) -> Vec<Misfit> {
        let description = Description::of_corpus().expect("CHARTER_CORPUS names the corpus");
        let operations = description.operations().iter();
        let spelt = operations.filter(|each| each.words().all(|word| self.words.contains(word)));
        let answers: Vec<_> = spelt.filter_map(|each| Some((&each.name, each.answer()?))).collect();
        let is_nested = |read: &Struct| {
            self.structs.iter().filter(|outer| !outer.is_stored).any(|outer| {
                let mut nested = outer.fields.iter().filter_map(|field| self.nested(outer, field));
                nested.any(|nested| std::ptr::eq(nested, read))
            })
        };
        let outermost = self.structs.iter().filter(|read| !read.is_stored && !is_nested(read));
        let misfit = |read: &Struct| {
            let tries =
                answers.iter().map(|(name, it)| (name, self.lacking(description, read, it)));
            // Of two that lack as many, the one that has the outer fields is nearer.
            let distance =
                |all: &[String]| (all.len(), all.iter().filter(|it| !it.contains('.')).count());
            let (nearest, lacking) = tries.min_by_key(|(_, lacking)| distance(lacking)).unwrap();
            let place = format!("{} in {nearest}", read.name);
            lacking.into_iter().map(move |field| Misfit { field, place: place.clone() })
        };
        outermost.flat_map(misfit).collect()
    }
}

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_every_field_that_the_client_reads_is_described() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let entries = ["gitlab", "forge"].into_iter().flat_map(|name| WalkDir::new(source.join(name)));
    let files = entries.flatten().filter(|entry| entry.path().extension() == Some("rs".as_ref()));
    let sources: Vec<_> = files.map(|it| std::fs::read_to_string(it.path()).unwrap()).collect();
    let client = Client::parse(&sources);
    let count: usize = client.structs.iter().map(|each| each.fields.len()).sum();
    assert!(count > 120, "only {count} fields were found: has the client moved?");
    let misfits = client.misfits();
    let wrong = Vec::from_iter(misfits.iter().filter(|it| !SHARED.contains(&it.field.as_str())));
    assert!(wrong.is_empty(), "GitLab's description lacks these: {wrong:#?}");
    for field in SHARED {
        assert!(misfits.iter().any(|it| it.field == *field), "delete `{field}` from SHARED");
    }
}

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_a_misspelt_or_misplaced_field_is_found() {
    let source = r#"
        const ROUTE: &str = "projects/{id}/pipelines/{pipeline}";
        #[derive(Debug, Deserialize)]
        pub struct Pipeline {
            #[serde(flatten)]
            pub(in crate::gitlab) summary: Summary,
            /// Who started it: not always known,
            pub(super) user: Option<User>,
            #[serde(skip)]
            own: bool,
        }
        #[derive(Deserialize)]
        struct Summary {
            #[serde(default, rename = "ref")]
            git_ref: String,
            sha: String,
        }
        #[derive(Serialize, Deserialize)]
        struct User {
            username: String,
        }"#;
    let misfits = |right, wrong| Client::parse(&[source.replace(right, wrong)]).misfits();
    assert!(misfits("", "").is_empty());
    for (right, wrong, lacking) in [
        ("sha:", "commit_sha:", "commit_sha"),
        ("\"ref\"", "\"branch\"", "branch"),
        ("username:", "status:", "user.status"),
        ("(skip)", "(default)", "own"),
    ] {
        let found = misfits(right, wrong);
        assert!(matches!(&found[..], [only] if only.field == lacking), "{wrong}: {found:?}");
        assert!(found[0].place.starts_with("Pipeline in "));
    }
}
