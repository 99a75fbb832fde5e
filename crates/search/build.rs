//! Provides libtorch and torch-sys's C++ shim, both cached per user, and links them with an rpath.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::UNIX_EPOCH;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const CONDA_PINS: &str = include_str!("libtorch/conda-linux-64.txt");
const WHEEL_PINS: &str = include_str!("libtorch/pypi-linux-64.txt");
const TORCH_SYS: &str = "torch-sys-0.26.0";
const REMEDY: &str = "causal-bounds needs a C++ compiler (g++) and libtorch 2.13. On x86-64 Linux, install \
    micromamba, or python3 with pip, and the build fetches libtorch itself. Elsewhere, unpack libtorch 2.13 \
    from pytorch.org and set LIBTORCH to its folder.";

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}\n\n{REMEDY}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<()> {
    let home = env::home_dir().ok_or("no home folder: set HOME")?;
    let cache = setting("CAUSAL_BOUNDS_NATIVE_DIR")
        .unwrap_or_else(|| home.join(".local/share/causal-bounds"));
    fs::create_dir_all(&cache)?;
    let lock = fs::File::create(cache.join(".lock"))?;
    lock.lock()?;

    let torch = match setting("LIBTORCH") {
        Some(folder) => folder,
        None => provide_libtorch(&cache)?,
    };
    if !torch.join("include/torch/csrc/api/include").is_dir() {
        return Err(format!("{} holds no libtorch headers", torch.display()).into());
    }
    let shim = cache.join(format!("shim-{}", key((TORCH_SYS, &torch))));
    fill_once(&shim, || compile_shim(&home, &torch, &shim))?;
    link(&torch.join("lib"), &shim);
    Ok(())
}

fn setting(name: &str) -> Option<PathBuf> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var_os(name).map(PathBuf::from)
}

fn key(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

fn is_filled(folder: &Path) -> bool {
    folder.join(".complete").exists()
}

/// Fills a cache folder unless an earlier build finished doing so.
fn fill_once(folder: &Path, fill: impl FnOnce() -> Result<()>) -> Result<()> {
    if !is_filled(folder) {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fill()?;
        // Backdated, or cargo would take the new marker for a change and build again.
        fs::File::create(folder.join(".complete"))?.set_modified(UNIX_EPOCH)?;
    }
    // A rebuild must notice when the user empties the cache.
    println!("cargo:rerun-if-changed={}/.complete", folder.display());
    Ok(())
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{program} could not install libtorch ({status})").into()),
        Err(error) => Err(format!("{program} did not start: {error}").into()),
    }
}

fn provide_libtorch(cache: &Path) -> Result<PathBuf> {
    let target = env::var("TARGET")?;
    if target != "x86_64-unknown-linux-gnu" {
        return Err(format!("no libtorch is pinned for {target}").into());
    }
    let conda = cache.join(format!("conda-{}", key(CONDA_PINS)));
    let wheels = cache.join(format!("pypi-{}", key(WHEEL_PINS)));
    let has_micromamba = || Command::new("micromamba").arg("--version").output().is_ok();
    if is_filled(&conda) || (!is_filled(&wheels) && has_micromamba()) {
        fill_once(&conda, || install_from_conda(cache, &conda))?;
        Ok(conda)
    } else {
        fill_once(&wheels, || install_from_wheels(&wheels))?;
        Ok(wheels.join("torch"))
    }
}

fn install_from_conda(cache: &Path, prefix: &Path) -> Result<()> {
    let pins: Vec<(&str, &str)> = CONDA_PINS
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(' '))
        .collect();
    run(Command::new("micromamba")
        .args(["create", "-y", "-q", "--no-deps", "--override-channels"])
        .args(["-c", "conda-forge", "-r"])
        .arg(cache.join("mamba"))
        .arg("-p")
        .arg(prefix)
        .args(pins.iter().map(|(package, _)| package)))?;
    // micromamba checks each download against the checksum that it records here.
    for (package, checksum) in pins {
        let record = format!("conda-meta/{}.json", package.replace('=', "-"));
        if !fs::read_to_string(prefix.join(record))?.contains(checksum) {
            return Err(format!("{package} does not have the pinned checksum {checksum}").into());
        }
    }
    Ok(())
}

fn install_from_wheels(folder: &Path) -> Result<()> {
    run(Command::new("python3")
        .args(["-m", "pip", "install", "-q", "--no-deps", "--no-compile"])
        .args(["--require-hashes", "-r", "libtorch/pypi-linux-64.txt"])
        // Naming the wheel's own tags gets the pinned files under any Python.
        .args(["--only-binary", ":all:", "--python-version", "3.11"])
        .arg("--target")
        .arg(folder))
}

fn compile_shim(home: &Path, torch: &Path, folder: &Path) -> Result<()> {
    let cargo_home = env::var_os("CARGO_HOME").map_or(home.join(".cargo"), PathBuf::from);
    let in_registry = || {
        let registries = fs::read_dir(cargo_home.join("registry/src")).ok()?;
        let mut candidates = registries.flatten().map(|r| r.path().join(TORCH_SYS));
        candidates.find(|path| path.exists())
    };
    let sources = setting("TORCH_SYS_SRC")
        .or_else(in_registry)
        .ok_or("the sources of torch-sys were not found: set TORCH_SYS_SRC to that crate's folder")?
        .join("libtch");
    fs::create_dir_all(folder)?;
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(1)
        .debug(false)
        .warnings(false)
        .cargo_metadata(false)
        .out_dir(folder)
        .include(torch.join("include"))
        .include(torch.join("include/torch/csrc/api/include"))
        .define("_GLIBCXX_USE_CXX11_ABI", "1")
        .define("GLOG_USE_GLOG_EXPORT", None)
        .file(sources.join("torch_api.cpp"))
        .file(sources.join("torch_api_generated.cpp"))
        .try_compile("tch")?;
    Ok(())
}

fn link(libraries: &Path, shim: &Path) {
    println!("cargo:rustc-link-search=native={}", shim.display());
    println!("cargo:rustc-link-search=native={}", libraries.display());
    println!("cargo:rustc-link-lib=static:+whole-archive=tch");
    for name in ["torch_cpu", "c10", "stdc++"] {
        println!("cargo:rustc-link-lib={name}");
    }
    let mut arguments = vec![format!("-Wl,-rpath,{}", libraries.display())];
    if setting("CAUSAL_BOUNDS_CUDA").is_some() {
        // Nothing names it by symbol, so --as-needed would drop it silently.
        arguments.push("-Wl,--no-as-needed,-ltorch_cuda,--as-needed".into());
    }
    for argument in &arguments {
        println!("cargo:rustc-link-arg={argument}");
    }
    // For the build script of a crate that makes a binary.
    println!("cargo:link_args={}", arguments.join("\t"));
}
