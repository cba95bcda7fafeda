//! Seeded comparisons of the whole reader with a plain line-by-line one, at slice sizes of a few bytes.

use super::mapping::spent_by;
use super::parse::parse;
use super::slices::Slicing;
use super::source::ReadOptions;
use super::sources::forms;
use super::tidy::{BOM, Line, Tidy};
use super::{Files, Flaws, InputFile, LOWER_CASE, Mark, Shard, read_text};
use crate::bio::alphabet::encode;
use crate::stop::Stop;
use fastrand::Rng;
use std::io::{Read, Write};
use std::path::Path;

/// Rounds of each test. Set `SEQSWEEP_FUZZ_ROUNDS` to fuzz for longer.
fn rounds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SEQSWEEP_FUZZ_ROUNDS").map_or(usual, |text| text.parse().unwrap())
}

pub fn open_with(paths: &[std::path::PathBuf], slicing: Slicing) -> crate::error::Result<Files> {
    Files::with(
        &Vec::from_iter(paths.iter().cloned().map(InputFile::Path)),
        ReadOptions { slicing, ..Default::default() },
    )
}

fn of_text_with(name: &Path, text: Vec<u8>, slicing: Slicing) -> Files {
    Files::with(
        &[InputFile::Text { name: name.into(), content: text.into() }],
        ReadOptions { slicing, ..Default::default() },
    )
    .unwrap()
}

/// Number, title and codes of each record that has residues.
type Records = Vec<(u64, Vec<u8>, Vec<u8>)>;

/// The records and flaws of FASTA text, or the line of its first stray byte.
fn expected(text: &[u8]) -> Result<(Records, Flaws), usize> {
    let unified: Vec<u8> = (0..text.len()).filter(|&at| !text[at..].starts_with(b"\r\n")).map(|at| text[at]).collect();
    let (mut records, mut flaws) = (Records::new(), Flaws::default());
    for (number, mut line) in (1..).zip(unified.split(|byte| b"\r\n".contains(byte))) {
        while let Some(rest) = line.strip_prefix(BOM) {
            line = rest;
        }
        match line {
            [b'>', title @ ..] => records.push((records.len() as u64, title.trim_ascii().to_vec(), Vec::new())),
            [b';', ..] => {}
            _ => {
                for byte in line {
                    match encode(*byte) {
                        Some(code) => records.last_mut().unwrap().2.push(code),
                        None if b" \t-.0123456789".contains(byte) => flaws.dropped_bytes += 1,
                        None => return Err(number),
                    }
                }
            }
        }
    }
    flaws.empty_records = records.extract_if(.., |record| record.2.is_empty()).count() as u64;
    Ok((records, flaws))
}

fn read(files: &Files) -> Result<(Records, Flaws), String> {
    let sequences =
        files.sequences(&Stop::default()).unwrap().map(|found| found.map(|s| (s.index, s.title, s.residues)));
    let records = sequences.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    Ok((records, files.flaws().unwrap()))
}

fn tiny_slices(random: &mut Rng) -> Slicing {
    Slicing { bytes: random.usize(1..300), window: random.usize(8..40), stretch: random.u64(1..600) }
}

fn letters(random: &mut Rng, alphabet: &[u8], most: usize) -> Vec<u8> {
    (0..random.usize(..=most)).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
}

/// FASTA with every oddity that is allowed, more or less often.
fn untidy_fasta(random: &mut Rng) -> Vec<u8> {
    let all: [&[u8]; 3] = [b"\n", b"\r\n", b"\r"];
    let endings = &all[random.choice([0..1, 1..2, 2..3, 0..3]).unwrap()];
    let (oddness, width) = (random.u8(..40), random.usize(1..200));
    let residues = random.choice([&b"ACDJZajz*"[..], b"ACDZaz*"]).unwrap();
    let mut text = random.choice([&b""[..], BOM, b"\n;x>\n"]).unwrap().to_vec();
    for line in 0..random.usize(1..40) {
        if random.u8(..) < oddness {
            text.extend(BOM.repeat(random.usize(1..12)));
        }
        match random.u8(..) {
            kind if kind >= 200 || line == 0 => {
                text.extend([b">".to_vec(), letters(random, b"ab >;\t\x01\xff", 90)].concat())
            }
            kind if kind < oddness => text.extend([b";".to_vec(), letters(random, b"AC>;!", width)].concat()),
            kind if kind < 2 * oddness => text.extend(letters(random, b"ACGT 1-.\t", width)),
            kind if kind < 3 * oddness => {}
            _ => text.extend(letters(random, residues, width)),
        }
        text.extend(*random.choice(endings).unwrap());
    }
    text.truncate(text.len() - random.usize(..2));
    text
}

