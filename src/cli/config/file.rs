//! Reads a job file into keys and values, each with its line. What the keys mean is not known here.

use crate::error::{Error, Result};
use crate::input::read_text;
use std::path::{Path, PathBuf};
use toml::de::{DeTable, DeValue};

const LARGEST_FILE: usize = 16 << 20;
const JOBS: &str = "jobs";

pub struct JobFile {
    pub path: PathBuf,
    /// The keys above the first table.
    pub shared: Vec<Entry>,
    /// In the file's order. A file without tables has one job, with no name and no keys of its own.
    pub jobs: Vec<Table>,
}

#[derive(Default)]
pub struct Table {
    pub name: Option<String>,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub key: String,
    pub line: usize,
    /// As they would be typed after a flag.
    pub values: Vec<String>,
}

struct Reader<'a> {
    path: &'a Path,
    line_ends: Vec<usize>,
}

impl JobFile {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = read_text(path, LARGEST_FILE)?;
        let reader = Reader { path, line_ends: memchr::memchr_iter(b'\n', &bytes).collect() };
        let text = str::from_utf8(&bytes)
            .map_err(|cause| reader.fault(cause.valid_up_to(), "this is not UTF-8; save the file in that encoding"))?;
        let mut top = DeTable::parse(text).map_err(|cause| reader.not_toml(text, &cause))?.into_inner();
        let mut jobs = Vec::new();
        if let Some(tables) = top.remove(JOBS) {
            let misplaced = |at| reader.fault(at, "each job is a table with a name, such as [jobs.first]");
            let named = tables.get_ref().as_table().ok_or_else(|| misplaced(tables.span().start))?;
            let mut named: Vec<_> = named.iter().collect();
            named.sort_by_key(|(name, _)| name.span().start);
            for (name, table) in named {
                let entries =
                    reader.entries(table.get_ref().as_table().ok_or_else(|| misplaced(name.span().start))?)?;
                jobs.push(Table { name: Some(name.get_ref().to_string()), entries });
            }
        }
        if jobs.is_empty() {
            jobs.push(Table::default());
        }
        Ok(Self { path: path.into(), shared: reader.entries(&top)?, jobs })
    }

    pub fn fault(&self, entry: &Entry, text: impl std::fmt::Display) -> Error {
        fault_on_line(&self.path, entry.line, text)
    }

    /// A path as the file means it.
    pub fn resolve(&self, text: &str) -> PathBuf {
        match text.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None if text == "-" || text.is_empty() => text.into(),
            None => self.path.parent().unwrap_or(Path::new("")).join(text),
        }
    }
}

fn fault_on_line(path: &Path, line: usize, text: impl std::fmt::Display) -> Error {
    Error::Usage(format!("{}, line {line}: {text}", path.display()))
}

impl Reader<'_> {
    fn line(&self, offset: usize) -> usize {
        1 + self.line_ends.partition_point(|&end| end < offset)
    }

    fn fault(&self, offset: usize, text: impl std::fmt::Display) -> Error {
        fault_on_line(self.path, self.line(offset), text)
    }

    fn not_toml(&self, text: &str, cause: &toml::de::Error) -> Error {
        let offset = cause.span().map_or(0, |span| span.start);
        let line = text.lines().nth(self.line(offset) - 1).unwrap_or_default();
        let advice = match line.chars().find(|c| "“”‘’\u{a0}".contains(*c)) {
            Some(typographic) => format!("; replace {typographic:?} with a plain quote or blank"),
            None => String::new(),
        };
        self.fault(offset, format_args!("this is not TOML: {}{advice}", cause.message()))
    }

    fn entries(&self, table: &DeTable) -> Result<Vec<Entry>> {
        let mut sorted: Vec<_> = table.iter().collect();
        sorted.sort_by_key(|(key, _)| key.span().start);
        let entries = sorted.into_iter().map(|(key, value)| {
            let (offset, key) = (key.span().start, key.get_ref().to_string());
            let values = match value.get_ref() {
                DeValue::Array(items) => items.iter().map(|item| as_typed(item.get_ref())).collect(),
                single => as_typed(single).map(|text| vec![text]),
            };
            let values = values.ok_or_else(|| {
                self.fault(offset, format_args!("`{key}` must be a value or a list; the only tables are [jobs.NAME]"))
            })?;
            Ok(Entry { key, line: self.line(offset), values })
        });
        entries.collect()
    }
}

fn as_typed(value: &DeValue) -> Option<String> {
    Some(match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
            .map_or_else(|_| number.to_string(), |number| number.to_string()),
        DeValue::Float(number) => number.as_str().into(),
        DeValue::Boolean(switch) => switch.to_string(),
        DeValue::Datetime(time) => time.to_string(),
        DeValue::Array(_) | DeValue::Table(_) => return None,
    })
}
