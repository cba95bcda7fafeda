//! A record's title, with what a BLAST database, a flat file or a taxon map says besides its text.
//!
//! A title is one or more entries with ctrl-A between them, as in NCBI's nr. After [`NOTES`] comes a note for each, with
//! ctrl-A between those too: the entry's long ID, a blank, and its taxa with `;` between them. So both reach hits,
//! checkpoints and parts as part of the title, and no job needs to know of them.

pub const NOTES: &[u8] = b"\0\x02";
pub const NEXT_ENTRY: u8 = 1;

#[derive(Clone, Copy)]
pub struct Title<'a> {
    /// As a FASTA header would have it.
    pub text: &'a [u8],
    notes: &'a [u8],
}

/// One of the names of a record.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// An ID and a description.
    pub text: &'a [u8],
    /// Such as `sp|P69905|HBA_HUMAN`, where the text starts with `P69905`. Empty unless makeblastdb has parsed the IDs.
    pub long_id: &'a [u8],
    noted_taxa: &'a [u8],
}

impl<'a> Title<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        match memchr::memchr_iter(NOTES[0], bytes).find(|&at| bytes[at..].starts_with(NOTES)) {
            Some(at) => Self { text: &bytes[..at], notes: &bytes[at + NOTES.len()..] },
            None => Self { text: bytes, notes: &[] },
        }
    }

    /// Never none.
    pub fn entries(self) -> impl Iterator<Item = Entry<'a>> {
        let notes = self.notes.split(|&byte| byte == NEXT_ENTRY).chain(std::iter::repeat(&[][..]));
        let mut start = 0;
        let ends = memchr::memchr_iter(NEXT_ENTRY, self.text).chain([self.text.len()]);
        ends.zip(notes).map(move |(end, note)| {
            let (long_id, taxa) = note.split_at(note.iter().rposition(|&byte| byte == b' ').unwrap_or(note.len()));
            let text = &self.text[std::mem::replace(&mut start, end + 1)..end];
            Entry { text, long_id, noted_taxa: taxa.trim_ascii() }
        })
    }

    /// Of all entries, in ascending order and each once.
    pub fn taxa(self) -> Vec<u32> {
        let mut taxa: Vec<_> = self.entries().flat_map(Entry::taxa).collect();
        taxa.sort_unstable();
        taxa.dedup();
        taxa
    }
}

impl<'a> Entry<'a> {
    /// The ID, and what follows it.
    pub fn split(self) -> (&'a [u8], &'a [u8]) {
        let text = self.text.trim_ascii();
        let (id, rest) = text.split_at(text.iter().position(|&byte| byte <= b' ').unwrap_or(text.len()));
        (id, rest.trim_ascii())
    }

    /// The ID, without its version if it was parsed.
    pub fn accession(self) -> &'a [u8] {
        let id = self.split().0;
        // The long form of an ID that has a version ends in a pipe sign, or goes on after one.
        if memchr::memmem::find(self.long_id, &[id, b"|"].concat()).is_some() { without_version(id) } else { id }
    }

    /// Those in its note, or else the one after UniProt's `OX=` or UniRef's `TaxID=`.
    pub fn taxa(self) -> impl Iterator<Item = u32> + use<'a> {
        let digits = if self.noted_taxa.is_empty() { taxon_in(self.text) } else { self.noted_taxa };
        digits.split(|&byte| byte == b';').filter_map(number).filter(|&taxon| taxon > 0)
    }
}

fn taxon_in(text: &[u8]) -> &[u8] {
    let is_key = |&at: &usize| text[..at].ends_with(b" OX") || text[..at].ends_with(b" TaxID");
    let rest = memchr::memrchr_iter(b'=', text).find(is_key).map_or(&[][..], |at| &text[at + 1..]);
    &rest[..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()]
}

pub fn number(digits: &[u8]) -> Option<u32> {
    let add = |sum: u32, digit: &u8| sum.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?);
    digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())
}

/// Writes a title to the end of a buffer, entry by entry.
#[derive(Default)]
pub struct TitleWriter {
    notes: Vec<u8>,
    entries: usize,
    has_notes: bool,
}

impl TitleWriter {
    /// The caller then appends the entry's text to `out`. `long_id` appends to the buffer that it is given.
    #[inline]
    pub fn begin_entry(&mut self, out: &mut Vec<u8>, long_id: impl FnOnce(&mut Vec<u8>), taxa: &[u32]) {
        if self.entries > 0 {
            out.push(NEXT_ENTRY);
            self.notes.push(NEXT_ENTRY);
        }
        let before = self.notes.len();
        long_id(&mut self.notes);
        self.has_notes |= self.notes.len() > before || !taxa.is_empty();
        for (place, &taxon) in taxa.iter().enumerate() {
            self.notes.push(if place == 0 { b' ' } else { b';' });
            self.notes.extend_from_slice(itoa::Buffer::new().format(taxon).as_bytes());
        }
        self.entries += 1;
    }

    /// Ends the title, and says whether it has an entry.
    #[inline]
    pub fn finish(&mut self, out: &mut Vec<u8>) -> bool {
        if std::mem::take(&mut self.has_notes) {
            out.extend_from_slice(NOTES);
            out.extend_from_slice(&self.notes);
        }
        self.notes.clear();
        std::mem::take(&mut self.entries) > 0
    }
}

/// An accession without a version such as `.2` at its end.
pub fn without_version(id: &[u8]) -> &[u8] {
    memchr::memrchr(b'.', id).filter(|&dot| number(&id[dot + 1..]).is_some()).map_or(id, |dot| &id[..dot])
}
