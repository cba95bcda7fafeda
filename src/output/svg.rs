//! The frame that all plots are drawn in.

use super::text::{self, put};

/// Of the square that holds the plot. Its top left corner is the origin.
pub const SIDE: f64 = 600.0;
const LONGEST_LABEL: usize = 24;

pub struct Svg(pub Vec<u8>);

impl Svg {
    /// `margin` is the room above the plot and left of it.
    pub fn new(title: &str, margin: f64) -> Self {
        let (width, height, top) = (margin + SIDE + 90.0, margin + SIDE + 60.0, -margin - 30.0);
        let mut out = Vec::new();
        put!(
            &mut out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="-{margin} {top} {width} {height}" font-family="sans-serif" font-size="11">
<rect x="-{margin}" y="{top}" width="{width}" height="{height}" fill="white"/>
<text y="{}" font-size="14">{title}</text>
"#,
            top + 20.0
        );
        Self(out)
    }

    /// Text at a point, level or running upwards. `anchor` is `start`, `middle` or `end`.
    pub fn text(&mut self, (x, y): (f64, f64), upwards: bool, anchor: &str, text: &str) {
        let turn = if upwards { " rotate(-90)" } else { "" };
        put!(
            &mut self.0,
            r#"<text transform="translate({x:.1} {y:.1}){turn}" dy="4" text-anchor="{anchor}">{text}</text>"#
        );
        self.0.push(b'\n');
    }

    pub fn finish(mut self) -> Vec<u8> {
        put!(&mut self.0, "<rect width=\"{SIDE}\" height=\"{SIDE}\" fill=\"none\" stroke=\"#444\"/>\n</svg>\n");
        self.0
    }
}

/// The start of a record's ID, safe in XML.
pub fn label(title: &[u8], index: u64) -> String {
    let id = String::from_utf8_lossy(&text::id(title, index)).into_owned();
    let escaped = id.chars().take(LONGEST_LABEL).map(|letter| match letter {
        '&' | '<' | '>' | '"' | '\'' => format!("&#{};", u32::from(letter)),
        '\u{fffe}' | '\u{ffff}' => '\u{fffd}'.into(),
        _ => letter.into(),
    });
    escaped.chain(id.chars().nth(LONGEST_LABEL).map(|_| "…".into())).collect()
}

/// Round numbers up to `last`, at most eight, each with its place along a side.
pub fn ticks(last: u64) -> impl Iterator<Item = (f64, String)> {
    let mut steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let step = steps.find(|step| last / step <= 8).unwrap_or(u64::MAX);
    (1..=last / step)
        .map(move |count| count * step)
        .map(move |at| ((at as f64 - 0.5) * SIDE / last as f64, indicatif::HumanCount(at).to_string()))
}
