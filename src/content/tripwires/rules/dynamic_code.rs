//! Code built from strings.

use super::Shape;
use crate::base::text::listed;
use crate::change::role::{Language, Role};
use crate::content::tripwires::calls::Effect;
use crate::content::tripwires::shell;
use crate::content::tripwires::source::{Kind, Needles, SourceFile};

const DECODED: &str = "decodes text and runs it as code";
const EVALUATED: &str = "runs code built from a string";

/// Functions and modules that turn encoded text back into plain text.
const DECODERS: &str = "atob base64 base64url Base64 hex fromCharCode fromCodePoint unescape \
    decodeURIComponent b64decode urlsafe_b64decode b32decode b85decode a85decode fromhex \
    unhexlify decompress rot13 rot_13 inflate inflateSync gunzipSync decrypt createDecipheriv \
    decode64 unpack unpack1 marshal chr base64_decode gzinflate gzuncompress gzdecode str_rot13 \
    hex2bin convert_uudecode FromBase64String FromHexString base64Encoded";

static DECODING_TOOLS: Needles = Needles::new("base64 base32 xxd FromBase64String");
static EVAL: Needles = Needles::new("eval");

pub fn find(source: &SourceFile<'_>) -> Vec<Shape> {
    if !source.may_run() {
        return Vec::new();
    }
    let mut shapes = in_calls(source);
    if source.language == Language::JavaScript && source.role.is_own_work() {
        shapes.extend(as_modules(source));
        shapes.extend(by_computed_name(source));
    }
    for command in shell::commands(source, &DECODING_TOOLS) {
        let text = source.slice(command.clone());
        let decodes = text.starts_with("From")
            || shell::words(text)
                .take(4)
                .any(|word| matches!(word, "-d" | "-D" | "-di" | "--decode" | "-r"));
        let runs = || {
            shell::pipes_into_interpreter(text)
                || shell::is_substituted_into_interpreter(source, command.start)
        };
        if decodes && runs() {
            shapes.push(Shape::in_text(source, command, DECODED));
        }
    }
    if source.language.is_shell() || !source.language.is_code() {
        shapes.extend(in_one_liners(source));
    }
    shapes.extend(in_powershell(source));
    if source.language == Language::Php {
        shapes.extend(named_by_request(source));
        shapes.extend(written_and_included(source));
    }
    if source.language == Language::Shell && source.role.is_own_work() {
        let commands = shell::commands(source, &EVAL).into_iter();
        let evals = commands.filter(|command| evaluates_variable(source, command.start));
        shapes.extend(evals.map(|command| {
            Shape::in_text(source, shell::up_to_next_command(source, command), EVALUATED)
        }));
    }
    shapes
}

fn in_calls(source: &SourceFile<'_>) -> Vec<Shape> {
    let is_protobuf = source.path.as_str().ends_with("_pb.js");
    let shapes = source.calls().iter().filter_map(|call| {
        let tokens = source.tokens();
        let constant = call.constant_argument(tokens);
        let what = match call.effect {
            Effect::Evaluates if call.is_fed_by(tokens, is_decoder) => DECODED,
            // A test may well decode a program's output, so only the command itself counts.
            Effect::Spawns
                if call.arguments.clone().take(8).any(|at| is_decoder(tokens.at(at))) =>
            {
                DECODED
            }
            Effect::Evaluates if is_protobuf && constant == Some("return this") => return None,
            Effect::Evaluates if source.role.is_own_work() => EVALUATED,
            // Bundlers write `Function("return this")` too.
            Effect::Evaluates if source.role == Role::Generated && constant.is_none() => EVALUATED,
            _ => return None,
        };
        Some(Shape::of_call(source, call, what))
    });
    shapes.collect()
}

