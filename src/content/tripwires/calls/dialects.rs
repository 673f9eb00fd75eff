//! What each language calls the functions that evaluate code or start a process.

use self::Effect::{Evaluates, Spawns};
use super::imports::{self, Reader};
use crate::change::role::Language;
use crate::content::tripwires::source::Needles;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Evaluates,
    Spawns,
}

pub struct Dialect {
    /// A file that holds none of these makes none of the calls.
    pub needles: Needles,
    /// Names that stand for the global scope, or that may be left off the front of a path.
    pub globals: &'static str,
    /// A module, empty for the global scope, and its functions.
    pub functions: &'static [(Effect, &'static str, &'static str)],
    /// Methods of any receiver, in a file that holds the given text.
    pub methods: &'static [(Effect, &'static str, &'static str)],
    /// Global names common enough that a file which defines one means its own.
    pub shadowable: &'static str,
    pub imports: Reader,
}

pub fn dialect_of(language: Language) -> Option<&'static Dialect> {
    match language {
        Language::JavaScript | Language::Markup => Some(&JAVASCRIPT),
        Language::Python => Some(&PYTHON),
        Language::Go => Some(&GO),
        Language::Rust => Some(&RUST),
        Language::Ruby => Some(&RUBY),
        Language::Java => Some(&JAVA),
        _ => None,
    }
}

const CHILD_PROCESS: &str = "exec execSync execFile execFileSync spawn spawnSync fork";

static JAVASCRIPT: Dialect = Dialect {
    needles: Needles::new(
        "eval Function AsyncFunction .constructor _compile setTimeout setInterval vm child_process \
         childProcess exec execSync execFile execFileSync spawn spawnSync execa shelljs Deno Bun \
         global[ globalThis[ window[ self[ zx spawn_sync process_wrap",
    ),
    globals: "globalThis global window self",
    functions: &[
        (Evaluates, "", "eval Function AsyncFunction setTimeout setInterval"),
        (Evaluates, "vm", "runInThisContext runInNewContext runInContext compileFunction Script"),
        (Spawns, "", "exec execSync execFile execFileSync spawn spawnSync execa cross-spawn"),
        (Spawns, "child_process", CHILD_PROCESS),
        (Spawns, "childProcess", CHILD_PROCESS),
        (Spawns, "execa", "execa execaSync execaCommand execaCommandSync execaNode sync $"),
        (Spawns, "cross-spawn", "spawn sync"),
        (Spawns, "shelljs", "exec"),
        (Spawns, "zx", "$"),
        (Spawns, "Bun", "spawn spawnSync $"),
        (Spawns, "Deno", "run Command"),
    ],
    methods: &[(Evaluates, "constructor", ""), (Evaluates, "_compile", "odule")],
    shadowable: "exec spawn execFile",
    imports: imports::javascript,
};

static PYTHON: Dialect = Dialect {
    needles: Needles::new(
        "eval exec execfile subprocess system popen startfile execl execle execlp execv execve \
         execvp execvpe spawn spawnl spawnlp spawnv spawnve spawnvp posix_spawn posix_spawnp pexpect \
         create_subprocess_exec create_subprocess_shell marshal __import__ __builtins__ builtins \
         getattr(os runsource",
    ),
    globals: "builtins __builtins__",
    functions: &[
        (Evaluates, "", "eval exec execfile"),
        (Evaluates, "marshal", "loads"),
        (Spawns, "subprocess", "run call check_call check_output Popen getoutput getstatusoutput"),
        (
            Spawns,
            "os",
            "system popen startfile execl execle execlp execv execve execvp execvpe spawnl spawnlp \
             spawnv spawnve spawnvp posix_spawn posix_spawnp",
        ),
        (Spawns, "asyncio", "create_subprocess_exec create_subprocess_shell"),
        (Spawns, "posix", "system execv execve posix_spawn posix_spawnp"),
        (Spawns, "pty", "spawn"),
        (Spawns, "pexpect", "spawn run"),
    ],
    methods: &[(Evaluates, "runsource", "")],
    shadowable: "",
    imports: imports::python,
};

static GO: Dialect = Dialect {
    needles: Needles::new("exec execabs StartProcess Exec ForkExec plugin yaegi goja otto"),
    globals: "",
    functions: &[
        (Evaluates, "plugin", "Open"),
        (Spawns, "exec", "Command CommandContext Cmd"),
        (Spawns, "execabs", "Command CommandContext"),
        (Spawns, "os", "StartProcess"),
        (Spawns, "syscall", "Exec ForkExec StartProcess"),
        (Spawns, "unix", "Exec"),
    ],
    methods: &[
        (Evaluates, "Eval", "yaegi"),
        (Evaluates, "RunString", "goja"),
        (Evaluates, "Run", "/otto\""),
    ],
    shadowable: "",
    imports: imports::go,
};

static RUST: Dialect = Dialect {
    needles: Needles::new("Command libc libloading duct rhai mlua"),
    globals: "std tokio async_std smol",
    functions: &[
        (Evaluates, "libloading.Library", "new"),
        (Spawns, "process.Command", "new"),
        (Spawns, "Command", "new"),
        (Spawns, "libc", "system popen execl execlp execv execve execvp posix_spawn"),
        (Spawns, "duct", "cmd"),
    ],
    methods: &[(Evaluates, "eval", "rhai"), (Evaluates, "exec", "mlua")],
    shadowable: "Command",
    imports: imports::rust,
};

static RUBY: Dialect = Dialect {
    needles: Needles::new(
        "eval instance_eval class_eval module_eval InstructionSequence system exec spawn popen \
         Open3 ` %x \"| '|",
    ),
    globals: "Kernel Object self",
    functions: &[
        (Evaluates, "", "eval instance_eval class_eval module_eval"),
        (Evaluates, "RubyVM.InstructionSequence", "compile new load_from_binary"),
        (Spawns, "", "system exec spawn"),
        (Spawns, "IO", "popen"),
        (Spawns, "Process", "spawn exec"),
        (Spawns, "PTY", "spawn"),
        (Spawns, "Open3", "popen2 popen2e popen3 capture2 capture2e capture3 pipeline"),
    ],
    methods: &[
        (Evaluates, "instance_eval", ""),
        (Evaluates, "class_eval", ""),
        (Evaluates, "module_eval", ""),
        (Evaluates, "eval", "binding"),
    ],
    shadowable: "exec spawn",
    imports: imports::none,
};

static JAVA: Dialect = Dialect {
    needles: Needles::new(
        "exec ProcessBuilder eval GroovyShell Eval defineClass parseExpression getSystemJavaCompiler",
    ),
    globals: "java lang groovy",
    functions: &[
        (Evaluates, "", "GroovyShell defineClass"),
        (Evaluates, "Eval", "me"),
        (Evaluates, "ToolProvider", "getSystemJavaCompiler"),
        (Spawns, "", "ProcessBuilder"),
    ],
    methods: &[
        (Evaluates, "eval", "ScriptEngine"),
        (Evaluates, "eval", "ngine.eval"),
        (Evaluates, "eval", "polyglot"),
        (Evaluates, "defineClass", ""),
        (Evaluates, "parseExpression", "Spel"),
        (Spawns, "exec", "Runtime"),
    ],
    shadowable: "",
    imports: imports::none,
};
