//! The metadata of units, modules, functions and variables. One procedure may have become several functions, such as its
//! kernels, and each of those gets its own copy of the scopes that it has code of.

use super::Units;
use super::metadata::{Metadata, Node, list, optional, quoted};
use super::types::Types;
use crate::rewrite::symbols;
use accc_ir::Module;
use accc_ir::debug::{Contents, Id, Import, Position, Procedure, ScopeKind, Static};
use std::collections::{BTreeMap, HashMap, HashSet};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Unoptimised,
    Optimised,
    /// No variables.
    Lines,
    /// Lines as the assembler's directives alone. Given more, ptxas would not optimise.
    Directives,
}

/// A scope or a variable, in the function of that symbol.
type Instance<'a> = (&'a str, Id);

/// What a global operation is to say about the debugger's static variables.
pub(super) enum Home<'a> {
    Symbol(&'a str),
    Bytes(&'a [u8]),
    /// The metadata has the value.
    Nowhere,
}

pub(super) struct Writer<'a> {
    module: &'a Module,
    units: &'a Units,
    style: Style,
    pub(super) text: Metadata,
    members: BTreeMap<Id, Vec<Id>>,
    types: HashMap<u32, Types>,
    compile_units: HashMap<u32, Node>,
    scopes: HashMap<Instance<'a>, Node>,
    variables: HashMap<Instance<'a>, Node>,
    /// The variables that have a place in a function.
    pub(super) located: HashSet<Instance<'a>>,
    /// For each subprogram, its variables and imports.
    retained: BTreeMap<Node, Vec<Node>>,
    pub(super) statics: Vec<(Home<'a>, Node)>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(module: &'a Module, units: &'a Units, style: Style) -> Self {
        let (text, types, compile_units, scopes, variables, located, retained, statics) = Default::default();
        let members = units.members();
        Writer {
            module,
            units,
            style,
            text,
            members,
            types,
            compile_units,
            scopes,
            variables,
            located,
            retained,
            statics,
        }
    }

    pub(super) fn has_variables(&self, unit: u32) -> bool {
        matches!(self.style, Style::Unoptimised | Style::Optimised) && self.units.unit(unit).has_variables
    }

    fn file(&mut self, unit: u32, name: &str) -> Node {
        self.text.node("file", format!("{} in {}", quoted(name), quoted(&self.units.unit(unit).directory)))
    }

    fn position(&mut self, unit: u32, Position { file, line }: Position) -> String {
        format!("file = {}, line = {line}", self.file(unit, &self.units.unit(unit).files[file]))
    }

    fn ty(&mut self, unit: u32, index: usize) -> Node {
        self.types.entry(unit).or_default().node(&mut self.text, self.units.unit(unit), index)
    }

    fn compile_unit(&mut self, unit: u32) -> Node {
        if let Some(&known) = self.compile_units.get(&unit) {
            return known;
        }
        let emission = match self.style {
            Style::Directives => "DebugDirectivesOnly",
            _ if self.has_variables(unit) => "Full",
            _ => "LineTablesOnly",
        };
        let fields = format!(
            r#"id = {}, sourceLanguage = DW_LANG_Fortran95, file = {}, producer = "accc {}", isOptimized = {}, emissionKind = {emission}, nameTableKind = None"#,
            self.text.new_identity(),
            self.file(unit, &self.units.unit(unit).files[0]),
            env!("CARGO_PKG_VERSION"),
            self.style != Style::Unoptimised,
        );
        let node = self.text.node("compile_unit", fields);
        *self.compile_units.entry(unit).or_insert(node)
    }

    /// One that another file defines is only declared, unless code of it is here.
    fn module(&mut self, unit: u32, name: &str) -> Node {
        let defined = self.units.unit(unit).modules.iter().find(|it| it.name == name);
        let place = defined.map_or_else(|| "isDecl = true".into(), |it| self.position(unit, it.position));
        let scope = self.compile_unit(unit);
        self.text.node("module", format!("scope = {scope}, name = {}, {place}", quoted(name)))
    }

    pub(super) fn own_modules(&mut self) {
        let Some(unit) = self.units.own().filter(|it| self.has_variables(it.identity)) else { return };
        for module in &unit.modules {
            let scope = self.module(unit.identity, &module.name);
            module.statics.iter().for_each(|it| _ = self.add_static(unit.identity, scope, it, false));
        }
    }

    /// `None` if its storage is in another object.
    fn add_static(&mut self, unit: u32, mut scope: Node, variable: &'a Static, is_local: bool) -> Option<()> {
        let position = self.position(unit, variable.position);
        let (home, operations) = match &variable.contents {
            Contents::Global { symbol, offset, common } => {
                self.module
                    .symbol(symbol)
                    .filter(|&it| symbols::is_variable(it) && symbols::is_defined(it))?;
                if let Some(name) = common.as_ref().filter(|_| is_local) {
                    scope =
                        self.text.node("common_block", format!("scope = {scope}, name = {}", quoted(name)));
                }
                (
                    Home::Symbol(symbol),
                    Vec::from_iter((*offset > 0).then(|| format!("plus_uconst({offset})"))),
                )
            }
            Contents::Bytes(bytes) => match self.units.unit(unit).types[variable.ty] {
                accc_ir::debug::Type::Basic { .. } if bytes.len() <= 8 => {
                    let bits = bytes.iter().rfold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
                    (Home::Nowhere, vec![format!("constu({bits})"), "stack_value".into()])
                }
                _ => (Home::Bytes(bytes), Vec::new()),
            },
        };
        let (name, ty) = (quoted(&variable.name), self.ty(unit, variable.ty));
        let fields = format!(
            "scope = {scope}, name = {name}, {position}, type = {ty}, isLocalToUnit = {is_local}, isDefined = true"
        );
        let global = self.text.node("global_variable", fields);
        let expression = self.text.expression(&operations.iter().map(String::as_str).collect::<Vec<_>>());
        let node =
            self.text.node("global_variable_expression", format!("var = {global}, expr = {expression}"));
        self.statics.push((home, node));
        Some(())
    }

    /// For code of `file`. The scope is one that the units have.
    pub(super) fn scope_in_file(&mut self, instance: Instance<'a>, file: &str) -> Node {
        let (unit, scope) = (self.units.unit(instance.1.unit), self.scope(instance));
        if unit.files[unit.scopes[instance.1.index].position.file] == file {
            return scope;
        }
        let file = self.file(unit.identity, file);
        self.text.node("lexical_block_file", format!("scope = {scope}, file = {file}, discriminator = 0"))
    }

    pub(super) fn scope(&mut self, instance @ (symbol, id): Instance<'a>) -> Node {
        if let Some(&known) = self.scopes.get(&instance) {
            return known;
        }
        let scope = &self.units.unit(id.unit).scopes[id.index];
        let position = self.position(id.unit, scope.position);
        let node = match &scope.kind {
            ScopeKind::Procedure(procedure) => self.subprogram(instance, procedure, &position),
            &(ScopeKind::Block { parent } | ScopeKind::Region { parent }) => {
                // The column only tells blocks of one line apart.
                let parent = self.scope((symbol, Id { index: parent, ..id }));
                self.text
                    .node("lexical_block", format!("scope = {parent}, {position}, column = {}", id.index))
            }
        };
        self.scopes.insert(instance, node);
        if self.has_variables(id.unit) {
            self.add_variables(instance, node);
        }
        node
    }

    /// The scope of the procedure that contains this one, if its function is here.
    fn host(&self, id: Id, procedure: &Procedure) -> Option<Instance<'a>> {
        let (scope, host) = self.units.procedure(Id { index: procedure.host?, ..id })?;
        self.module.symbol(&host.symbol).is_some_and(symbols::is_defined).then_some((&host.symbol, scope))
    }

    fn subprogram(&mut self, (symbol, id): Instance<'a>, procedure: &'a Procedure, position: &str) -> Node {
        let (unit, is_own) = (self.compile_unit(id.unit), is_own(symbol, procedure));
        let name = match symbol.strip_prefix(&procedure.symbol) {
            _ if is_own => procedure.name.clone(),
            Some(rest) => format!("{}{rest}", procedure.name),
            None => symbol.into(),
        };
        let scope = match (self.host(id, procedure).filter(|_| is_own), &procedure.module) {
            (Some(host), _) => self.scope(host),
            (None, Some(module)) => self.module(id.unit, module),
            (None, None) => unit,
        };
        let result = procedure.result.filter(|_| is_own).map(|it| self.ty(id.unit, it).to_string());
        let ty = self.text.node(
            "subroutine_type",
            format!("types = {}", result.as_deref().unwrap_or("#llvm.di_null_type")),
        );
        let mut flags = vec!["Definition"];
        flags.extend((self.style != Style::Unoptimised).then_some("Optimized"));
        flags.extend((procedure.is_main && is_own).then_some("MainSubprogram"));
        let fields = format!(
            r#"id = {}, compileUnit = {unit}, scope = {scope}, name = {}, linkageName = {}, {position}, scopeLine = {}, subprogramFlags = "{}", type = {ty}"#,
            self.text.new_identity(),
            quoted(&name),
            quoted(symbol),
            self.units.unit(id.unit).scopes[id.index].position.line,
            flags.join("|"),
        );
        self.text.node("subprogram", fields)
    }

    fn add_variables(&mut self, (symbol, scope): Instance<'a>, node: Node) {
        let Some((root, procedure)) = self.units.procedure(scope) else { return };
        let (unit, is_own) = (self.units.unit(scope.unit), is_own(symbol, procedure));
        let (mut names, mut retained) = (HashSet::new(), Vec::new());
        for id in self.members.get(&scope).cloned().unwrap_or_default() {
            let variable = &unit.variables[id.index];
            let argument = variable.argument.filter(|_| is_own);
            let ty = (is_own || self.located.contains(&(symbol, id))).then_some(variable.ty);
            retained.push(self.local(scope.unit, node, (&variable.name, variable.position, ty), argument));
            self.variables.insert((symbol, id), retained[retained.len() - 1]);
            names.insert(&variable.name);
        }
        if scope == root {
            let is_nested = is_own && self.host(root, procedure).is_some();
            let host = procedure
                .host
                .filter(|_| !is_nested)
                .and_then(|index| self.units.procedure(Id { index, ..root }));
            let statics = procedure.statics.iter().chain(host.into_iter().flat_map(|it| &it.1.statics));
            for variable in statics.filter(|it| names.insert(&it.name)) {
                if self.add_static(scope.unit, node, variable, true).is_none() {
                    retained.push(self.local(
                        scope.unit,
                        node,
                        (&variable.name, variable.position, None),
                        None,
                    ));
                }
            }
            retained.extend(self.imports(scope.unit, node, &procedure.imports));
        }
        let subprogram = self.scope((symbol, root));
        self.retained.entry(subprogram).or_default().extend(retained);
    }

    /// One that only hides others needs no type, and gdb would try to read the bounds in it.
    fn local(
        &mut self,
        unit: u32,
        scope: Node,
        (name, position, ty): (&str, Position, Option<usize>),
        argument: Option<usize>,
    ) -> Node {
        let (position, argument) = (self.position(unit, position), optional("arg", argument));
        let ty = match ty {
            Some(index) => self.ty(unit, index),
            None => self.text.node(
                "basic_type",
                r#"tag = DW_TAG_base_type, name = "?", sizeInBits = 8, encoding = DW_ATE_signed"#,
            ),
        };
        self.text.node(
            "local_variable",
            format!("scope = {scope}, name = {}, {position}{argument}, type = {ty}", quoted(name)),
        )
    }

    /// gdb tries the last first, so the single names come after the whole modules.
    fn imports(&mut self, unit: u32, scope: Node, imports: &[Import]) -> Vec<Node> {
        let (mut whole, mut single) = (Vec::new(), Vec::new());
        let file = self.file(unit, &self.units.unit(unit).files[0]);
        for import in imports {
            let module = self.module(unit, &import.module);
            let fields = format!("tag = DW_TAG_imported_module, scope = {scope}, entity = {module}");
            whole.extend(import.is_whole.then(|| self.text.node("imported_entity", fields)));
            for (name, theirs) in &import.names {
                // Only its name counts. gdb 13 would take another name of a variable for a symbol of the linker's.
                let (kind, rest) = match name == theirs {
                    true => {
                        ("global_variable", format!("file = {file}, line = 0, type = #llvm.di_null_type"))
                    }
                    false => ("composite_type", "tag = DW_TAG_structure_type, flags = FwdDecl".into()),
                };
                let entity =
                    self.text.node(kind, format!("scope = {module}, name = {}, {rest}", quoted(theirs)));
                let alias = optional("name", (name != theirs).then(|| quoted(name)));
                let fields =
                    format!("tag = DW_TAG_imported_declaration, scope = {scope}, entity = {entity}{alias}");
                single.push(self.text.node("imported_entity", fields));
            }
        }
        [whole, single].concat()
    }

    /// `None` until its scope has been asked for.
    pub(super) fn variable(&self, instance: Instance<'a>) -> Option<Node> {
        self.variables.get(&instance).copied()
    }

    /// What [`accc_ir::LlvmModule::hand_out_retained_nodes`] takes apart.
    pub(super) fn carrier(&mut self) -> Option<Node> {
        let mut lists = Vec::new();
        for (subprogram, nodes) in std::mem::take(&mut self.retained) {
            lists.push(
                self.text
                    .node("subprogram", format!("annotations = {}", list([subprogram].iter().chain(&nodes)))),
            );
        }
        (!lists.is_empty()).then(|| self.text.node("subprogram", format!("annotations = {}", list(lists))))
    }
}

/// Whether the function is the procedure itself. A link numbers the internal functions of each object.
fn is_own(symbol: &str, procedure: &Procedure) -> bool {
    let rest = symbol.strip_prefix(&procedure.symbol);
    rest.is_some_and(|it| {
        it.split(".in")
            .enumerate()
            .all(|(at, it)| if at == 0 { it.is_empty() } else { it.parse::<u32>().is_ok() })
    })
}
