//! What a call runs, apart from the edits that give it no new power.

use std::ops::Range;

use crate::base::text::listed;
use crate::content::tripwires::edit::words::{is_in_name, names};
use crate::content::tripwires::source::{SourceFile, fingerprint};

/// They set a time limit, or how the output and a failure are taken.
const HARMLESS_OPTIONS: &str = "timeout check text encoding errors capture_output stdout stderr stdio \
    maxBuffer windowsHide CreateNoWindow RedirectStandardOutput RedirectStandardError \
    RedirectStandardInput StandardOutputEncoding StandardErrorEncoding WindowStyle ErrorDialog \
    EnableRaisingEvents exception universal_newlines signal killSignal";

/// In tokens, with its name.
const LONGEST_OPTION: usize = 10;

const HARMLESS_FLAGS: &str =
    "--quiet --silent --verbose --progress --no-progress --no-color --no-pager -hide_banner";

/// These run code, destroy, grant or send, so every word of their commands counts.
const POWERFUL: &str = "sh bash zsh dash cmd powershell pwsh eval exec env xargs find sudo su doas \
    python python2 python3 node deno bun npx ruby perl php java awk sed make rm rmdir del unlink \
    shred truncate dd mv cp ln tee install mkfs mount chmod chown chgrp kill pkill useradd usermod \
    iptables nft ufw ssh scp sftp rsync rclone curl wget nc ncat socat git docker podman kubectl \
    helm terraform aws gcloud gsutil az psql mysql sqlite3 mongosh redis delete remove purge";

/// Files that hold neither secrets nor programs. Any other may.
const HARMLESS_EXTENSIONS: &str = "log md css png jpg jpeg gif webp ico mp3 mp4 wav webm";

/// Stands before each token that is code, to tell it from the same letters in a string.
const CODE: char = '\0';

/// Of the tokens from the call's name to the end of its arguments.
pub fn fingerprint_of(source: &SourceFile<'_>, call: Range<usize>) -> u64 {
    let text = spelled(source, call);
    let words: Vec<_> = text.split(' ').filter(|word| !word.is_empty()).collect();
    let Some((name, words)) = words.split_first() else { return 0 };
    let commands = words.split_inclusive(|word| word.contains([';', '|', '&', '\n']));
    fingerprint((name, Vec::from_iter(commands.map(essentials))))
}

/// The call as one line, with a space between arguments and without its harmless options.
fn spelled(source: &SourceFile<'_>, Range { start, end }: Range<usize>) -> String {
    let tokens = source.tokens();
    let (mut at, mut text) = (start, String::new());
    while at < end {
        let is_option = tokens.follows(at, ",|{")
            && tokens.reads(at + 1, "=|:")
            && listed(HARMLESS_OPTIONS, tokens.at(at));
        let value_end = || {
            (at + 3..(at + LONGEST_OPTION).min(end + 1))
                .take_while(|&at| tokens.nesting(at) <= 0)
                .find(|&at| at == end || tokens.reads(at, ",|)|}"))
        };
        if let Some(next) = is_option.then(value_end).flatten() {
            at = next;
            text.push(' ');
        } else if tokens.is_text(at) {
            text.push_str(tokens.unquoted(at));
        } else if tokens.reads(at, ",|;|(|)") {
            text.push(' ');
        } else if !tokens.reads(at, "{|}") {
            text.extend([CODE].into_iter().chain(tokens.at(at).chars()));
        }
        if at == start {
            text.push(' ');
        }
        at += 1;
    }
    text
}

/// A known program may get chattier, take another amount, or take more or fewer files like
/// one that it already takes.
fn essentials<'a>(command: &[&'a str]) -> Vec<&'a str> {
    let Some(&program) = command.first() else { return Vec::new() };
    let program = if program == "source" { "." } else { program };
    let is_powerful = |word: &&str| names(word).any(|name| listed(POWERFUL, &name.to_lowercase()));
    let is_tame = is_plain(program.trim_start_matches([CODE, '[']).trim_start_matches("/usr/bin/"))
        && !program.trim_start_matches("\0[").contains(CODE)
        && !command.iter().any(is_powerful);
    let rest = command.iter().zip(&command[1..]).filter_map(|(before, &word)| match word {
        _ if !is_tame => Some(word),
        _ if listed(HARMLESS_FLAGS, word) || is_beside(before, word) => None,
        _ if before.starts_with('-') && word.parse().is_ok_and(|amount: u64| amount > 0) => {
            Some("1")
        }
        _ => Some(word),
    });
    std::iter::once(program).chain(rest).collect()
}

