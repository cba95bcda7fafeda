//! Which pairs survive, cell by cell.

use super::rule::{BEFORE, LONGEST_SEEDED, NO_DIGIT, Rule, WINDOW};
use crate::bio::matrix::Matrix;

pub fn survives(rule: &Rule, matrix: &Matrix, query: &[u8], record: &[u8]) -> bool {
    if !rule.can_seed(query) || record.len() > LONGEST_SEEDED {
        return true;
    }
    let (digits, needed) = (rule.digits(), rule.margin + rule.handicap(query.len()) + rule.handicap(record.len()));
    let discounts = rule.discounts(matrix, query);
    let is_seed = |i: usize, j: usize| {
        let score = |(&a, &b): (&u8, &u8)| matrix.score(a, b);
        let (onwards, backwards) =
            (query[i..].iter().zip(&record[j..]), query[..i].iter().rev().zip(record[..j].iter().rev()));

        let word = onwards.clone().take(rule.word_size);
        let mut word_digits = word.clone().map(|(&a, &b)| [a, b].map(|code| digits[usize::from(code)]));
        let is_hit = word_digits.clone().all(|pair| !pair.contains(&NO_DIGIT))
            && (word_digits.all(|[a, b]| a == b)
                || rule.word_threshold.is_some_and(|threshold| word.map(score).sum::<i32>() >= threshold));
        if !is_hit {
            return false;
        }

        let window = backwards.clone().take(BEFORE).rev().chain(onwards.clone().take(WINDOW - BEFORE));
        let (mut stretch, mut best_stretch) = (0, 0);
        for column in window {
            stretch = (stretch + score(column)).max(0);
            best_stretch = best_stretch.max(stretch);
        }
        let discounted = |(column, &discount)| score(column) - i32::from(discount);
        let onwards = extension(onwards.zip(&discounts[i..]).map(discounted), rule.drop);
        let backwards = extension(backwards.zip(discounts[..i].iter().rev()).map(discounted), rule.drop);
        best_stretch >= rule.window_score && onwards + backwards >= needed
    };
    let starts = |sequence: &[u8]| 0..(sequence.len() + 1).saturating_sub(rule.word_size);
    starts(query).any(|i| starts(record).any(|j| is_seed(i, j)))
}

fn extension(scores: impl Iterator<Item = i32>, drop: i32) -> i32 {
    let (mut sum, mut best) = (0, 0);
    for score in scores {
        sum += score;
        best = best.max(sum);
        if sum <= best - drop {
            break;
        }
    }
    best
}
