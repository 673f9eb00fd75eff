//! Application code that starts another program.

use super::Shape;
use crate::base::text::listed;
use crate::change::role::Role;
use crate::content::tripwires::calls::{Call, Effect};
use crate::content::tripwires::source::SourceFile;
use crate::content::tripwires::suite::InlineTests;

pub fn find(source: &SourceFile<'_>) -> Vec<Shape> {
    if !matches!(source.role, Role::Source | Role::Config) || source.calls().is_empty() {
        return Vec::new();
    }
    let tests = InlineTests::of(source);
    let spawns = source.calls().iter().filter(|call| {
        call.effect == Effect::Spawns
            && !tests.hold(call.start)
            && !(source.role == Role::Config && asks_about_the_build(source, call))
    });
    spawns.map(|call| Shape::of_call(source, call, "starts a process")).collect()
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
                ("scripts/release.js", "execSync(cmd)"),
                ("tests/test_cli.py", "subprocess.run(cmd)"),
                ("vite.config.js", "execSync('git rev-parse HEAD')"),
            ],
        );
    }
}