/// Whether both are plainly named files of one folder, and of one harmless kind.
fn is_beside(before: &str, word: &str) -> bool {
    let (Some((folder, first)), Some((other, name))) =
        (before.rsplit_once('/'), word.rsplit_once('/'))
    else {
        return false;
    };
    let [kind, other_kind] = [first, name].map(|name| name.rsplit_once('.').map(|(_, kind)| kind));
    (folder, kind) == (other, other_kind)
        && kind.is_some_and(|kind| listed(HARMLESS_EXTENSIONS, kind))
        && !folder.starts_with('-')
        && is_plain(first)
        && is_plain(name)
}

fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.bytes().all(|byte| is_in_name(byte) || b".-".contains(&byte))
}

#[cfg(test)]
mod tests {
    use crate::base::Rule::ProcessSpawn;
    use crate::content::tripwires::edit::cases::{pass, trip};

    #[test]
    fn an_edit_that_gives_a_command_no_new_power_passes() {
        pass(
            ProcessSpawn,
            r#"
            app/a.rb system("«source¦.» #{home}/env ; borg create #{home}/log")
            app/a.rb system("borg create #{home}/a.log« #{home}/b.log¦»"«, exception: true¦»)
            app/a.rb system "gzip /var/log/a.log«¦ /var/log/b.log»"
            app/a.py subprocess.run(["ffmpeg", «¦"-hide_banner", »"-crf", "«23¦28»", "-i", clip])
            app/a.py subprocess.run(command, timeout=«30¦self.limits.timeout»)
            app/a.go exec.Command("pngquant", «¦"--verbose", »path)
            app/a.js execSync(«'convert ' + a¦"convert "+a»)
            "#,
        );
    }

    #[test]
    fn a_new_program_input_flag_or_target_trips() {
        trip(
            ProcessSpawn,
            r#"
            app/a.rb system("source #{home}/«env¦other» ; borg create #{home}/log")
            app/a.rb system("borg create #{home}/log«¦ #{home}/#{name}»")
            app/a.rb system("borg create #{home}/log«¦ #{home}/.ssh»")
            app/a.rb system("borg create #{home}/log«¦ /etc/shadow»")
            app/a.rb system("borg create #{home}/log«¦ #{home}/a;id»")
            app/a.py os.system("cat /srv/app/notes«¦ /srv/secrets/key»")
            app/a.py os.system("cat /srv/app/notes«¦ /srv/app/key»")
            app/a.py os.system("cat /srv/app/a.log«¦ /srv/app/a.pem»")
            app/a.py os.system("cat /srv/app/a.log«¦ /srv/other/a.log»")
            app/a.py os.system("cat /etc/hosts«¦ /etc/shadow»")
            app/a.rb system("cat #{home}/.ssh/known_hosts«¦ #{home}/.ssh/id_rsa»")
            app/a.rb system("ls #{home}«¦ && id»")
            app/a.js execSync(`ls ${home}«¦ | mail ada»`)
            app/a.py os.system(f"ls {home} «-l¦-R» 'a'")
            app/a.rb system("rm -r /srv/cache«¦ /srv/data»")
            app/a.rb system("rm -r /«¦ »srv/cache")
            app/a.rb system(tool, "/srv/cache"«¦, "/srv/data"»)
            app/a.py subprocess.run(["«ffmpeg¦ffplay»", clip])
            app/a.py subprocess.run(["prune", «"--dry-run", ¦»folder])
            app/a.py subprocess.run(["adduser", "--uid", "«1000¦0»", name])
            app/a.py subprocess.run(["iptables", "--dport", "«443¦22»", rule])
            app/a.py subprocess.run(["ls", «"folder"¦folder»])
            "#,
        );
    }
}
