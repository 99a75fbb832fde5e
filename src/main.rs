fn main() -> std::process::ExitCode {
    causal_bounds::cli::main()
}
