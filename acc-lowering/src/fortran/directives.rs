//! What Fortran's lowering leaves to the layer above it.

use crate::fortran::*;

pub trait Directives {
    fn construct<'a>(&self, this: &mut Lowering<'a>, construct: &'a acc::Construct) -> Lowered<()>;

    fn openmp<'a>(&self, this: &mut Lowering<'a>, construct: &'a omp::Construct) -> Lowered<()>;

    /// The nest over array elements where [`Frame::parallel`] holds.
    fn element_loops<'a>(
        &self,
        this: &mut Lowering<'a>,
        extents: &[Value],
        accumulator: Option<&Accumulator>,
        body: ReducingBody<'_, 'a>,
    ) -> Lowered<()>;

    /// Just before the pointer or allocatable `object` loses its memory, if it has any.
    fn releasing(&self, this: &mut Lowering, object: ExprId) -> Lowered<()>;

    /// Just after it has got some.
    fn acquired(&self, this: &mut Lowering, object: ExprId) -> Lowered<()>;

    /// What holds for the whole run. It comes after the procedures, which declare the functions that they call.
    fn declarations(&self, this: &mut Lowering) -> Lowered<()>;
}
