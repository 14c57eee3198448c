//! From the syntax tree to the typed tree: names, types, constants and modules.
//!
//! Fortran lets a name be used before all is said about it, so a scope's declarations are first gathered by
//! name (`collect`), and each name is resolved when something first asks for it (`scope`). What a `use`d module
//! declares and nobody asks for costs nothing.

mod allocation;
mod alternate;
mod argument;
mod assignment;
mod binding;
mod call;
mod collect;
mod construct;
mod constructor;
mod data;
mod declare;
mod derived;
mod designator;
mod directive;
mod entry;
mod expr;
mod extension;
mod external;
mod fold;
mod ieee;
mod import;
mod intrinsic;
mod intrinsic_procedure;
mod intrinsic_result;
mod io;
mod io_list;
mod kinds;
mod label;
mod locals;
mod module_file;
mod names;
mod operator;
mod real_loop;
mod recovery;
mod reuse;
mod saving;
mod scope;
mod standards;
mod statement;
mod storage;
#[cfg(test)]
mod tests;
mod unit;
mod untyped;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use typed_arena::Arena;

pub use directive::clauses_of;
pub use kinds::Kinds;
pub use module_file::{ModuleFile, ModuleSource};
pub use names::{Home, NameKind, Named, names_at};

use crate::diagnostic::{Code, Diagnostic};
use crate::source::{SourceMap, Span};
use crate::syntax::{Parsed, ast};
use crate::tree::{BlockId, ExprId, Length, ProcId, Program, Type, TypeId, VarId};
use scope::{Scope, ScopeId, Symbol};

/// The text of `openacc_lib.h`.
pub const OPENACC_LIB: &str = include_str!("../../../runtime/fortran/openacc_lib.h");

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Searched in order for module files.
    pub module_paths: Vec<PathBuf>,
    /// Modules that need no file, and are taken before any file.
    pub module_sources: Vec<ModuleSource>,
    pub kinds: Kinds,
    pub implicit_none: bool,
    /// Local variables of more bytes than this are saved: 0 for `-fno-automatic`.
    pub largest_automatic: Option<u64>,
    /// The year of a standard. Names that it lacks, such as `rand`, mean external procedures unless declared `intrinsic`.
    pub standard: Option<u16>,
    /// Runs `do concurrent` on the device without a directive.
    pub stdpar: bool,
}

pub struct Analysis {
    pub sources: SourceMap,
    /// In the order of the text.
    pub diagnostics: Vec<Diagnostic>,
    /// Absent after an error.
    pub program: Option<Program>,
    /// The modules that the file defines; none after an error.
    pub modules: Vec<ModuleFile>,
    /// The module files that were read.
    pub used: Vec<PathBuf>,
}

pub fn analyse(parsed: Parsed, options: &Options) -> Analysis {
    let Parsed { file, sources, mut diagnostics, names_are_intact, .. } = parsed;
    let failed = |diagnostics: &[Diagnostic]| diagnostics.iter().any(Diagnostic::is_error);
    crate::source::progress::start(&sources);
    let units = Arena::new();
    let mut sema = Sema::new(options, &units, Vec::new());
    if names_are_intact {
        sema.file(&file);
    }
    let members = sema.exchange_effects();
    let Sema {
        mut program, diagnostics: mut found, mut modules, errors_in_statements, saved_by_option, ..
    } = sema;
    let (errors, parses) = (found.iter().filter(|it| it.is_error()).count(), !failed(&diagnostics));
    saving::exempt_device_code(&mut program, &saved_by_option);
    let mut of_regions = Vec::new();
    if errors == errors_in_statements {
        crate::acc::analyse(&mut program, &sources, options.stdpar, parses && errors == 0, &mut of_regions);
    }
    for (module, procedures) in modules.defined.iter_mut().zip(members) {
        let exported =
            |id: ProcId| Some((program[id].link_name.as_str(), crate::analysis::exported(&program, id)?));
        module.add_effects(&procedures.into_iter().filter_map(exported).collect());
    }
    match parses {
        true => found.extend(of_regions),
        false => recovery::keep_independent(&file, &diagnostics, &mut found, of_regions),
    }
    diagnostics.extend(found);
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.before());
    diagnostics.dedup();
    let succeeded = !failed(&diagnostics);
    Analysis {
        sources,
        diagnostics,
        program: succeeded.then_some(program),
        modules: if succeeded { modules.defined } else { Vec::new() },
        used: modules.read,
    }
}

/// Proof that the user has been told of a fault, so that whatever depends on it can give up in silence.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Checked<T> = Result<T, Reported>;

