//! The stacked solver against Algorithm 1 written plainly: one problem, every row in every step,
//! libtorch's own optimiser, and least squares for the first stage and the moments.

use causal_bounds_core::data::table::Values;
use causal_bounds_search::learning::numbers;
use serde_json::json;
use tch::nn::{self, OptimizerConfig};
use tch::{Device, Kind, Tensor};

use crate::learning::normals;
use crate::{assert_near, bounds, linear, run};

const ROWS: usize = 1000;
const TOLERANCE: f64 = 0.2;

/// One side of E[Y | do(X = 1)] under the sup-norm at every row, in the outcome's units.
fn plain_bound([z, x, y]: &[Tensor; 3], sign: f64) -> f64 {
    let regress = |target: &Tensor, on: &[&Tensor]| {
        let terms = Tensor::stack(&[&[&z.ones_like()], on].concat(), 1);
        terms.matmul(&terms.pinverse(1e-9).matmul(target))
    };
    let (centre, deviation) = (y.mean(None), y.std(false));
    let y = (y - &centre) / &deviation;
    let noise = (x - regress(x, &[z])).unsqueeze(1);
    let mean = regress(&y, &[z, x]);
    let second = mean.square() + (y - &mean).square().mean(None);

    let store = nn::VarStore::new(Device::Cpu);
    let weights = |name: &str, shape: [i64; 2], seed| {
        let values = (normals(&shape, seed) * 0.3).to_kind(Kind::Float);
        store.root().var_copy(name, &values)
    };
    let layers = [([1, 16], 1), ([16, 16], 2), ([16, 2], 3)].map(|(shape, seed)| {
        let bias = weights(&format!("b{seed}"), [1, shape[1]], seed + 10);
        (weights(&format!("w{seed}"), shape, seed), bias)
    });
    let evaluate = || {
        let layer =
            |index: usize, input: &Tensor| input.matmul(&layers[index].0) + &layers[index].1;
        let theta = layer(2, &layer(1, &layer(0, &noise).relu()).relu());
        let (intercept, slope) = (theta.select(1, 0), theta.select(1, 1));
        let fit = &intercept + &slope * x;
        let gaps = Tensor::cat(&[(&fit - &mean).abs(), fit.square() - &second], 0);
        ((intercept + slope).mean(None), gaps - TOLERANCE)
    };

    let mut adam = nn::Adam::default().build(&store, 0.01).unwrap();
    let (mut multipliers, mut penalty) = (evaluate().1.detach().zeros_like(), 10.0_f64);
    for round in 0..60 {
        adam.set_lr(0.01 * 0.95_f64.powi(round));
        for _ in 0..30 {
            let (value, excess) = evaluate();
            let cost = (&multipliers + excess * penalty).relu().square().mean(None) / penalty;
            adam.backward_step(&(value * sign + cost));
        }
        multipliers = (multipliers + evaluate().1.detach() * penalty).relu();
        penalty = (penalty * 2.0).min(500.0);
    }
    let (value, excess) = evaluate();
    assert!(numbers(&excess.max())[0] < 0.03, "{}", excess.max());
    numbers(&(value * deviation + centre))[0]
}

#[test]
fn the_stacked_solver_agrees_with_a_plain_one() {
    let table = linear(ROWS);
    let column = |index: usize| match &table.columns[index].values {
        Values::Numbers(numbers) => Tensor::from_slice(numbers).to_kind(Kind::Float),
        Values::Labels { .. } => unreachable!(),
    };
    let plain = |sign| plain_bound(&[0, 1, 2].map(column), sign);
    let stacked = run(
        &table,
        json!({"method": {"support_points": ROWS, "restarts": 2}}),
    );
    assert_near(bounds(&stacked, 0), (plain(1.0), plain(-1.0)), 0.06);
}

#[test]
fn a_problem_takes_the_same_steps_whatever_shares_its_stack() {
    let table = linear(ROWS);
    let first = |at| bounds(&run(&table, json!({"at": at, "method": {"rounds": 2}})), 0);
    let alone = first(json!([{"x": 1}]));
    assert_near(first(json!([{"x": 1}, {"x": -3}, {"x": 2}])), alone, 1e-3);
}
