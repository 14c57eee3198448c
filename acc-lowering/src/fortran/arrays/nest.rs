//! Loops that the compiler makes, over counts and over the elements of arrays.

use crate::fortran::*;

/// A scalar that every iteration of a loop nest combines its contribution with.
#[derive(Clone)]
pub struct Accumulator {
    pub operation: ReduceOp,
    pub place: Place,
}

/// The body of a loop nest: it gets the indices, fastest first, which are `i64` and count from 0.
pub type Body<'b, 'a> = &'b mut dyn FnMut(&mut Lowering<'a>, &[Value]) -> Lowered<()>;

pub type ReducingBody<'b, 'a> = &'b mut dyn FnMut(&mut Lowering<'a>, &[Value], Option<&Place>) -> Lowered<()>;

impl<'a> Lowering<'a> {
    /// A loop over `0..count`, in order.
    pub fn repeat(
        &mut self,
        count: Value,
        body: impl FnOnce(&mut Self, Value) -> Lowered<()>,
    ) -> Lowered<()> {
        self.carrying(count, &[], |this, index, _| body(this, index).map(|()| Vec::new())).map(drop)
    }

    /// A loop over `0..count` whose body turns the carried values into the next ones.
    pub fn carrying(
        &mut self,
        count: Value,
        initial: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Lowered<Vec<Value>>,
    ) -> Lowered<Vec<Value>> {
        let (op, block) = self.b.open_for(self.b.i64(0), count, self.b.i64(1), initial);
        let arguments = block.arguments();
        let (next, end) = self.inside(block, |this| body(this, arguments[0], &arguments[1..]))?;
        end.scf_yield(&next);
        Ok(op.results())
    }

    /// The first index in `0..count` at which `found` holds, or else `count`.
    pub fn search(
        &mut self,
        count: Value,
        found: impl FnOnce(&mut Self, Value) -> Lowered<Value>,
    ) -> Lowered<Value> {
        let (op, test, advance) = self.b.open_while(&[self.b.i64(0)]);
        let index = test.argument(0);
        let (more, end) = self.inside(test, |this| {
            let within = this.b.compare(IntTest::Lt, index, count);
            this.value_if(within, |this| found(this, index).map(|it| this.b.not(it)), this.b.bool(false))
        })?;
        end.loop_while(more, &[index]);
        let b = self.b.within(advance);
        b.scf_yield(&[b.plus(advance.argument(0), b.i64(1))]);
        Ok(op.result())
    }

    /// The one loop nest over independent array elements.
    pub fn element_loops(&mut self, extents: &[Value], body: Body<'_, 'a>) -> Lowered<()> {
        self.reducing_loops(extents, None, &mut |this, at, _| body(this, at))
    }

    /// A nest whose iterations are independent but for an accumulator. The body gets the place to combine into.
    pub fn reducing_loops(
        &mut self,
        extents: &[Value],
        accumulator: Option<&Accumulator>,
        body: ReducingBody<'_, 'a>,
    ) -> Lowered<()> {
        if self.frame.parallel && !extents.is_empty() {
            return self.sequentially(|this| this.directives.element_loops(this, extents, accumulator, body));
        }
        self.ordered_loops(extents, &mut |this, at| body(this, at, accumulator.map(|it| &it.place)))
    }

    /// A loop nest in array element order.
    pub fn ordered_loops(&mut self, extents: &[Value], body: Body<'_, 'a>) -> Lowered<()> {
        self.sequentially(|this| this.nest(extents, &[], body))
    }

    fn nest(&mut self, extents: &[Value], outer: &[Value], body: Body<'_, 'a>) -> Lowered<()> {
        match extents.split_last() {
            None => self.scoped(|this| body(this, outer)),
            Some((&extent, inner)) => {
                self.repeat(extent, |this, index| this.nest(inner, &[&[index], outer].concat(), body))
            }
        }
    }
}
