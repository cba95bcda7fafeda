//! Prints outcomes to the main output and to the other files.

use super::options::{Content, Format, SideFiles};
use super::{alignments, comments, put_line, rows, tables, text};
use crate::error::{Error, Result};
use crate::hmm::hit::Outcome;
use crate::hmm::plan::Plan;
use crate::hmm::program::Program;
use crate::hmm::ranking::Ranking;
use crate::pipeline::{Destination, Run, SecondPass};
use rayon::prelude::*;
use std::io::Write;
use std::path::PathBuf;

pub struct Printer {
    plan: Plan,
    files: Vec<SideFile>,
    /// The file of `-A`, which the main output names.
    alignment_path: Option<PathBuf>,
    has_begun: bool,
}

struct SideFile {
    path: PathBuf,
    content: Content,
    destination: Destination,
    /// That of a round which no query reaches is not made.
    is_wanted: bool,
}

impl Printer {
    /// No file has its name before [`Self::finish`].
    pub fn open(plan: Plan, files: SideFiles) -> Result<Self> {
        let open = |(_, path, content): (_, PathBuf, _)| {
            let is_wanted = matches!(content, Content::Results(_));
            Ok(SideFile { destination: Destination::open(Some(&path))?, path, content, is_wanted })
        };
        let opened = files.list(plan.most_rounds()).into_iter().map(open).collect::<Result<_>>()?;
        Ok(Self { plan, files: opened, alignment_path: files.stockholm.map(|path| path.0), has_begun: false })
    }

    /// For a draft of outcomes.
    pub fn into_second_pass(mut self) -> SecondPass {
        Box::new(move |draft, out, run| {
            draft.for_each(run, |outcome| self.print(&[outcome], out, run))?;
            self.finish(out)
        })
    }

    pub fn print(&mut self, outcomes: &[Outcome], out: &mut dyn Write, run: &Run) -> Result<()> {
        let contents = self.contents();
        let is_wanted = |place: usize| place > 0 || run.options.out.as_deref().is_none_or(|path| path != "/dev/null");
        for some in outcomes.chunks(8 * run.engine.threads) {
            run.stop.check()?;
            let render = |(number, outcome): (usize, &Outcome)| -> Vec<String> {
                let rankings: Vec<_> =
                    (0..outcome.rounds.len()).map(|round| Ranking::new(&self.plan, outcome, round)).collect();
                let render = |content| self.render(content, outcome, &rankings, number == 0 && !self.has_begun);
                let texts = contents.par_iter().enumerate();
                texts.map(|(place, &content)| if is_wanted(place) { render(content) } else { String::new() }).collect()
            };
            let texts: Vec<_> = run.pool.install(|| some.par_iter().enumerate().map(render).collect());
            texts.into_iter().try_for_each(|texts| self.write(texts, out))?;
            self.has_begun = true;
        }
        Ok(())
    }

    pub fn finish(mut self, out: &mut dyn Write) -> Result<()> {
        let end = |content| match content {
            Content::Results(Format::Text) if !self.has_begun => comments::head(&self.plan) + "[ok]\n",
            Content::Results(Format::Text) => "[ok]\n".into(),
            Content::Results(Format::Tblout | Format::Domtblout) => comments::table_end(&self.plan),
            _ => String::new(),
        };
        self.write(self.contents().into_iter().map(end).collect(), out)?;
        // A full disk must show before any old file is replaced.
        out.flush().map_err(Error::writing)?;
        for file in &mut self.files {
            file.destination.flush().map_err(Error::io("write", &file.path))?;
        }
        self.files.into_iter().filter(|file| file.is_wanted).try_for_each(|file| file.destination.publish())
    }

    /// The main output's comes first.
    fn contents(&self) -> Vec<Content> {
        [Content::Results(self.plan.outfmt)].into_iter().chain(self.files.iter().map(|file| file.content)).collect()
    }

    fn write(&mut self, texts: Vec<String>, out: &mut dyn Write) -> Result<()> {
        out.write_all(texts[0].as_bytes()).map_err(Error::writing)?;
        for (file, text) in self.files.iter_mut().zip(&texts[1..]) {
            file.is_wanted |= !text.is_empty();
            file.destination.write_all(text.as_bytes()).map_err(Error::io("write", &file.path))?;
        }
        Ok(())
    }

    fn render(&self, content: Content, outcome: &Outcome, rankings: &[Ranking], is_first: bool) -> String {
        let (plan, last, mut text) = (&self.plan, rankings.len() - 1, String::new());
        let (out, ranking) = (&mut text, &rankings[last]);
        let stockholm = |out, round: usize| match rankings.get(round) {
            Some(own) if plan.program == Program::Jackhmmer => {
                alignments::stockholm(out, plan, &own.alignment_of_round(outcome, round))
            }
            Some(own) => alignments::stockholm(out, plan, &own.alignment(outcome, false)),
            None => {}
        };
        match content {
            Content::Results(Format::Text) => {
                out.extend(is_first.then(|| comments::head(plan)));
                text::query(out, plan, outcome, rankings, self.alignment_path.as_deref());
            }
            Content::Results(Format::Tblout) => tables::targets(out, &outcome.query, ranking, is_first),
            Content::Results(Format::Domtblout) => tables::domains(out, &outcome.query, ranking, is_first),
            Content::Results(Format::Stockholm) => stockholm(out, last),
            Content::Results(Format::A3m) => alignments::a3m(out, &ranking.alignment(outcome, true)),
            Content::Results(Format::Jsonl) => {
                let json = |row| serde_json::to_string(&row).expect("a row is plain data");
                rows::domain_hits(plan, outcome).into_iter().for_each(|row| put_line!(out, "{}", json(row)));
            }
            Content::ModelOfRound(round) => out.extend(outcome.models.get(round).cloned()),
            Content::AlignmentOfRound(round) => stockholm(out, round),
        }
        text
    }
}
