//! Filters by taxon, the taxon columns, and lowest common ancestors.

mod common;
use common::packing::gzip;
use common::{AMINO_ACIDS, Outcome, Sandbox, mutated, random_letters};

/// Bacteria (2) has two species of one genus, and a strain. 99 was merged into 11.
const NODES: [(u32, u32, &str, &str); 8] = [
    (1, 1, "no rank", "root"),
    (2, 1, "superkingdom", "Bacteria"),
    (10, 2, "genus", "Alpha"),
    (11, 10, "species", "Alpha prima"),
    (12, 10, "species", "Alpha \"altera\""),
    (13, 11, "strain", "Alpha prima K"),
    (3, 1, "domain", "Eukaryota"),
    (9606, 3, "species", "Homo sapiens"),
];
/// Of the records, which are ever less like the query. The last has none.
const TAXA: [u32; 6] = [13, 99, 12, 9606, 11, 0];
const SEARCH: &str = "search -q q.fa --backend cpu";

/// `subset.fa` has the records of these taxa.
fn sandbox(subset: &[u32]) -> Sandbox {
    let (sandbox, random) = (Sandbox::new(), &mut fastrand::Rng::with_seed(1));
    let lines = |line: fn(&(u32, u32, &str, &str)) -> String| NODES.iter().map(line).collect::<String>();
    std::fs::create_dir(sandbox.path("dump")).unwrap();
    sandbox.write(
        "dump/nodes.dmp",
        lines(|(taxon, parent, rank, _)| format!("{taxon}\t|\t{parent}\t|\t{rank}\t|\t\t|\n")),
    );
    let names = lines(|(taxon, .., name)| {
        format!("{taxon}\t|\t{name}\t|\t\t|\tscientific name\t|\n{taxon}\t|\tx\t|\t\t|\tsynonym\t|\n")
    });
    sandbox.write("dump/names.dmp", names).write("dump/merged.dmp", "99\t|\t11\t|\n");
    let query = String::from_utf8(random_letters(random, AMINO_ACIDS, 200)).unwrap();
    let record = |place: usize| {
        let tag = [format!("OX={}", TAXA[place]), format!("n=2 TaxID={} RepID=x", TAXA[place])];
        let tag = if TAXA[place] == 0 { "" } else { &tag[place % 2] };
        format!(">sp|P0000{place}|R {tag}\n{}\n", &query[..[200, 195, 160, 120, 80, 40][place]])
    };
    let of =
        |wanted: &[u32]| (0..TAXA.len()).filter(|&place| wanted.contains(&TAXA[place])).map(record).collect::<String>();
    let plain: String = of(&TAXA).lines().map(|line| line.split(' ').next().unwrap().to_owned() + "\n").collect();
    let other = String::from_utf8(mutated(random, AMINO_ACIDS, &[b'W'; 30], 3)).unwrap();
    sandbox
        .write("q.fa", format!(">q\n{query}\n>lone\n{other}\n"))
        .write("db.fa", of(&TAXA))
        .write("subset.fa", of(subset));
    sandbox.write("plain.fa", plain);
    sandbox
}

#[test]
fn a_filter_gives_the_rows_of_the_extracted_subset() {
    for (filter, subset) in [
        ("--taxids 2", &[13, 99, 12, 11][..]),
        ("--taxids 99,3", &[13, 99, 9606, 11]),
        ("--taxids 10 --exclude-taxids 13", &[99, 12, 11]),
        ("--exclude-taxids 11", &[12, 9606, 0]),
    ] {
        let sandbox = sandbox(subset);
        for job in [&format!("{SEARCH} -k 3"), "locate -p [AC] --backend cpu"] {
            let expected = sandbox.seqsweep(&format!("{job} -d subset.fa")).succeeds();
            let filtered = format!("{job} -d db.fa --taxonomy dump {filter}");
            assert!(expected.lines().count() >= 3 && sandbox.seqsweep(&filtered).succeeds() == expected, "{filtered}");
            (1..=2).for_each(|shard| {
                _ = sandbox.seqsweep(&format!("{filtered} --shard {shard}/2 -o {shard}.part")).succeeds()
            });
            assert_eq!(sandbox.seqsweep("merge 1.part 2.part").succeeds(), expected);
        }
    }
}

