//! Keeps the objects that links generate, by all that they were made from. Without a usable folder they are made anew.

use accc_ir::Error;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Once};
use std::time::{Duration, SystemTime};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::toolkit;

/// An entry that no link has used for so long is removed.
const LIFETIME: Duration = Duration::from_secs(14 * 24 * 3600);

fn folder() -> Option<PathBuf> {
    let all = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    Some(all.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("accc"))
}

/// What shapes code besides its input: this accc, the vendors' libraries, glibc, and the processor that `native` means.
static TOOLS: LazyLock<String> = LazyLock::new(|| {
    let amd = toolkit::amd_device_libraries().map(|folder| folder.join("ocml.bc"));
    let files = [std::env::current_exe().ok(), toolkit::libdevice().ok(), amd.ok()];
    let stamps = files.map(|file| fs::metadata(file?).ok().map(|it| (it.len(), it.modified().ok())));
    format!("{stamps:?} {:?} {}", accc_ir::glibc_version(), accc_ir::Machine::native())
});

pub(crate) fn or_make(
    inputs: &[&[u8]],
    make: impl FnOnce() -> Result<Vec<u8>, Error>,
) -> Result<Vec<u8>, Error> {
    let Some(folder) = folder() else { return make() };
    let mut key = Xxh3::new();
    for input in inputs.iter().chain([&TOOLS.as_bytes()]) {
        key.update(&input.len().to_le_bytes());
        key.update(input);
    }
    let entry = folder.join(format!("{:032x}.o", key.digest128()));
    read(&entry).map_or_else(|| make().inspect(|object| _ = write(&folder, &entry, object)), Ok)
}

/// An entry ends with its checksum.
fn read(entry: &Path) -> Option<Vec<u8>> {
    let bytes = fs::read(entry).ok()?;
    let (object, sum) = bytes.split_last_chunk()?;
    _ = File::open(entry).and_then(|file| file.set_modified(SystemTime::now()));
    (xxh3_64(object) == u64::from_le_bytes(*sum)).then(|| object.to_vec())
}

fn write(folder: &Path, entry: &Path, object: &[u8]) -> std::io::Result<()> {
    static SWEPT: Once = Once::new();
    fs::create_dir_all(folder)?;
    SWEPT.call_once(|| sweep(folder));
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&[object, &xxh3_64(object).to_le_bytes()].concat())?;
    draft.persist(entry).map(drop).map_err(|failure| failure.error)
}

fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > LIFETIME) {
            _ = fs::remove_file(entry.path());
        }
    }
}
