//! Outputs appear whole or not at all, and temporary files never outlive accc.

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use tempfile::TempDir;

use crate::failure::{Failure, Result};

/// Folders to remove if accc dies. Whoever holds the lock cannot be interrupted.
static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An interrupt waits until `work` has put its own temporary files away.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _held = temporaries();
    work()
}

/// For a process that is about to end: no output can be started afterwards.
pub fn remove_temporaries() {
    let folders = temporaries();
    for folder in folders.iter() {
        let _ = fs::remove_dir_all(folder);
    }
    std::mem::forget(folders);
}

/// A folder that is removed when it is dropped, and also on an interrupt or an internal error.
pub fn scratch_folder() -> Result<TempDir> {
    let parent = std::env::temp_dir();
    let cannot = Failure::cannot("make a folder in", &parent);
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP]).map_err(&cannot)?;
    // Past `ulimit -f` a write then fails, as on a full disk, instead of ending the process.
    signal_hook::flag::register(SIGXFSZ, Default::default()).map_err(&cannot)?;
    let folder = TempDir::with_prefix("accc-").map_err(|cause| cannot(cause.kind().into()))?;
    temporaries().push(folder.path().to_owned());
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            remove_temporaries();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(folder)
}

pub fn print(bytes: &[u8]) -> Result<()> {
    match std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with_mode(path, bytes, 0o666)
}

pub fn write_executable(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with_mode(path, bytes, 0o777)
}

fn write_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    if path == Path::new("-") {
        return print(bytes);
    }
    let cannot = Failure::cannot("write", path);
    // A device or a pipe, such as /dev/null, must not be replaced; nor a link, such as /dev/stdout.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file())
        || path.starts_with("/dev") && path.is_symlink()
    {
        return fs::write(path, bytes).map_err(cannot);
    }
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let _uninterrupted = temporaries();
    let created = tempfile::Builder::new()
        .prefix(".accc-")
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder);
    // The error of `tempfile` would name the temporary file.
    let mut file = created.map_err(|cause| cannot(cause.kind().into()))?;
    file.as_file_mut().write_all(bytes).map_err(&cannot)?;
    file.persist(path).map(drop).map_err(|failed| cannot(failed.error))
}

pub fn refuse_overwriting<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let identity = |path: &Path| {
        fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| (file.dev(), file.ino()))
    };
    let Some(existing) = identity(output) else { return Ok(()) };
    match inputs.into_iter().find(|input| identity(input) == Some(existing)) {
        Some(input) => {
            Err(Failure::Usage(format!("the output would overwrite the input `{}`", input.display())))
        }
        None => Ok(()),
    }
}
