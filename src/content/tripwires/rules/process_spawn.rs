//! Application code that starts another program.

mod command;

use super::Shape;
use crate::base::text::listed;
use crate::change::role::{Language, Role};
use crate::content::tripwires::calls::{Call, Effect};
use crate::content::tripwires::source::{Needles, SourceFile};
use crate::content::tripwires::suite::InlineTests;

const STARTS: &str = "starts a process";

pub fn find(source: &SourceFile<'_>) -> Vec<Shape> {
    if source.language == Language::Terraform && source.role == Role::Config {
        return in_terraform(source);
    } else if !matches!(source.role, Role::Source | Role::Config) || source.calls().is_empty() {
        return Vec::new();
    }
    let tests = InlineTests::of(source);
    let spawns = source.calls().iter().filter(|call| {
        call.effect == Effect::Spawns
            && !tests.hold(call.start)
            && !(source.role == Role::Config && asks_about_the_build(source, call))
    });
    spawns.map(|call| shape(source, call)).collect()
}

fn shape(source: &SourceFile<'_>, call: &Call) -> Shape {
    let shape = Shape::of_call(source, call, STARTS);
    let end = shape.bytes.as_ref().map_or(call.start, |bytes| source.tokens().index_at(bytes.end));
    let name = call.arguments.start.saturating_sub(1).max(call.start);
    Shape { content: command::fingerprint_of(source, name..end), ..shape }
}

/// Provisioners and the `external` data source run a command where Terraform runs.
fn in_terraform(source: &SourceFile<'_>) -> Vec<Shape> {
    static BLOCKS: Needles = Needles::new("local-exec remote-exec external");
    let shapes = source.live(&BLOCKS).filter_map(|found| {
        let tokens = source.tokens();
        let keyword = tokens.index_at(found.start).checked_sub(1)?;
        let is_block = tokens.reads(keyword, "provisioner|data") && tokens.starts_line(keyword)
            || tokens.follows(keyword, "{") && tokens.at(keyword) == "provisioner";
        let is_whole = tokens.unquoted(keyword + 1).len() == found.len();
        let open = (keyword..keyword + 6)
            .find(|&at| tokens.at(at) == "{")
            .filter(|_| is_block && is_whole)?;
        Some(Shape::in_tokens(source, keyword..tokens.group_end(open), STARTS))
    });
    shapes.collect()
}

/// Builds routinely ask git for the version, or a compiler for its own.
pub fn asks_about_the_build(source: &SourceFile<'_>, call: &Call) -> bool {
    call.constant_argument(source.tokens()).is_some_and(|command| {
        let mut words = command.split(' ');
        let routine = match words.next() {
            Some("git") => {
                words.next().is_none_or(|verb| listed("rev-parse describe log ls-files", verb))
            }
            program => program.is_some_and(|program| listed("rustc pkg-config uname", program)),
        };
        routine && !command.contains([';', '|', '&', '$', '`', '>', '\n'])
    })
}

#[cfg(test)]
mod tests {
    use crate::base::Rule::ProcessSpawn;
    use crate::content::tripwires::testing::{passes, trips};

