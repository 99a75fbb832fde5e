//! Lets the binaries find libtorch with no environment. A library's rpath does not pass to its dependents.

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    if let Ok(arguments) = std::env::var("DEP_CAUSAL_BOUNDS_TORCH_LINK_ARGS") {
        for argument in arguments.split('\t') {
            println!("cargo:rustc-link-arg={argument}");
        }
    }
}
