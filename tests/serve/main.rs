//! `seqsweep serve` and `--server`. Each test starts its own server, on a free port of the loopback address.

#[path = "../common/mod.rs"]
mod common;
mod daemon;
mod durability;
mod formats;
mod guards;
mod limits;
mod outside;
mod pasted;
mod results;
mod sharing;
mod state_folder;
