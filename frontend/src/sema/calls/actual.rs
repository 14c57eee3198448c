//! Actual arguments, and their places among keywords.

use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast;
use crate::tree::{ExprId, Program, Variable};

#[derive(Clone)]
pub struct Actual {
    pub keyword: Option<ast::Name>,
    pub value: ExprId,
    pub passed: Passed,
}

impl Actual {
    pub fn positional(values: &[ExprId]) -> Vec<Actual> {
        values.iter().map(|&value| Actual { keyword: None, value, passed: Passed::AsUsual }).collect()
    }
}

/// How a call says that an argument is passed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passed {
    AsUsual,
    /// `%val`
    ByValue,
    /// `%ref`: a string's length is not passed.
    ByAddress,
}

impl Passed {
    /// Why a dummy cannot take an argument that is passed so.
    pub fn misfit(self, dummy: &Variable) -> Option<&'static str> {
        match (self, dummy.value) {
            (Passed::ByValue, false) => Some("is not `value`, so it cannot take `%val`"),
            (Passed::ByAddress, true) => Some("is `value`, so it cannot take `%ref`"),
            _ => None,
        }
    }
}

/// Puts arguments into the places that `keywords` name. A place that is already filled is passed over.
pub fn arrange(
    program: &Program,
    callee: &str,
    keywords: &[&str],
    mut places: Vec<Option<ExprId>>,
    actuals: &[Actual],
) -> Result<Vec<Option<ExprId>>, Diagnostic> {
    places.resize(keywords.len(), None);
    let mut by_keyword = false;
    for actual in actuals {
        let error = |span, message| Diagnostic::error(Code::Argument, span, message);
        let span = program.span(actual.value);
        let place = match &actual.keyword {
            None if by_keyword => {
                return Err(error(span, "this argument needs a keyword, as one before it has".into()));
            }
            None => places
                .iter()
                .position(Option::is_none)
                .ok_or_else(|| error(span, format!("too many arguments for `{callee}`")))?,
            Some(keyword) => keywords.iter().position(|known| *known == keyword.text).ok_or_else(|| {
                error(keyword.span, format!("`{callee}` has no argument `{}`", keyword.text))
                    .with_suggestion(&keyword.text, keywords.iter().copied())
            })?,
        };
        by_keyword |= actual.keyword.is_some();
        if places[place].replace(actual.value).is_some() {
            return Err(error(span, format!("`{}` is given twice", keywords[place])));
        }
    }
    Ok(places)
}