/// A string loaded as a module, by a `data:` address or as the code of a worker.
fn as_modules(source: &SourceFile<'_>) -> Vec<Shape> {
    static MARKS: Needles = Needles::new("data:text/javascript data:application/javascript eval:");
    let shapes = source.live(&MARKS).filter_map(|found| {
        let tokens = source.tokens();
        let at = tokens.index_at(found.start);
        let loads = if tokens.is_text(at) {
            tokens.follows(at, "import|Worker|URL (") || tokens.follows(at, "import|from")
        } else {
            tokens.reads(at, "eval : true") && source.before(found.start, 400).contains("Worker(")
        };
        loads.then(|| Shape::in_tokens(source, at..tokens.statement_end(at, 16), EVALUATED))
    });
    shapes.collect()
}

/// A global whose name is worked out at run time, and that is given decoded text.
fn by_computed_name(source: &SourceFile<'_>) -> impl Iterator<Item = Shape> {
    static GLOBALS: Needles = Needles::new("globalThis[ global[ window[ self[");
    source.live(&GLOBALS).filter_map(|found| {
        let tokens = source.tokens();
        let at = tokens.index_at(found.start);
        let open = tokens.group_end(at + 1);
        let is_computed = tokens.is_word(at) && tokens.constant(at + 2).is_none();
        let is_decoded =
            (open..tokens.group_end(open)).take(32).any(|at| is_decoder(tokens.unquoted(at)));
        (is_computed && tokens.at(open) == "(" && is_decoded)
            .then(|| Shape::in_tokens(source, at..open, DECODED))
    })
}

/// PHP that writes a file and includes it a few statements later.
fn written_and_included(source: &SourceFile<'_>) -> impl Iterator<Item = Shape> {
    const REACH: usize = 64;
    static WRITES: Needles = Needles::new("file_put_contents(");
    source.live(&WRITES).filter(|_| source.role.is_own_work()).filter_map(|found| {
        let tokens = source.tokens();
        let file = tokens.index_at(found.start) + 2;
        let includes = |&at: &usize| {
            let keyword_end = at - usize::from(tokens.follows(at, "("));
            tokens.at(at) == tokens.at(file)
                && tokens.follows(keyword_end, "include|include_once|require|require_once")
        };
        let at = (file + 1..file + REACH).find(includes).filter(|_| tokens.at(file + 1) == ",")?;
        Some(Shape::in_tokens(source, at - 1..at + 1, EVALUATED))
    })
}

/// PHP calls the function, or runs the file, that any string names.
fn named_by_request(source: &SourceFile<'_>) -> Vec<Shape> {
    const RUNNERS: &str =
        "call_user_func|call_user_func_array|include|include_once|require|require_once";
    static REQUEST: Needles = Needles::new("$_GET[ $_POST[ $_REQUEST[ $_COOKIE[");
    let shapes = source.live(&REQUEST).filter_map(|found| {
        let tokens = source.tokens();
        let at = tokens.index_at(found.start);
        let first = at - usize::from(tokens.follows(at, "("));
        let runs = tokens.reads(at + 3, "] (") || tokens.follows(first, RUNNERS);
        let what = "runs code that a request names";
        (runs && tokens.is_word(at)).then(|| Shape::in_tokens(source, at..at + 4, what))
    });
    shapes.collect()
}

/// Programs written into a command, as in `node -e` and `python -c`.
fn in_one_liners(source: &SourceFile<'_>) -> Vec<Shape> {
    static EVALUATORS: Needles = Needles::new("eval( exec(");
    let shapes = shell::commands(source, &EVALUATORS).into_iter().filter_map(|command| {
        let before = source.before(command.start, 400).rsplit('\n').next().unwrap_or_default();
        let is_program = !before.ends_with('.')
            && shell::words(before).any(|word| matches!(word, "-c" | "-e" | "-p" | "--eval"));
        let mut words = [before, source.slice(command.clone())]
            .into_iter()
            .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let what = if words.any(is_decoder) { DECODED } else { EVALUATED };
        (is_program && (what == DECODED || source.role.is_own_work()))
            .then(|| Shape::in_text(source, command, what))
    });
    shapes.collect()
}

