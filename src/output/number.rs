//! Numbers as BLAST+ prints them.

use super::text::put;

pub fn integer(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// As `{:.N}` for at most three decimals, but many times quicker. A table of all pairs has millions of these.
pub fn fixed(out: &mut Vec<u8>, value: f64, decimals: usize) {
    let unit = [1, 10, 100, 1000][decimals];
    let shifted = value * f64::from(unit) + 0.5;
    let rounded = shifted as u32;
    // Close to a tie, the product's own rounding could decide.
    if !(value.is_sign_positive() && (1e-4..0.9999).contains(&(shifted - f64::from(rounded)))) {
        return put!(out, "{value:.decimals$}");
    }
    integer(out, rounded / unit);
    if decimals > 0 {
        let point = out.len();
        integer(out, unit + rounded % unit);
        out[point] = b'.';
    }
}

/// As C's `%.Ne`, whose exponent has a sign and at least two digits.
fn scientific(out: &mut Vec<u8>, value: f64, decimals: usize) {
    let text = format!("{value:.decimals$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let (sign, exponent) = exponent.strip_prefix('-').map_or(('+', exponent), |exponent| ('-', exponent));
    put!(out, "{digits}e{sign}{exponent:0>2}");
}

/// Small values get `decimals` digits after the point: two in tables, none in the pairwise format.
pub fn evalue(out: &mut Vec<u8>, value: f64, decimals: usize) {
    match value {
        ..1e-180 => put!(out, "0.0"),
        ..0.0009 => scientific(out, value, decimals),
        ..0.1 => fixed(out, value, 3),
        ..1.0 => fixed(out, value, 2),
        ..10.0 => fixed(out, value, 1),
        _ => fixed(out, value, 0),
    }
}

pub fn bits(out: &mut Vec<u8>, value: f64) {
    match value {
        ..=99.9 => fixed(out, value, 1),
        ..=99_999.0 => integer(out, value as u32),
        _ => scientific(out, value, 3),
    }
}

/// 0 for a share of nothing.
pub fn percent(part: usize, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 * 100.0 }
}

/// Rounded to the nearest, but 100 only for the whole.
pub fn whole_percent(part: usize, whole: usize) -> u32 {
    ((percent(part, whole) + 0.5) as u32).min(if part >= whole { 100 } else { 99 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(print: impl Fn(&mut Vec<u8>)) -> String {
        let mut out = Vec::new();
        print(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn fixed_rounds_as_the_standard_library_does() {
        let shares = (1..300).flat_map(|whole| (0..=whole).map(move |part| percent(part, whole)));
        for value in shares.chain([-0.04, -3.0, 0.0005, 2.5, 9.9996, 4_294_967.5, 1e15, f64::INFINITY]) {
            for decimals in 0..=3 {
                assert_eq!(printed(|out| fixed(out, value, decimals)), format!("{value:.decimals$}"));
            }
        }
    }

    #[test]
    fn numbers_look_as_in_blast() {
        let evalues = [1e-200, 1.123e-155, 5.244e-4, 0.00095, 0.0191, 0.3, 9.44, 1234.6];
        let expected = ["0.0", "1.12e-155", "5.24e-04", "0.001", "0.019", "0.30", "9.4", "1235"];
        assert_eq!(evalues.map(|value| printed(|out| evalue(out, value, 2))), expected);
        assert_eq!(
            [28.49, 215.9, 123_456.0].map(|value| printed(|out| bits(out, value))),
            ["28.5", "215", "1.235e+05"]
        );
        assert_eq!([(0, 0), (46, 222), (999, 1000), (7, 7)].map(|(a, b)| whole_percent(a, b)), [0, 21, 99, 100]);
    }
}
