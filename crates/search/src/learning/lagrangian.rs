//! The augmented Lagrangian for inequalities (Nocedal and Wright 2006, section 17.4).

use tch::Tensor;

use super::sum_over;

/// The weight of squared violations: it starts at `first` and grows each round, up to `most`.
#[derive(Debug, Clone, Copy)]
pub struct Penalty {
    pub first: f64,
    pub growth: f64,
    pub most: f64,
}

/// The multipliers of one group of constraints. An `excess` is `[problems, constraints]`, and is
/// at most 0 where a constraint holds.
#[derive(Debug)]
pub struct Lagrangian {
    schedule: Penalty,
    penalty: f64,
    /// Divided by the penalty. None before the first update, when all are zero.
    multipliers: Option<Tensor>,
}

impl Lagrangian {
    pub fn new(schedule: Penalty) -> Self {
        Self {
            schedule,
            penalty: schedule.first,
            multipliers: None,
        }
    }

    fn shifted(&self, excess: &Tensor) -> Tensor {
        match &self.multipliers {
            Some(multipliers) => (excess + multipliers).relu_(),
            None => excess.relu(),
        }
    }

    /// What each problem adds to the objective that it minimises, `[problems]`.
    pub fn cost(&self, excess: &Tensor) -> Tensor {
        let shifted = self.shifted(excess);
        sum_over(&(&shifted * &shifted), 1) * (self.penalty / 2.0)
    }

    /// The derivative of [`Lagrangian::cost`] in each excess.
    pub fn force(&self, excess: &Tensor) -> Tensor {
        self.shifted(&excess.detach()) * self.penalty
    }

    /// Ends a round: moves the multipliers, then raises the penalty.
    pub fn update(&mut self, excess: &Tensor) {
        let multipliers = self.force(excess);
        self.penalty = (self.penalty * self.schedule.growth).min(self.schedule.most);
        self.multipliers = Some(multipliers / self.penalty);
    }
}
