//! What ranks remote relatives better than the adjusted score alone. It depends on the pair alone, so shards agree.

use super::composition::PARTS;

/// Longer subjects count as this long.
const LONGEST: f64 = 1000.0;
/// Lengths that are further apart count as this share of each other.
const LEAST_SHARE: f64 = 2.0 / 3.0;
/// Relatives share some bias, so half of what the adjustment took is given back, up to this many points.
const MOST_RESTORED: i64 = 2;

/// Scores are in [`PARTS`].
#[derive(Clone, Copy)]
pub struct Weighting {
    for_lengths: i64,
    most_restored: i64,
}

impl Weighting {
    pub const NONE: Self = Self { for_lengths: 0, most_restored: 0 };

    /// BLAST's E-value expects a relative in a record in proportion to its length. This expects one in every record
    /// alike, and more in those as long as the query. Over a usual database's residues, the mean weight is about 1.
    pub fn of_lengths(query: u64, subject: u64, lambda: f64) -> Self {
        let share = (query.min(subject) as f64 / query.max(subject) as f64).max(LEAST_SHARE);
        let weight = share * share * share * LONGEST / (subject as f64).min(LONGEST);
        let for_lengths = (f64::from(PARTS) * libm::log(weight) / lambda).round() as i64;
        Self { for_lengths, most_restored: MOST_RESTORED * i64::from(PARTS) }
    }

    /// Takes a pair's scores by the usual scheme and by its own.
    pub fn apply(self, plain: i64, adjusted: i64) -> i64 {
        (adjusted + ((plain - adjusted) / 2).clamp(0, self.most_restored) + self.for_lengths).max(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_subjects_and_like_lengths_gain_within_bounds() {
        // At this lambda, a point doubles the weight.
        let gain = |query, subject| Weighting::of_lengths(query, subject, 2f64.ln()).apply(3200, 3200) - 3200;
        assert_eq!([gain(1000, 1000), gain(30_000, 30_000), gain(500, 500), gain(250, 250)], [0, 0, 32, 64]);
        assert_eq!([gain(100, 1000), gain(100, 30_000), gain(5000, 500)], [-56, -56, -24]);
    }

    #[test]
    fn half_of_a_loss_comes_back_up_to_two_points() {
        let weighting = Weighting::of_lengths(1000, 1000, 0.267);
        assert_eq!([3300, 3160, 1000].map(|adjusted| weighting.apply(3200, adjusted)), [3300, 3180, 1064]);
        assert_eq!(Weighting::NONE.apply(3200, 1000), 1000);
    }
}
