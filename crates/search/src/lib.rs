//! The `neural` and `generative` methods, and flows: everything that needs libtorch.

mod generative;
mod neural;

#[doc(hidden)]
pub mod learning;
#[doc(hidden)]
pub mod runtime;
#[doc(hidden)]
pub mod tensors;

use causal_bounds_core::methods::Libtorch;

/// What a plan needs to offer these methods.
pub static LIBTORCH: Libtorch = Libtorch {
    neural: neural::accept,
    generative: generative::accept,
    fit_flow: |std_errors, values, context, weights, seed, control| {
        let flow = learning::Flow::fit(std_errors, values, context, weights, seed, control)?;
        Ok(Box::new(flow))
    },
    enter_thread: runtime::enter_thread,
    check_device: |device| runtime::torch_device(device).map(drop),
};