/// Overwrites, removes or repeats a few stretches after the first `kept` bytes.
fn damage(random: &mut Rng, text: &mut Vec<u8>, kept: usize) {
    for _ in 0..random.usize(1..4) {
        if text.len() <= kept {
            return;
        }
        let at = random.usize(kept..text.len());
        let stretch = at..text.len().min(at + random.usize(1..9));
        match random.u8(..4) {
            0 => text[at] = random.u8(..),
            1 => text[at] = *random.choice(b">;@+\r\n\0[`{\xef").unwrap(),
            2 => drop(text.drain(stretch)),
            _ => drop(text.splice(at..at, text[stretch].to_vec())),
        }
    }
}

fn maybe_damaged_fasta(random: &mut Rng) -> Vec<u8> {
    let mut text = untidy_fasta(random);
    if random.bool() {
        let first_header = super::format::recognise(&text, false).unwrap().1;
        damage(random, &mut text, first_header + 1);
    }
    text
}

#[test]
fn vector_forms_tidy_as_the_scalar_form_does() {
    for seed in rounds(3000) {
        let random = &mut Rng::with_seed(seed);
        let text = maybe_damaged_fasta(random);
        let line = random.choice([Line::Start, Line::Residues, Line::Comment]).unwrap();
        let outcomes: Vec<_> = (forms().into_iter())
            .map(|form| {
                let (mut tidy, mut tidied) = (Tidy::new(&text, line, form), Vec::new());
                let mut buffer = vec![0; random.usize(1..1000)];
                while let len @ 1.. = tidy.read(&mut buffer).unwrap() {
                    tidied.extend_from_slice(&buffer[..len]);
                }
                parse(&text, Some(line), form, false, Vec::new());
                (tidied, tidy.lines, tidy.dropped, tidy.stray)
            })
            .collect();
        assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "seed {seed}");
    }
}

#[test]
fn every_byte_is_tidied_alike_by_all_forms_in_every_kind_of_place() {
    let clean = [&b">a title\n>another\n"[..], &b"ACGT".repeat(20), b"\n"].concat().repeat(4);
    for (byte, at) in (0..=255).flat_map(|byte| (0..130).map(move |at| (byte, at))) {
        let mut text = clean.clone();
        text[at] = byte;
        let mut outcomes = forms().into_iter().map(|form| {
            let (mut tidy, mut tidied) = (Tidy::new(&text, Line::Start, form), [0; 1000]);
            let len = tidy.read(&mut tidied).unwrap();
            (tidied[..len].to_vec(), tidy.lines, tidy.dropped, tidy.stray)
        });
        let scalar = outcomes.next().unwrap();
        assert!(outcomes.all(|outcome| outcome == scalar), "byte {byte} at {at}");
    }
}

#[test]
fn records_longer_than_the_parser_s_buffer_stay_whole() {
    for seed in rounds(60) {
        let random = &mut Rng::with_seed(seed);
        let mut text = Vec::new();
        for _ in 0..random.usize(1..5) {
            text.extend([b">".to_vec(), letters(random, b"ab +", 20_000), b"\n".to_vec()].concat());
            let alphabet = random.choice([&b"ACGTn*"[..], b"ACGT -", b" -"]).unwrap();
            let width = random.choice([1, 60, 64, 1 << 20]).unwrap();
            letters(random, alphabet, 70_000).chunks(width).for_each(|line| text.extend([line, b"\n"].concat()));
        }
        let slicing = Slicing { bytes: random.usize(20_000..200_000), window: 64, ..Slicing::default() };
        let files = of_text_with(Path::new("long.fa"), text.clone(), slicing);
        assert!(read(&files).unwrap() == expected(&text).unwrap(), "seed {seed}");
    }
}

#[test]
fn anything_may_lie_at_the_end_of_the_parser_s_buffer() {
    for seed in rounds(40) {
        let random = &mut Rng::with_seed(seed);
        let text: Vec<_> = (0..300).flat_map(|_| [untidy_fasta(random), b"\n".to_vec()].concat()).collect();
        let mut files = of_text_with(Path::new("x"), text.clone(), Slicing::default());
        files.sources.rules.form = random.choice(forms()).unwrap();
        assert!(read(&files).unwrap() == expected(&text).unwrap(), "seed {seed}");
    }
}

