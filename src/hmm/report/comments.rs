//! The comments before the main output and after the tables. They hold no time, so that equal searches give equal bytes.

use super::put_line;
use crate::hmm::plan::Plan;
use crate::hmm::program::Program;
use crate::options::changed_keys;

const RULE: &str = "# - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - -";

/// The queries' file and the targets'.
fn names(plan: &Plan) -> [String; 2] {
    let [own, scanned] = plan.names.clone().map(|name| name.replace(char::is_control, " "));
    if plan.targets_are_models() { [scanned, own] } else { [own, scanned] }
}

/// Those that are off their defaults.
fn flags(plan: &Plan) -> String {
    let flag = |(key, value): (String, serde_json::Value)| {
        let dashes = if key.len() == 1 { "-" } else { "--" };
        if value == true { format!(" {dashes}{key}") } else { format!(" {dashes}{key} {value}") }
    };
    changed_keys(&plan.options).into_iter().chain(changed_keys(&plan.layout)).map(flag).collect()
}

pub fn head(plan: &Plan) -> String {
    let kinds = match plan.program {
        Program::Hmmsearch => ["query HMM file:", "target sequence database:"],
        Program::Hmmscan => ["query sequence file:", "target HMM database:"],
        _ => ["query sequence file:", "target sequence database:"],
    };
    let mut text = format!("{}\n{RULE}\n", plan.program.banner());
    kinds.iter().zip(names(plan)).for_each(|(kind, name)| put_line!(&mut text, "# {kind:<32} {name}"));
    text.extend(
        Some(flags(plan)).filter(|flags| !flags.is_empty()).map(|flags| format!("# {:<31} {flags}\n", "options:")),
    );
    text + RULE + "\n\n"
}

/// Ten lines, as HMMER's, since scripts count them.
pub fn table_end(plan: &Plan) -> String {
    let ([queries, targets], program) = (names(plan), plan.program.name());
    let lines = [
        ("Program:", program),
        ("Version:", concat!("3.4 (seqsweep ", env!("CARGO_PKG_VERSION"), ")")),
        ("Pipeline mode:", if plan.targets_are_models() { "SCAN" } else { "SEARCH" }),
        ("Query file:", &queries),
        ("Target file:", &targets),
        ("Option settings:", &format!("{program}{}", flags(plan))),
        ("Current dir:", "-"),
        ("Date:", "-"),
    ];
    format!("#\n{}# [ok]\n", lines.map(|(name, value)| format!("# {name:<16} {value}\n")).concat())
}
