//! A ball looks the same from every side. So when fewer half-spaces cut it than it has variables, the
//! optimum lies in the span of their normals and the objective, and the other variables can be dropped.

use super::conic::{Affine, Conic};
use crate::algebra::matrix::Matrix;

/// New coordinates for the variables of one ball. They take the places of its first variables.
pub struct Rotation {
    variables: Vec<usize>,
    /// Each new coordinate's direction.
    axes: Matrix,
}

impl Rotation {
    /// Rewrites `conic` in new coordinates for this cone, if it is a ball that nothing else curves.
    pub fn apply(conic: &mut Conic, cone: usize) -> Option<Self> {
        let variables: Option<Vec<usize>> = conic.cones[cone][1..]
            .iter()
            .map(Affine::as_variable)
            .collect();
        let variables =
            variables.filter(|variables| variables.len() > conic.half_spaces.len() + 1)?;
        let mut places = vec![None; conic.objective.len()];
        for (place, &variable) in variables.iter().enumerate() {
            places[variable] = Some(place);
        }
        let uses = conic.cones.iter().flatten().flat_map(|row| &row.terms);
        if uses
            .filter(|(variable, _)| places[*variable].is_some())
            .count()
            > variables.len()
        {
            return None;
        }

        let mut normals = Matrix::zeros(conic.half_spaces.len() + 1, variables.len());
        for (row, half_space) in conic.half_spaces.iter_mut().enumerate() {
            half_space.terms.retain(|&(variable, factor)| {
                places[variable]
                    .map(|place| normals[(row, place)] = factor)
                    .is_none()
            });
        }
        for (place, &variable) in variables.iter().enumerate() {
            normals[(conic.half_spaces.len(), place)] =
                std::mem::take(&mut conic.objective[variable]);
        }
        let (triangle, axes) = normals.orthonormalised();
        let terms = |row: usize| {
            variables
                .iter()
                .copied()
                .zip(triangle.row(row)[..=row].iter().copied())
        };
        for (row, half_space) in conic.half_spaces.iter_mut().enumerate() {
            half_space.terms.extend(terms(row));
        }
        for (variable, factor) in terms(conic.half_spaces.len()) {
            conic.objective[variable] = factor;
        }
        conic.cones[cone].truncate(1 + axes.rows());
        Some(Self { variables, axes })
    }

    /// Takes a point back to the old coordinates.
    pub fn undo(&self, point: &mut [f64]) {
        let new: Vec<f64> = self
            .variables
            .iter()
            .map(|&variable| point[variable])
            .collect();
        for (&variable, old) in self.variables.iter().zip(self.axes.combine(&new)) {
            point[variable] = old;
        }
    }
}