#[test]
fn every_letter_has_its_code_on_both_ways_out() {
    let letters: Vec<_> = (0..=255).filter(|&byte| encode(byte).is_some()).cycle().take(4 * 53 + 1).collect();
    for keeps_case in [false, true] {
        let case = |letter: u8| if keeps_case && letter.is_ascii_lowercase() { LOWER_CASE } else { 0 };
        let wanted: Vec<_> =
            letters.iter().map(|&letter| encode(letter).unwrap() + case(letter)).chain([0; 3]).collect();
        let parsed = parse(&[b">a\n", &letters[..]].concat(), None, forms()[0], keeps_case, Vec::new());
        let mut written = vec![0xff; wanted.len()];
        parsed.write_codes(0..wanted.len(), &mut written);
        assert_eq!(written, wanted);
        assert!(parsed.codes(0..wanted.len()).eq(wanted));
    }
}

#[test]
fn a_slice_s_totals_agree_with_its_records() {
    for seed in rounds(300) {
        let random = &mut Rng::with_seed(seed);
        let parsed = parse(&untidy_fasta(random), None, forms()[0], false, letters(random, b"stale", 100));
        let end = random.usize(..=parsed.records.len());
        let (places, most) = (random.usize(..=end)..end, random.usize(1..2000));
        let lengths: Vec<_> = parsed.records[places.clone()].iter().map(|record| record.len as usize).collect();
        assert_eq!(parsed.residues_of(places.clone()) as usize, lengths.iter().sum::<usize>(), "seed {seed}");
        let odd = lengths.iter().position(|&len| len == 0 || len > most);
        assert_eq!(parsed.count_ordinary(places, most), odd.unwrap_or(lengths.len()), "seed {seed}");
    }
}

#[test]
fn pages_are_given_up_without_a_gap_and_never_before_they_are_read() {
    for seed in rounds(20) {
        let random = &mut Rng::with_seed(seed);
        let (mut at, mut given_up) = (0, 0);
        while at < 1 << 30 {
            let slice = at..at + random.usize(1..1 << 20);
            at = slice.end;
            if let Some(spent) = spent_by(slice.clone()) {
                assert!(spent.start <= given_up && spent.end <= slice.start, "seed {seed}");
                given_up = spent.end;
            }
            assert!(at - given_up <= 32 << 20, "seed {seed}");
        }
    }
}

#[test]
fn records_flaws_and_error_lines_do_not_depend_on_slice_borders() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for seed in rounds(1500) {
        let random = &mut Rng::with_seed(seed);
        let text = maybe_damaged_fasta(random);
        let files = if random.bool() {
            std::fs::write(&file, &text).unwrap();
            open_with(&[file.path().into()], tiny_slices(random)).unwrap()
        } else {
            of_text_with(Path::new("x"), text.clone(), tiny_slices(random))
        };
        match (read(&files), expected(&text)) {
            (Err(message), Err(line)) => {
                assert!(message.contains(&format!(", line {line}, ")), "seed {seed}: {message}")
            }
            (found, wanted) => assert_eq!(found.ok(), wanted.ok(), "seed {seed}"),
        }
    }
}

#[test]
fn a_stream_restarts_at_any_mark_with_the_same_counts() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["plain", "packed", "last"].map(|name| folder.path().join(name));
    for seed in rounds(30) {
        let random = &mut Rng::with_seed(seed);
        for (path, packer) in paths.iter().zip([<[u8]>::to_vec, gzip, <[u8]>::to_vec]) {
            std::fs::write(path, packer(&untidy_fasta(random))).unwrap();
        }
        let slicing = tiny_slices(random);
        let scan = |from: Mark| {
            let files = open_with(&paths, slicing).unwrap();
            let mut stream = files.stream(from, 2).unwrap();
            let slices = std::iter::from_fn(|| stream.next(&Stop::default()).unwrap());
            let slices: Vec<_> = slices.map(|parsed| (parsed.start, parsed.continues, parsed.letters)).collect();
            (slices, files.flaws())
        };
        let (whole, flaws) = scan(Mark::default());
        for (place, (mark, ..)) in whole.iter().enumerate().filter(|(_, (_, continues, _))| !continues) {
            assert_eq!(scan(*mark), (whole[place..].to_vec(), flaws), "seed {seed}");
        }
    }
}

