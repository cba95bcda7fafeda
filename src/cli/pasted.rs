//! Command lines that were written for BLAST+, DIAMOND or HMMER.

use super::job;
use crate::error::{Error, Result};
use crate::hmm::{Program, respell};
use crate::jobs::JobKind;
use crate::options::{Tool, our_spelling};
use crate::output::is_column;
use std::ffi::OsString;

/// `words` follow the program's name.
pub fn refuse_foreign_command(words: &[OsString]) -> Result<()> {
    let advice = match words.first().and_then(|word| word.to_str()) {
        Some("blastp" | "blastn" | "megablast") => "write `seqsweep search`",
        Some("blastx" | "tblastn" | "tblastx") => "write `seqsweep search --translate`",
        Some("makedb" | "makeblastdb") => "no database is built: give the FASTA file to -d",
        _ => return Ok(()),
    };
    Err(Error::Usage(format!("there is no command {}; {advice}", words[0].display())))
}

/// Refuses their flags, all at once, and joins the unquoted columns of DIAMOND's `--outfmt 6 qseqid sseqid`.
pub fn translate(job: &JobKind, words: &[OsString]) -> Result<Vec<OsString>> {
    if Program::named(job.name).is_some() {
        return respell(words);
    }
    let (mut joined, mut advice): (Vec<OsString>, _) = (Vec::new(), Vec::new());
    let keys = std::cell::LazyCell::new(|| job::keys(job));
    for (word, text) in words.iter().map(|word| (word, word.to_str().unwrap_or_default())) {
        // Only `align` has words without a flag.
        let is_column = is_column(text) || (job.name == "search" && !text.starts_with('-'));
        match &mut joined[..] {
            [.., flag, format] if *flag == "--outfmt" && is_column => format.extend([" ".as_ref(), word.as_os_str()]),
            _ => joined.push(word.clone()),
        }
        let flag = text.split('=').next().unwrap_or_default();
        let (tool, name) = match flag.strip_prefix('-') {
            Some(name) if name.len() == 1 || name.starts_with('-') => (Tool::Diamond, name.trim_start_matches('-')),
            Some(name) => (Tool::Blast, name),
            None => continue,
        };
        let other = if tool == Tool::Diamond {
            our_spelling(Tool::Blast, name).map(|advice| (Tool::Blast, advice))
        } else {
            None
        };
        let Some((owner, instead)) = our_spelling(tool, name).map(|advice| (tool, advice)).or(other) else { continue };
        let is_ours = || keys.iter().any(|key| key.name == name || key.text("x-short") == Some(name)) || name == "help";
        if tool == Tool::Blast || (job.name == "search" && !is_ours()) {
            advice.push(format!("\n  {flag} is {owner}'s: {instead}"));
        }
    }
    if advice.is_empty() {
        Ok(joined)
    } else {
        Err(Error::Usage(format!("these flags are spelled otherwise here:{}", advice.concat())))
    }
}