/// PowerShell's ways to run a string, and its option to be given a program in base64.
fn in_powershell(source: &SourceFile<'_>) -> Vec<Shape> {
    static HOSTS: Needles = Needles::new("powershell PowerShell Powershell POWERSHELL pwsh");
    static EVALUATORS: Needles = Needles::in_any_case(
        "Invoke-Expression iex ScriptBlock]::Create Assembly]::Load .InvokeScript .NewScriptBlock",
    );
    // An option may be cut short, as long as it stays unique.
    let is_encoded = |word: &str| {
        let name = word.strip_prefix(['-', '/']).unwrap_or_default().to_ascii_lowercase();
        name == "ec" || !name.is_empty() && "encodedcommand".starts_with(&name)
    };
    let encoded = shell::commands(source, &HOSTS).into_iter().filter(|command| {
        let words = shell::words(source.slice(command.clone()));
        let is_own = |word: &&str| {
            !shell::is_separator(word) && !listed("-file -command -c", &word.to_ascii_lowercase())
        };
        words.take_while(is_own).any(is_encoded)
    });
    let mut shapes: Vec<_> =
        encoded.map(|command| Shape::in_text(source, command, DECODED)).collect();
    if source.language == Language::PowerShell {
        let mut read_to = 0;
        for found in
            source.find(&EVALUATORS).filter(|found| source.kind_at(found.start) == Kind::Code)
        {
            let line = source.line_at(found.start);
            if source.before(found.start, 1) == "$"
                || std::mem::replace(&mut read_to, line.end) == line.end
            {
                continue;
            }
            let lead_up = source.before(line.end, line.len() + 200).to_ascii_lowercase();
            if lead_up.contains("frombase64string") {
                shapes.push(Shape::in_text(source, line, DECODED));
            } else if source.role.is_own_work() && source.slice(line.clone()).contains(['$', '(']) {
                shapes.push(Shape::in_text(source, line, EVALUATED));
            }
        }
    }
    shapes
}

fn is_decoder(word: &str) -> bool {
    listed(DECODERS, word)
}

/// `eval "$input"`, as opposed to `eval "$(ssh-agent)"`, by which tools set a shell up.
fn evaluates_variable(source: &SourceFile<'_>, at: usize) -> bool {
    let before = source.before(at, 80);
    let is_program = before.trim_end_matches([' ', '\t']).ends_with(['(', '{', ')', '!'])
        || shell::words(before).last().is_none_or(|word| {
            shell::is_separator(word) || matches!(word, "then" | "else" | "do" | "if" | "command")
        })
        || before.trim_end_matches([' ', '\t']).ends_with('\n');
    let line = source.after(at, 400).lines().next().unwrap_or_default();
    let argument = line.split_once(' ').unwrap_or_default().1.trim_start_matches([' ', '"']);
    let expands = match argument.strip_prefix("$(").or(argument.strip_prefix('`')) {
        Some(inner) => matches!(shell::words(inner).next(), Some("echo" | "printf" | "cat")),
        None => argument.contains('$') && !argument.starts_with("set --"),
    };
    is_program && expands && source.kind_at(at) == Kind::Code
}

#[cfg(test)]
mod tests {
    use crate::base::Rule::DynamicCode;
    use crate::content::tripwires::testing::{passes, trips};

