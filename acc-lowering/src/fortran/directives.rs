//! What Fortran's lowering leaves to the layer above it.

use crate::fortran::*;

pub type Deferred<'b, 'a> = &'b mut dyn FnMut(&mut Lowering<'a>) -> Lowered<()>;

pub trait Directives {
    fn construct<'a>(&self, this: &mut Lowering<'a>, construct: &'a acc::Construct) -> Lowered<()>;

    /// The nest over array elements where [`Frame::parallel`] holds.
    fn element_loops<'a>(
        &self,
        this: &mut Lowering<'a>,
        extents: &[Value],
        accumulator: Option<&Accumulator>,
        body: ReducingBody<'_, 'a>,
    ) -> Lowered<()>;

    /// Runs `reallocate`, with which an assignment gives `target` other memory.
    fn reallocating<'a>(
        &self,
        this: &mut Lowering<'a>,
        target: Option<ExprId>,
        reallocate: Deferred<'_, 'a>,
    ) -> Lowered<()>;

    /// What holds for the whole run. It comes after the procedures, which declare the functions that they call.
    fn declarations(&self, this: &mut Lowering) -> Lowered<()>;
}
