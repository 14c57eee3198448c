//! OpenACC directives in the typed tree.

use super::{Block, ExprId};

/// An executable directive, with the statements that it governs.
#[derive(Clone, Debug)]
pub struct Construct {
    pub body: Block,
}

impl Construct {
    pub fn blocks(&self) -> Vec<&Block> {
        vec![&self.body]
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        vec![&mut self.body]
    }

    /// Visits the expressions in the clauses.
    pub fn for_each_expr(&self, _visit: &mut dyn FnMut(ExprId)) {}
}

/// What a `routine` directive says of a procedure.
#[derive(Clone, Debug)]
pub struct Routine {}

/// What a `declare` directive says of a variable.
#[derive(Clone, Debug)]
pub struct Declare {}
