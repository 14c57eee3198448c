//! Errors, warnings and remarks, each pointing into the user's own file.

mod code;
mod render;

pub use code::Code;
pub use render::{Format, render};

use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// What `-Minfo` prints.
    Remark,
    Warning,
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Remark => "remark",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

/// Boxed, so that a `Result` with a diagnostic in it stays small.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
pub struct Details {
    pub severity: Severity,
    pub code: Code,
    pub span: Span,
    pub message: String,
    /// Other places that are involved.
    pub labels: Vec<Label>,
    pub help: Option<String>,
    pub fix: Option<Fix>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

/// An edit that a tool may apply without asking.
#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub span: Span,
    pub replacement: String,
}

impl Diagnostic {
    fn new(severity: Severity, code: Code, span: Span, message: String) -> Diagnostic {
        Diagnostic(Box::new(Details {
            severity,
            code,
            span,
            message,
            labels: Vec::new(),
            help: None,
            fix: None,
        }))
    }

    pub fn error(code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Error, code, span, message.into())
    }

    pub fn warning(code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Warning, code, span, message.into())
    }

    pub fn remark(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Remark, Code::Info, span, message.into())
    }

    /// Refuses valid code: "accc does not support `what`".
    pub fn unsupported(span: Span, what: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(Code::Unsupported, span, format!("accc does not support {what}"))
    }

    /// Accepts what has a clear meaning: "OpenACC does not allow `what`".
    pub fn nonstandard(span: Span, what: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::warning(Code::Nonstandard, span, format!("OpenACC does not allow {what}"))
    }

    pub fn with_label(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.0.labels.push(Label { span, message: message.into() });
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Diagnostic {
        self.0.help = Some(help.into());
        self
    }

    pub fn with_fix(mut self, span: Span, replacement: impl Into<String>) -> Diagnostic {
        self.0.fix = Some(Fix { span, replacement: replacement.into() });
        self
    }

    /// Adds "did you mean" and its fix, if a candidate is close to `word`, which is the text at the span.
    pub fn with_suggestion<'a>(
        self,
        word: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Diagnostic {
        let allowed = (word.len() / 3).max(1);
        let closest = candidates
            .into_iter()
            .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed)
            .map(|candidate| (strsim::damerau_levenshtein(word, candidate), candidate))
            .filter(|&(distance, _)| distance <= allowed && distance < word.len())
            .min();
        let span = self.span;
        match closest {
            Some((_, meant)) => self.with_help(format!("did you mean `{meant}`?")).with_fix(span, meant),
            None => self,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl std::ops::Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl std::ops::DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}
