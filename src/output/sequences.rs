//! The subjects of the hits as FASTA, ready for an aligner: whole, or the stretches that were aligned.

use super::hit::{Context, Hit};
use super::letters::{Stretch, Wanted};
use super::sink::{HitSink, Needs, Sources};
use super::text::{self, put};
use crate::bio::alphabet::decode;
use crate::bio::nucleotide::reverse_complement;
use crate::error::{Error, Result};
use crate::input::Files;
use crate::pipeline::{Draft, Run, SecondPass, TextSink, frame};
use std::collections::HashSet;
use std::io::Write;

const LINE: usize = 60;

pub struct Sequences {
    pub are_whole: bool,
    /// The numbers of the only records that are wanted, in ascending order.
    pub chosen: Option<Vec<u64>>,
}

/// A stretch, whether its other strand is wanted, and its header.
type Row = (Stretch, bool, serde_bytes::ByteBuf);

impl TextSink for Sequences {}

impl HitSink for Sequences {
    fn needs(&self) -> Needs {
        Needs { alignment: !self.are_whole, ..Needs::default() }
    }

    fn reads_subjects_again(&self) -> bool {
        true
    }

    fn second_pass(&self, sources: &Sources) -> Result<Option<SecondPass>> {
        let files = sources.subjects.cloned();
        Ok(files.map(|files| {
            Box::new(move |draft: &Draft, out: &mut dyn Write, run: &Run| write(&files, draft, out, run)) as _
        }))
    }

    fn hit(&self, _: &Context, out: &mut Vec<u8>, hit: &Hit) {
        let (subject, mut header) = (&hit.subject, vec![b'>']);
        let (range, is_reversed) = if self.are_whole {
            text::push_field(&mut header, &text::title(subject.title, subject.index));
            (0..subject.len as usize, false)
        } else {
            let ((first, last), description) = (subject.positions(&hit.path().subject), subject.description());
            header.extend_from_slice(&subject.id());
            put!(&mut header, ":{first}-{last}{}", if description.is_empty() { "" } else { " " });
            text::push_field(&mut header, description);
            (subject.frame.forward(&hit.path().subject, subject.len as usize), subject.frame.reverse)
        };
        header.push(b'\n');
        if !range.is_empty() && self.chosen.as_ref().is_none_or(|chosen| chosen.binary_search(&subject.index).is_ok()) {
            let stretch = Stretch { record: subject.index, start: range.start as u64, end: range.end as u64 };
            out.extend(frame(&(stretch, is_reversed, serde_bytes::Bytes::new(&header))));
        }
    }
}

/// Each once, in the order of its first hit.
fn write(files: &Files, draft: &Draft, out: &mut dyn Write, run: &Run) -> Result<()> {
    let (mut wanted, mut written) = (Wanted::default(), HashSet::new());
    draft.for_each(run, |(stretch, ..): Row| {
        wanted.add(stretch);
        Ok(())
    })?;
    let letters = wanted.fetch(files, run)?;
    draft.for_each(run, |(stretch, is_reversed, header): Row| {
        if !written.insert((stretch, is_reversed)) {
            return Ok(());
        }
        out.write_all(&header).map_err(Error::writing)?;
        letters.read(stretch, is_reversed, |codes| {
            let codes = if is_reversed { reverse_complement(&codes) } else { codes };
            out.write_all(&Vec::from_iter(
                codes.chunks(LINE).flat_map(|line| line.iter().map(|&code| decode(code)).chain([b'\n'])),
            ))
        })
    })
}
