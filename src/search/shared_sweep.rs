//! Searches of one database that share a sweep. Each keeps its own thresholds, reducer and output.

use super::pass::{Candidate, Pass, Quota, Sweep};
use super::thresholds::Thresholds;
use crate::bio::scoring::Scoring;
use crate::error::Result;
use crate::pipeline::{Database, FanOutReceiver, FanOutSender, Position, Run, Scan, fan_out_channel};
use crossbeam_channel::{Receiver, Sender, unbounded};

/// Lets a search join a group. The sweep waits until each invitation is accepted or dropped.
#[derive(Clone)]
pub struct SweepInvitation(Sender<Member>);

pub struct SweepGroup(Receiver<Member>);

/// A copy of a search's pass, which shares its thresholds.
struct Member {
    queries: Vec<Vec<u8>>,
    quotas: Vec<Quota>,
    thresholds: Thresholds,
    scoring: Scoring,
    sweep: Sweep,
    context: usize,
    least_piece: usize,
    results: FanOutSender<Vec<Candidate>>,
}

/// Members that can be in one pass.
pub struct SharedSweep(Vec<Member>);

impl SweepInvitation {
    /// `None` for a pass that needs workers of its own.
    pub(super) fn accept(self, pass: &Pass) -> Option<FanOutReceiver<Vec<Candidate>>> {
        if pass.swaps || pass.words.is_some() || pass.translation.is_some() || pass.scoring.matrix.profile().is_some() {
            return None;
        }
        let (results, receiver) = fan_out_channel();
        let member = Member {
            queries: pass.queries.iter().map(|query| query.to_vec()).collect(),
            quotas: pass.quotas.clone(),
            thresholds: pass.thresholds.clone(),
            scoring: pass.scoring.clone(),
            sweep: pass.sweep,
            context: pass.context,
            least_piece: pass.least_piece,
            results,
        };
        self.0.send(member).ok().map(|()| receiver)
    }
}

impl SweepGroup {
    /// Every search gets a clone of the invitation.
    pub fn new() -> (Self, SweepInvitation) {
        let (invitation, members) = unbounded();
        (Self(members), SweepInvitation(invitation))
    }

    /// Waits for the members.
    pub fn sweeps(self) -> Vec<SharedSweep> {
        let mut sweeps = Vec::<SharedSweep>::new();
        for member in self.0 {
            let suits =
                |shared: &&mut SharedSweep| shared.0[0].scoring == member.scoring && shared.0[0].sweep == member.sweep;
            match sweeps.iter_mut().find(suits) {
                Some(shared) => shared.0.push(member),
                None => sweeps.push(SharedSweep(vec![member])),
            }
        }
        sweeps
    }
}

impl SharedSweep {
    pub fn searches(&self) -> usize {
        self.0.len()
    }

    /// The members learn that it is over when this returns.
    pub fn run(self, database: &Database, run: &Run) -> Result<()> {
        let members = &self.0;
        let queries = members.iter().flat_map(|member| &member.queries).map(Vec::as_slice).collect();
        let thresholds = Thresholds::joined(members.iter().map(|member| &member.thresholds));
        let mut pass = run.pool.install(|| Pass::new(queries, &members[0].scoring, thresholds, members[0].sweep));
        pass.quotas = members.iter().flat_map(|member| &member.quotas).copied().collect();
        // Longer pieces with more overlap change no result.
        pass.context = members.iter().map(|member| member.context).fold(0, usize::max);
        pass.least_piece = members.iter().map(|member| member.least_piece).fold(0, usize::max);
        let share = |candidates: Vec<Candidate>| {
            let (mut rest, mut first) = (&candidates[..], 0);
            let own = |member: &Member| {
                let end = first + member.queries.len() as u32;
                let (own, later) = rest.split_at(rest.partition_point(|candidate| candidate.query < end));
                let own = own.iter().map(|candidate| Candidate { query: candidate.query - first, ..*candidate });
                let own = own.collect();
                (rest, first) = (later, end);
                own
            };
            members.iter().map(own).collect()
        };
        let scan = Scan { job: &pass, database, from: Position::default(), run };
        scan.fan_out(members.iter().map(|member| &member.results).collect(), share)
    }
}
