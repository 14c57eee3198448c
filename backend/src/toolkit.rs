//! Finds the vendors' math libraries and the linker: those that come with accc, or else the system's.

use accc_ir::Error;
use std::env;
use std::path::{Path, PathBuf};

/// Where LLVM 22 was when accc was built.
pub const LLVM_PREFIX: &str = env!("ACCC_LLVM_PREFIX");

fn from_environment(names: &[&str]) -> impl Iterator<Item = PathBuf> {
    names.iter().filter_map(env::var_os).map(PathBuf::from)
}

/// For what accc keeps for this user.
pub fn data_folder() -> Option<PathBuf> {
    let all = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(all.or_else(|| Some(env::home_dir()?.join(".local/share")))?.join("accc"))
}

/// The folder above that of the running accc.
fn prefix() -> Option<PathBuf> {
    Some(env::current_exe().ok()?.ancestors().nth(2)?.to_owned())
}

/// A file or folder of this accc's installation, in `PREFIX/lib/accc`. The archive has all that a link needs there.
pub fn installed(name: &str) -> Option<PathBuf> {
    Some(prefix()?.join("lib/accc").join(name)).filter(|path| path.exists())
}

/// Where `make build` unpacks NVIDIA's files, where pip puts them for one user or for all, and where conda does.
fn own_cuda_folders() -> impl Iterator<Item = PathBuf> {
    const OF_PIP: &str = "nvidia/cuda_nvcc";
    let users = data_folder().into_iter().flat_map(|data| ["cuda", OF_PIP].map(|folder| data.join(folder)));
    users.chain(installed(OF_PIP)).chain(prefix())
}

/// NVIDIA's math library. `ACCC_CUDA_HOME`, if set, is the only place looked in.
pub fn libdevice() -> Result<PathBuf, Error> {
    let roots: Vec<PathBuf> = match env::var_os("ACCC_CUDA_HOME") {
        Some(root) => vec![root.into()],
        None => from_environment(&["CUDA_HOME", "CUDA_PATH"])
            .chain(own_cuda_folders())
            .chain(["/usr/local/cuda", "/usr/lib/cuda"].map(PathBuf::from))
            .collect(),
    };
    roots.iter().map(|root| root.join("nvvm/libdevice/libdevice.10.bc")).find(|file| file.is_file()).ok_or_else(|| {
        Error::new(
            "NVIDIA code needs nvvm/libdevice/libdevice.10.bc, which was not found: set CUDA_HOME to a CUDA toolkit, or \
             run `python3 -m pip install --target \"${XDG_DATA_HOME:-$HOME/.local/share}/accc\" nvidia-cuda-nvcc-cu12==12.9.86`",
        )
    })
}

/// The folder of AMD's device libraries, `ocml.bc` among them.
pub fn amd_device_libraries() -> Result<PathBuf, Error> {
    const BITCODE: &str = "amdgcn/bitcode";
    let multiarch = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    from_environment(&["ROCM_PATH"])
        .map(|root| root.join(BITCODE))
        .chain(installed(BITCODE))
        .chain(["/opt/rocm", &multiarch].map(|root| Path::new(root).join(BITCODE)))
        .find(|folder| folder.join("ocml.bc").is_file())
        .ok_or_else(|| {
            Error::new(
                "AMD code needs amdgcn/bitcode/ocml.bc, which was not found: run `apt-get install rocm-device-libs`, \
                 or set ROCM_PATH",
            )
        })
}

pub fn lld() -> Result<PathBuf, Error> {
    let path = installed("bin/ld.lld").unwrap_or_else(|| Path::new(LLVM_PREFIX).join("bin/ld.lld"));
    if path.is_file() {
        Ok(path)
    } else {
        Err(Error::new(format!("{} was not found: run `apt-get install lld-22`", path.display())))
    }
}
