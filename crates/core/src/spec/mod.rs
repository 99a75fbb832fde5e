//! The words that callers and methods share: a request, and the report that answers it.

mod assume;
mod comparisons;
mod discrete;
mod estimand;
mod generative;
mod level;
mod method;
mod neural;
mod report;
mod request;
mod robustness;

pub use assume::*;
pub use comparisons::*;
pub use discrete::*;
pub use estimand::*;
pub use generative::*;
pub use level::*;
pub use method::*;
pub use neural::*;
pub use report::*;
pub use request::*;
pub use robustness::*;
