//! Calls, branches and structured control flow.

use crate::{Attribute, Block, Builder, Kind, Op, Type, Value};

fn types(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.ty()).collect()
}

impl Builder {
    /// Calls a function that the module declares with exactly these types; see [`crate::Module::call`].
    pub fn call(self, callee: &str, arguments: &[Value], result: Option<Type>) -> Op {
        self.call_with(Some(Attribute::symbol(callee)), arguments, result)
    }

    pub fn call_indirect(self, callee: Value, arguments: &[Value], result: Option<Type>) -> Op {
        self.call_with(None, &[&[callee], arguments].concat(), result)
    }

    fn call_with(self, callee: Option<Attribute>, operands: &[Value], result: Option<Type>) -> Op {
        self.op(Kind::CALL)
            .group("arguments", operands.iter().copied())
            .optional_attribute("callee", callee)
            .attribute("op_bundle_sizes", Attribute::dense_i32(&[]))
            .results(result.as_slice())
            .build()
    }

    /// Calls an intrinsic of LLVM that takes and gives nothing.
    pub fn call_intrinsic(self, name: &str) {
        self.op(Kind::CALL_INTRINSIC)
            .attribute("intrin", Attribute::string(name))
            .attribute("op_bundle_sizes", Attribute::dense_i32(&[]))
            .attribute("operandSegmentSizes", Attribute::dense_i32(&[0, 0]))
            .build();
    }

    pub fn ret(self, value: Option<Value>) {
        self.op(Kind::RETURN).operands(value.as_slice()).build();
    }

    pub fn branch(self, to: Block, arguments: &[Value]) {
        self.op(Kind::BRANCH).operands(arguments).successors(&[to]).build();
    }

    pub fn branch_if(self, condition: Value, then: Block, otherwise: Block) {
        self.op(Kind::BRANCH_IF).group("condition", [condition]).successors(&[then, otherwise]).build();
    }

    pub fn scf_yield(self, values: &[Value]) {
        self.op(Kind::YIELD).operands(values).build();
    }

    /// An `scf.if` whose two blocks the caller fills and ends with [`Builder::scf_yield`].
    pub fn open_if(self, condition: Value, results: &[Type]) -> (Op, Block, Block) {
        let op = self.op(Kind::IF).operands(&[condition]).results(results).regions(2).build();
        (op, op.region(0).add_block(&[]), op.region(1).add_block(&[]))
    }

    /// An `scf.for` over `start..end` with a positive step. Its block, which the caller fills and ends with
    /// [`Builder::scf_yield`], takes the induction variable and then the carried values.
    pub fn open_for(self, start: Value, end: Value, step: Value, carried: &[Value]) -> (Op, Block) {
        let op = self
            .op(Kind::FOR)
            .operands(&[start, end, step])
            .operands(carried)
            .results(&types(carried))
            .regions(1)
            .build();
        (op, op.region(0).add_block(&types(&[&[start], carried].concat())))
    }

    /// An `scf.while`. The first block ends with [`Builder::loop_while`], the second with [`Builder::scf_yield`].
    pub fn open_while(self, carried: &[Value]) -> (Op, Block, Block) {
        let types = types(carried);
        let op = self.op(Kind::WHILE).operands(carried).results(&types).regions(2).build();
        (op, op.region(0).add_block(&types), op.region(1).add_block(&types))
    }

    pub fn loop_while(self, condition: Value, carried: &[Value]) {
        self.op(Kind::CONDITION).operands(&[condition]).operands(carried).build();
    }

    /// An `scf.execute_region`, which may hold several blocks, and its entry block.
    pub fn open_region(self, results: &[Type]) -> (Op, Block) {
        let op = self.op(Kind::EXECUTE_REGION).results(results).regions(1).build();
        (op, op.region(0).add_block(&[]))
    }

    pub fn when(self, condition: Value, then: impl FnOnce(Builder)) {
        match condition.as_int() {
            Some(0) => {}
            Some(_) => then(self),
            None => {
                let op = self.op(Kind::IF).operands(&[condition]).regions(2).build();
                let inside = self.within(op.region(0).add_block(&[]));
                then(inside);
                inside.scf_yield(&[]);
            }
        }
    }

    /// The values of one branch or the other.
    pub fn choose(
        self,
        condition: Value,
        then: impl FnOnce(Builder) -> Vec<Value>,
        otherwise: impl FnOnce(Builder) -> Vec<Value>,
    ) -> Vec<Value> {
        let (first, second) = (Block::detached(&[]), Block::detached(&[]));
        let values = then(self.within(first));
        self.within(first).scf_yield(&values);
        self.within(second).scf_yield(&otherwise(self.within(second)));
        let op = self.op(Kind::IF).operands(&[condition]).results(&types(&values)).regions(2).build();
        op.region(0).append(first);
        op.region(1).append(second);
        op.results()
    }

    /// A loop over `start..end` with a positive step.
    pub fn for_each(self, start: Value, end: Value, step: Value, body: impl FnOnce(Builder, Value)) -> Op {
        let (op, block) = self.open_for(start, end, step, &[]);
        body(self.within(block), block.argument(0));
        self.within(block).scf_yield(&[]);
        op
    }

    /// A loop over `0..count`.
    pub fn repeat(self, count: Value, body: impl FnOnce(Builder, Value)) -> Op {
        self.for_each(self.int(count.ty(), 0), count, self.int(count.ty(), 1), body)
    }

    /// A loop over `start..end` that carries one value.
    pub fn fold(
        self,
        [start, end, step]: [Value; 3],
        initial: Value,
        body: impl FnOnce(Builder, Value, Value) -> Value,
    ) -> Value {
        let (op, block) = self.open_for(start, end, step, &[initial]);
        let next = body(self.within(block), block.argument(0), block.argument(1));
        self.within(block).scf_yield(&[next]);
        op.result()
    }
}
