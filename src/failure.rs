//! Why accc stops, and how it says so.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use accc_frontend::diagnostic::Format;

const BAD_INPUT: u8 = 1;
const BAD_COMMAND_LINE: u8 = 2;

#[derive(Debug)]
pub enum Failure {
    Usage(String),
    Input(accc_backend::Error),
    /// The diagnostics have been printed.
    Reported,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl From<accc_backend::Error> for Failure {
    fn from(error: accc_backend::Error) -> Failure {
        Failure::Input(error)
    }
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Failure {
        Failure::Input(accc_backend::Error::new(message))
    }

    /// For `map_err`: "cannot VERB PATH: cause".
    pub fn cannot(verb: &str, path: &Path) -> impl Fn(std::io::Error) -> Failure {
        move |cause| Failure::new(format!("cannot {verb} `{}`: {cause}", path.display()))
    }

    pub fn report(self, format: Format) -> ExitCode {
        let (error, status) = match self {
            Failure::Usage(message) => (accc_backend::Error::new(message), BAD_COMMAND_LINE),
            Failure::Input(error) => (error, BAD_INPUT),
            Failure::Reported => return ExitCode::from(BAD_INPUT),
        };
        let message = &error.message;
        tell(&match (format, &error.position) {
            (Format::Json, position) => {
                let at = position.as_ref().map(|(file, line, column)| serde_json::json!({ "file": file, "line": line, "column": column }));
                let span = at.map(|at| serde_json::json!({ "start": at, "end": at }));
                format!("{}\n", serde_json::json!({ "severity": "error", "message": message, "span": span }))
            }
            (_, Some((file, line, column))) => format!("{file}:{line}:{column}: error: {message}\n"),
            (_, None) => format!("accc: error: {message}\n"),
        });
        ExitCode::from(status)
    }
}

/// For what has no place in a source.
pub fn warn(message: &str, format: Format) {
    tell(&match format {
        Format::Json => {
            format!("{}\n", serde_json::json!({ "severity": "warning", "message": message, "span": null }))
        }
        _ => format!("accc: warning: {message}\n"),
    });
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn tell(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}
