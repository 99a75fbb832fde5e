//! The nearest point of a polyhedron, by the dual active-set method of Goldfarb and Idnani (1983).
//!
//! It starts from any guess at the half-spaces that bind, and takes the others one by one as they are found violated.

use itertools::izip;

use crate::algebra::matrix::{add_scaled, dot, norm};

/// A normal is in the span of the active ones if they leave less than this share of its length.
const DEPENDENT: f64 = 1e-11;

/// `normal · point ≤ limit`, under the caller's number for it.
pub struct HalfSpace {
    pub id: usize,
    pub normal: Vec<f64>,
    pub limit: f64,
}

pub struct Projection {
    pub point: Vec<f64>,
    /// The half-spaces that bind, and their multipliers.
    pub active: Vec<usize>,
    pub prices: Vec<f64>,
    limits: Vec<f64>,
    /// The active normals are `lower` times the orthonormal `axes`.
    lower: Vec<Vec<f64>>,
    axes: Vec<Vec<f64>>,
}

impl Projection {
    /// Of `from`, on as many of the guessed half-spaces as bind.
    pub fn new(from: Vec<f64>, guesses: impl Iterator<Item = HalfSpace>) -> Self {
        let mut own = Self {
            point: from,
            active: Vec::new(),
            prices: Vec::new(),
            limits: Vec::new(),
            lower: Vec::new(),
            axes: Vec::new(),
        };
        for guess in guesses {
            let (along, rest) = own.split(guess.normal.clone());
            if norm(&rest) > DEPENDENT * norm(&guess.normal) {
                own.push(&guess, along, rest, 0.0);
            }
        }
        loop {
            let mut on_faces = Vec::with_capacity(own.active.len());
            for (row, limit) in izip!(&own.lower, &own.limits) {
                on_faces.push((limit - dot(row, &on_faces)) / row[on_faces.len()]);
            }
            let beyond: Vec<f64> = izip!(&own.axes, on_faces)
                .map(|(axis, on_face)| dot(axis, &own.point) - on_face)
                .collect();
            own.prices = own.in_normals(beyond.clone());
            let cheapest =
                (0..beyond.len()).min_by(|&a, &b| own.prices[a].total_cmp(&own.prices[b]));
            match cheapest.filter(|&place| own.prices[place] < 0.0) {
                Some(place) => own.remove(place),
                None => {
                    izip!(&own.axes, beyond)
                        .for_each(|(axis, by)| add_scaled(&mut own.point, -by, axis));
                    return own;
                }
            }
        }
    }

    /// Moves the point into a half-space that it violates. `None` if that and the active ones have no point in common.
    pub fn admit(&mut self, half_space: &HalfSpace) -> Option<()> {
        let mut price = 0.0;
        loop {
            let (along, rest) = self.split(half_space.normal.clone());
            let (length, falls) = (norm(&rest), self.in_normals(along.clone()));
            let is_new = length > DEPENDENT * norm(&half_space.normal);
            let excess = dot(&half_space.normal, &self.point) - half_space.limit;
            let full = if is_new {
                excess / (length * length)
            } else {
                f64::INFINITY
            };
            // The first active half-space whose price falls to zero on the way.
            let blocking = izip!(0.., &self.prices, &falls)
                .filter(|(.., fall)| **fall > 0.0)
                .map(|(place, price, fall)| (place, price / fall))
                .filter(|(_, step)| *step < full)
                .min_by(|a, b| a.1.total_cmp(&b.1));
            let step = blocking.map_or(full, |(_, step)| step);
            step.is_finite().then_some(())?;
            if is_new {
                add_scaled(&mut self.point, -step, &rest);
            }
            add_scaled(&mut self.prices, -step, &falls);
            price += step;
            match blocking {
                Some((place, _)) => self.remove(place),
                None => {
                    self.push(half_space, along, rest, price);
                    return Some(());
                }
            }
        }
    }

