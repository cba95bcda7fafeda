//! Seed and extend: the default between DNA sequences, and fast mode of translated searches.

mod common;
use common::dna::{BASES, gene_of, other_strand};
use common::interrupt::assert_survives_kills;
use common::process::{capped, text};
use common::scalar::Costs;
use common::{AMINO_ACIDS, Outcome, Sandbox, fasta, mutated, random_letters, rows};
use fastrand::Rng;

const PLACES: &str = "6 qindex sindex qstart qend sstart send";

fn sandbox_of(queries: &[Vec<u8>], records: &[Vec<u8>]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("q.fa", fasta("q", queries)).write("db.fa", fasta("s", records));
    sandbox
}

fn search(sandbox: &Sandbox, flags: &str, format: &str) -> String {
    sandbox.seqsweep(&format!("search -q q.fa -d db.fa --backend cpu {flags}")).args(["--outfmt", format]).succeeds()
}

/// Changed copies of the genes on either strand, between random bases.
fn genome(random: &mut Rng, genes: &[Vec<u8>], every: usize) -> Vec<u8> {
    let copy = |gene: &Vec<u8>| {
        let (copy, between) = (mutated(random, BASES, gene, every), random.usize(300..900));
        [if random.bool() { copy } else { other_strand(&copy) }, random_letters(random, BASES, between)].concat()
    };
    genes.iter().flat_map(copy).collect()
}

/// Row by row the same pair, and nearly the same score.
fn assert_like_exact(fast: &str, exact: &str) {
    assert_eq!(rows(fast).len(), rows(exact).len(), "{fast}\n{exact}");
    for (fast, exact) in rows(fast).iter().zip(rows(exact)) {
        let [own, best] = [fast[2], exact[2]].map(|score| score.parse::<i32>().unwrap());
        assert!(fast[..2] == exact[..2] && (best - best / 30..=best).contains(&own), "{fast:?} for {exact:?}");
    }
}

#[test]
fn genes_are_found_across_every_cut_and_their_alignments_have_their_scores() {
    let random = &mut Rng::with_seed(1);
    // The last is too short to seed.
    let genes = [5000, 300, 120, 45].map(|len| random_letters(random, BASES, len));
    let genomes = [genome(random, &genes, 30), b"AC".to_vec(), genome(random, &genes[1..], 40)];
    let (sandbox, format) = (sandbox_of(&genes, &genomes), "6 qindex sindex score qseq sseq");
    let (costs, exact) = (Costs::uniform(2, -3, 5, 2), search(&sandbox, "--mode exact", format));
    for preset in ["quick", "balanced", "sensitive"] {
        let fast = sandbox.search_every_way(&format!("-q q.fa -d db.fa --preset {preset} --min-score 200"), format);
        assert!(rows(&fast).iter().all(|row| costs.rescore(row[3], row[4]).to_string() == row[2]));
        assert!(rows(&fast).len() >= 3, "{preset}");
    }
    assert_eq!(rows(&exact).len(), 7);
    assert_like_exact(&sandbox.search_every_way("-q q.fa -d db.fa", format), &exact);
    sandbox.search_every_way("-q db.fa -d q.fa -k 2", "sam");
}

#[test]
fn a_seed_needs_an_exact_word_or_a_spaced_one_on_either_strand() {
    let query = random_letters(&mut Rng::with_seed(5), BASES, 99);
    let with_runs_of = |run: usize| -> Vec<u8> {
        (1..).zip(&query).map(|(at, &base)| if at % (run + 1) == 0 { other_strand(&[base])[0] } else { base }).collect()
    };
    let records = [with_runs_of(10), with_runs_of(11), other_strand(&with_runs_of(11))];
    let sandbox = sandbox_of(std::slice::from_ref(&query), &records);
    assert_eq!(sandbox.search_every_way("-q q.fa -d db.fa", "6 sindex"), "1\n2\n");
    for flags in ["--word-size 10", "--preset sensitive"] {
        assert_eq!(search(&sandbox, flags, PLACES), search(&sandbox, "--mode exact", PLACES), "{flags}");
    }
}

#[test]
fn low_complexity_seeds_nothing_and_is_aligned_as_it_is() {
    let random = &mut Rng::with_seed(2);
    let query = [random_letters(random, BASES, 80), b"CA".repeat(60), random_letters(random, BASES, 80)].concat();
    let sandbox = sandbox_of(std::slice::from_ref(&query), &[b"CA".repeat(200), query.clone()]);
    assert_eq!(sandbox.search_every_way("-q q.fa -d db.fa", "6 sindex length pident"), "1\t280\t100.000\n");
}

