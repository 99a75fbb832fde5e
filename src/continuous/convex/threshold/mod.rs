use super::Formulation;
use crate::{Result, refuse};
pub fn validate(_r: &crate::spec::Request, _c: &crate::table::ColumnSummary) -> Result<()> {
    refuse!("treatments", "few-valued treatments are not available yet")
}
pub fn formulate(
    _f: &crate::continuous::frame::Frame,
    _s: &crate::study::Study,
    _c: &crate::control::Control,
) -> Result<Formulation> {
    refuse!("treatments", "few-valued treatments are not available yet")
}
