//! libtorch's per-thread and per-process state.

use std::sync::Once;

use causal_bounds_core::control::Device;
use causal_bounds_core::{Result, refuse, threads};

/// Readies the calling thread and the helpers. Parallelism comes from tasks, so OpenMP threads would
/// only compete.
pub fn enter_thread() {
    static HELPERS: Once = Once::new();
    HELPERS.call_once(|| threads::on_each_helper(|| tch::set_num_threads(1)));
    tch::set_num_threads(1);
}

/// libtorch's name for a device, or an error when this machine or build lacks it.
pub fn torch_device(device: Device) -> Result<tch::Device> {
    match device {
        Device::Cpu => Ok(tch::Device::Cpu),
        Device::Cuda if tch::Cuda::is_available() => Ok(tch::Device::Cuda(0)),
        Device::Cuda => refuse!(
            "--device",
            "no CUDA device is available; it needs an NVIDIA GPU and a build made with LIBTORCH set to a CUDA libtorch and CAUSAL_BOUNDS_CUDA=1"
        ),
    }
}
