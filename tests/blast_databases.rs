//! BLAST databases as `-d`. Their decoding is compared with FASTA, and fuzzed, in `src/input/blast/tests.rs`.

mod common;
use common::interrupt::assert_survives_kills;
use common::{Outcome, Sandbox};
use std::process::Command;

const SEARCH: &str = "search -e inf --backend cpu";

#[test]
fn a_database_gives_the_rows_of_its_fasta_under_any_of_its_names() {
    let sandbox = Sandbox::with_fixtures(&["blast"]);
    for (job, names) in [
        (
            &*format!("{SEARCH} -k 3 -q protein.fa -d"),
            &["protein.fa", "protein", "protein.pal", "protein.01.psq protein.00.pin"][..],
        ),
        ("locate -p ANNNT -m 1 --backend cpu -d", &["dna.fa", "dna", "dna.nhr"]),
        ("align --backend cpu dna.fa", &["dna.fa", "dna"]),
    ] {
        let outputs: Vec<_> = names.iter().map(|name| sandbox.seqsweep(&format!("{job} {name}")).succeeds()).collect();
        assert!(outputs[0].lines().count() > 20 && outputs.iter().all(|output| *output == outputs[0]), "{job}");
    }
    let elsewhere = Sandbox::new();
    let job = format!("{SEARCH} -k 1 -q q.fa -d protein --outfmt 6,std,sseqid,sacc,stitle,staxids");
    let mut command = elsewhere.write("q.fa", sandbox.read("protein.fa")).seqsweep(&job);
    let rows = command.env("BLASTDB", format!("/absent:{}", sandbox.path("").display())).succeeds();
    let row = &common::rows(&rows)[1];
    assert_eq!(
        [&row[1..2], &row[12..]].concat(),
        ["NP_000001.2", "ref|NP_000001.2|", "NP_000001", "made up 1", "9606"]
    );
}

#[test]
fn shards_and_checkpoints_work() {
    let sandbox = Sandbox::with_fixtures(&["blast"]);
    let job = "search -e inf -q protein.fa -d protein -k 2 --comp-based-stats 0";
    assert_survives_kills(&sandbox, job, 2, |_, _| "--backend cpu --batch-size 100".into());
    (1..=3).for_each(|shard| {
        _ = sandbox.seqsweep(&format!("{job} --backend cpu --shard {shard}/3 -o {shard}.part")).succeeds()
    });
    let single = sandbox.seqsweep(&format!("{job} --backend cpu")).succeeds();
    assert_eq!(sandbox.seqsweep("merge 1.part 2.part 3.part").succeeds(), single);
}

#[test]
fn a_missing_truncated_or_mismatched_volume_is_named() {
    type Damage = fn(&Sandbox);
    fn remove(sandbox: &Sandbox, endings: &[&str]) {
        endings.iter().for_each(|ending| std::fs::remove_file(sandbox.path(&format!("protein.01.{ending}"))).unwrap());
    }
    fn redate(sandbox: &Sandbox) {
        let mut index = sandbox.read("protein.01.pin");
        let year = index.windows(4).position(|bytes| bytes == b", 20").unwrap();
        index[year + 2] = b'1';
        sandbox.write("protein.01.pin", index);
    }
    let damages: [(Damage, &str); 6] = [
        (|sandbox| remove(sandbox, &["pin", "phr", "psq"]), "protein.01.pin is missing"),
        (|sandbox| remove(sandbox, &["phr"]), "protein.01.phr"),
        (
            |sandbox| _ = sandbox.write("protein.01.psq", &sandbox.read("protein.01.psq")[..90]),
            "protein.01.psq is cut short",
        ),
        (
            |sandbox| _ = sandbox.write("protein.01.pin", &sandbox.read("protein.01.pin")[..90]),
            "protein.01.pin is cut short",
        ),
        (|sandbox| _ = sandbox.write("protein.01.phr", sandbox.read("protein.00.phr")), "protein.01.phr"),
        (redate, "not of the same build"),
    ];
    for (damage, words) in damages {
        let sandbox = Sandbox::with_fixtures(&["blast"]);
        damage(&sandbox);
        let said = sandbox.seqsweep(&format!("{SEARCH} -q protein.fa -d protein")).fails_with(1);
        assert!(said.contains(words), "{said}");
    }
    let sandbox = Sandbox::with_fixtures(&["blast"]);
    assert!(sandbox.seqsweep("locate -p W -d protein -o protein.00.psq").fails_with(2).contains("would overwrite"));
}

