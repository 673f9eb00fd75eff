//! A file's language, from its name or its `#!` line.

use bstr::ByteSlice;

use crate::base::RepoPath;
use crate::base::text::listed;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    /// TypeScript too, and components that hold a script.
    JavaScript,
    Python,
    Go,
    Rust,
    Ruby,
    /// Kotlin, Groovy and Scala too, which call the same library.
    Java,
    Php,
    CSharp,
    Swift,
    /// C++ and Objective-C too.
    C,
    /// Batch files too.
    Shell,
    PowerShell,
    /// A programming language that charter has no grammar for.
    OtherCode,
    /// Dockerfiles, Makefiles and their like: lists of shell commands.
    Recipe,
    /// OpenTofu and other HCL too.
    Terraform,
    Yaml,
    Json,
    Toml,
    /// HTML and its templates, and SVG.
    Markup,
    Prose,
    Other,
}

impl Language {
    /// A `#!` line outranks any name but that of code, since it decides what runs the file.
    pub fn of(path: &RepoPath, content: &[u8]) -> Self {
        let named = Self::from_name(&path.file_name().to_ascii_lowercase());
        if named.is_code() { named } else { Self::from_shebang(content).unwrap_or(named) }
    }

    pub fn is_code(self) -> bool {
        use Language::*;
        !matches!(self, Recipe | Terraform | Yaml | Json | Toml | Markup | Prose | Other)
    }

    /// Code whose statements are commands.
    pub fn is_shell(self) -> bool {
        matches!(self, Self::Shell | Self::PowerShell)
    }

    /// Code, or a list of commands.
    pub fn is_program(self) -> bool {
        self.is_code() || self == Self::Recipe
    }

    fn from_name(name: &str) -> Self {
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        match extension {
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" | "vue" | "svelte"
            | "astro" => Self::JavaScript,
            "py" | "pyw" | "pyi" | "pyx" | "pth" => Self::Python,
            "go" => Self::Go,
            "rs" => Self::Rust,
            "rb" | "rake" | "gemspec" | "podspec" | "ru" => Self::Ruby,
            "java" | "kt" | "kts" | "groovy" | "gradle" | "scala" => Self::Java,
            "php" | "phtml" => Self::Php,
            "cs" | "csx" => Self::CSharp,
            "swift" => Self::Swift,
            "c" | "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" | "m" | "mm" => Self::C,
            "sh" | "bash" | "zsh" | "ksh" | "fish" | "bats" | "envrc" | "bat" | "cmd" => {
                Self::Shell
            }
            "ps1" | "psm1" => Self::PowerShell,
            "dart" | "lua" | "pl" | "ex" | "exs" | "zig" => Self::OtherCode,
            "tf" | "tfvars" | "hcl" | "tofu" => Self::Terraform,
            "mk" | "dockerfile" | "just" => Self::Recipe,
            "yml" | "yaml" => Self::Yaml,
            "json" | "jsonc" | "json5" | "code-workspace" | "gyp" | "ipynb" => Self::Json,
            "toml" => Self::Toml,
            "html" | "htm" | "xhtml" | "svg" | "ejs" | "erb" | "hbs" => Self::Markup,
            "md" | "markdown" | "mdx" | "mdc" | "rst" | "adoc" | "rdoc" => Self::Prose,
            "txt" if stem.contains("requirements") || stem == "cmakelists" => Self::Recipe,
            "txt" => Self::Prose,
            _ if listed(RECIPES, stem) => Self::Recipe,
            "" if listed("gemfile rakefile vagrantfile podfile brewfile", stem) => Self::Ruby,
            "" if stem == "jenkinsfile" => Self::Java,
            "" if listed(PROSE, stem) => Self::Prose,
            _ => Self::Other,
        }
    }

    fn from_shebang(content: &[u8]) -> Option<Self> {
        let start = content.get(..256).unwrap_or(content);
        let start = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start);
        let line = start.strip_prefix(b"#!")?.lines().next()?.to_str_lossy();
        let program = line
            .split_whitespace()
            .filter_map(|word| word.rsplit('/').next())
            .find(|word| *word != "env" && !word.starts_with('-') && !word.contains('='))?;
        Some(match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "node" | "nodejs" | "deno" | "bun" | "tsx" | "ts-node" | "zx" => Self::JavaScript,
            "python" | "pypy" | "uv" => Self::Python,
            "ruby" | "jruby" => Self::Ruby,
            "php" => Self::Php,
            "pwsh" | "powershell" => Self::PowerShell,
            "swift" => Self::Swift,
            "perl" | "lua" => Self::OtherCode,
            _ => Self::Shell,
        })
    }
}

const RECIPES: &str = "dockerfile containerfile makefile gnumakefile justfile procfile earthfile";
const PROSE: &str = "readme license licence copying notice authors changelog changes contributors";
