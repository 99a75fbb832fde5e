/// The system's allocator hands large blocks back at once, and faulting them in again is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Milliseconds for which freed memory is kept. In the default's whole second, a large job leaves a tenth of its peak.
    if std::env::var_os("MIMALLOC_PURGE_DELAY").is_none() {
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 100);
    }
    causal_bounds::cli::main()
}
