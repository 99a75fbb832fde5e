//! A monotone map of the line with a closed-form inverse: a shift and scale, then the
//! rational-quadratic spline of Durkan, Bekasov, Murray and Papamakarios (2019).
//!
//! Values are `[problems, 1, points]` and parameters `[problems, PARAMETERS, points]`, so each
//! point has its own map. Parameters of zero give the identity.

use tch::{Kind, Tensor};

const BINS: i64 = 8;
/// The spline is the identity outside ± this.
const REACH: f64 = 4.0;
/// The least share of the whole that a bin takes, which keeps both directions well conditioned.
const LEAST_BIN: f64 = 0.005;
/// Logarithms of the scale and of the slopes at the knots stay within ± this.
const MOST_LOG: f64 = 4.0;

/// Shift, log scale, the bins' widths and heights, and log slopes at the inner knots.
pub const PARAMETERS: usize = 3 * BINS as usize + 1;

struct Map {
    shift: Tensor,
    log_scale: Tensor,
    /// Knots before and after the spline, and the log slope at each.
    inputs: Tensor,
    outputs: Tensor,
    log_slopes: Tensor,
}

/// The piece of the spline in which each point falls.
struct Bin {
    left: Tensor,
    width: Tensor,
    bottom: Tensor,
    height: Tensor,
    mean_slope: Tensor,
    left_slope: Tensor,
    /// The two end slopes less twice the mean slope; zero for a straight piece.
    bend: Tensor,
}

impl Map {
    fn new(parameters: &Tensor) -> Self {
        let parts = parameters.split_with_sizes([1, 1, BINS, BINS, BINS - 1], 1);
        let limited = |log: &Tensor| (log / MOST_LOG).tanh() * MOST_LOG;
        let knots = |sizes: &Tensor| {
            let shares = sizes.softmax(1, None) * (1.0 - LEAST_BIN * BINS as f64) + LEAST_BIN;
            shares.cumsum(1, None).constant_pad_nd([0, 0, 1, 0]) * (2.0 * REACH) - REACH
        };
        Self {
            shift: parts[0].shallow_clone(),
            log_scale: limited(&parts[1]),
            inputs: knots(&parts[2]),
            outputs: knots(&parts[3]),
            log_slopes: limited(&parts[4]).constant_pad_nd([0, 0, 1, 1]),
        }
    }

    fn bin(&self, knots: &Tensor, values: &Tensor) -> Bin {
        let passed = values.ge_tensor(&knots.narrow(1, 1, BINS - 1));
        let index = passed.sum_dim_intlist(1, true, Kind::Int64);
        let both = Tensor::cat(&[&index, &(&index + 1)], 1);
        let ends = |table: &Tensor| {
            let pair = table.gather(1, &both, false).split(1, 1);
            (pair[0].shallow_clone(), pair[1].shallow_clone())
        };
        let ((left, right), (bottom, top)) = (ends(&self.inputs), ends(&self.outputs));
        let (left_slope, right_slope) = ends(&self.log_slopes.exp());
        let (width, height) = (right - &left, top - &bottom);
        let mean_slope = &height / &width;
        Bin {
            bend: &left_slope + right_slope - &mean_slope * 2.0,
            left,
            width,
            bottom,
            height,
            mean_slope,
            left_slope,
        }
    }
}

/// The image of `values`, and the logarithm of the map's slope at each.
pub fn forward(values: &Tensor, parameters: &Tensor) -> (Tensor, Tensor) {
    let map = Map::new(parameters);
    let scaled = (values - &map.shift) / map.log_scale.exp();
    let inside = scaled.clamp(-REACH, REACH);
    let bin = map.bin(&map.inputs, &inside);
    let along = (&inside - bin.left) / bin.width;
    let squared = along.square();
    let between = &along - &squared;
    let denominator = &bin.mean_slope + &bin.bend * &between;
    let rise = (&bin.mean_slope * &squared + &bin.left_slope * between) / &denominator;
    let tilt = (&bin.mean_slope - &bin.left_slope) * along * 2.0;
    let slope =
        (bin.mean_slope / denominator).square() * (bin.left_slope + tilt + bin.bend * squared);
    (
        bin.bottom + bin.height * rise + (scaled - inside),
        slope.log() - map.log_scale,
    )
}

/// The values whose image is `images`.
pub fn inverse(images: &Tensor, parameters: &Tensor) -> Tensor {
    let map = Map::new(parameters);
    let inside = images.clamp(-REACH, REACH);
    let bin = map.bin(&map.outputs, &inside);
    let rise = (&inside - bin.bottom) / bin.height;
    // The root of a·along² + b·along = c, in the form that is stable when a is near zero.
    let b = bin.left_slope - &rise * bin.bend;
    let (a, c) = (&bin.mean_slope - &b, bin.mean_slope * rise);
    let along = &c * 2.0 / (&b + (b.square() + a * &c * 4.0).clamp_min(1e-12).sqrt());
    (bin.left + bin.width * along + (images - inside)) * map.log_scale.exp() + map.shift
}
