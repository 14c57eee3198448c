//! Static data, constants in memory, and the program's entry point.

use accc_frontend::diagnostic::Code;
use accc_ir::Linkage as Visibility;

use crate::fortran::calls::host::procedure_address;
use crate::fortran::calls::ieee::set_starting_modes;
use crate::fortran::io::statement::set_io_options;
use crate::fortran::region::CACHE_LINE;
use crate::fortran::statements::pointer::point_at;
use crate::fortran::values::initial::{give_initial_values, statics_left_open};
use crate::fortran::*;

/// Initial values other than zeros are held in memory several times over, and then in the object.
const MAX_INITIALISED_BYTES: u64 = 256 << 20;

/// A pointer within some bytes that starts with a target, which only running code can give it.
struct InitialTarget {
    offset: usize,
    pointer: Entity,
    target: Constant,
}

/// The starting contents of some memory. Empty `bytes` are all zeros.
#[derive(Default)]
struct Image {
    bytes: Vec<u8>,
    targets: Vec<InitialTarget>,
}

impl Image {
    /// Stores the value of an entity of `size` bytes at `offset`.
    fn store(&mut self, program: &Program, offset: usize, size: usize, entity: &Entity, value: &Constant) {
        let mut note = |inner: usize, pointer: &Entity, target: &Constant| {
            if matches!(target, Constant::Target(_) | Constant::Procedure(_)) {
                self.targets.push(InitialTarget {
                    offset: offset + inner,
                    pointer: pointer.clone(),
                    target: target.clone(),
                });
            }
        };
        if entity.pointer || entity.allocatable {
            return note(0, entity, value);
        }
        if is_all_zeros(value) {
            return;
        }
        let mut bytes = std::mem::take(&mut self.bytes);
        bytes.resize(bytes.len().max(offset + size), 0);
        program.store_value(value, entity.ty, &mut bytes[offset..offset + size], &mut note);
        self.bytes = bytes;
    }
}

fn is_all_zeros(value: &Constant) -> bool {
    match value {
        Constant::Integer(0) | Constant::Logical(false) | Constant::Null | Constant::Undefined => true,
        Constant::Real(value) => value.to_bits() == 0,
        Constant::Array(array) => array.elements.iter().all(is_all_zeros),
        Constant::Structure(values) => values.iter().all(is_all_zeros),
        _ => false,
    }
}

pub fn visibility(linkage: Linkage) -> Visibility {
    if linkage == Linkage::Private { Visibility::Internal } else { Visibility::External }
}

/// The storage of a static variable, a named constant or a member of a block.
pub fn global_address(this: &mut Lowering, id: VarId) -> Value {
    let program = this.program;
    let variable = &program[id];
    match &variable.storage {
        Storage::Static { link_name, .. } | Storage::Constant { link_name } => {
            if this.module.symbol(link_name).is_none() {
                define_variable(this, variable, link_name);
            }
            this.b.address_of(link_name)
        }
        &Storage::Block { block, offset } => {
            this.b.offset_by(this.b.address_of(&program[block].link_name), offset as i64)
        }
        _ => this.b.null(),
    }
}

fn static_size(this: &Lowering, variable: &Variable) -> u64 {
    this.program.entity_layout(variable).map_or(0, |layout| layout.size)
}

fn starting_value(this: &Lowering, variable: &Variable) -> Option<Constant> {
    let by_default = || this.program.default_value(variable.ty).filter(|_| !variable.is_descriptor());
    variable.initial.clone().or_else(by_default)
}

fn check_initialised_size(this: &Lowering, variable: &Variable) -> Lowered<()> {
    let size = match variable.storage {
        Storage::Static { linkage: Linkage::Import, .. } => 0,
        Storage::Static { .. } | Storage::Constant { .. } => static_size(this, variable),
        Storage::Block { block, .. } => this.program[block].size,
        _ => 0,
    };
    if size <= MAX_INITIALISED_BYTES || starting_value(this, variable).is_none_or(|it| is_all_zeros(&it)) {
        return Ok(());
    }
    let message =
        format!("data with an initial value other than zero may take {} MB", MAX_INITIALISED_BYTES >> 20);
    Err(Diagnostic::error(Code::Limit, variable.span, message)
        .with_help(format!("assign to `{}` when the program runs", variable.name)))
}

fn add_initial_value(this: &Lowering, image: &mut Image, offset: u64, variable: &Variable) {
    if let Some(value) = starting_value(this, variable) {
        image.store(this.program, offset as usize, static_size(this, variable) as usize, variable, &value);
    }
}