struct Sema<'a> {
    options: &'a Options,
    /// Keeps alive the declarations that are not borrowed from the file.
    units: &'a Arena<ast::Unit>,
    program: Program,
    diagnostics: Vec<Diagnostic>,
    scopes: Vec<Scope<'a>>,
    symbols: Vec<Symbol<'a>>,
    scope: ScopeId,
    /// How many declarations are waiting for one another.
    depth: usize,
    modules: import::Modules,
    types: HashMap<TypeId, derived::TypeFacts<'a>>,
    definitions: HashMap<ProcId, unit::Definition<'a>>,
    /// The procedures that this file defines outside any module.
    externals: HashMap<String, ProcId>,
    /// Procedures of built-in modules that are used, and so need a body.
    wanted: Vec<ProcId>,
    /// Direct calls through implicit interfaces, which may turn out to be to one of `externals`.
    unchecked_calls: Vec<(crate::tree::Call, Span)>,
    common_blocks: HashMap<String, BlockId>,
    /// Variables that only this scope may change: none may, for an associate name that stands for a value.
    protected: HashMap<VarId, Option<ScopeId>>,
    /// What each associate name stands for.
    selectors: HashMap<VarId, ExprId>,
    /// The function that stands for each specific intrinsic that is passed or pointed at.
    intrinsic_procedures: HashMap<String, ProcId>,
    /// Constants written in binary, octal or hexadecimal, which take their type from where they stand.
    bit_patterns: HashSet<ExprId>,
    /// So do these strings, where a number is wanted.
    holleriths: HashSet<ExprId>,
    saved_by_option: Vec<VarId>,
    body: label::Body,
    /// How many statements were left out for an error, and how many errors were found in statements.
    lost_statements: usize,
    errors_in_statements: usize,
    /// The source of numbers for loops, blocks and made-up names.
    counter: u32,
}

impl<'a> Sema<'a> {
    fn new(options: &'a Options, units: &'a Arena<ast::Unit>, diagnostics: Vec<Diagnostic>) -> Sema<'a> {
        Sema {
            options,
            units,
            program: Program::default(),
            diagnostics,
            scopes: vec![Scope::file(options.kinds)],
            symbols: Vec::new(),
            scope: ScopeId::FILE,
            depth: 0,
            modules: import::Modules::default(),
            types: HashMap::new(),
            definitions: HashMap::new(),
            externals: HashMap::new(),
            wanted: Vec::new(),
            unchecked_calls: Vec::new(),
            common_blocks: HashMap::new(),
            protected: HashMap::new(),
            selectors: HashMap::new(),
            intrinsic_procedures: HashMap::new(),
            bit_patterns: HashSet::new(),
            holleriths: HashSet::new(),
            saved_by_option: Vec::new(),
            body: label::Body::default(),
            lost_statements: 0,
            errors_in_statements: 0,
            counter: 0,
        }
    }

    fn report(&mut self, mut diagnostic: Diagnostic) -> Reported {
        if diagnostic.span.is_nowhere() {
            // The text is in a module file, and its warnings were given when it was compiled.
            if !diagnostic.is_error() {
                return Reported;
            }
            diagnostic.span = self.modules.last_use;
        }
        diagnostic.labels.retain(|label| !label.span.is_nowhere());
        self.diagnostics.push(diagnostic);
        Reported
    }

    fn fail<T>(&mut self, code: Code, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.report(Diagnostic::error(code, span, message)))
    }

    fn refuse<T>(&mut self, span: Span, what: impl std::fmt::Display) -> Checked<T> {
        Err(self.report(Diagnostic::unsupported(span, what)))
    }

    /// Resolves every item, so that each one's fault is reported, before giving up.
    fn each<T, U>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut resolve: impl FnMut(&mut Self, T) -> Checked<U>,
    ) -> Checked<Vec<U>> {
        let results: Vec<_> = items.into_iter().map(|item| resolve(self, item)).collect();
        results.into_iter().collect()
    }

    fn next_number(&mut self) -> u32 {
        self.counter += 1;
        self.counter
    }

    /// A type as a program would write it.
    fn spell(&self, ty: Type) -> String {
        match ty {
            Type::Integer(kind) => format!("integer({kind})"),
            Type::Real(kind) => format!("real({kind})"),
            Type::Complex(kind) => format!("complex({kind})"),
            Type::Logical(kind) => format!("logical({kind})"),
            Type::Character(1, Length::Constant(length)) => format!("character({length})"),
            Type::Character(1, _) => "character(*)".into(),
            Type::Character(kind, _) => format!("character(kind={kind})"),
            Type::Derived(id) => format!("type({})", self.program[id].name),
            Type::Class(id) => format!("class({})", self.program[id].name),
            Type::Unlimited => "class(*)".into(),
            Type::Assumed => "type(*)".into(),
            Type::Procedure(_) => "a procedure".into(),
        }
    }

    /// The type and rank of an expression, for a message.
    fn describe(&self, expr: ExprId) -> String {
        let expr = &self.program[expr];
        match expr.rank {
            0 => self.spell(expr.ty),
            crate::tree::ASSUMED_RANK => format!("an assumed-rank array of {}", self.spell(expr.ty)),
            rank => format!("a rank-{rank} array of {}", self.spell(expr.ty)),
        }
    }
}
