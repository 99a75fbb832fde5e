//! Critical values, for every method's intervals.

use statrs::distribution::{ChiSquared, Continuous, ContinuousCDF, Normal, StudentsT};

/// How many standard errors leave `tail` beyond them, when the error has this many degrees of freedom.
pub fn critical_value(tail: f64, degrees_of_freedom: f64) -> f64 {
    // statrs never returns from Student's quantile with infinite freedom.
    match StudentsT::new(0.0, 1.0, degrees_of_freedom) {
        Ok(student) if degrees_of_freedom < 1e4 => -student.inverse_cdf(tail),
        _ => -Normal::standard().inverse_cdf(tail),
    }
}

/// The value that a χ² variable exceeds with chance `tail`.
pub fn chi_squared_point(tail: f64, degrees_of_freedom: usize) -> f64 {
    ChiSquared::new(degrees_of_freedom as f64).map_or(0.0, |law| law.inverse_cdf(1.0 - tail))
}

/// How many standard errors to add on each side of a range `width` standard errors wide, so that it holds any one
/// of its points with this confidence (Imbens and Manski 2004): two-sided for a point, one-sided for a wide range.
pub fn beyond_range(width: f64, confidence: f64) -> f64 {
    let normal = Normal::standard();
    let mut reach = normal.inverse_cdf(confidence);
    // The coverage is concave here, so Newton's steps rise steadily to the root.
    for _ in 0..6 {
        let missing = normal.sf(reach) + normal.sf(reach + width.min(40.0)) - (1.0 - confidence);
        reach += missing / (normal.pdf(reach) + normal.pdf(reach + width.min(40.0)));
    }
    reach
}
