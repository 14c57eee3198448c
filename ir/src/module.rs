//! Modules: their symbols, their text, and passes over them.

use crate::context::{borrow, collect, collect_text, context, raw_context};
use crate::{Attribute, Block, Builder, Kind, Location, Op, Type, Value};
use melior::diagnostic::DiagnosticSeverity;
use melior::pass::PassManager;
use mlir_sys::*;
use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

/// What MLIR or LLVM refused, and where.
#[derive(Clone, Debug)]
pub struct Error {
    pub message: String,
    /// File, line and column.
    pub position: Option<(String, u32, u32)>,
}

impl Error {
    pub fn at(location: Location, message: impl Into<String>) -> Error {
        let position = location.position().map(|(file, line, column)| (file.to_owned(), line, column));
        Error { message: message.into(), position }
    }

    pub fn new(message: impl Into<String>) -> Error {
        Error { message: message.into(), position: None }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some((file, line, column)) = &self.position {
            write!(f, "{file}:{line}:{column}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Runs `action`, and turns its failure into the first error that MLIR reported meanwhile.
pub(crate) fn reporting<T>(action: impl FnOnce() -> Option<T>) -> Result<T, Error> {
    let first = Rc::new(RefCell::new(None));
    let slot = Rc::clone(&first);
    let handler = context().attach_diagnostic_handler(move |diagnostic| {
        if matches!(diagnostic.severity(), DiagnosticSeverity::Error) {
            let location = Location(diagnostic.location().to_raw());
            slot.borrow_mut().get_or_insert_with(|| Error::at(location, diagnostic.to_string()));
        }
        true
    });
    let outcome = action();
    context().detach_diagnostic_handler(handler);
    outcome.ok_or_else(|| first.take().unwrap_or_else(|| Error::new("MLIR failed without a message")))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External,
    Internal,
    /// Defined alike in any number of objects; unused copies are dropped.
    LinkOnce,
    /// A definition that gives way to an external one.
    Weak,
    /// Zeroed storage whose largest definition wins.
    Common,
    /// A declaration whose address is null if nothing defines it.
    ExternalWeak,
}

impl Linkage {
    pub fn attribute(self) -> Attribute {
        Attribute::parse(match self {
            Linkage::External => "#llvm.linkage<external>",
            Linkage::Internal => "#llvm.linkage<internal>",
            Linkage::LinkOnce => "#llvm.linkage<linkonce_odr>",
            Linkage::Weak => "#llvm.linkage<weak>",
            Linkage::ExternalWeak => "#llvm.linkage<extern_weak>",
            Linkage::Common => "#llvm.linkage<common>",
        })
    }
}

/// A `builtin.module` or a `gpu.module`, with an index of its symbols. Clones refer to the same module.
#[derive(Clone)]
pub struct Module {
    op: Op,
    symbols: Rc<RefCell<HashMap<&'static str, Op>>>,
}

impl Module {
    pub fn new(location: Location) -> Module {
        Module::of(Op(unsafe { mlirModuleGetOperation(mlirModuleCreateEmpty(location.0)) }))
    }

    pub fn of(op: Op) -> Module {
        let module = Module { op, symbols: Rc::default() };
        module.index();
        module
    }

    fn index(&self) {
        let symbols = self.op.body().ops().into_iter().filter_map(|op| Some((op.text("sym_name")?, op)));
        *self.symbols.borrow_mut() = symbols.collect();
    }

    /// Reads and verifies text or bytecode; `file` is for messages.
    pub fn parse(source: &[u8], file: &str) -> Result<Module, Error> {
        // The lexer reads up to a NUL, and bytecode wants to be aligned, as fresh allocations are.
        let terminated = [source, b"\0"].concat();
        let op = reporting(|| {
            Op::non_null(unsafe {
                mlirOperationCreateParse(raw_context(), borrow(&terminated[..source.len()]), borrow(file))
            })
        })?;
        if op.is(Kind::MODULE) {
            Ok(Module::of(op))
        } else {
            Err(Error::at(op.location(), "expected a module"))
        }
    }

    pub fn op(&self) -> Op {
        self.op
    }

    /// A builder at the module's end. Symbols made with it must be given to [`Module::add`].
    pub fn builder(&self, location: Location) -> Builder {
        Builder::at_end(self.op.body(), location)
    }

    /// Moves `op` to the module's end, in place of any symbol of its name.
    pub fn add(&self, op: Op) -> Op {
        self.builder(op.location()).insert(op);
        let replaced = op.text("sym_name").and_then(|name| self.symbols.borrow_mut().insert(name, op));
        replaced.filter(|&old| old != op).into_iter().for_each(Op::erase);
        op
    }

    pub fn symbol(&self, name: &str) -> Option<Op> {
        self.symbols
            .borrow()
            .get(name)
            .copied()
            .filter(|op| op.block() == Some(self.op.body()) && op.text("sym_name") == Some(name))
    }

    /// `stem`, or `stem` with a number, whichever is not a symbol yet.
    pub fn unused_name(&self, stem: &str) -> String {
        let numbered = (self.symbols.borrow().len()..).map(|number| format!("{stem}.{number}"));
        std::iter::once(stem.to_owned())
            .chain(numbered)
            .find(|name| self.symbol(name).is_none())
            .unwrap_or_default()
    }

    fn function(&self, location: Location, name: &str, ty: Type, linkage: Linkage) -> Op {
        let function =
            self.builder(location).op(Kind::FUNC).regions(1).attribute("sym_name", Attribute::string(name));
        self.add(
            function
                .attribute("function_type", Attribute::of_type(ty))
                .attribute("linkage", linkage.attribute())
                .build(),
        )
    }

    /// The symbol `name`, declared as an external function if it is new.
    pub fn declare(&self, name: &str, parameters: &[Type], result: Option<Type>) -> Op {
        self.symbol(name).unwrap_or_else(|| {
            self.function(Location::unknown(), name, Type::function(parameters, result), Linkage::External)
        })
    }

    /// An `llvm.func` and its entry block. Calls made through an earlier declaration of another type become indirect.
    pub fn define(
        &self,
        location: Location,
        name: &str,
        parameters: &[Type],
        result: Option<Type>,
        linkage: Linkage,
    ) -> (Op, Block) {
        let ty = Type::function(parameters, result);
        if self.symbol(name).is_some_and(|old| old.attribute("function_type") != Some(Attribute::of_type(ty)))
        {
            for call in
                self.op.find_all(Kind::CALL).into_iter().filter(|call| call.text("callee") == Some(name))
            {
                let b = Builder::before(call);
                let result = call.results().first().map(|result| result.ty());
                call.replace_with(&b.call_indirect(b.address_of(name), &call.operands(), result).results());
            }
        }
        let function = self.function(location, name, ty, linkage);
        (function, function.region(0).add_block(parameters))
    }

    /// Calls `name`, declaring it from the arguments if it is new. A call that disagrees with the declaration, as
    /// Fortran's implicit interfaces allow, goes through the function's address.
    pub fn call(&self, b: Builder, name: &str, arguments: &[Value], result: Option<Type>) -> Op {
        let parameters: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
        let declared = self.declare(name, &parameters, result).attribute("function_type");
        if declared == Some(Attribute::of_type(Type::function(&parameters, result))) {
            b.call(name, arguments, result)
        } else {
            b.call_indirect(b.address_of(name), arguments, result)
        }
    }

    /// An `llvm.mlir.global`. With external linkage and no value it is a declaration. The value is its `value`
    /// attribute, or what a block in its region returns.
    pub fn global(&self, location: Location, name: &str, ty: Type, linkage: Linkage, alignment: u32) -> Op {
        let global = self
            .builder(location)
            .op(Kind::GLOBAL)
            .attribute("sym_name", Attribute::string(name))
            .attribute("global_type", Attribute::of_type(ty))
            .attribute("linkage", linkage.attribute())
            .attribute("alignment", Attribute::i64(alignment.into()));
        self.add(global.regions(1).build())
    }

    /// The address of read-only bytes, aligned for any type. Equal bytes share a global.
    pub fn constant(&self, b: Builder, bytes: &[u8]) -> Value {
        let mut hasher = DefaultHasher::new();
        bytes.hash(&mut hasher);
        let value = Attribute::string(bytes);
        let mut name = format!("constant.{:016x}", hasher.finish());
        while self.symbol(&name).is_some_and(|other| other.attribute("value") != Some(value)) {
            name.push('_');
        }
        if self.symbol(&name).is_none() {
            let ty = Type::array(Type::i8(), bytes.len() as u64);
            let global = self.global(Location::unknown(), &name, ty, Linkage::Internal, 16);
            global.set_attribute("constant", Attribute::unit());
            global.set_attribute("value", value);
        }
        b.address_of(&name)
    }

    /// The address of `text` followed by a NUL.
    pub fn c_string(&self, b: Builder, text: &str) -> Value {
        self.constant(b, &[text.as_bytes(), b"\0"].concat())
    }

    pub fn verify(&self) -> Result<(), Error> {
        self.op.verify()
    }

    /// Runs passes that `registry.rs` names. Handles into the module are stale afterwards.
    pub fn run_passes(&self, pipeline: &str) -> Result<(), Error> {
        crate::registry::register_passes();
        let manager = PassManager::new(context());
        manager.enable_verifier(false);
        melior::utility::parse_pass_pipeline(
            manager.as_operation_pass_manager(),
            &format!("builtin.module({pipeline})"),
        )
        .map_err(|error| Error::new(error.to_string()))?;
        let outcome = reporting(|| {
            (unsafe { mlirPassManagerRunOnOp(manager.to_raw(), self.op.0) }.value != 0).then_some(())
        });
        self.index();
        outcome
    }

    /// Gives back the memory of all that this thread has erased, in any module. Handles to that are stale afterwards,
    /// and so are the thread's other modules.
    pub fn free_erased(&self) {
        unsafe { crate::operation::free_erased() };
        self.index();
    }

    /// Gives back the memory of all that it holds. Handles into it are stale afterwards.
    pub fn clear(&self) {
        // No value is shared between symbols.
        self.op.body().ops().into_iter().for_each(|op| unsafe { mlirOperationDestroy(op.0) });
        self.index();
    }

    pub fn to_text(&self, with_locations: bool) -> String {
        collect_text(|write, to| unsafe {
            let flags = mlirOpPrintingFlagsCreate();
            mlirOpPrintingFlagsEnableDebugInfo(flags, with_locations, false);
            mlirOperationPrintWithFlags(self.op.0, flags, write, to);
            mlirOpPrintingFlagsDestroy(flags);
        })
    }

    pub fn to_bytecode(&self) -> Vec<u8> {
        collect(|write, to| unsafe { mlirOperationWriteBytecode(self.op.0, write, to) })
    }
}