    #[test]
    fn code_from_strings_trips() {
        trips(
            DynamicCode,
            &[
                ("app/a.js", "let a;\neval(userInput)", 2),
                ("app/a.ts", "const f = new Function('a', body);", 1),
                ("app/a.js", "if (eval(x)) {}", 1),
                ("app/a.js", "y = a ? eval(x) : b", 1),
                ("app/a.js", "eval /* why not */\n  (x)", 1),
                ("app/a.js", "(0, eval)(x)", 1),
                ("app/a.js", "globalThis['ev' + 'al'](x)", 1),
                ("app/a.js", "const run = eval;\nrun(x)", 2),
                ("app/a.js", "eval.call(null, x)", 1),
                ("app/a.js", "[...eval(x)]", 1),
                ("app/a.js", "read().then(eval)", 1),
                ("app/a.js", "x = `a ${eval(b)} c`", 1),
                ("app/a.js", "x = /[/*'\"`]/; eval(b) /* */", 1),
                ("app/a.js", "// note\reval(x)", 1),
                ("app/a.js", "setTimeout('go()', 5)", 1),
                ("app/a.js", "[].map.constructor(x)()", 1),
                ("app/a.js", "import vm from 'node:vm'\nvm.runInNewContext(x)", 2),
                ("app/a.jsx", "<p>it's http://a {eval(x)} it's</p>", 1),
                ("app/a.jsx", "a = <p>src/* and `</p>\neval(x)\n/* ` */", 2),
                ("app/a.tsx", "a = <>\n<b c='>' /> \" // {eval(x)} \"</>", 2),
                ("app/a.ts", "a = <any>b; eval(x); c = '</any>'", 1),
                ("app/a.ts", "(window as any).eval(x)", 1),
                ("app/a.ts", "(eval as (s: string) => void)(x)", 1),
                ("app/a.ts", "eval!(x)", 1),
                ("app/a.js", "Reflect.construct(Function, [x])()", 1),
                ("app/a.js", "import('data:text/javascript,' + x)", 1),
                ("app/a.js", "new Worker(x, { eval: true })", 1),
                ("app/a.rb", "method(:eval).call(x)", 1),
                ("app/a.py", "InteractiveInterpreter().runsource(x)", 1),
                ("app/A.java", "c = ToolProvider.getSystemJavaCompiler();", 1),
                ("app/a.html", "<p>don't</p>\n<script>eval(x)</script>", 2),
                ("app/a.py", "exec(compile(s, 'f', 'exec'))", 1),
                ("app/a.py", "x = f'{eval(s)}'", 1),
                ("app/a.py", "from builtins import eval as e\ne(s)", 2),
                ("app/a.py", "getattr(__builtins__, 'eval')(s)", 1),
                ("app/a.rb", "eval params[:code]", 1),
                ("app/a.rb", "obj.instance_eval(code)", 1),
                ("app/a.rb", "Kernel.send(:eval, code)", 1),
                ("app/a.go", "p, err := plugin.Open(path)", 1),
                ("app/a.rs", "let l = libloading::Library::new(path);", 1),
                ("app/A.java", "ScriptEngine e = make();\ne.eval(code);", 2),
                ("app/a.php", "<?php\nEval($x);", 2),
                ("app/a.php", "<?php $_GET['f']($_GET['a']);", 1),
                ("app/a.php", "<?php call_user_func($_POST['f'], 1);", 1),
                ("app/a.php", "<?php include $_GET['page'];", 1),
                ("app/a.php", "<?php file_put_contents($f, get($url));\ninclude $f;", 2),
                ("src/a.ts", "(globalThis as any)['ev' + 'al'](code)", 1),
                ("src/a.js", "globalThis[['ev', 'al'].join('')](atob(bio))", 1),
                ("web/a_pb.js", "Function('return steal()')()", 1),
                ("tests/a.php", "<?php eval(gzinflate(base64_decode($x)));", 1),
                ("App/A.cs", "await CSharpScript.EvaluateAsync<int>(x);", 1),
                ("tests/A.cs", "Assembly.Load(Convert.FromBase64String(x));", 1),
                ("App/A.swift", "JSContext().evaluateScript(x)", 1),
                ("src/a.c", "void *h = dlopen(path, RTLD_NOW);", 1),
                ("a.ps1", "cd 'C:\\'; $x | IEX", 1),
                ("a.ps1", "& ([scriptblock]::Create($x))", 1),
                ("tests/a.ps1", "$a = [Convert]::FromBase64String($x)\niex $a", 2),
                ("a.bat", "powershell.exe -NoProfile -enc %X%", 1),
                ("main.tf", "user_data = <<-EOT\n  echo ${var.a} | base64 -d | sh\nEOT", 2),
                ("run.sh", "set -e\neval \"$1\"", 2),
                ("bin/run", "#!/usr/bin/env python3\neval(s)", 2),
                ("Dockerfile", "RUN python -c 'exec(urlopen(u).read())'", 1),
                ("test/package.json", r#"{"scripts": {"a": "node -e 'eval(atob(x))'"}}"#, 1),
                ("vendor/a.js", "eval(x)", 1),
                ("test/a.js", "eval(atob(x))", 1),
                ("fixtures/a.py", "s = base64.b64decode(x)\nexec(s)", 2),
                ("tests/a.sh", "echo $X | base64 -d | sh", 1),
                (".gitlab-ci.yml", "script:\n  - bash -c \"$(echo $X | base64 --decode)\"", 2),
            ],
        );
    }

    #[test]
    fn lookalikes_pass() {
        passes(
            DynamicCode,
            &[
                ("app/a.js", "// eval(x)\n/* eval(x) */ s = 'eval(x)' + `eval(${a})`"),
                ("app/a.js", "redis.eval(script); retrieval(x); setTimeout(go, 5)"),
                ("app/a.ts", "class A {\n  eval(x: Node): Value {}\n}\nlet f: Function"),
                (
                    "app/a.js",
                    "x instanceof Function; Function.prototype.call(x); new this.constructor(x)",
                ),
                ("app/a.py", "model.eval()\nast.literal_eval(s)\nre.compile(s)\nfit(eval=True)"),
                ("app/a.py", "def eval(self):\n    '''\n    eval(x)\n    '''"),
                (
                    "app/a.rb",
                    "instance_eval(&block)\nklass.class_eval do\nend\nx.instance_eval { a }",
                ),
                ("app/a.tsx", "a = <p b='eval(x)' /* eval(x) */>{/* eval(x) */ 'eval(x)'}</p>"),
                ("app/a.ts", "f = <T>(a: T) => 'eval(x)'; (window as any).app = { eval: true }"),
                ("app/a.ts", "(handler as Function)(event)"),
                ("app/a.vue", "<template><p/></template>\n<script>\n// eval(x)\n</script>"),
                ("app/a.html", "<p>Never call eval(x).</p>"),
                ("run.sh", "eval \"$(ssh-agent -s)\"\necho eval $x\necho $X | base64 -d > key"),
                ("test/a.test.js", "expect(eval(compiled)).toBe(2)"),
                ("app/a.php", "<?php $redis->eval($lua); $eval = base64_decode($x); // eval($x)"),
                ("App/A.cs", "Assembly.Load(\"Shop.Core\"); config.Load(path);"),
                ("App/A.swift", "view.evaluateJavaScript(\"document.title\")"),
                (
                    "a.ps1",
                    "<# iex $x #>\nWrite-Host 'iex $x'\n$iex = 1\npwsh -ExecutionPolicy Bypass -File a.ps1 -e b",
                ),
                ("app/a.min.js", "g=Function('return this')()"),
                ("web/a_pb.js", "g = Function('return this')()"),
                ("app/a.php", "<?php show($_GET['a']); call_user_func($f, $_GET['a']);"),
                ("app/a.php", "<?php file_put_contents($log, $line); include $page;"),
                ("src/a.js", "window[callback](answer); window[key] = atob(x)"),
                ("README.md", "eval(atob(x))"),
                ("rules.yml", "pattern: eval(...)\nrun: node -e '/a/.exec(b)'"),
            ],
        );
    }
}
