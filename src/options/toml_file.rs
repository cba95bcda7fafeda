//! Reads a TOML file of keys, with one level of named tables, and gives each key its line.

use super::keys::{Keys, Kind};
use super::settings::Settings;
use crate::error::{Error, Result};
use crate::input::read_text;
use std::path::{Path, PathBuf};
use toml::de::{DeTable, DeValue};

const LARGEST_FILE: usize = 16 << 20;

pub struct TomlFile {
    pub path: PathBuf,
    /// The keys above the first table.
    pub top: Vec<Entry>,
    /// In the file's order.
    pub tables: Vec<Table>,
}

pub struct Table {
    pub name: String,
    line: usize,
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
    group: &'a str,
    line_ends: Vec<usize>,
}

impl TomlFile {
    /// Its tables are `[GROUP.NAME]`.
    pub fn read(path: &Path, group: &str) -> Result<Self> {
        let bytes = read_text(path, LARGEST_FILE)?;
        let reader = Reader { path, group, line_ends: memchr::memchr_iter(b'\n', &bytes).collect() };
        let text = str::from_utf8(&bytes)
            .map_err(|cause| reader.fault(cause.valid_up_to(), "this is not UTF-8; save the file in that encoding"))?;
        let mut top = DeTable::parse(text).map_err(|cause| reader.not_toml(text, &cause))?.into_inner();
        let mut list = Vec::new();
        if let Some(tables) = top.remove(group) {
            let misplaced = |at| {
                reader.fault(at, format_args!("each of `{group}` is a table with a name, such as [{group}.first]"))
            };
            let named = tables.get_ref().as_table().ok_or_else(|| misplaced(tables.span().start))?;
            let mut named: Vec<_> = named.iter().collect();
            named.sort_by_key(|(name, _)| name.span().start);
            for (name, table) in named {
                let entries =
                    reader.entries(table.get_ref().as_table().ok_or_else(|| misplaced(name.span().start))?)?;
                list.push(Table { name: name.get_ref().to_string(), line: reader.line(name.span().start), entries });
            }
        }
        Ok(Self { path: path.into(), top: reader.entries(&top)?, tables: list })
    }

    /// Refuses an entry that is none of these keys, nor one of `others`.
    pub fn require_known(&self, entries: &[Entry], keys: &Keys, others: &[&str]) -> Result<()> {
        match entries.iter().find(|entry| keys.find(&entry.key).is_none() && !others.contains(&&*entry.key)) {
            Some(entry) => Err(self.fault(entry, format_args!("unknown {}", keys.suggest(&entry.key, others)))),
            None => Ok(()),
        }
    }

    /// What the entries say of these keys. Other entries are passed over.
    pub fn settings(&self, entries: &[Entry], keys: &Keys) -> Result<Settings> {
        let mut settings = Settings::new(keys.clone());
        for (entry, key) in entries.iter().filter_map(|entry| Some((entry, keys.find(&entry.key)?))) {
            let word = |text: &String| match (self.resolve(text), &key.kind) {
                (path, Kind::Matrix) if !text.contains('/') && !path.is_file() => text.into(),
                (path, _) if key.is_file() => path.into_os_string(),
                _ => text.into(),
            };
            let words: Vec<_> = entry.values.iter().map(word).collect();
            settings.set(&key.name, &words).map_err(|cause| self.fault(entry, cause))?;
        }
        Ok(settings)
    }

    pub fn fault(&self, entry: &Entry, text: impl std::fmt::Display) -> Error {
        fault_on_line(&self.path, entry.line, text)
    }

    pub fn fault_in(&self, table: &Table, text: impl std::fmt::Display) -> Error {
        fault_on_line(&self.path, table.line, text)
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
                self.fault(
                    offset,
                    format_args!("`{key}` must be a value or a list; the only tables are [{}.NAME]", self.group),
                )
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
