//! What the back end has to say under `-Minfo`.

use accc_ir::Location;

pub struct Remark {
    pub file: String,
    pub line: u32,
    pub message: String,
}

impl Remark {
    pub(crate) fn at(location: Location, message: impl Into<String>) -> Option<Remark> {
        let (file, line, _) = location.position()?;
        Some(Remark { file: file.into(), line, message: message.into() })
    }
}
