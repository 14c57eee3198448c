//! Fortran's own semantics: places, expressions, statements and procedures.
//!
//! One [`Lowering`] holds the position at which operations are made; whatever has a region takes a closure. Its methods
//! are only what every subject recurses through: expressions, places, statements, scopes and loops. The rest are functions,
//! which take a [`Builder`] or a [`Site`] where that is all they need.

pub mod arrays;
pub mod calls;
pub mod checks;
pub mod debug;
pub mod directives;
pub mod intrinsics;
pub mod io;
pub mod region;
pub mod statements;
pub mod values;

use std::collections::HashMap;

use accc_frontend::diagnostic::Diagnostic;
use accc_frontend::source::{SourceMap, Span};
use accc_frontend::tree::{Value as Constant, *};
use accc_ir::{Attribute, Builder, FloatTest, IntTest, Location, Module, Type as IrType, Value};

use crate::Options;
use crate::fortran::calls::procedure::{declare_procedure, define_procedure};
use crate::fortran::values::global::{define_entry_point, define_globals};
use crate::fortran::values::wide::call_library_for_wide_math;
use arrays::array::{Array, Wanted};
pub use arrays::nest::{Accumulator, ReducingBody};
pub use arrays::overlap::same_steps;
use directives::Directives;
use region::Cleanup;
use values::character::{bytes_in, length_of};
pub use values::descriptor::Holder;
pub use values::designator::ReboundPath;
pub use values::place::{Access, Datum, Dim, Place, from_stored, is_value_type, stored_type, to_stored};
use values::scalar::Invocation;
pub use values::variable::Binding;

pub type Lowered<T> = Result<T, Diagnostic>;

const FORMAT: i32 = 2;

pub struct Lowering<'a> {
    pub program: &'a Program,
    pub sources: &'a SourceMap,
    options: &'a Options,
    directives: &'a dyn Directives,
    pub module: Module,
    /// Where the next operation goes. Lowering anything may move it, so read it afresh.
    pub b: Builder,
    /// The statement being lowered.
    pub span: Span,
    pub frame: Frame<'a>,
    diagnostics: Vec<Diagnostic>,
    /// What a debugger is told, if anything.
    description: Option<debug::Description<'a>>,
}

/// What belongs to the function being generated.
#[derive(Default)]
pub struct Frame<'a> {
    pub procedure: Option<ProcId>,
    /// Static variables need no entry.
    pub bindings: HashMap<VarId, Binding>,
    /// Designators that start with one of these paths continue from its place. The longest, then the last, wins.
    pub paths: Vec<ReboundPath<'a>>,
    /// Expressions whose value is already at hand.
    pub overrides: HashMap<ExprId, Datum>,
    /// In a compute region or a `routine`: the Fortran library only prints.
    pub on_device: bool,
    /// In a compute region: the variables from outside whose components it cannot reallocate.
    pub shared: Vec<VarId>,
    /// In `kernels`, outside any partitioned loop: loops over array elements become `acc.loop`s. In a `workshare`, tasks.
    pub parallel: bool,
    in_subscript: bool,
    /// The debugger's, for the code being generated.
    scope: Option<accc_ir::debug::Id>,
    /// The block at whose start stack memory is reserved.
    stack: Option<accc_ir::Block>,
    cleanups: Vec<Cleanup>,
    /// The list of the closures made in this call of the host.
    closures: Option<Value>,
    /// Each jump's destination, and how many clean-ups stay pending there.
    targets: HashMap<statements::jump::Jump, (accc_ir::Block, usize)>,
    /// What each associate name stands for.
    pub selectors: HashMap<VarId, ExprId>,
    /// The targets of the assignments for which huge pages have been considered.
    swept: Vec<ExprId>,
}

