//! Networks, splines, flows and the Lagrangian against finite differences and closed forms.

use causal_bounds_core::algebra::matrix::Matrix;
use causal_bounds_core::control::Control;
use causal_bounds_core::random::stream;
use causal_bounds_core::regression::first_stage::Flow as _;
use causal_bounds_core::spec::{Assignment, Range, Status};
use causal_bounds_search::learning::{
    Adam, Flow, Lagrangian, Mlp, Penalty, Run, Side, Stack, merge_restarts, numbers, spline,
    sum_over,
};
use causal_bounds_search::runtime;
use causal_bounds_search::tensors::Tensors;
use rand::RngExt;
use rand_distr::StandardNormal;
use tch::{Device, Kind, Tensor};

pub fn normals(shape: &[i64], seed: u64) -> Tensor {
    runtime::enter_thread();
    let mut rng = stream(seed, "test", &[]);
    let draws = (0..shape.iter().product()).map(|_| rng.sample(StandardNormal));
    Tensor::from_slice(&draws.collect::<Vec<f64>>()).view(shape)
}

pub fn worst(difference: Tensor) -> f64 {
    difference.abs().max().double_value(&[])
}

fn stack(problems: usize, sizes: &[usize]) -> Stack {
    let network = |problem| Mlp::random(sizes, &mut stream(1, "test", &[problem]));
    let networks: Vec<Mlp> = (0..problems).map(network).collect();
    Stack::new(&networks, Kind::Double, Device::Cpu)
}

#[test]
fn gradients_through_network_spline_and_lagrangian_match_finite_differences() {
    let stack = stack(2, &[2, 4, spline::PARAMETERS]);
    let (context, values) = (normals(&[2, 2, 9], 1), normals(&[2, 1, 9], 2) * 2.0);
    let mut lagrangian = Lagrangian::new(Penalty {
        first: 2.0,
        growth: 3.0,
        most: 10.0,
    });
    lagrangian.update(&normals(&[2, 9], 3));
    let loss = || {
        let (images, log_slopes) = spline::forward(&values, &stack.apply(&context));
        lagrangian.cost(&images.squeeze_dim(1)).sum(None) + log_slopes.sum(None)
    };
    let gradient = numbers(&Adam::new([&stack]).gradient(&loss()));
    for (index, exact) in gradient.iter().enumerate() {
        let mut weight = stack.weights().view([-1]).get(index as i64);
        let mut moved = |by: f64| {
            weight += by;
            loss().double_value(&[])
        };
        let slope = (moved(1e-6) - moved(-2e-6)) / 2e-6;
        moved(1e-6);
        assert!((slope - exact).abs() < 1e-5 * (1.0 + exact.abs()));
    }
}

#[test]
fn the_spline_has_an_exact_inverse_and_the_log_slope_of_finite_differences() {
    let parameters = normals(&[3, spline::PARAMETERS as i64, 500], 4);
    let values = normals(&[3, 1, 500], 5) * 3.0;
    let (images, log_slopes) = spline::forward(&values, &parameters);
    assert!(worst(spline::inverse(&images, &parameters) - &values) < 1e-8);
    let at = |by: f64| spline::forward(&(&values + by), &parameters).0;
    assert!(worst(((at(1e-7) - at(-1e-7)) / 2e-7).log() - log_slopes) < 1e-4);
    assert!(worst(spline::forward(&values, &parameters.zeros_like()).0 - &values) < 1e-12);
}

fn flow(values: &Matrix, context: &Matrix) -> Flow {
    let rows = values.row(0).len();
    let shares = vec![1.0 / rows as f64; rows];
    Flow::fit(2.0, values, context, &shares, 0, &Control::default()).unwrap()
}

