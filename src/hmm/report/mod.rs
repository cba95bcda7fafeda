//! HMMER's formats, and ours. Other programs cut these by column, so their layout is HMMER's to the character.

mod alignments;
mod comments;
mod options;
mod printer;
mod rows;
mod tables;
mod text;

pub use options::{Format, Layout, SideFiles};
pub use printer::Printer;
pub use rows::{DomainHit, domain_hits};

/// `writeln!` for a `String`, which cannot fail.
macro_rules! put_line {
    ($out:expr, $($format:tt)*) => {{
        std::fmt::Write::write_fmt(&mut *$out, format_args!($($format)*)).expect("a string takes any write");
        $out.push('\n');
    }};
}
use put_line;

/// As C's `%g` with this many digits.
fn general(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.*e}", digits - 1);
    let Some((mantissa, Ok(exponent))) = scientific.split_once('e').map(|(head, tail)| (head, tail.parse::<i32>()))
    else {
        return scientific;
    };
    let short = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    match (-4..digits as i32).contains(&exponent) {
        true => short(&format!("{value:.*}", (digits as i32 - 1 - exponent) as usize)),
        false => format!("{}e{exponent:+03}", short(mantissa)),
    }
}

/// An E-value, a score and a bias, as all of the tables have them.
fn scores(score: &super::hit::Score, targets: f64) -> String {
    format!("{:>9} {:6.1} {:5.1}", general(score.evalue(targets), 2), score.bits, score.bias)
}

/// Text with blanks before or after it. Unlike `format!`, these take any width.
fn right(text: &str, width: usize) -> String {
    " ".repeat(width.saturating_sub(text.len())) + text
}

fn left(text: &str, width: usize) -> String {
    text.to_owned() + &" ".repeat(width.saturating_sub(text.len()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_are_printed_as_in_c() {
        let printed = [0.0, 1e-4, 9.96e-5, 1.26e-5, 0.5, 9.96, 99.6, 3e-300].map(|value| super::general(value, 2));
        assert_eq!(printed, ["0", "0.0001", "0.0001", "1.3e-05", "0.5", "10", "1e+02", "3e-300"]);
    }
}