fn tool(sandbox: &Sandbox, line: &str) -> String {
    let mut words = line.split(' ').map(|word| word.replace('+', " "));
    Command::new(words.next().unwrap()).args(words).current_dir(sandbox.path("")).succeeds()
}

fn sorted(text: String) -> Vec<String> {
    let mut lines: Vec<_> = text.lines().map(String::from).collect();
    lines.sort();
    lines
}

#[test]
#[ignore = "needs BLAST+"]
fn ids_titles_and_masks_are_those_of_blastp() {
    let (sandbox, letters) = (Sandbox::new(), "MKVLAWGHEDCWYFPNQRSTMKVLAWGHEDCWYFPNQRST");
    let ids = "plain sp|P12345|A_HUMAN tr|A0A000|B_X gi|129295|sp|P01013.1|C_CHICK ref|NP_000001.2| gnl|my|id7 lcl|local.1 pir||S12345 \
               prf||1234567A pdb|2XYZ|BB pat|US|5000000|12 123 emb|CAA00001.1|LOCUS Q9Y6K9 gnl|db|42 dbj|BAA00002| tpg|DAA00003.1|";
    let mut titles: Vec<_> = ids.split(' ').map(|id| format!("{id} its title")).collect();
    titles.extend(["untitled".into(), "XP_000002.1 first\x01gb|AAA11111.1| second\x01pdb|1ABC|A third".into()]);
    sandbox.write("db.fa", titles.iter().map(|title| format!(">{title}\n{letters}\n")).collect::<String>());
    sandbox.write("q.fa", format!(">q\n{letters}\n")).write("ids", "P12345\nAAA11111.1\n").write("gis", "129295\n");
    sandbox
        .write("taxa", "NP_000001.2 9606\nAAA11111.1 562\nXP_000002.1 10090\n1ABC_A 562\n")
        .write("wanted", "9606\n");
    sandbox
        .write("range.pal", "DBLIST v5 raw\nFIRST_OID 3\nLAST_OID 5\n")
        .write("bits.pal", "DBLIST v4\nOIDLIST bits.msk\n");
    sandbox.write("bits.msk", [0, 0, 0, 19, 0b1010_0000, 0b0100_0000, 0b0001_0000, 0]);
    for line in [
        "makeblastdb -in db.fa -dbtype prot -out raw",
        "makeblastdb -in db.fa -dbtype prot -out v5 -parse_seqids -taxid_map taxa",
        "makeblastdb -in db.fa -dbtype prot -out v4 -parse_seqids -blastdb_version 4",
        "blastdb_aliastool -seqid_file_in ids -seqid_file_out ids.bsl",
        "blastdb_aliastool -db v5 -dbtype prot -seqidlist ids.bsl -out by-id",
        "blastdb_aliastool -db v4 -dbtype prot -gilist gis -out by-gi",
        "blastdb_aliastool -db v5 -dbtype prot -taxidlist wanted -out by-taxon",
        // blastp fails on an alias of volumes with and without -parse_seqids.
        "makeblastdb -in db.fa -dbtype prot -out again",
        "blastdb_aliastool -dblist raw+again -dbtype prot -title both -out both",
    ] {
        tool(&sandbox, line);
    }
    for database in ["raw", "v5", "v4", "by-id", "by-gi", "by-taxon", "range", "bits", "both"] {
        let columns = "6+sseqid+sacc+saccver+sallseqid+stitle+salltitles+staxids+slen";
        let theirs = tool(&sandbox, &format!("blastp -query q.fa -db {database} -outfmt {columns}"));
        let ours = sandbox
            .seqsweep(&format!("{SEARCH} -q q.fa -d {database} --outfmt {}", columns.replace('+', ",")))
            .succeeds();
        assert!(!ours.is_empty());
        assert_eq!(sorted(ours), sorted(theirs), "{database}");
    }
}