    #[test]
    fn spawning_trips() {
        trips(
            ProcessSpawn,
            &[
                ("app/a.js", "child_process.exec(cmd)", 1),
                ("app/a.js", "exec(cmd)", 1),
                ("app/a.js", "require('child_' + 'process').exec(cmd)", 1),
                ("app/a.js", "const cp = require('node:child_process');\ncp\n  .spawn(cmd)", 2),
                ("app/a.js", "const { exec: run } = require('child_process');\nrun(cmd)", 2),
                ("app/a.js", "const { exec } = await import('child_process');\nexec(cmd)", 2),
                ("app/a.js", "go(cmd)\nimport { fork as go } from 'child_process'", 1),
                ("app/a.js", "import * as p from 'child_process'\np[name](cmd)", 2),
                ("app/a.js", "export { exec as run } from 'child_process'", 1),
                (
                    "app/a.ts",
                    "import { exec } from 'child_process'\nconst run = promisify(exec)\nrun(c)",
                    3,
                ),
                ("app/a.js", "export const run = require('child_process').exec", 1),
                ("app/a.js", "const self = require('child_process')\nself.fork(cmd)", 2),
                ("app/a.js", "const load = createRequire(u)\nload('child_process').fork(c)", 2),
                ("app/a.js", "import { $ } from 'zx'\nawait $`ls`", 2),
                ("app/a.js", "process.binding('spawn_sync')", 1),
                ("app/vendor/orders.js", "execSync(cmd)", 1),
                ("app/a.rb", "open(\"|#{cmd}\")", 1),
                ("app/A.java", "var start = ProcessBuilder::new;", 1),
                ("app/a.py", "posix.system(cmd)", 1),
                ("app/a.py", "subprocess.run(['ls'])", 1),
                ("app/a.py", "import sys, subprocess as sp\nsp.Popen(cmd)", 2),
                ("app/a.py", "from os import (\n  path,\n  system as sh,\n)\nsh(cmd)", 5),
                ("app/a.py", "from subprocess import *\ncall(cmd)", 2),
                ("app/a.py", "__import__('os').system(cmd)", 1),
                ("app/a.py", "Thread(target=os.system, args=[cmd])", 1),
                ("app/a.go", "out, err := exec.Command(name).Output()", 1),
                ("app/a.go", "import (\n  x \"os/exec\"\n)\nvar c = x.CommandContext(ctx, n)", 4),
                ("src/a.rs", "fn f<'a>() { let q = '\"'; Command::new(name); }", 1),
                ("src/a.rs", "use clap::Command;\nlet c = ::std::process::Command::new(name);", 2),
                ("src/a.rs", "use std::{io, process::{Command as C}};\nlet c = C::new(name);", 2),
                ("src/a.rs", "#[cfg(test)]\nmod tests {}\nfn f() { Command::new(name); }", 3),
                ("app/A.java", "Runtime.getRuntime().exec(cmd);", 1),
                ("app/A.java", "new java.lang.ProcessBuilder(cmd).start();", 1),
                ("app/a.rb", "out = `ls #{dir}`", 1),
                ("app/a.rb", "x = \"a #{%x(ls)}\"", 1),
                ("app/a.rb", "system \"ls\"", 1),
                ("app/a.rb", "Open3.capture2(cmd)", 1),
                ("app/a.php", "<p>it's</p><?php\n$a = 'b' . SHELL_EXEC($cmd); ?>it's", 2),
                ("app/a.php", "<?php // a ?><?= `ls {$dir}` ?>", 1),
                ("app/a.php", "<?php $a = <<<SQL\n  it's\n  SQL; \\passthru($cmd);", 3),
                ("app/a.php", "<?php use function system as go;\ngo($cmd);", 2),
                ("app/a.php", "<?php call_user_func('system', $cmd);", 1),
                (
                    "app/a.php",
                    "<?php use Symfony\\Component\\Process\\Process;\n$p = new Process($cmd);",
                    2,
                ),
                ("a.php", "<?php exec($a); __HALT_COMPILER(); ?>GBMB", 1),
                ("a.php", "<?php // __HALT_COMPILER();\nexec($a); // GBMB", 2),
                ("views/a.blade.php", "<p>it's</p>\n@php system($cmd); @endphp", 2),
                ("App/A.cs", "var a = @\"c:\\\"; System.Diagnostics.Process.Start(cmd);", 1),
                ("App/A.cs", "var a = $\"{Process.Start(cmd)}\";", 1),
                ("App/A.cs", "using var p = new Process\n{\n  StartInfo = info\n};", 1),
                ("App/A.cs", "ProcessStartInfo info = new(cmd);", 1),
                ("App/A.cs", "using static System.Diagnostics.Process;\nStart(cmd);", 2),
                ("App/A.cs", "using P = System.Diagnostics.Process;\nP.Start(cmd);", 2),
                ("App/A.kt", "val a = \"${Runtime.getRuntime().exec(cmd)}\"", 1),
                ("App/A.swift", "let a = #\"\\\"#; let p = Process()", 1),
                ("App/A.swift", "print(\"\\(try Process.run(url, arguments: []))\")", 1),
                ("src/a.c", "char q = '\"'; return system(cmd);", 1),
                ("src/a.cpp", "auto a = R\"x(\")x\"; std::system(cmd);", 1),
                ("src/a.cxx", "#define RUN popen(cmd, mode)", 1),
                ("src/a.cpp", "QProcess child;", 1),
                (
                    "main.tf",
                    "resource \"a\" \"b\" {\n  provisioner \"local-exec\" {\n    command = var.c\n  }\n}",
                    2,
                ),
                ("main.tf", "data \"external\" \"a\" {\n  program = [var.c]\n}", 1),
                ("src/tools/a.py", "os.system(cmd)", 1),
                ("vite.config.js", "execSync('git log; ' + x)", 1),
            ],
        );
    }

