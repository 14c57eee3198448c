//! How far this thread has come in the user's text, for the report of an internal error.

use std::cell::{Cell, RefCell};

use super::{SourceMap, Span};

thread_local! {
    static SOURCES: RefCell<SourceMap> = RefCell::default();
    static REACHED: Cell<Span> = Cell::default();
}

/// Work starts on a file.
pub fn start(sources: &SourceMap) {
    SOURCES.set(sources.clone());
    REACHED.take();
}

/// Work goes on at a statement of that file; or, if the span is nowhere, on the file as a whole.
pub fn reach(span: Span) {
    REACHED.set(span);
}

/// `FILE:LINE:COLUMN`, if work is at a statement.
pub fn place() -> Option<String> {
    let span = Some(REACHED.get()).filter(|span| !span.is_nowhere())?;
    SOURCES.with(|sources| Some(sources.try_borrow().ok()?.location(span).to_string()))
}

#[cfg(test)]
mod tests {
    use super::place;
    use crate::{sema, syntax};

    #[test]
    fn each_stage_leaves_its_last_statement() {
        let parsed = syntax::parse_text("a.f90", "real x\n  x = 1\nend", &Default::default());
        assert_eq!(place().unwrap(), "a.f90:3:1");
        syntax::parse_text("b.f90", "end", &Default::default());
        sema::analyse(parsed, &Default::default());
        assert_eq!(place().unwrap(), "a.f90:2:3");
    }
}
