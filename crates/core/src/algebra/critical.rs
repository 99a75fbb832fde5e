//! Critical values, for every method's intervals.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// How many standard errors leave `tail` beyond them, when the error has this many degrees of freedom.
pub fn critical_value(tail: f64, degrees_of_freedom: f64) -> f64 {
    // statrs never returns from Student's quantile with infinite freedom.
    match StudentsT::new(0.0, 1.0, degrees_of_freedom) {
        Ok(student) if degrees_of_freedom < 1e4 => -student.inverse_cdf(tail),
        _ => -Normal::standard().inverse_cdf(tail),
    }
}