#[test]
fn shards_take_each_record_once_and_restart_at_any_mark() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["plain", "packed", "last"].map(|name| folder.path().join(name));
    for seed in rounds(100) {
        let random = &mut Rng::with_seed(seed);
        for (path, packer) in paths.iter().zip([<[u8]>::to_vec, gzip, <[u8]>::to_vec]) {
            std::fs::write(path, packer(&untidy_fasta(random))).unwrap();
        }
        let (slicing, count) = (tiny_slices(random), random.choice([1, 2, 3, 7, 40]).unwrap());
        let open = |index| {
            let files = open_with(&paths, slicing).unwrap();
            files.restrict_to(Shard { index, count });
            files
        };
        let (mut stretches, mut flaws) = (std::collections::BTreeMap::new(), Flaws::default());
        for index in 0..count {
            let files = open(index);
            let (records, found) = read(&files).unwrap();
            let firsts = files.stretches();
            for ((&stretch, &first), end) in firsts.iter().zip(firsts.values().copied().skip(1).chain(files.records()))
            {
                let within = records.iter().filter(|record| (first..end).contains(&record.0));
                let within: Records =
                    within.map(|record| (record.0 - first, record.1.clone(), record.2.clone())).collect();
                assert!(stretches.insert(stretch, (end - first, within)).is_none(), "seed {seed}");
            }
            flaws = flaws + found;

            let mut stream = open(index).stream(Mark::default(), 1).unwrap();
            let slices = std::iter::from_fn(|| stream.next(&Stop::default()).unwrap());
            let marks: Vec<_> = slices.filter(|parsed| !parsed.continues).map(|parsed| parsed.start).collect();
            if let Some(mark) = random.choice(marks) {
                let resumed = open(index);
                let mut stream = resumed.stream(mark, 1).unwrap();
                while stream.next(&Stop::default()).unwrap().is_some() {}
                assert_eq!((resumed.records(), resumed.flaws()), (files.records(), files.flaws()), "seed {seed}");
            }
        }
        let (mut joined, mut before) = (Records::new(), 0);
        for (len, records) in stretches.into_values() {
            joined.extend(records.into_iter().map(|(number, title, codes)| (before + number, title, codes)));
            before += len;
        }
        assert_eq!((joined, flaws), read(&open_with(&paths, slicing).unwrap()).unwrap(), "seed {seed}");
    }
}

#[test]
fn fastq_reads_as_its_fasta_and_damage_never_panics() {
    for seed in rounds(600) {
        let random = &mut Rng::with_seed(seed);
        let (ending, width) = (random.choice([&b"\n"[..], b"\r\n", b"\r"]).unwrap(), random.usize(1..150));
        let (mut fasta, mut fastq) = (Vec::new(), Vec::new());
        for _ in 0..random.usize(1..12) {
            let (title, bases) = (letters(random, b"ab @+", 20), letters(random, b"ACGTn", 100));
            let qualities: Vec<_> = bases.iter().map(|_| *random.choice(b"@+>;I!").unwrap()).collect();
            let wrap = |line: &[u8]| line.chunks(width).collect::<Vec<_>>().join(ending);
            fasta.extend([b">", &title[..], b"\n", &bases, b"\n"].concat());
            fastq.extend(
                [b"@", &title[..], ending, &wrap(&bases), ending, b"+", ending, &wrap(&qualities), ending].concat(),
            );
        }
        let files = of_text_with(Path::new("x"), fastq.clone(), tiny_slices(random));
        assert_eq!(read(&files).ok(), expected(&fasta).ok(), "seed {seed}");
        damage(random, &mut fastq, 0);
        let _ = read(&of_text_with(Path::new("x"), fastq, tiny_slices(random)));
    }
}

fn gzip(text: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn any_start_of_a_file_is_read_or_refused() {
    let starts: [&[u8]; 8] = [
        b"",
        b">",
        b"@",
        b"\x1f\x8b\x08\x04\0\0\0\0\0\0\x06\0BC\x02\0",
        b"BZh9",
        b"\xfd7zXZ\0",
        b"\x28\xb5\x2f\xfd",
        b"\xff\xfe",
    ];
    for seed in rounds(600) {
        let random = &mut Rng::with_seed(seed);
        let text =
            [random.choice(starts).unwrap(), &letters(random, b">@+;\n\r \0\x1a\x1fAC\xef\xbb\xbf", 40)].concat();
        let files = of_text_with(Path::new("name"), text, tiny_slices(random));
        for message in
            [read(&files).err(), files.guess_type().err().map(|error| error.to_string())].into_iter().flatten()
        {
            assert!(message.starts_with("name"), "seed {seed}: {message}");
        }
    }
}

#[test]
fn a_file_cut_short_under_its_mapping_is_an_error() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, b">a\nACGT\n".repeat(100_000)).unwrap();
    let files = open_with(&[file.path().into()], Slicing { bytes: 8192, window: 64, ..Slicing::default() }).unwrap();
    let mut sequences = files.sequences(&Stop::default()).unwrap();
    sequences.next().unwrap().unwrap();
    file.as_file().set_len(10).unwrap();
    let error = sequences.find_map(Result::err).unwrap();
    assert!(error.to_string().contains("changed while it was being read"), "{error}");
}