fn define_variable(this: &mut Lowering, variable: &Variable, link_name: &str) -> Vec<InitialTarget> {
    let linkage = match variable.storage {
        Storage::Static { linkage, .. } => linkage,
        _ => Linkage::Private,
    };
    let mut image = (linkage != Linkage::Import).then(Image::default);
    if let Some(image) = &mut image {
        add_initial_value(this, image, 0, variable);
    }
    let size = static_size(this, variable);
    let natural = this.program.entity_layout(variable).map_or(1, |layout| layout.align);
    // Another language may have defined what is imported, with no more than its natural alignment.
    let alignment = if size >= CACHE_LINE as u64 && image.is_some() { CACHE_LINE as u64 } else { natural };
    let layout = Layout { size, align: alignment };
    // C programs often define a `bind(c)` variable too. The compiler's own names all start alike.
    let merged = linkage == Linkage::Export
        && !link_name.starts_with("_A")
        && starting_value(this, variable).is_none();
    let linkage = if merged { Visibility::Common } else { visibility(linkage) };
    let global = define_bytes(this, link_name, layout, linkage, image.as_ref(), variable.span);
    give_each_thread(global, linkage, variable.threadprivate);
    if matches!(variable.storage, Storage::Constant { .. }) {
        global.set_attribute("constant", Attribute::unit());
    } else {
        global.set_attribute("accc.name", Attribute::string(&variable.name));
        if variable.allocatable && !variable.target && variable.mirrors.is_none() {
            global.mark("accc.sole_owner");
        }
        if variable.owner.is_some_and(|owner| Some(owner) != this.program.main) {
            global.set_attribute("accc.saved", Attribute::unit());
        }
    }
    image.map(|image| image.targets).unwrap_or_default()
}

fn give_each_thread(global: accc_ir::Op, linkage: Visibility, is_threadprivate: bool) {
    if is_threadprivate {
        global.set_attribute("thread_local_", Attribute::unit());
        // LLVM has no common storage for each thread.
        global.set_attribute(
            "linkage",
            if linkage == Visibility::Common { Visibility::Weak } else { linkage }.attribute(),
        );
    }
}

/// Without an image, it is only declared.
fn define_bytes(
    this: &Lowering,
    name: &str,
    layout: Layout,
    linkage: Visibility,
    image: Option<&Image>,
    span: Span,
) -> accc_ir::Op {
    let (ty, location) = (IrType::array(IrType::i8(), layout.size.max(1)), this.location(span));
    let global = this.module.global(location, name, ty, linkage, layout.align as u32);
    match image {
        Some(image) if image.bytes.iter().any(|&byte| byte != 0) => {
            let mut bytes = image.bytes.clone();
            bytes.resize(layout.size as usize, 0);
            global.set_attribute("value", Attribute::string(bytes));
        }
        Some(_) => {
            let b = global.region(0).add_block(&[]).builder(location);
            b.ret(Some(b.zero(ty)));
        }
        None => {}
    }
    global
}

/// The address of bytes that the compiler keeps for itself.
pub fn zeroed_global(this: &Lowering, stem: &str, size: u64, for_each_thread: bool) -> Value {
    let (name, layout) = (this.module.unused_name(stem), Layout { size, align: size.min(8) });
    let global = define_bytes(this, &name, layout, Visibility::Internal, Some(&Image::default()), this.span);
    if for_each_thread {
        global.set_attribute("thread_local_", Attribute::unit());
    }
    this.b.address_of(&name)
}

/// The address of zeroed bytes that every object which names them shares.
pub fn merged_global(this: &Lowering, name: &str, size: u64) -> Value {
    if this.module.symbol(name).is_none() {
        define_bytes(
            this,
            name,
            Layout { size, align: 8 },
            Visibility::Common,
            Some(&Image::default()),
            this.span,
        );
    }
    this.b.address_of(name)
}

/// The address of data that another compiler has laid out.
pub fn declared_global(this: &Lowering, name: &str, size: u64) -> Value {
    if this.module.symbol(name).is_none() {
        define_bytes(this, name, Layout { size, align: 8 }, Visibility::External, None, this.span);
    }
    this.b.address_of(name)
}

fn define_block(this: &mut Lowering, block: &StorageBlock) -> Vec<InitialTarget> {
    let members = || block.members.iter().map(|&id| &this.program[id]);
    let mut image = Image::default();
    for member in members() {
        if let Storage::Block { offset, .. } = member.storage {
            add_initial_value(this, &mut image, offset, member);
        }
    }
    let merged =
        block.common && block.linkage != Linkage::Import && members().all(|member| member.initial.is_none());
    let linkage = if merged { Visibility::Common } else { visibility(block.linkage) };
    if merged {
        image.bytes.clear();
    }
    let defined = merged || block.linkage != Linkage::Import;
    let layout = Layout { size: block.size, align: block.align.max(16) };
    let first = members().next();
    let span = first.map(|member| member.span).unwrap_or_default();
    let global = define_bytes(this, &block.link_name, layout, linkage, defined.then_some(&image), span);
    give_each_thread(global, linkage, members().any(|member| member.threadprivate));
    global.set_attribute("accc.name", Attribute::string(first.map_or("", |member| &member.name)));
    if defined { image.targets } else { Vec::new() }
}

