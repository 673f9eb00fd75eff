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
    /// A file that holds none of these, and no command in backticks, makes none of the calls.
    pub needles: Needles,
    /// Names that stand for the global scope, or that may be left off the front of a path.
    pub globals: &'static str,
    /// A module, empty for the global scope, and its functions.
    pub functions: &'static [(Effect, &'static str, &'static str)],
    /// Methods of any receiver, in a file that holds the given text.
    pub methods: &'static [(Effect, &'static str, &'static str)],
    /// Types whose construction starts a process, in a file that holds the given text.
    pub process_types: &'static [(&'static str, &'static str)],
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
        Language::Php => Some(&PHP),
        Language::CSharp => Some(&CSHARP),
        Language::Swift => Some(&SWIFT),
        Language::C => Some(&C),
        _ => None,
    }
}

const CHILD_PROCESS: &str = "exec execSync execFile execFileSync spawn spawnSync fork";

static JAVASCRIPT: Dialect = Dialect {
    needles: Needles::new(
        "eval Function AsyncFunction .constructor _compile setTimeout setInterval vm child_process \
         childProcess exec execSync execFile execFileSync spawn spawnSync execa shelljs Deno Bun \
         global[ globalThis[ window[ self[ any)[ zx spawn_sync process_wrap",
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
    process_types: &[],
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
    process_types: &[],
    shadowable: "",
    imports: imports::python,
};

static GO: Dialect = Dialect {
    needles: Needles::new("exec execabs StartProcess syscall unix plugin yaegi goja otto"),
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
    process_types: &[],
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
    process_types: &[],
    shadowable: "Command",
    imports: imports::rust,
};

static RUBY: Dialect = Dialect {
    needles: Needles::new(
        "eval instance_eval class_eval module_eval InstructionSequence system exec spawn popen \
         Open3 %x \"| '|",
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
    process_types: &[],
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
    process_types: &[],
    shadowable: "",
    imports: imports::none,
};

/// PHP ignores the case of names, so its functions are listed in lower case.
static PHP: Dialect = Dialect {
    needles: Needles::in_any_case(
        "eval create_function dl FFI exec shell_exec system passthru popen proc_open pcntl_exec \
         Process",
    ),
    globals: "",
    functions: &[
        (Evaluates, "", "eval create_function dl"),
        (Evaluates, "ffi", "cdef load"),
        (Spawns, "", "exec shell_exec system passthru popen proc_open pcntl_exec"),
        (Spawns, "process", "run start pipe fromShellCommandline"),
    ],
    methods: &[],
    process_types: &[("Process", "Symfony\\Component\\Process")],
    shadowable: "",
    imports: imports::php,
};

static CSHARP: Dialect = Dialect {
    needles: Needles::new(
        "Process ProcessStartInfo Cli.Wrap Assembly AppDomain AssemblyLoadContext NativeLibrary \
         CSharpScript CSharpCompilation CompileAssemblyFromSource AddScript",
    ),
    globals: "global System Diagnostics Reflection Runtime InteropServices Microsoft CodeAnalysis \
        CSharp Scripting",
    functions: &[
        (Evaluates, "Assembly", "Load LoadFile LoadFrom UnsafeLoadFrom"),
        (Evaluates, "AppDomain.CurrentDomain", "Load ExecuteAssembly"),
        (Evaluates, "NativeLibrary", "Load"),
        (Evaluates, "CSharpScript", "EvaluateAsync RunAsync Create"),
        (Evaluates, "CSharpCompilation", "Create"),
        (Spawns, "Process", "Start"),
        (Spawns, "Cli", "Wrap"),
    ],
    methods: &[
        (Evaluates, "CompileAssemblyFromSource", ""),
        (Evaluates, "LoadFromStream", "AssemblyLoadContext"),
        (Evaluates, "LoadFromAssemblyPath", "AssemblyLoadContext"),
        (Evaluates, "AddScript", "PowerShell"),
    ],
    process_types: &[("Process", ""), ("ProcessStartInfo", "")],
    shadowable: "",
    imports: imports::csharp,
};

static SWIFT: Dialect = Dialect {
    needles: Needles::new(
        "Process NSTask NSUserUnixTask Subprocess system popen execv execve execvp posix_spawn \
         posix_spawnp dlopen NSAppleScript evaluateScript evaluateJavaScript callAsyncJavaScript",
    ),
    globals: "Foundation Darwin Glibc",
    functions: &[
        (Evaluates, "", "dlopen NSAppleScript"),
        (
            Spawns,
            "",
            "Process NSTask NSUserUnixTask system popen execv execve execvp posix_spawn posix_spawnp",
        ),
        (Spawns, "Process", "init run launchedProcess"),
        (Spawns, "Subprocess", "run"),
    ],
    methods: &[
        (Evaluates, "evaluateScript", ""),
        (Evaluates, "evaluateJavaScript", ""),
        (Evaluates, "callAsyncJavaScript", ""),
    ],
    process_types: &[],
    shadowable: "Process",
    imports: imports::none,
};

static C: Dialect = Dialect {
    needles: Needles::new(
        "system _wsystem popen _popen _wpopen execl execle execlp execv execve execvp execvpe fexecve \
         posix_spawn posix_spawnp WinExec CreateProcess CreateProcessA CreateProcessW ShellExecute \
         ShellExecuteA ShellExecuteW ShellExecuteEx ShellExecuteExA ShellExecuteExW CreateProcessAsUser \
         CreateProcessAsUserA CreateProcessAsUserW _execl _execv _execvp _wexecv _wexecvp _spawnl \
         _spawnlp _spawnv _spawnvp _wspawnl _wspawnv _wspawnvp g_spawn_sync g_spawn_async QProcess NSTask \
         boost::process dlopen dlmopen LoadLibrary LoadLibraryA LoadLibraryW LoadLibraryEx \
         LoadLibraryExW luaL_dostring luaL_loadstring PyRun_SimpleString PyRun_String",
    ),
    globals: "std",
    functions: &[
        (
            Evaluates,
            "",
            "dlopen dlmopen LoadLibrary LoadLibraryA LoadLibraryW LoadLibraryEx LoadLibraryExW",
        ),
        (Evaluates, "", "luaL_dostring luaL_loadstring PyRun_SimpleString PyRun_String"),
        (
            Spawns,
            "",
            "system _wsystem popen _popen _wpopen posix_spawn posix_spawnp g_spawn_sync g_spawn_async",
        ),
        (Spawns, "", "execl execle execlp execv execve execvp execvpe fexecve WinExec"),
        (
            Spawns,
            "",
            "CreateProcess CreateProcessA CreateProcessW ShellExecute ShellExecuteA ShellExecuteW ShellExecuteEx",
        ),
        (Spawns, "", "ShellExecuteExA ShellExecuteExW"),
        (Spawns, "", "CreateProcessAsUser CreateProcessAsUserA CreateProcessAsUserW"),
        (Spawns, "", "_execl _execv _execvp _wexecv _wexecvp"),
        (Spawns, "", "_spawnl _spawnlp _spawnv _spawnvp _wspawnl _wspawnv _wspawnvp"),
        (Spawns, "QProcess", "execute startDetached"),
        (Spawns, "boost.process", "system spawn child"),
    ],
    methods: &[],
    process_types: &[("QProcess", ""), ("NSTask", "")],
    shadowable: "",
    imports: imports::none,
};
