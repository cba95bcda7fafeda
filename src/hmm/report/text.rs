//! The main output.

use super::{general, left, put_line, right, scores};
use crate::hmm::hit::{Domain, Hit, Outcome, Tally};
use crate::hmm::model::Label;
use crate::hmm::plan::Plan;
use crate::hmm::program::Program;
use crate::hmm::ranking::{Listed, Ranking};
use std::collections::HashSet;
use std::path::Path;

const LEAST_DESCRIPTION: usize = 32;
const LEAST_ALIGNMENT: usize = 40;

/// `alignment` is the file of `-A`.
pub fn query(out: &mut String, plan: &Plan, outcome: &Outcome, rankings: &[Ranking], alignment: Option<&Path>) {
    let (Label { name, accession, description, len }, is_iterated) =
        (&outcome.query, plan.program == Program::Jackhmmer);
    put_line!(out, "Query:       {name}  [{}={len}]", if plan.program == Program::Hmmsearch { 'M' } else { 'L' });
    for (tag, value) in [("Accession:  ", accession), ("Description:", description)] {
        out.extend((!value.is_empty()).then(|| format!("{tag} {value}\n")));
    }
    out.extend(is_iterated.then_some('\n'));
    for (number, (ranking, tally)) in rankings.iter().zip(&outcome.rounds).enumerate() {
        let (round, before) = (Round { plan, outcome, ranking }, rankings[..number].last());
        let (targets, domains) = before.map(|own| (own.included_targets(), own.included_domains())).unwrap_or_default();
        if before.is_some() {
            put_line!(out, "@@\n@@ Round:                  {}", number + 1);
            let (rows, targets) = (domains + 1, targets.len());
            put_line!(
                out,
                "@@ Included in MSA:        {rows} subsequences (query + {domains} subseqs from {targets} targets)"
            );
            put_line!(out, "@@ Model size:             {len} positions\n@@\n");
        }
        round.targets(out, is_iterated.then_some(&targets));
        round.domains(out);
        round.statistics(out, tally);
        if is_iterated {
            put_line!(out, "\n@@ New targets included:   {}", ranking.included_targets().difference(&targets).count());
            let (rows, was) = (ranking.included_domains() + 1, domains + 1);
            put_line!(out, "@@ New alignment includes: {rows} subseqs (was {was}), including original query");
            if ranking.has_converged(before) {
                put_line!(out, "@@\n@@ CONVERGED (in {} rounds). \n@@\n", number + 1);
            } else if number + 1 < rankings.len() {
                put_line!(out, "@@ Continuing to next round.\n");
            }
        }
    }
    let saved =
        alignment.map(|path| match rankings[rankings.len() - 1].included_domains() + usize::from(is_iterated) {
            0 => "# No hits satisfy inclusion thresholds; no alignment saved\n".into(),
            rows => {
                format!("# Alignment of {rows} hits satisfying inclusion thresholds saved to: {}\n", path.display())
            }
        });
    let saved = saved.unwrap_or_default();
    out.extend(if is_iterated { [&*saved, "//\n"] } else { ["//\n", &*saved] });
}

struct Round<'a> {
    plan: &'a Plan,
    outcome: &'a Outcome,
    ranking: &'a Ranking<'a>,
}

