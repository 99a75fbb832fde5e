//! A primal-dual interior-point method for small, dense conic programs that have an optimum.
//!
//! Mehrotra's predictor and corrector with Nesterov-Todd scaling, on the normal equations (Vandenberghe 2010). It
//! minimises c·x subject to s = h + A·x in the cones, a half-space being a cone of one entry. An answer stands only
//! on its residuals. Clarabel, which factorises these programs as sparse ones, judges the rest.

use std::ops::Range;

use itertools::{Itertools, izip};

use super::conic::{Conic, Outcome};
use crate::algebra::matrix::{Matrix, add_scaled, dot, norm};

const MOST_STEPS: usize = 30;
/// For the residuals and the duality gap, each relative to its terms.
const TOLERANCE: f64 = 2e-8;
/// A point this far out is on its way to infinity.
const FAR: f64 = 1e6;
/// The share of the way to the cones' boundary that a step may go.
const STEP_SHARE: f64 = 0.99;

/// v₀² − |v₁|².
fn determinant(v: &[f64]) -> f64 {
    let rest = norm(&v[1..]);
    (v[0] - rest) * (v[0] + rest)
}

/// The symmetric W for which W·z = W⁻¹·s, in each cone: a size times the hyperbolic rotation to a point.
struct Scaling<'a> {
    cones: &'a [Range<usize>],
    sizes: Vec<f64>,
    points: Vec<f64>,
}

impl<'a> Scaling<'a> {
    fn new(cones: &'a [Range<usize>], s: &[f64], z: &[f64]) -> Self {
        let (mut sizes, mut points) = (Vec::new(), Vec::new());
        for cone in cones {
            let (s, z) = (&s[cone.clone()], &z[cone.clone()]);
            let (of_s, of_z) = (determinant(s).sqrt(), determinant(z).sqrt());
            let length = (2.0 + 2.0 * dot(s, z) / (of_s * of_z)).sqrt();
            points.extend(izip!(0.., s, z).map(|(at, s, z)| {
                (s / of_s + if at == 0 { 1.0 } else { -1.0 } * z / of_z) / length
            }));
            sizes.push((of_s / of_z).sqrt());
        }
        Self {
            cones,
            sizes,
            points,
        }
    }

    /// W·v for a `sign` of 1, and W⁻¹·v for −1.
    fn apply(&self, sign: f64, mut v: Vec<f64>) -> Vec<f64> {
        for (cone, &size) in izip!(self.cones, &self.sizes) {
            let (w, v) = (&self.points[cone.clone()], &mut v[cone.clone()]);
            let (first, inner) = (v[0], dot(&w[1..], &v[1..]));
            v[0] = w[0] * first + sign * inner;
            add_scaled(&mut v[1..], sign * first + inner / (1.0 + w[0]), &w[1..]);
            let size = if sign > 0.0 { size } else { size.recip() };
            v.iter_mut().for_each(|entry| *entry *= size);
        }
        v
    }
}

/// The longest step along `change` that keeps `v` in the cones.
fn room(cones: &[Range<usize>], v: &[f64], change: &[f64]) -> f64 {
    let inverse = |cone: &Range<usize>| {
        let (v, d) = (&v[cone.clone()], &change[cone.clone()]);
        let (a, b, c) = (
            determinant(d),
            v[0] * d[0] - dot(&v[1..], &d[1..]),
            determinant(v),
        );
        ((b * b - a * c).max(0.0).sqrt() - b) / c
    };
    cones.iter().map(inverse).fold(0.0, f64::max).recip()
}

/// λ \ (centring · e − p ∘ q) − λ, in the cones' Jordan algebra.
fn corrector(
    cones: &[Range<usize>],
    lambda: &[f64],
    centring: f64,
    p: &[f64],
    q: &[f64],
) -> Vec<f64> {
    let mut all = Vec::with_capacity(lambda.len());
    for cone in cones {
        let [l, p, q] = [lambda, p, q].map(|v| &v[cone.clone()]);
        let rest = izip!(&p[1..], &q[1..])
            .map(|(own, other)| -own * q[0] - other * p[0])
            .collect_vec();
        let first = (l[0] * (centring - dot(p, q)) - dot(&l[1..], &rest)) / determinant(l);
        all.push(first - l[0]);
        all.extend(izip!(rest, &l[1..]).map(|(rest, own)| (rest - first * own) / l[0] - own));
    }
    all
}

