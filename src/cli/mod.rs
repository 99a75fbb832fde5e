//! The command line.

pub mod identify;
pub mod run;
pub mod simulate;

pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::FAILURE
}