pub fn define_globals(this: &mut Lowering) -> Lowered<()> {
    let program = this.program;
    program.variables.values().try_for_each(|variable| check_initialised_size(this, variable))?;
    let mut targets = Vec::new();
    // The ways into a procedure with `entry` statements each declare its saved variables.
    let mut defined = std::collections::HashSet::new();
    for block in program.blocks.values().filter(|block| defined.insert(&block.link_name)) {
        targets.push((&block.link_name, define_block(this, block)));
    }
    for variable in program.variables.values() {
        if let Storage::Static { link_name, linkage: Linkage::Export | Linkage::Private } = &variable.storage
            && defined.insert(link_name)
        {
            targets.push((link_name, define_variable(this, variable, link_name)));
        }
    }
    targets.retain(|(_, targets)| !targets.is_empty());
    let open = statics_left_open(this);
    if targets.is_empty() && open.is_empty() {
        return Ok(());
    }
    let name = "accc.initial_targets";
    this.function(name, (&[], None), Visibility::Internal, |this, _| {
        for (global, targets) in &targets {
            give_targets(this, this.b.address_of(global), targets)?;
        }
        for &id in &open {
            let place = this.variable(id)?;
            give_initial_values(this, &place)?;
        }
        Ok(None)
    })?;
    let constructors = this.module.builder(this.b.location()).op("llvm.mlir.global_ctors");
    constructors
        .attribute("ctors", Attribute::array(&[Attribute::symbol(name)]))
        .attribute("priorities", Attribute::array(&[Attribute::i32(101)]))
        .attribute("data", Attribute::array(&[Attribute::parse("#llvm.zero")]))
        .build();
    Ok(())
}

fn give_targets(this: &mut Lowering, base: Value, targets: &[InitialTarget]) -> Lowered<()> {
    for InitialTarget { offset, pointer, target } in targets {
        let address = this.b.offset_by(base, *offset as i64);
        match *target {
            Constant::Target(target) => point_at(this, address, pointer, target, &PointerBounds::OfTarget)?,
            Constant::Procedure(id) => this.b.store(procedure_address(this, id)?, address),
            _ => {}
        }
    }
    Ok(())
}

/// A constant in memory, which must not be changed.
pub fn constant_place(this: &mut Lowering, value: &Constant, ty: Type) -> Lowered<Place> {
    let ty = match (ty, value.elements().first()) {
        (Type::Character(kind, _), Some(Constant::Character(text))) => {
            Type::Character(kind, Length::Constant(text.len() as u64))
        }
        _ => ty,
    };
    let size = this.program.layout(ty).map_or(0, |layout| layout.size as usize) * value.elements().len();
    let mut image = Image::default();
    image.store(this.program, 0, size, &Entity::new("", this.span, ty, Shape::Scalar), value);
    image.bytes.resize(size.max(1), 0);
    let mut address = this.module.constant(this.b, &image.bytes);
    if !image.targets.is_empty() {
        let (pattern, size) = (address, this.b.i64(size as i64));
        address = this.scratch(size)?;
        this.b.copy_bytes(address, pattern, size);
        give_targets(this, address, &image.targets)?;
    }
    let extents: Vec<_> = value.extents().iter().map(|&extent| this.b.i64(extent)).collect();
    Ok(this.place_at(ty, address).with_extents(this.b, &extents))
}

/// Gives the scalar at `address` a constant value, with zeros where that is undefined.
pub fn store_constant(this: &mut Lowering, address: Value, value: &Constant, ty: Type) -> Lowered<()> {
    if is_all_zeros(value) {
        this.b.fill_bytes(address, 0, this.size_of(ty));
        return Ok(());
    }
    this.scoped(|this| {
        let pattern = constant_place(this, value, ty)?;
        this.b.copy_bytes(address, pattern.address, pattern.size);
        Ok(())
    })
}

pub fn define_entry_point(this: &mut Lowering, main: ProcId) -> Lowered<()> {
    let procedure = &this.program[main];
    this.locate(procedure.span);
    let parameters = [IrType::i32(), IrType::ptr(), IrType::ptr()];
    this.function("main", (&parameters, Some(IrType::i32())), Visibility::External, |this, arguments| {
        this.run("_FortranAProgramStart", &[arguments, &[this.b.null()]].concat());
        set_starting_modes(this);
        set_io_options(this);
        this.run(&procedure.link_name, &[]);
        this.run("_FortranAProgramEndStatement", &[]);
        Ok(Some(this.b.i32(0)))
    })?;
    Ok(())
}
