//! Completions, man pages and `--version`.

mod common;
use common::process::text;
use common::{Outcome, Sandbox, project_file};
use std::process::Command;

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
