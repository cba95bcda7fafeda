//! The tutorial, completions, man pages and `--version`.

mod common;
use common::process::text;
use common::{Outcome, Sandbox, project_file};
use std::process::Command;

/// In each `console` block, a line after `$ ` is a command, and the lines up to the next one are its output.
#[test]
fn the_tutorial_shows_what_its_commands_print() {
    let (sandbox, page) = (Sandbox::new(), project_file("docs/tutorial.md"));
    for file in project_file("examples/data").read_dir().unwrap().flatten() {
        sandbox.write(&file.file_name().to_string_lossy(), std::fs::read(file.path()).unwrap());
    }
    let run = |command: &str| {
        let script = format!("set -o pipefail; seqsweep() {{ \"$0\" \"$@\"; }}; {command}");
        Command::new("bash")
            .args(["-c", &script, env!("CARGO_BIN_EXE_seqsweep")])
            .current_dir(sandbox.path(""))
            .succeeds()
    };
    let (written, mut real, mut is_console) = (text(&std::fs::read(&page).unwrap()), String::new(), false);
    for line in written.lines() {
        if line.starts_with("```") {
            is_console = line == "```console";
        } else if is_console {
            real.extend(line.strip_prefix("$ ").map(|command| format!("{line}\n{}", run(command))));
            continue;
        }
        real.extend([line, "\n"]);
    }
    if std::env::var_os("SEQSWEEP_UPDATE_DOCS").is_some() {
        std::fs::write(page, &real).unwrap();
    } else {
        assert!(real == written, "SEQSWEEP_UPDATE_DOCS=1 would change the page to this:\n{real}");
    }
    assert!(real.matches("\n$ seqsweep").count() >= 5);
}

#[test]
fn bash_completes_commands_and_flags() {
    let sandbox = Sandbox::new();
    sandbox.write("script", sandbox.seqsweep("completions bash").succeeds());
    let complete = |words: &str| {
        let call = "COMP_CWORD=$(($# - 1)); COMP_WORDS=(\"$@\"); _seqsweep seqsweep \"${@: -1}\" \"${@: -2:1}\"";
        let script = format!("source ./script; {call}; echo ${{COMPREPLY[@]}}");
        Command::new("bash")
            .current_dir(sandbox.path(""))
            .args(["-c", &script, "bash"])
            .args(words.split(' '))
            .succeeds()
    };
    assert_eq!(complete("seqsweep loc"), "locate\n");
    assert_eq!(complete("seqsweep search --print"), "--print-config\n");
    assert_eq!(complete("seqsweep align --backend g"), "gpu\n");
}

#[test]
fn each_command_has_a_man_page() {
    let sandbox = Sandbox::new();
    sandbox.seqsweep("man pages/man1").succeeds();
    for (page, words) in
        [("", "seqsweep\\-search(1)"), ("-search", "\\-\\-config"), ("-locate", "GAATTC"), ("-merge", "PART")]
    {
        assert!(text(&sandbox.read(&format!("pages/man1/seqsweep{page}.1"))).contains(words), "{page}");
    }
}

#[test]
fn the_version_names_the_architectures_that_the_kernels_are_built_for() {
    let version = Sandbox::new().seqsweep("--version").succeeds();
    let named: Vec<_> = version.split("sm_").skip(1).filter_map(|rest| rest.split([',', ' ']).next()).collect();
    let script = text(&std::fs::read(project_file("kernels/build.sh")).unwrap());
    assert!(named.len() > 1 && script.contains(&format!(" in {};", named.join(" "))), "{version}");
}
