//! Alphabets, matrices, gap costs and statistics. Nothing here knows about files, threads or devices.

pub mod alphabet;
pub mod matrix;
pub mod scoring;
pub mod statistics;