#[test]
fn a_flow_recovers_skewed_dependent_noise_and_inverts_exactly() {
    let (context, noise) = (normals(&[1, 6000], 6), normals(&[2, 6000], 7));
    let skewed = ((noise.get(0) * 0.5).exp() - 1.1) * (context.get(0).tanh() * 0.8 + 1.6);
    let values = Tensor::stack(&[&skewed, &(skewed.sin() + noise.get(1) * 0.6)], 0);
    let (values, context) = (Matrix::from_tensor(&values), Matrix::from_tensor(&context));
    let flow = flow(&values, &context);
    let found = flow.noise(&values, &context);
    let error = (found.tensor() - noise).square().mean(None).sqrt();
    assert!(error.double_value(&[]) < 0.15, "{error}");
    assert!(worst(flow.values(&found, &context).tensor() - values.tensor()) < 1e-8);
}

#[test]
fn a_flow_that_is_known_to_be_needed_removes_a_slight_skew() {
    let left_over = |seed: u64| {
        let (context, noise) = (
            normals(&[1, 5000], 2 * seed),
            normals(&[1, 5000], 2 * seed + 1),
        );
        let values = &noise + context.tanh() * ((noise.square() + 1.0).sqrt() - 1.355) * 0.3;
        let (values, context) = (Matrix::from_tensor(&values), Matrix::from_tensor(&context));
        let flow = Flow::fit(
            0.0,
            &values,
            &context,
            &[2e-4; 5000],
            seed,
            &Control::default(),
        );
        let found = flow.unwrap().noise(&values, &context);
        let skew = |values: &Matrix| {
            let by_context = (values.tensor().pow_tensor_scalar(3) - values.tensor() * 3.0)
                * context.tensor().tanh();
            by_context.mean(None).double_value(&[]).abs()
        };
        skew(&found) / skew(&values)
    };
    let shares: Vec<f64> = (10..18).map(left_over).collect();
    assert!(shares.iter().sum::<f64>() / 8.0 < 0.7, "{shares:?}");
}

#[test]
fn a_flow_leaves_normal_noise_alone_with_or_without_a_context() {
    let values = Matrix::from_tensor(&normals(&[2, 3000], 8));
    for variables in [0, 2] {
        let context = Matrix::from_tensor(&normals(&[variables, 3000], 9));
        assert!(flow(&values, &context).is_identity());
    }
}

#[test]
fn the_lagrangian_finds_the_lowest_point_of_a_disc() {
    let (stack, input) = (stack(3, &[1, 2]), normals(&[1, 1], 10));
    let mut adam = Adam::new([&stack]);
    let mut lagrangian = Lagrangian::new(Penalty {
        first: 1.0,
        growth: 1.0,
        most: 1.0,
    });
    let point = || stack.apply(&input).squeeze_dim(2);
    let excess = || sum_over(&point().square(), 1).unsqueeze(1) - 2.0;
    for round in 0..20 {
        for _ in 0..60 {
            let loss = sum_over(&point(), 1) + lagrangian.cost(&excess());
            adam.step(&loss, 0.05 * 0.85_f64.powi(round));
        }
        lagrangian.update(&excess());
    }
    assert!(worst(point() + 1.0) < 0.01);
}

#[test]
fn only_feasible_runs_count_and_lower_never_exceeds_upper() {
    let run = |side, value, gap| Run {
        side,
        value,
        gap,
        late_movement: 0.0,
    };
    let mut runs = vec![
        run(Side::Lower, -9.0, 0.1),
        run(Side::Lower, f64::NAN, 0.0),
        run(Side::Lower, 2.0, 0.0),
        run(Side::Upper, 9.0, 0.3),
    ];
    let effect = merge_restarts(Assignment::new(), &runs);
    assert_eq!((effect.status, effect.bounds), (Status::Unconverged, None));
    assert_eq!(effect.search.unwrap().constraint_gap, 0.3);
    runs.push(run(Side::Upper, 1.0, -0.1));
    let effect = merge_restarts(Assignment::new(), &runs);
    assert_eq!(effect.status, Status::Attained);
    assert_eq!(effect.bounds, Some(Range::new(1.0, 2.0)));
}
