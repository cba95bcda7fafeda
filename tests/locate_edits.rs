//! `seqsweep locate --edits`, against plain dynamic programming. `doctor` covers PAMs, codes and the choice of alignment.

mod common;
use common::{Outcome, Sandbox, fasta, mutated, random_letters, reverse_complement, rows};
use fastrand::Rng;

/// Strand, span, edits and CIGAR of each match in one sequence.
fn matches(sequence: &str, flags: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("db.fa", format!(">s\n{sequence}\n"));
    let [cpu, gpu] =
        ["cpu", "gpu"].map(|on| sandbox.seqsweep(&format!("locate -d db.fa --backend {on} {flags}")).succeeds());
    assert_eq!(cpu, gpu);
    assert!(rows(&cpu)[0].ends_with(&["mismatches", "cigar"]));
    let show = |row: &Vec<&str>| format!("{}{}-{}:{}:{}", row[3], row[4], row[5], row[7], row[8]);
    rows(&cpu)[1..].iter().map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_kind_of_edit_has_its_letter() {
    let flags = "-p GATTACAGC --edits 1";
    assert_eq!(matches("CCGATTACAGCTT", flags), "+3-11:0:9=");
    assert_eq!(matches("CCGATTGCAGCTT", flags), "+3-11:1:4=1X4=");
    assert_eq!(matches("CCGATACAGCTT", flags), "+3-10:1:3=1I5=");
    assert_eq!(matches("CCGATTACCAGCTT", flags), "+3-12:1:6=1D3=");
    assert_eq!(matches("AAGCTGTATCGG", flags), "-3-10:1:3=1I5=");
    assert_eq!(matches("ATTACAGC", flags), "+1-8:1:1I8=");
    assert_eq!(matches("MKPEPIDEKK", "-p PEPTIDE --edits 2"), "+3-8:1:3=1I3=");
}

#[test]
fn a_site_is_given_once_and_in_one_place() {
    for edits in 0..4 {
        assert_eq!(matches("CCCCCCGATTACAGTCCCCCC", &format!("-p GATTACAGT --edits {edits}")), "+7-15:0:9=");
    }
    assert_eq!(matches("CCGATTACAGGTT", "-p GATTACAGC --edits 1"), "+3-11:1:8=1X");
    assert_eq!(
        matches(&format!("C{}C", "A".repeat(30_000)), "-p AAAAAA --edits 1 --batch-size 1"),
        "+29996-30001:0:6="
    );
    assert_eq!(matches("AAAAAAAAA", "-p AAAA --edits 1 --circular"), "+6-9:0:4=");
}

#[test]
fn a_pam_and_a_fixed_end_take_no_edit() {
    assert_eq!(matches("TTCATCGACTGGTT", "-p CATCAC --pam NGG --edits 1"), "+3-12:1:4=1D5=");
    assert_eq!(matches("TTCATCGACTGGTT", "-p CATCAC --pam NGG --edits 1 --fixed-3prime 3"), "");
    assert_eq!(matches("TTCATCACTGAGTT", "-p CATCAC --pam NGG --edits 1"), "");
}

/// Each end, from 1, that closes a local minimum of at most `most` edits, with that distance.
fn minima(pattern: &[u8], text: &[u8], most: usize) -> Vec<(usize, usize)> {
    let (mut column, mut distances): (Vec<_>, _) = ((0..=pattern.len()).collect(), vec![pattern.len()]);
    for &letter in text {
        let mut diagonal = 0;
        for row in 1..=pattern.len() {
            let best = (diagonal + usize::from(pattern[row - 1] != letter)).min(column[row].min(column[row - 1]) + 1);
            diagonal = std::mem::replace(&mut column[row], best);
        }
        distances.push(column[pattern.len()]);
    }
    let closes_minimum = |&(end, distance): &(usize, usize)| {
        distance <= most
            && distances.get(end + 1).is_none_or(|&next| next > distance)
            && distances[..end].iter().rfind(|&&earlier| earlier != distance) > Some(&distance)
    };
    distances.iter().copied().enumerate().filter(closes_minimum).collect()
}

/// The edits of a CIGAR, which must spell out the two sequences.
fn edits_of(cigar: &str, pattern: &[u8], matched: &[u8]) -> usize {
    let (mut pattern, mut matched, mut edits) = (pattern.iter(), matched.iter(), 0);
    for run in cigar.split_inclusive(['=', 'X', 'I', 'D']) {
        let (count, kind) = run.split_at(run.len() - 1);
        for _ in 0..count.parse().unwrap() {
            let [wanted, found] = [(&mut pattern, "D"), (&mut matched, "I")]
                .map(|(side, gap)| (kind != gap).then(|| side.next().unwrap()));
            assert_eq!(wanted == found, kind == "=");
            edits += usize::from(kind != "=");
        }
    }
    assert_eq!((pattern.len(), matched.len()), (0, 0));
    edits
}

#[test]
fn no_cut_shard_or_origin_shows() {
    for seed in 0..6 {
        let (sandbox, random, circular) = (Sandbox::new(), &mut Rng::with_seed(seed), seed % 2 == 0);
        let records = [19_000, 90, 9000, 1500].map(|len| random_letters(random, b"ACGT", len));
        let (most, longest) = if seed < 4 { (random.usize(1..4), 30) } else { (9, 70) };
        let mut patterns = vec![random_letters(random, b"ACGT", 2 * most + 4)];
        for record in &records {
            // It lies at the origin, or just after it.
            let (len, start) = (random.usize(longest / 2..longest), record.len() - 20 + random.usize(..24));
            let model = mutated(random, b"ACGT", &record.repeat(2)[start..start + len], 25);
            patterns.push(if random.bool() { reverse_complement(&model) } else { model });
        }
        let mut expected = Vec::new();
        for (record, text) in records.iter().enumerate() {
            // The middle one of three copies sees all of the circle.
            let (len, copies) = (text.len(), if circular { 3 } else { 1 });
            let first = if circular { len } else { 0 };
            let forward = text.repeat(copies);
            let forward = &forward[first.saturating_sub(200)..forward.len().min(first + len + 200)];
            for (strand, text) in [("+", forward), ("-", &reverse_complement(forward))] {
                for (number, pattern) in patterns.iter().enumerate() {
                    let before = first.min(200);
                    let in_record = minima(pattern, text, most)
                        .into_iter()
                        .filter(|(end, _)| (before + 1..=before + len).contains(end));
                    expected
                        .extend(in_record.map(|(end, edits)| (record, number, strand, (end - before) % len, edits)));
                }
            }
        }
        expected.sort_unstable();
        assert!(expected.len() > 20, "seed {seed}");

        sandbox.write("db.fa", fasta("", &records)).write("p.fa", fasta("", &patterns));
        let job = format!("locate -f p.fa -d db.fa --edits {most} {}", if circular { "--circular" } else { "" });
        let run = |flags: &str| sandbox.seqsweep(&format!("{job} {flags}")).succeeds();
        let (table, mut found, mut order) = (run("--backend cpu"), Vec::new(), Vec::new());
        for row in &rows(&table)[1..] {
            let [record, number, start, end, edits] = [0, 1, 4, 5, 7].map(|at| row[at].parse::<usize>().unwrap());
            let (len, letters) = (records[record].len(), &records[record].repeat(2)[start - 1..end]);
            assert_eq!(row[6].as_bytes(), if row[3] == "+" { letters.into() } else { reverse_complement(letters) });
            assert_eq!(edits_of(row[8], &patterns[number], row[6].as_bytes()), edits);
            found.push((record, number, row[3], if row[3] == "+" { end } else { len + 1 - start } % len, edits));
            order.push((record, start, end, number, row[3]));
        }
        found.sort_unstable();
        assert!(found == expected && order.is_sorted(), "seed {seed}");
        for way in [
            "--backend cpu --batch-size 1 --filter planes --simd portable",
            "--backend gpu --batch-size 9K --filter wu-manber",
        ] {
            assert!(run(way) == table, "seed {seed}: {way}");
        }
        (1..=2).for_each(|shard| _ = run(&format!("--backend cpu --batch-size 1 --shard {shard}/2 -o {shard}")));
        assert!(sandbox.seqsweep("merge 1 2").succeeds() == table, "seed {seed}");
        let counts = run("--backend cpu --batch-size 1 --count");
        assert_eq!(rows(&counts)[1..].iter().map(|row| row[2].parse::<usize>().unwrap()).sum::<usize>(), found.len());
    }
}