#[test]
fn a_map_as_it_is_saved_gives_the_taxa_and_an_archive_the_tree() {
    let sandbox = sandbox(&[]);
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all(".", sandbox.path("dump")).unwrap();
    sandbox.write("dump.tar.gz", gzip(&archive.into_inner().unwrap()));
    let flags = "--taxids 11 --outfmt 6,sseqid,staxids,evalue";
    let expected = sandbox.seqsweep(&format!("{SEARCH} -d db.fa --taxonomy dump {flags}")).succeeds();
    let table = |head: &str, line: fn(usize, u32) -> String| {
        head.to_owned() + &(0..5).map(|place| line(place, TAXA[place])).collect::<String>()
    };
    for map in [
        gzip(
            table("accession\taccession.version\ttaxid\tgi\n", |id, taxon| {
                format!("P0000{id}\tP0000{id}.1\t{taxon}\t7\n")
            })
            .as_bytes(),
        ),
        table("accession.version\ttaxid\n", |id, taxon| format!("P0000{id}.2\t{taxon}\n")).into(),
        table("", |id, taxon| format!("sp|P0000{id}|R {taxon}\n")).into(),
        table("\u{feff}ID,Taxon\r\n", |id, taxon| format!("\"P0000{id}\",{taxon}\r\n")).into(),
    ] {
        let command = format!("{SEARCH} -d plain.fa --taxonomy dump.tar.gz --taxon-map map {flags}");
        assert_eq!(sandbox.write("map", map).seqsweep(&command).succeeds(), expected);
    }
}

#[test]
fn columns_name_the_taxa_and_lca_finds_their_ancestor() {
    let sandbox = sandbox(&[]);
    let run = |flags: &str| {
        sandbox.seqsweep(&format!("{SEARCH} -d db.fa {flags}")).env("SEQSWEEP_TAXONOMY", "dump").succeeds()
    };
    assert_eq!(
        run("--outfmt 6,staxids,sscinames,sskingdoms --header"),
        "staxids\tsscinames\tsskingdoms\n13\tAlpha prima K\tBacteria\n99\tAlpha prima\tBacteria\n\
         12\tAlpha \"altera\"\tBacteria\n9606\tHomo sapiens\tEukaryota\n11\tAlpha prima\tBacteria\n0\tN/A\tN/A\n"
    );
    assert_eq!(
        run("--outfmt jsonl,ssciname,slen --taxids 12"),
        "{\"ssciname\":\"Alpha \\\"altera\\\"\",\"slen\":160}\n"
    );
    for (flags, ancestor) in [
        ("", "11\tspecies\tAlpha prima"),
        ("--lca-within 0", "13\tstrain\tAlpha prima K"),
        ("--lca-within 30", "10\tgenus\tAlpha"),
        ("--lca-within 100", "1\tno rank\troot"),
    ] {
        assert_eq!(run(&format!("--outfmt lca {flags}")), format!("q\t{ancestor}\nlone\t0\tno rank\tunclassified\n"));
    }
}

#[test]
fn what_would_silently_lose_records_is_an_error() {
    let sandbox = sandbox(&[]);
    sandbox.write("map", "P00001 11\nP00002 human\n").write("other-map", "Q1 11\n");
    for (flags, code, words) in [
        ("-d db.fa --taxids 2", 2, "--taxonomy"),
        ("-d db.fa --outfmt 6,sscinames", 2, "--taxonomy"),
        ("-d db.fa --taxonomy dump --taxids 2,77", 2, "no taxon 77"),
        ("-d db.fa --taxonomy . --taxids 2", 1, "no nodes.dmp"),
        ("-d plain.fa --taxonomy dump --exclude-taxids 2", 1, "has no taxa"),
        ("-d plain.fa --taxonomy dump --taxids 2 --taxon-map other-map", 1, "none of its IDs"),
        ("-d plain.fa --taxon-map map", 1, "map, line 2"),
    ] {
        let said = sandbox.seqsweep(&format!("{SEARCH} {flags}")).env_remove("SEQSWEEP_TAXONOMY").fails_with(code);
        assert!(said.contains(words), "{flags}: {said}");
    }
}
