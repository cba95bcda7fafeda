//! Alphabets, matrices, gap costs and statistics. Nothing here knows about files, threads or devices.

mod adjustment;
pub mod alphabet;
pub mod composition;
pub mod low_complexity;
pub mod matrix;
pub mod nucleotide;
pub mod profile;
pub mod scoring;
pub mod statistics;
pub mod weighting;
