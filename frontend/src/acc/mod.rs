//! The analysis of OpenACC constructs.

use crate::diagnostic::Diagnostic;
use crate::source::SourceMap;
use crate::tree::Program;

pub(crate) fn analyse(_: &mut Program, _: &SourceMap, _stdpar: bool, _: &mut [Diagnostic]) {}