#[test]
fn text_comes_decompressed_with_plain_line_ends() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, gzip(b"\xef\xbb\xbfa\r\n\r\nb\rc\n\nd")).unwrap();
    assert_eq!(read_text(file.path(), 100).unwrap(), b"a\n\nb\nc\n\nd");
    assert!(read_text(file.path(), 5).unwrap_err().to_string().contains("the limit"));
}

#[test]
fn a_filter_gives_the_records_of_its_taxa_wherever_slices_end() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("nodes.dmp"), "1|1|no rank|\n2|1|genus|\n3|2|species|\n4|1|genus|\n").unwrap();
    std::fs::write(folder.path().join("merged.dmp"), "5|3|\n").unwrap();
    let taxonomy = super::Taxonomy::read(folder.path(), false).unwrap();
    for seed in rounds(200) {
        let random = &mut Rng::with_seed(seed);
        let record =
            |taxon| [format!(">r OX={taxon}\n").into_bytes(), letters(random, b"ACDW\n", 700), b"\n".into()].concat();
        let text = [3, 4, 9, 2, 2, 5, 1, 4, 4, 3, 0].map(record).concat();
        let (included, excluded, passing): (&[u32], &[u32], &[u8]) =
            random.choice([(&[2][..], &[][..], &b"235"[..]), (&[1], &[3], b"124"), (&[], &[2], b"0149")]).unwrap();
        let subtrees = Some(super::Subtrees::new(&taxonomy, included, excluded));
        let files = of_text_with(Path::new("x"), text.clone(), tiny_slices(random));
        let (mut found, flaws) = read(&files.selecting(super::Selection { map: None, subtrees }).unwrap()).unwrap();
        found.iter_mut().for_each(|record| record.1 = super::title::Title::of(&record.1).text.into());
        let (mut wanted, all_flaws) = expected(&text).unwrap();
        wanted.retain(|record| passing.contains(record.1.last().unwrap()));
        assert_eq!((found, flaws), (wanted, all_flaws), "seed {seed}");
    }
}

#[test]
fn large_gzip_on_many_threads_gives_the_text_or_an_error() {
    let (random, file) = (&mut Rng::with_seed(1), tempfile::NamedTempFile::new().unwrap());
    let text = [b">a\n".to_vec(), Vec::from_iter((0..8 << 20).map(|_| b'A' + random.u8(..26)))].concat();
    let unpacked = |bytes: &[u8]| {
        std::fs::write(&file, bytes).unwrap();
        let mut copy = tempfile::NamedTempFile::new().unwrap();
        let copied =
            Files::open(&[file.path().into()])?.copy_text(0, copy.as_file_mut(), usize::MAX, 4, &Stop::default());
        copied.map(|_| std::fs::read(&copy).unwrap())
    };
    let block = |text: &[u8]| {
        let mut encoder =
            flate2::GzBuilder::new().extra(*b"BC\x02\0\0\0").write(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text).unwrap();
        let mut block = encoder.finish().unwrap();
        let size = (block.len() as u16 - 1).to_le_bytes();
        block[16..18].copy_from_slice(&size);
        block
    };
    let (one, blocks) = (gzip(&text), text.chunks(50_000).flat_map(block).collect::<Vec<_>>());
    let (members, padded) = (text.chunks(3 << 20).flat_map(gzip).collect(), [&one[..], &[0; 512]].concat());
    for whole in [&one, &members, &padded, &[blocks.clone(), block(b"")].concat()] {
        assert!(whole.len() > 4 << 20 && unpacked(whole).unwrap() == text);
    }
    std::fs::write(&file, &one).unwrap();
    let mut reader = super::gzip::in_parallel(file.as_file(), 4, Default::default()).unwrap().unwrap();
    std::io::copy(&mut reader, &mut std::io::sink()).unwrap();
    assert_eq!(reader.stats().path, rapidgzip_core::DecoderPath::MarkerWindow, "it fell back to one thread");
    let mut flipped = one.clone();
    flipped[one.len() / 2] ^= 4;
    for damaged in [&one[..one.len() - 1], &one[..one.len() - 70_000], &flipped, &blocks, &[&one[..], b"more"].concat()]
    {
        assert!(unpacked(damaged).map(drop).unwrap_err().to_string().contains("truncated or corrupt"));
    }
}