impl Round<'_> {
    fn shown<'a>(&self, label: &'a Label) -> &'a str {
        if self.plan.layout.acc && !label.accession.is_empty() { &label.accession } else { &label.name }
    }

    /// What is left of a line, but at least `least`.
    fn room(&self, taken: usize, least: usize) -> usize {
        if self.plan.layout.notextw {
            usize::MAX
        } else {
            (self.plan.layout.textw as usize).saturating_sub(taken).max(least)
        }
    }

    fn description<'a>(&self, Label { description, .. }: &'a Label, taken: usize) -> &'a str {
        let most = self.room(taken, LEAST_DESCRIPTION).min(description.len());
        (0..=most).rev().find_map(|len| description.get(..len)).unwrap_or_default()
    }

    /// For jackhmmer, `before` has the targets that the last round included.
    fn targets(&self, out: &mut String, before: Option<&HashSet<u64>>) {
        let Ranking { hits, z, .. } = self.ranking;
        let (plural, kind) = if self.plan.targets_are_models() { ("", "Model") } else { ("s", "Sequence") };
        let width = hits.iter().map(|listed| self.shown(&listed.hit.target).len()).fold(8, usize::max);
        put_line!(out, "Scores for complete sequence{plural} (score includes all domains):");
        put_line!(out, "   --- full sequence ---   --- best 1 domain ---    -#dom-");
        put_line!(out, "    E-value  score  bias    E-value  score  bias    exp  N  {} Description", left(kind, width));
        put_line!(
            out,
            "    ------- ------ -----    ------- ------ -----   ---- --  {} -----------",
            left("--------", width)
        );
        let first_excluded = hits.iter().position(|listed| !listed.is_included);
        for (place, Listed { hit: Hit { index, target, found, .. }, is_included, domains, .. }) in
            hits.iter().enumerate()
        {
            out.extend((Some(place) == first_excluded).then_some("  ------ inclusion threshold ------\n"));
            let change = match (before.map(|targets| targets.contains(index)), is_included) {
                (Some(false), true) => '+',
                (Some(true), false) => '-',
                _ => ' ',
            };
            let [whole, best] = [&found.score, &found.best_domain().score].map(|score| scores(score, *z));
            let (name, description) = (left(self.shown(target), width), self.description(target, width + 61));
            put_line!(
                out,
                "{change} {whole}  {best}  {:5.1} {:2}  {name}  {description}",
                found.expected,
                domains.len()
            );
        }
        out.extend(hits.is_empty().then_some("\n   [No hits detected that satisfy reporting thresholds]\n"));
        out.push_str("\n\n");
    }

    fn domains(&self, out: &mut String) {
        let (is_scan, has_alignments) = (self.plan.targets_are_models(), !self.plan.layout.noali);
        let (kind, with) =
            (if is_scan { "model" } else { "sequence" }, if has_alignments { " (and alignments)" } else { "" });
        put_line!(out, "Domain annotation for each {kind}{with}:");
        for Listed { hit: Hit { target, .. }, domains, .. } in &self.ranking.hits {
            put_line!(out, ">> {}  {}", self.shown(target), self.description(target, self.shown(target).len() + 5));
            if domains.is_empty() {
                put_line!(
                    out,
                    "   [No individual domains that satisfy reporting thresholds (although complete target did)]\n"
                );
                continue;
            }
            let sides = if is_scan { [target, &self.outcome.query] } else { [&self.outcome.query, target] };
            self.domain_table(out, domains, sides);
            out.push_str(if has_alignments { "\n  Alignments for each domain:\n" } else { "\n" });
            for (number, (domain, _)) in (1..).zip(domains).filter(|_| has_alignments) {
                let (bits, evalue) = (domain.score.bits, general(domain.score.evalue(self.ranking.dom_z), 2));
                put_line!(out, "  == domain {number}  score: {bits:.1} bits;  conditional E-value: {evalue}");
                self.alignment(out, domain, sides.map(|label| self.shown(label)));
            }
        }
        out.extend(
            self.ranking.hits.is_empty().then_some("\n   [No targets detected that satisfy reporting thresholds]\n"),
        );
        out.push_str("\n\n");
    }

    fn domain_table(&self, out: &mut String, domains: &[(&Domain, bool)], [model, sequence]: [&Label; 2]) {
        put_line!(
            out,
            "   #    score  bias  c-Evalue  i-Evalue hmmfrom  hmm to    alifrom  ali to    envfrom  env to     acc"
        );
        put_line!(
            out,
            " ---   ------ ----- --------- --------- ------- -------    ------- -------    ------- -------    ----"
        );
        for (number, (Domain { score, nodes, aligned, envelope, accuracy, .. }, is_included)) in (1..).zip(domains) {
            let [conditional, alone] =
                [self.ranking.dom_z, self.ranking.z].map(|targets| general(score.evalue(targets), 2));
            let spans = [(nodes, model), (aligned, sequence), (envelope, sequence)].map(|(&[from, to], whole)| {
                format!(
                    "{from:7} {to:7} {}{}",
                    if from == 1 { '[' } else { '.' },
                    if to == whole.len { ']' } else { '.' }
                )
            });
            let (mark, bits, bias, spans) =
                (if *is_included { '!' } else { '?' }, score.bits, score.bias, spans.join(" "));
            put_line!(
                out,
                " {number:3} {mark} {bits:6.1} {bias:5.1} {conditional:>9} {alone:>9} {spans} {accuracy:4.2}"
            );
        }
    }

    fn alignment(&self, out: &mut String, domain: &Domain, names: [&str; 2]) {
        let (name_width, digits) =
            (names[0].len().max(names[1].len()), domain.nodes[1].max(domain.aligned[1]).to_string().len());
        let ([model, sequence], indent) =
            (names.map(|name| right(name, name_width)), right("", name_width + digits + 3));
        let (room, len) = (self.room(name_width + 2 * digits + 5, LEAST_ALIGNMENT), domain.target.len());
        let (mut node, mut residue) = (domain.nodes[0] as usize, domain.aligned[0] as usize);
        for start in (0..len).step_by(room) {
            let columns = start..start + room.min(len - start);
            for (line, tag) in [(&domain.structure, "CS"), (&domain.reference, "RF")] {
                line.get(columns.clone()).into_iter().for_each(|marks| put_line!(out, "{indent} {marks} {tag}"));
            }
            let [consensus, agreement, target, posteriors] =
                [&domain.consensus, &domain.agreement, &domain.target, &domain.posteriors]
                    .map(|line| &line[columns.clone()]);
            let (nodes, residues) =
                (consensus.len() - consensus.matches('.').count(), target.len() - target.matches('-').count());
            put_line!(out, "  {model} {node:digits$} {consensus} {:<digits$}\n{indent} {agreement}", node + nodes - 1);
            match residues {
                0 => put_line!(out, "  {sequence} {0:>digits$} {target} {0:>digits$}", '-'),
                _ => put_line!(out, "  {sequence} {residue:digits$} {target} {:<digits$}", residue + residues - 1),
            }
            put_line!(out, "{indent} {posteriors} PP\n");
            (node, residue) = (node + nodes, residue + residues);
        }
    }

    fn statistics(&self, out: &mut String, tally: &Tally) {
        let (Outcome { query, targets, .. }, options) = (self.outcome, &self.plan.options);
        put_line!(out, "Internal pipeline statistics summary:\n-------------------------------------");
        let mut row = |name: &str, value: String, note: String| put_line!(out, "{name:<29}{value:>15}  {note}");
        let ([models, sequences], counts) =
            (["nodes", "residues searched"], [(1, query.len.into()), (targets.records, targets.residues)]);
        let sides = match self.plan.targets_are_models() {
            true => [("Query sequence(s):", sequences), ("Target model(s):", models)],
            false => [("Query model(s):", models), ("Target sequences:", sequences)],
        };
        for ((name, unit), (count, size)) in sides.into_iter().zip(counts) {
            row(name, count.to_string(), format!("({size} {unit})"));
        }
        let ([f1, f2, f3], all) = (options.filters(), targets.records as f64);
        for ((name, share), passed) in
            [("MSV", f1), ("bias", f1), ("Vit", f2), ("Fwd", f3)].into_iter().zip(tally.passed)
        {
            let note = format!(
                "({}); expected {:.1} ({})",
                general(passed as f64 / all.max(1.0), 6),
                share * all,
                general(share, 6)
            );
            row(&format!("Passed {name} filter:"), passed.to_string(), note);
        }
        let source = |is_set: bool, flag, usual: &str| {
            if is_set { format!("[as set by {flag} on cmdline]") } else { format!("[{usual}]") }
        };
        let note = source(options.z.is_some(), "--Z", "actual number of targets");
        row("Initial search space (Z):", format!("{:.0}", self.ranking.z), note);
        let note = source(options.dom_z.is_some(), "--domZ", "number of targets reported over threshold");
        row("Domain search space  (domZ):", format!("{:.0}", self.ranking.dom_z), note);
    }
}
