//! Flags from keys, and settings from the flags that were given.

use crate::error::Result;
use crate::options::{Key, Keys, Kind, Settings, words_of};
use clap::builder::{OsStringValueParser, PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use std::ffi::OsString;

pub fn with_flags(command: Command, keys: &Keys) -> Command {
    command.args(keys.iter().map(flag))
}

fn flag(key: &Key) -> Arg {
    let heading = key.text("x-heading").map(String::from);
    let flag = Arg::new(&key.name).help(key.help());
    let flag = heading.into_iter().fold(flag, Arg::help_heading);
    let flag = match key.note("x-position").and_then(|place| place.as_u64()) {
        Some(place) => flag.index(place as usize),
        None => flag.long(&key.name).short(key.text("x-short").and_then(|letter| letter.chars().next())),
    };
    let flag = match &key.kind {
        Kind::Switch => return flag.action(ArgAction::SetTrue),
        Kind::Choice(choices) => {
            let choices = choices.iter().map(|(name, help)| PossibleValue::new(name).help(help));
            flag.value_parser(PossibleValuesParser::new(choices).map(OsString::from))
        }
        Kind::Integer | Kind::Number => {
            flag.value_parser(OsStringValueParser::new()).value_name("N").allow_negative_numbers(true)
        }
        Kind::Text => flag.value_parser(OsStringValueParser::new()),
        Kind::Input | Kind::Output | Kind::Matrix => {
            flag.value_parser(OsStringValueParser::new()).value_hint(ValueHint::AnyPath)
        }
    };
    let name = key.text("x-value").map(String::from);
    let name = name.or_else(|| flag.get_value_names().is_none().then(|| key.name.to_uppercase().replace('-', "_")));
    let flag = name.into_iter().fold(flag, Arg::value_name);
    let flag = flag.default_values(key.default.as_ref().and_then(words_of).unwrap_or_default());
    match key.text("x-bare") {
        Some(bare) => flag.num_args(0..=1).default_missing_value(bare.to_owned()),
        None if key.is_list && key.note("x-commas").is_some() => flag.action(ArgAction::Append),
        None if key.is_list => flag.action(ArgAction::Append).num_args(1..),
        None => flag,
    }
}

pub fn settings(keys: &Keys, matches: &ArgMatches) -> Result<Settings> {
    let mut settings = Settings::new(keys.clone());
    for key in keys.iter().filter(|key| matches.value_source(&key.name) == Some(ValueSource::CommandLine)) {
        let words: Vec<_> = matches.get_raw(&key.name).into_iter().flatten().map(OsString::from).collect();
        settings.set(&key.name, &words)?;
    }
    Ok(settings)
}
