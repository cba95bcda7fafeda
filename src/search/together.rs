//! Searches of one database that share a sweep. Each keeps its own thresholds, reducer and output.

use super::pass::{Candidate, Pass, Quota, Sweep};
use super::thresholds::Thresholds;
use crate::bio::scoring::Scoring;
use crate::error::Result;
use crate::input::Files;
use crate::pipeline::{Feed, Outlet, Run, line};
use crossbeam_channel::{Receiver, Sender, unbounded};

/// A search's place in a company. The sweep waits until each is taken or dropped.
#[derive(Clone)]
pub struct Seat(Sender<Member>);

pub struct Company(Receiver<Member>);

/// A copy of a search's pass, which shares its thresholds.
struct Member {
    queries: Vec<Vec<u8>>,
    quotas: Vec<Quota>,
    thresholds: Thresholds,
    scoring: Scoring,
    sweep: Sweep,
    context: usize,
    least_piece: usize,
    outlet: Outlet<Vec<Candidate>>,
}

/// Members that can be in one pass.
pub struct Party(Vec<Member>);

impl Seat {
    /// `None` for a pass that needs workers of its own.
    pub(super) fn take(self, pass: &Pass) -> Option<Feed<Vec<Candidate>>> {
        if pass.words.is_some() || pass.translation.is_some() || pass.scoring.matrix.profile().is_some() {
            return None;
        }
        let (outlet, feed) = line();
        let member = Member {
            queries: pass.queries.iter().map(|query| query.to_vec()).collect(),
            quotas: pass.quotas.clone(),
            thresholds: pass.thresholds.clone(),
            scoring: pass.scoring.clone(),
            sweep: pass.sweep,
            context: pass.context,
            least_piece: pass.least_piece,
            outlet,
        };
        self.0.send(member).ok().map(|()| feed)
    }
}

impl Company {
    /// Every search gets a clone of the seat.
    pub fn new() -> (Self, Seat) {
        let (seat, members) = unbounded();
        (Self(members), Seat(seat))
    }

    /// Waits for the members.
    pub fn parties(self) -> Vec<Party> {
        let mut parties = Vec::<Party>::new();
        for member in self.0 {
            let suits = |party: &&mut Party| party.0[0].scoring == member.scoring && party.0[0].sweep == member.sweep;
            match parties.iter_mut().find(suits) {
                Some(party) => party.0.push(member),
                None => parties.push(Party(vec![member])),
            }
        }
        parties
    }
}

impl Party {
    pub fn searches(&self) -> usize {
        self.0.len()
    }

    /// The members learn that it is over when this returns.
    pub fn sweep(self, database: &Files, run: &Run) -> Result<()> {
        let members = &self.0;
        let queries = members.iter().flat_map(|member| &member.queries).map(Vec::as_slice).collect();
        let thresholds = Thresholds::joined(members.iter().map(|member| &member.thresholds));
        let mut pass = Pass::new(queries, &members[0].scoring, thresholds, members[0].sweep);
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
        run.relay(database, &pass, members.iter().map(|member| &member.outlet).collect(), share)
    }
}
