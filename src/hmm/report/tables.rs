//! `--tblout` and `--domtblout`.

use super::{general, left, put_line, right, scores};
use crate::hmm::hit::Hit;
use crate::hmm::model::Label;
use crate::hmm::ranking::{Listed, Ranking};

/// Of the names and the accessions on one side.
struct Widths(usize, usize);

fn or_dash(text: &str) -> &str {
    if text.is_empty() { "-" } else { text }
}

impl Widths {
    /// For the targets and for the query.
    fn new(query: &Label, ranking: &Ranking) -> [Self; 2] {
        let widen = |Self(name, accession), label: &Label| {
            Self(name.max(label.name.len()), accession.max(label.accession.len()))
        };
        [ranking.hits.iter().map(|listed| &listed.hit.target).fold(Self(20, 10), widen), widen(Self(20, 10), query)]
    }

    fn cells(&self, label: &Label) -> String {
        self.headings(&label.name, or_dash(&label.accession))
    }

    fn headings(&self, name: &str, accession: &str) -> String {
        format!("{} {}", left(name, self.0), left(accession, self.1))
    }

    /// `taken` is the width of what stands before them in the name's column.
    fn rules(&self, taken: usize) -> String {
        format!("{} {}", right(&"-".repeat(20 - taken), self.0 - taken), right("----------", self.1))
    }
}

pub fn targets(out: &mut String, query: &Label, ranking: &Ranking, has_head: bool) {
    let [own, other] = Widths::new(query, ranking);
    if has_head {
        let indent = right("", own.0 + own.1 + other.0 + other.1 + 2);
        let names = [own.headings("# target name", "accession"), other.headings("query name", "accession")].join(" ");
        put_line!(out, "#{indent} --- full sequence ---- --- best 1 domain ---- --- domain number estimation ----");
        put_line!(
            out,
            "{names}   E-value  score  bias   E-value  score  bias   exp reg clu  ov env dom rep inc description of target"
        );
        put_line!(
            out,
            "#{} {} --------- ------ ----- --------- ------ -----   --- --- --- --- --- --- --- --- ---------------------",
            own.rules(1),
            other.rules(0)
        );
    }
    let query = other.cells(query);
    for Listed { hit: Hit { target, found, .. }, domains, included, .. } in &ranking.hits {
        let [whole, best] = [&found.score, &found.best_domain().score].map(|score| scores(score, ranking.z));
        let steps = [found.regions, found.clustered, found.overlaps, found.envelopes].map(|count| count as usize);
        let counts = steps.into_iter().chain([found.domains.len(), domains.len(), included.len()]);
        let (counts, description): (String, _) =
            (counts.map(|count| format!("{count:3} ")).collect(), or_dash(&target.description));
        put_line!(out, "{} {query} {whole} {best} {:5.1} {counts}{description}", own.cells(target), found.expected);
    }
}

pub fn domains(out: &mut String, query: &Label, ranking: &Ranking, has_head: bool) {
    let [own, other] = Widths::new(query, ranking);
    if has_head {
        let indent = right("", own.0 + own.1 + other.0 + other.1 + 14);
        let names =
            [own.headings("# target name", "accession"), other.headings("query name", "accession")].join("  tlen ");
        put_line!(
            out,
            "#{indent}  --- full sequence --- -------------- this domain -------------   hmm coord   ali coord   env coord"
        );
        put_line!(
            out,
            "{names}  qlen   E-value  score  bias   #  of  c-Evalue  i-Evalue  score  bias  from    to  from    to  from    to  acc description of target"
        );
        put_line!(
            out,
            "#{} ----- {} ----- --------- ------ ----- --- --- --------- --------- ------ ----- ----- ----- ----- ----- ----- ----- ---- ---------------------",
            own.rules(1),
            other.rules(0)
        );
    }
    let query = format!("{} {:5}", other.cells(query), query.len);
    for Listed { hit: Hit { target, found, .. }, domains, .. } in &ranking.hits {
        let head = format!("{} {:5} {query} {}", own.cells(target), target.len, scores(&found.score, ranking.z));
        for (number, (domain, _)) in (1..).zip(domains) {
            let (conditional, alone) =
                (general(domain.score.evalue(ranking.dom_z), 2), scores(&domain.score, ranking.z));
            let [[a, b], [c, d], [e, f]] = [domain.nodes, domain.aligned, domain.envelope];
            let (count, accuracy, description) = (domains.len(), domain.accuracy, or_dash(&target.description));
            put_line!(
                out,
                "{head} {number:3} {count:3} {conditional:>9} {alone} {a:5} {b:5} {c:5} {d:5} {e:5} {f:5} {accuracy:4.2} {description}"
            );
        }
    }
}