    /// A vector's coordinates on the active normals' span, and what is left of it.
    pub fn split(&self, mut rest: Vec<f64>) -> (Vec<f64>, Vec<f64>) {
        let mut along = vec![0.0; self.axes.len()];
        // Twice is enough for Gram-Schmidt to reach full precision (Kahan and Parlett).
        for _ in 0..2 {
            for (along, axis) in izip!(&mut along, &self.axes) {
                let part = dot(axis, &rest);
                add_scaled(&mut rest, -part, axis);
                *along += part;
            }
        }
        (along, rest)
    }

    /// From coordinates on the axes to factors on the active normals.
    fn in_normals(&self, mut along: Vec<f64>) -> Vec<f64> {
        for (place, row) in self.lower.iter().enumerate().rev() {
            let factor = along[place] / row[place];
            add_scaled(&mut along[..place], -factor, row);
            along[place] = factor;
        }
        along
    }

    fn push(
        &mut self,
        half_space: &HalfSpace,
        mut along: Vec<f64>,
        mut rest: Vec<f64>,
        price: f64,
    ) {
        let length = norm(&rest);
        rest.iter_mut().for_each(|entry| *entry *= length.recip());
        along.push(length);
        self.lower.push(along);
        self.axes.push(rest);
        self.active.push(half_space.id);
        self.limits.push(half_space.limit);
        self.prices.push(price);
    }

    /// Givens rotations make the later rows triangular again.
    fn remove(&mut self, place: usize) {
        self.active.remove(place);
        self.limits.remove(place);
        self.prices.remove(place);
        self.lower.remove(place);
        for at in place..self.lower.len() {
            let (a, b) = (self.lower[at][at], self.lower[at][at + 1]);
            let (cosine, sine) = (a / a.hypot(b), b / a.hypot(b));
            let turned = |a: f64, b: f64| (cosine * a + sine * b, cosine * b - sine * a);
            for row in &mut self.lower[at..] {
                (row[at], row[at + 1]) = turned(row[at], row[at + 1]);
            }
            self.lower[at].pop();
            let (before, after) = self.axes.split_at_mut(at + 1);
            izip!(&mut before[at], &mut after[0]).for_each(|(a, b)| (*a, *b) = turned(*a, *b));
        }
        self.axes.pop();
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::stream;

    /// The conditions of Karush, Kuhn and Tucker single out the nearest point.
    #[test]
    fn any_guess_leads_to_the_nearest_point() {
        for seed in 0..60 {
            let (mut rng, size) = (stream(seed, "projection", &[]), 1 + seed as usize % 6);
            let mut vector = |scale: f64| {
                (0..size)
                    .map(|_| rng.random_range(-scale..scale))
                    .collect::<Vec<f64>>()
            };
            let (from, mut normals) = (
                vector(5.0),
                (0..11).map(|_| vector(1.0)).collect::<Vec<_>>(),
            );
            normals.push(normals[0].clone());
            let half_space = |id: usize| HalfSpace {
                id,
                normal: normals[id].clone(),
                limit: 0.3,
            };
            let mut found = Projection::new(from.clone(), (0..seed as usize % 13).map(half_space));
            while let Some(id) = normals
                .iter()
                .position(|normal| dot(normal, &found.point) > 0.3 + 1e-10)
            {
                found.admit(&half_space(id)).unwrap();
            }
            let mut back = found.point.clone();
            for (&id, &price) in izip!(&found.active, &found.prices) {
                assert!(price >= 0.0 && (dot(&normals[id], &found.point) - 0.3).abs() < 1e-10);
                add_scaled(&mut back, price, &normals[id]);
            }
            assert!(izip!(back, &from).all(|(back, from)| (back - from).abs() < 1e-9));
        }
    }

    #[test]
    fn half_spaces_with_nothing_in_common_are_found_out() {
        let at_least_one = |id, sign: f64| HalfSpace {
            id,
            normal: vec![-sign],
            limit: -1.0,
        };
        let mut found = Projection::new(vec![0.0], [at_least_one(0, 1.0)].into_iter());
        assert_eq!(found.point, [1.0]);
        assert!(found.admit(&at_least_one(1, -1.0)).is_none());
    }
}