#[test]
fn both_modes_give_each_copy_in_the_shorter_sequence_and_direct_repeats() {
    let random = &mut Rng::with_seed(3);
    let (element, spacer) = (random_letters(random, BASES, 300), |len| vec![b'N'; len]);
    let plasmid = [spacer(200), element.clone(), spacer(300), element.clone(), spacer(100)].concat();
    let chromosome = [random_letters(random, BASES, 1000), element, random_letters(random, BASES, 1000)].concat();
    let sandbox = sandbox_of(std::slice::from_ref(&plasmid), &[chromosome]);
    let repeats = [random_letters(random, BASES, 700), plasmid[200..].to_vec()].concat();
    sandbox.write("self.fa", fasta("s", &[repeats]));
    for mode in ["fast", "exact"] {
        let found = sandbox.search_every_way(&format!("-q q.fa -d db.fa --mode {mode}"), "6 qstart qend sstart");
        assert_eq!(found, "201\t500\t1001\n801\t1100\t1001\n", "{mode}");
        let found = sandbox.search_every_way(&format!("-q self.fa -d self.fa --mode {mode}"), "6 qstart sstart");
        assert!(found.contains("701\t1301\n") && found.contains("1301\t701\n"), "{mode}: {found}");
    }
}

#[test]
fn unrelated_bases_part_two_blocks() {
    let random = &mut Rng::with_seed(4);
    let blocks = [400, 400].map(|len| random_letters(random, BASES, len));
    let [query, record] = [b"AC", b"GT"].map(|between| blocks.join(&random_letters(random, between, 150)[..]));
    assert_eq!(search(&sandbox_of(&[query], &[record]), "--id 90", "6 length pident"), "400\t100.000\n".repeat(2));
}

#[test]
fn translated_searches_seed_in_every_frame_of_long_records() {
    let random = &mut Rng::with_seed(6);
    let proteins = [700, 90, 60, 200].map(|len| random_letters(random, AMINO_ACIDS, len));
    let changed = proteins.each_ref().map(|protein| mutated(random, AMINO_ACIDS, protein, 8));
    let genes = changed.map(|protein| gene_of(random, &protein));
    let sandbox = sandbox_of(&proteins, &[genome(random, &genes, 1 << 30), genome(random, &genes[1..], 1 << 30)]);
    for files in ["-q q.fa -d db.fa", "-q db.fa -d q.fa"] {
        let (flags, format) = (format!("{files} --translate -e 1e-6"), "6 qindex sindex score");
        let exact = sandbox.seqsweep(&format!("search {flags} --backend cpu")).args(["--outfmt", format]).succeeds();
        assert_eq!(rows(&exact).len(), 7);
        assert_like_exact(&sandbox.search_every_way(&format!("{flags} --mode fast"), format), &exact);
    }
}

#[test]
fn repeats_against_themselves_take_little_memory() {
    let random = &mut Rng::with_seed(7);
    let unit = random_letters(random, BASES, 171);
    let satellite: Vec<_> = (0..200).flat_map(|_| mutated(random, BASES, &unit, 50)).collect();
    let sandbox = sandbox_of(&[vec![b'A'; 2_000_000], satellite.clone()], &[b"CA".repeat(2_000_000)]);
    sandbox.write("ca.fa", fasta("ca", &[b"CA".repeat(20)]));
    for (flags, first) in [("-q q.fa -d q.fa", satellite.len()), ("-q ca.fa -d db.fa -k 1", 40)] {
        let (output, peak) =
            capped(&mut sandbox.seqsweep(&format!("search {flags} --backend cpu -t 2 --outfmt 6,length")));
        assert!(text(&output.stdout).starts_with(&format!("{first}\n")), "{flags}: {output:?}");
        assert!(peak < 200, "{flags}: {peak} MiB");
    }
}

#[test]
fn a_search_that_is_killed_inside_a_record_resumes_to_the_same_bytes() {
    let random = &mut Rng::with_seed(8);
    let genes = [2000, 300, 40].map(|len| random_letters(random, BASES, len));
    let genomes: Vec<_> = (0..60).map(|_| genome(random, &genes, 20)).collect();
    assert_survives_kills(&sandbox_of(&genes, &genomes), "search -q q.fa -d db.fa", 4, |random, _| {
        format!("--backend cpu --batch-size {}", random.usize(1000..4000))
    });
}

#[test]
fn a_plot_shows_each_hit_by_its_strand_also_after_a_merge() {
    let query = random_letters(&mut Rng::with_seed(9), BASES, 600);
    let sandbox = sandbox_of(std::slice::from_ref(&query), &[query[..300].to_vec(), other_strand(&query[300..])]);
    sandbox.write("q.fa", fasta("<q>", &[query]));
    assert_eq!(search(&sandbox, "--plot whole.svg", "6 sindex"), "0\n1\n");
    let plot = text(&sandbox.read("whole.svg"));
    let line = |colour| plot.lines().find(|line| line.contains(colour)).unwrap();
    assert!(
        line("#1f77b4").contains("\"M0.5 0.5L299.5 299.5\"")
            && line("#d62728").contains("\"M599.5 300.5L300.5 599.5\"")
    );
    assert!(plot.contains("&#60;q&#62;0"));
    (1..=2).for_each(|shard| _ = search(&sandbox, &format!("--shard {shard}/2 -o {shard}.part"), "6 sindex"));
    sandbox.seqsweep("merge 1.part 2.part --plot merged.svg").succeeds();
    assert_eq!(text(&sandbox.read("merged.svg")), plot);
    assert!(sandbox.seqsweep("search -q q.fa -d db.fa --plot q.fa").fails_with(2).contains("--plot"));
}
