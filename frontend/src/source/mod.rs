//! From files to statements: preprocessing, includes, both source forms, and the map back to the user's text.

mod condition;
mod encoding;
mod escapes;
mod hints;
mod hollerith;
mod lines;
mod macros;
mod map;
mod openmp;
mod predefined;
mod preprocessor;
pub mod progress;
mod sentinels;
mod text;

use std::io::Read;
use std::path::{Path, PathBuf};

pub use encoding::{bytes_of, codes_of};
pub(crate) use hollerith::hidden_length;
pub(crate) use lines::{Line, Sentinel};
pub use map::{FileId, Location, SourceFile, SourceMap, Span};
pub use openmp::OpenMp;
pub use predefined::GNU_VERSION;
pub(crate) use text::{Text, is_name_byte};

use crate::diagnostic::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Free,
    Fixed,
}

#[derive(Clone, Debug)]
pub enum MacroOption {
    /// `NAME`, `NAME=body` or `NAME(parameters)=body`.
    Define(String),
    Undefine(String),
}

#[derive(Clone, Debug)]
pub struct Options {
    /// By default, from the file's extension.
    pub form: Option<Form>,
    /// By default, for an extension in capitals.
    pub preprocess: Option<bool>,
    pub macros: Vec<MacroOption>,
    pub include_folders: Vec<PathBuf>,
    /// Names and texts of the files that can be included though they are in no folder.
    pub builtin_includes: Vec<(&'static str, &'static str)>,
    pub fixed_line_length: usize,
    /// A string that is continued in fixed form has blanks up to that column.
    pub pads_lines: bool,
    /// In fixed form, a line that starts with `D` is code.
    pub debug_lines: bool,
    /// A backslash in a string starts an escape.
    pub escapes: bool,
    /// Whether `!$acc` lines are directives or comments.
    pub openacc: bool,
    /// Whether `!@cuf` lines are code or comments.
    pub cuda: bool,
    pub openmp: OpenMp,
    /// Loops run on a device without directives, so comments that would manage its data draw a warning.
    pub expects_device_data: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            form: None,
            preprocess: None,
            macros: Vec::new(),
            include_folders: Vec::new(),
            builtin_includes: Vec::new(),
            fixed_line_length: 72,
            pads_lines: true,
            debug_lines: false,
            escapes: false,
            openacc: true,
            cuda: false,
            openmp: OpenMp::Off,
            expects_device_data: false,
        }
    }
}

impl Options {
    pub fn form_of(&self, name: &str) -> Form {
        let fixed =
            matches!(extension(name).to_ascii_lowercase().as_str(), "f" | "for" | "ftn" | "fpp" | "f77");
        self.form.unwrap_or(if fixed { Form::Fixed } else { Form::Free })
    }

    fn preprocesses(&self, name: &str) -> bool {
        self.preprocess.unwrap_or(extension(name).starts_with('F') || extension(name) == "fpp")
    }
}

fn extension(name: &str) -> &str {
    Path::new(name).extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

/// The text of a file in any encoding; [`bytes_of`] gives its bytes back.
pub fn read(path: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    // Enough for the preprocessor to see that a file is too long, even if it never ends.
    std::fs::File::open(path)?.take(2 * preprocessor::MAX_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(encoding::text_of(&bytes))
}

/// A file after preprocessing and inclusion.
pub struct Preprocessed {
    pub(crate) lines: Vec<Text>,
    /// A `#define` line for each macro that is defined at the end.
    pub macros: String,
    pub sources: SourceMap,
    pub diagnostics: Vec<Diagnostic>,
}

impl Preprocessed {
    /// What `-E` prints. With `markers`, a `# LINE "FILE"` line says where the text goes on from.
    pub fn text(&self, markers: bool) -> String {
        let mut output = String::new();
        let mut expected = ("", 0);
        for line in self.lines.iter().filter(|line| !line.is_empty()) {
            let Location { file, line: number, .. } = self.sources.location(line.span(0..1));
            if file == expected.0 && (expected.1..expected.1 + 8).contains(&number) {
                output += &"\n".repeat((number - expected.1) as usize);
            } else if markers {
                output += &format!("# {number} {file:?}\n");
            }
            output += line.as_str();
            output.push('\n');
            expected = (file, number + 1);
        }
        output
    }
}

pub fn preprocess(name: &str, text: &str, options: &Options) -> Preprocessed {
    preprocessor::run(name, text, options)
}

/// One statement or directive a line, without comments and continuation marks; and each comment that is meant for some
/// compiler, with how many of those lines come before it.
pub(crate) fn statements(
    file: &mut Preprocessed,
    form: Form,
    options: &Options,
) -> (Vec<Line>, Vec<(usize, Text)>) {
    let mut hints = Vec::new();
    let mut lines =
        lines::join(std::mem::take(&mut file.lines), form, options, &mut file.diagnostics, &mut hints);
    lines.iter_mut().filter(|_| options.escapes).for_each(|line| line.text = escapes::replaced(&line.text));
    (lines, hints)
}