impl<'a> Lowering<'a> {
    pub fn new(
        program: &'a Program,
        sources: &'a SourceMap,
        options: &'a Options,
        directives: &'a dyn Directives,
    ) -> Lowering<'a> {
        let location = Location::new(sources.location(Span::default()).file, 1, 1);
        let module = Module::new(location);
        module.op().set_attribute("accc.format", Attribute::i32(FORMAT));
        let b = module.builder(location);
        let (span, frame) = Default::default();
        let (diagnostics, description) =
            (Vec::new(), options.debug.map(|detail| debug::Description::new(program, sources, detail)));
        Lowering { program, sources, options, directives, module, b, span, frame, diagnostics, description }
    }

    pub fn file(mut self) -> Result<Module, Vec<Diagnostic>> {
        let program = self.program;
        self.reporting(define_globals);
        let defined = || program.procedures.iter().filter(|(_, procedure)| procedure.body.is_some());
        for (id, _) in defined() {
            self.reporting(|this| declare_procedure(this, id));
        }
        if self.diagnostics.is_empty() {
            for (id, _) in defined() {
                self.reporting(|this| define_procedure(this, id));
            }
        }
        if let Some(main) = program.main {
            self.reporting(|this| define_entry_point(this, main));
        }
        self.reporting(|this| this.directives.declarations(this));
        call_library_for_wide_math(&mut self);
        if let Some(description) = self.description {
            self.module.op().set_attribute(accc_ir::debug::UNIT, description.finish());
        }
        if self.diagnostics.is_empty() { Ok(self.module) } else { Err(self.diagnostics) }
    }

    fn reporting(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<()>) {
        if let Err(diagnostic) = lower(self) {
            self.diagnostics.push(diagnostic);
        }
    }

    pub fn location(&self, span: Span) -> Location {
        let place = self.sources.location(span);
        Location::new(place.file, place.line, place.column).in_scope(self.frame.scope)
    }

    /// Attributes what follows to `span`, unless that is nowhere.
    pub fn locate(&mut self, span: Span) {
        if !span.is_nowhere() {
            self.span = span;
            accc_frontend::source::progress::reach(span);
            self.b = self.b.located(self.location(span));
        }
    }

    pub fn unsupported<T>(&self, what: impl std::fmt::Display) -> Lowered<T> {
        Err(Diagnostic::unsupported(self.span, what))
    }

    pub fn site(&self) -> Site<'_> {
        Site { b: self.b, module: &self.module }
    }

    pub fn run(&self, name: &str, arguments: &[Value]) {
        self.site().run(name, arguments)
    }

    pub fn ask(&self, name: &str, arguments: &[Value], result: IrType) -> Value {
        self.site().ask(name, arguments, result)
    }

    /// The file and line that the Fortran library puts in its messages.
    pub fn source_position(&self) -> [Value; 2] {
        let place = self.sources.location(self.span);
        [self.module.c_string(self.b, place.file), self.b.i32(place.line as i32)]
    }

    /// Stops the program with `message` if `condition` holds.
    pub fn fail_if(&mut self, condition: Value, message: &str) -> Lowered<()> {
        self.when(condition, |this| {
            this.report_error(
                this.module.c_string(this.b, &this.error_text(message)),
                this.source_position(),
            );
            Ok(())
        })
    }

    /// The library takes the message as a format.
    fn error_text(&self, message: &str) -> String {
        message.replace('%', "%%")
    }

    fn report_error(&self, text: Value, [file, line]: [Value; 2]) {
        self.run("_FortranAReportFatalUserError", &[text, file, line]);
    }
}

/// A position from which functions can be called.
#[derive(Clone, Copy)]
pub struct Site<'m> {
    pub b: Builder,
    pub module: &'m Module,
}

impl Site<'_> {
    /// Calls a function of the C or Fortran library that returns nothing of interest.
    pub fn run(self, name: &str, arguments: &[Value]) {
        self.module.call(self.b, name, arguments, None);
    }

    pub fn ask(self, name: &str, arguments: &[Value], result: IrType) -> Value {
        self.module.call(self.b, name, arguments, Some(result)).result()
    }
}

/// Subscript arithmetic, which never overflows.
trait Offsets {
    fn plus(self, a: Value, b: Value) -> Value;
    fn minus(self, a: Value, b: Value) -> Value;
    fn times(self, a: Value, b: Value) -> Value;
    fn product(self, factors: &[Value]) -> Value;
    /// How many integers lie in `lower..=upper`.
    fn extent(self, lower: Value, upper: Value) -> Value;
}

impl Offsets for Builder {
    fn plus(self, a: Value, b: Value) -> Value {
        self.no_overflow("arith.addi", a, b)
    }

    fn minus(self, a: Value, b: Value) -> Value {
        self.no_overflow("arith.subi", a, b)
    }

    fn times(self, a: Value, b: Value) -> Value {
        self.no_overflow("arith.muli", a, b)
    }

    fn product(self, factors: &[Value]) -> Value {
        factors.iter().fold(self.i64(1), |product, &factor| self.times(product, factor))
    }

    fn extent(self, lower: Value, upper: Value) -> Value {
        self.max(self.minus(upper, self.minus(lower, self.i64(1))), self.i64(0))
    }
}
