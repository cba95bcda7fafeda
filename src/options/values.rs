//! Values that have a syntax of their own, such as `64M` and `all`.

use serde::{Deserialize, Deserializer};
use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

/// Parses a string, or a number as it would be typed.
pub fn parse_text<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(deserializer: D) -> Result<T, D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(serde::de::Error::custom)
}

/// Makes a type with `FromStr` and `Display` an option's value. The word is what the help calls it.
macro_rules! text_value {
    ($type:ty, $name:literal) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(&format_args!("{self:#}"))
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::options::parse_text(deserializer)
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", "x-value": $name})
            }
        }
    };
}
pub(crate) use text_value;

/// For `#[serde(with)]`, on a type whose own serde form is a stored format.
pub mod optional_text {
    use super::{Deserialize, Deserializer, Display, FromStr};

    pub fn serialize<S: serde::Serializer>(value: &Option<impl Display>, serializer: S) -> Result<S::Ok, S::Error> {
        serde::Serialize::serialize(&value.as_ref().map(ToString::to_string), serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(from: D) -> Result<Option<T>, D::Error> {
        Option::<String>::deserialize(from)?.map(|text| text.parse().map_err(serde::de::Error::custom)).transpose()
    }
}

/// For `#[serde(with)]`, on a number that may be infinite, which JSON has no form for.
pub mod optional_number {
    use super::{Deserialize, Deserializer, parse_text};

    pub fn serialize<S: serde::Serializer>(number: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
        match number {
            Some(number) if !number.is_finite() => serializer.collect_str(number),
            other => serde::Serialize::serialize(other, serializer),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<f64>, D::Error> {
        Option::<serde_json::Value>::deserialize(from)?.map(parse_text).transpose().map_err(serde::de::Error::custom)
    }
}

/// How many of something to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// At most this many, which must not be 0.
    Count(usize),
    /// There is no limit.
    All,
}

impl Limit {
    /// `usize::MAX` stands for all.
    pub(crate) fn of(count: usize) -> Self {
        if count == usize::MAX { Self::All } else { Self::Count(count) }
    }

    pub(crate) fn count(self) -> usize {
        if let Self::Count(count) = self { count } else { usize::MAX }
    }
}

impl FromStr for Limit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = if text == "all" { Some(usize::MAX) } else { text.parse().ok() };
        count.filter(|&count| count > 0).map(Self::of).ok_or("expected a positive number or `all`")
    }
}

impl Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Count(count) = self { count.fmt(f) } else { f.write_str("all") }
    }
}

text_value!(Limit, "N");

/// A positive number of bytes or residues. As text it may end in K, M or G, each a power of 1,024.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub usize);

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let upper = text.to_ascii_uppercase();
        let (number, unit) = upper.split_at(upper.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(upper.len()));
        let shift = match unit {
            "" => Some(0),
            "K" | "KB" | "KIB" => Some(10),
            "M" | "MB" | "MIB" => Some(20),
            "G" | "GB" | "GIB" => Some(30),
            _ => None,
        };
        let number = number.trim().parse::<f64>().ok();
        let size = number.zip(shift).map(|(number, shift)| (number * f64::from(1 << shift)) as usize);
        size.filter(|&size| size > 0).map(Self).ok_or("expected a positive size such as 500K, 64M or 2G")
    }
}

impl Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = self.0.trailing_zeros().min(30) as usize / 10;
        write!(f, "{}{}", self.0 >> (10 * units), ["", "K", "M", "G"][units])
    }
}

text_value!(Size, "SIZE");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seconds(pub Duration);

impl FromStr for Seconds {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        seconds.map(Self).ok_or("expected a number of seconds, such as 30 or 0.5")
    }
}

impl Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_secs_f64().fmt(f)
    }
}

text_value!(Seconds, "SECONDS");
