//! Alphabets, matrices and gap costs. Nothing here knows about files, threads or devices.

pub mod alphabet;
pub mod matrix;
pub mod scoring;