    #[test]
    fn lookalikes_and_tooling_pass() {
        passes(
            ProcessSpawn,
            &[
                ("app/a.js", "/a/.exec(s); pattern.exec(s); db?.exec(sql)"),
                ("app/a.js", "import { spawn } from 'redux-saga'\nspawn(task)"),
                ("app/a.js", "function exec(sql) {}\nexec(sql)"),
                ("app/a.js", "const { exec } = require('./db')\nexec(sql)"),
                ("app/a.py", "import subprocess\ndef f(p: subprocess.Popen): platform.system()"),
                ("src/a.rs", "use clap::{Arg, Command};\nlet c = Command::new(\"app\");"),
                ("src/a.rs", "let c = clap::Command::new(r#\"a\" Command::new(\"#);"),
                ("src/a.rs", "#[cfg(test)]\nmod tests { fn f() { Command::new(name); } }"),
                ("app/a.go", "db.Exec(sql); var c *exec.Cmd\nfunc f() *exec.Cmd {\n}"),
                ("app/a.rb", "# `ls`\nsystem = 1\ns = <<~MD\n  run `ls`\nMD\nconn.exec(sql)"),
                ("app/a.js", "import $ from 'jquery'\n$('zx'); skip('child_process')"),
                ("app/a.rb", "open(path).read.split('|')"),
                (
                    "app/a.php",
                    "<?php $db->exec($sql); Db::exec($sql); new System($a); # exec($a)\n?>system (beta) `a`",
                ),
                ("app/a.php", "<?php class A { function exec($sql) { return \"drop `a`\"; } }"),
                (
                    "App/A.cs",
                    "Process(item); timer.Start(); Process.GetCurrentProcess(); void F(Process p) {}",
                ),
                ("App/A.cs", "var a = @\"\"\"Process.Start(a)\"\"\" + $\"{{Process.Start(a)}}\";"),
                (
                    "App/A.swift",
                    "font(.system(size: 2)); _ = ProcessInfo.processInfo\nenum A { case system(Int) }",
                ),
                ("src/a.cpp", "World system(size); a->system(b); world::system(c); QProcess *p;"),
                (
                    "main.tf",
                    "# provisioner \"local-exec\" {}\ndata \"external_ip\" \"a\" {}\nscope = \"external\"",
                ),
                ("tool", "#!/usr/bin/env php\n<?php __HALT_COMPILER(); ?><?php exec($a); GBMB"),
                ("extra/release.js", "execSync(cmd)"),
                ("scripts/release", "#!/usr/bin/env node\nexecSync(cmd)"),
                ("scripts/release.js", "execSync(cmd)"),
                ("tests/test_cli.py", "subprocess.run(cmd)"),
                ("vite.config.js", "execSync('git rev-parse HEAD')"),
            ],
        );
    }
}