fn plus(mut v: Vec<f64>, factor: f64, other: &[f64]) -> Vec<f64> {
    add_scaled(&mut v, factor, other);
    v
}

/// `None` unless an optimum was reached.
pub fn solve(conic: &Conic) -> Option<Outcome> {
    let rows = conic
        .half_spaces
        .iter()
        .chain(conic.cones.iter().flatten())
        .collect_vec();
    let mut is_used = conic
        .objective
        .iter()
        .map(|cost| *cost != 0.0)
        .collect_vec();
    rows.iter()
        .flat_map(|row| &row.terms)
        .for_each(|&(variable, _)| is_used[variable] = true);
    let used = is_used.iter().positions(|is_used| *is_used).collect_vec();
    let mut a = Matrix::zeros(rows.len(), is_used.len());
    for (at, row) in rows.iter().enumerate() {
        row.terms
            .iter()
            .for_each(|&(variable, factor)| a[(at, variable)] += factor);
    }
    let (a, c) = (
        a.select_columns(&used),
        used.iter()
            .map(|&variable| conic.objective[variable])
            .collect_vec(),
    );
    let h = rows.iter().map(|row| row.constant).collect_vec();
    let lengths = conic
        .half_spaces
        .iter()
        .map(|_| 1)
        .chain(conic.cones.iter().map(Vec::len));
    let cones = lengths
        .scan(0, |end, length| {
            Some(std::mem::replace(end, *end + length)..*end)
        })
        .collect_vec();
    let (flat, round) = cones.split_at(conic.half_spaces.len());
    // −AᵀJA, which is the part of a cone's AᵀW⁻²A that stays as it is.
    let steady = |cone: &Range<usize>| {
        let rows = a.select_rows(cone.clone()).transposed();
        let signs = cone
            .clone()
            .map(|at| if at == cone.start { -1.0 } else { 1.0 });
        rows.to_weighted(&signs.collect_vec()).cross(&rows)
    };
    let steady = round.iter().map(steady).collect_vec();

    let (mut x, mut s, mut z) = (vec![0.0; c.len()], h.clone(), vec![0.0; h.len()]);
    for cone in &cones {
        s[cone.start] = s[cone.start].max(1.0 + norm(&s[cone.start + 1..cone.end]));
        z[cone.start] = s[cone.start].recip();
    }
    for _ in 0..MOST_STEPS {
        let (dual, primal) = (
            plus(c.clone(), -1.0, &a.combine(&z)),
            plus(plus(a.apply(&x), 1.0, &h), -1.0, &s),
        );
        let (gap, value) = (dot(&s, &z), dot(&c, &x));
        (norm(&x) + norm(&z) < FAR).then_some(())?;
        if norm(&dual)
            .max(norm(&primal) / (1.0 + norm(&h)))
            .max(gap / (1.0 + value.abs()))
            < TOLERANCE
        {
            let mut point = vec![0.0; is_used.len()];
            izip!(&used, &x).for_each(|(&variable, &value)| point[variable] = value);
            let prices = cones.iter().map(|cone| z[cone.start]).collect();
            return Some(Outcome::Solved {
                point,
                gap: gap + dot(&dual, &x).abs() + dot(&primal, &z).abs(),
                prices,
            });
        }

        let scaling = Scaling::new(&cones, &s, &z);
        let mut turned = Matrix::empty(c.len()).reserved(cones.len());
        for (at, (cone, size)) in izip!(&cones, &scaling.sizes).enumerate() {
            let (mut row, factor) = (
                vec![0.0; c.len()],
                if at < flat.len() { 1.0 } else { 2_f64.sqrt() } / size,
            );
            for entry in cone.clone() {
                add_scaled(
                    &mut row,
                    if entry == cone.start { factor } else { -factor } * scaling.points[entry],
                    a.row(entry),
                );
            }
            turned.push(&row);
        }
        let parts = izip!(&steady, &scaling.sizes[flat.len()..]);
        let normal = parts.fold(turned.gram(), |sum, (steady, size)| {
            sum.plus(size.powi(-2), steady)
        });
        let solve = normal.solver()?;
        // The changes in x, s and z for which W·Δz + W⁻¹·Δs is `target`.
        let step = |target: Vec<f64>| {
            let known = scaling.apply(
                -1.0,
                plus(target, -1.0, &scaling.apply(-1.0, primal.clone())),
            );
            let weighed = |dx: &[f64]| scaling.apply(-1.0, scaling.apply(-1.0, a.apply(dx)));
            let mut dx = solve(plus(a.combine(&known), -1.0, &dual));
            // One round of refinement wins back the digits that the normal equations lose.
            let left = plus(
                a.combine(&plus(known.clone(), -1.0, &weighed(&dx))),
                -1.0,
                &dual,
            );
            add_scaled(&mut dx, 1.0, &solve(left));
            let (ds, dz) = (
                plus(a.apply(&dx), 1.0, &primal),
                plus(known, -1.0, &weighed(&dx)),
            );
            let reach = room(&cones, &s, &ds).min(room(&cones, &z, &dz));
            (dx, ds, dz, reach)
        };
        let lambda = scaling.apply(1.0, z.clone());
        let (_, ds, dz, reach) = step(lambda.iter().map(|entry| -entry).collect());
        let centring = (1.0 - reach.min(1.0)).powi(3) * gap / cones.len() as f64;
        let (dx, ds, dz, reach) = step(corrector(
            &cones,
            &lambda,
            centring,
            &scaling.apply(-1.0, ds),
            &scaling.apply(1.0, dz),
        ));
        for (values, change) in [(&mut x, dx), (&mut s, ds), (&mut z, dz)] {
            add_scaled(values, (STEP_SHARE * reach).min(1.0), &change);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::super::conic::Affine;
    use super::*;
    use crate::random::stream;

    #[test]
    fn random_programs_have_clarabels_optimum() {
        for seed in 0..40 {
            let (mut rng, size) = (stream(seed, "dense", &[]), 2 + seed as usize % 9);
            let mut row = |constant| Affine {
                constant,
                terms: (0..size)
                    .map(|at| (at, rng.random_range(-1.0..1.0)))
                    .collect(),
            };
            let ball = [Affine::constant(2.0)]
                .into_iter()
                .chain((0..size).map(Affine::variable));
            let conic = Conic {
                objective: row(0.0).terms.iter().map(|term| term.1).collect(),
                half_spaces: (0..seed % 12).map(|_| row(0.3)).collect(),
                cones: vec![ball.collect(), vec![row(1.5), row(0.2), row(-0.4)]],
            };
            let [ours, theirs] =
                [solve(&conic).unwrap(), conic.solve_by_clarabel()].map(|outcome| match outcome {
                    Outcome::Solved { point, .. } => dot(&conic.objective, &point),
                    other => panic!("{other:?}"),
                });
            assert!((ours - theirs).abs() < 1e-6, "{seed}: {ours} and {theirs}");
        }
    }

    #[test]
    fn a_program_with_no_optimum_is_left_alone() {
        let at_least = |least: f64, sign: f64| Affine {
            constant: -least,
            terms: vec![(0, sign)],
        };
        for half_spaces in [
            vec![at_least(0.0, 1.0)],
            vec![at_least(1.0, 1.0), at_least(0.0, -1.0)],
        ] {
            assert!(
                solve(&Conic {
                    objective: vec![-1.0],
                    half_spaces,
                    cones: Vec::new()
                })
                .is_none()
            );
        }
    }
}
