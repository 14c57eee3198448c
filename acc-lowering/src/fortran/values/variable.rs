//! What variables are bound to, and the start of their lives.

use crate::fortran::calls::gfortran::mirror::mirror_address;
use crate::fortran::values::derived::{Finalize, destroy_later, initialize};
use crate::fortran::values::descriptor::{
    empty_descriptor, held_by, or_empty_descriptor, set_described_size,
};
use crate::fortran::values::global::global_address;
use crate::fortran::values::initial::give_initial_values;
use crate::fortran::*;

/// Larger local variables come from the heap.
const LARGEST_STACK_VARIABLE: u64 = 64 * 1024;

#[derive(Clone)]
pub enum Binding {
    Data(Place),
    /// The address of a pointer's or allocatable's descriptor, which is read at each use.
    Descriptor(Value),
    /// A scalar that cannot change while it is bound.
    Value(Value),
}

impl<'a> Lowering<'a> {
    pub fn with_bindings<T>(
        &mut self,
        bindings: impl IntoIterator<Item = (VarId, Binding)>,
        body: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        let bind = |(id, binding)| (id, self.frame.bindings.insert(id, binding));
        let outer: Vec<_> = bindings.into_iter().map(bind).collect();
        let result = body(self);
        for (id, binding) in outer.into_iter().rev() {
            match binding {
                Some(binding) => self.frame.bindings.insert(id, binding),
                None => self.frame.bindings.remove(&id),
            };
        }
        result
    }

    /// Like [`Self::with_bindings`], around statements in which a debugger may stop.
    pub fn with_names<T>(
        &mut self,
        bindings: Vec<(VarId, Binding)>,
        body: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        let variables: Vec<VarId> = bindings.iter().map(|it| it.0).collect();
        self.with_bindings(bindings, |this| debug::rebound(this, (&variables, &[]), body))
    }

    pub fn binding(&mut self, id: VarId) -> Lowered<Binding> {
        if let Some(binding) = self.frame.bindings.get(&id) {
            return Ok(binding.clone());
        }
        let variable = &self.program[id];
        let address = match variable.storage {
            Storage::Static { ref link_name, .. } if let Some(theirs) = &variable.mirrors => {
                mirror_address(self, variable, link_name, theirs)?
            }
            Storage::Static { .. } | Storage::Constant { .. } | Storage::Block { .. } => {
                global_address(self, id)
            }
            Storage::Pointee(pointer) => {
                let number = self.variable(pointer)?.load(self.b);
                self.b.int_to_address(self.b.to_i64(number))
            }
            _ => return self.unsupported(format_args!("this use of `{}`", variable.name)),
        };
        self.bound_to(id, address, None)
    }

    /// The data of a variable; for a pointer or allocatable, what it holds now.
    pub fn variable(&mut self, id: VarId) -> Lowered<Place> {
        let variable = &self.program[id];
        let mut place = match self.binding(id)? {
            Binding::Data(place) => place,
            Binding::Value(value) => self.in_memory(Datum::Value(value), variable.ty),
            Binding::Descriptor(descriptor) => {
                let readable =
                    if variable.optional { or_empty_descriptor(self.site(), descriptor) } else { descriptor };
                Place { descriptor: Some(descriptor), ..held_by(self, readable, variable)? }
            }
        };
        if variable.volatile {
            place.access = Access::Volatile;
        } else if matches!(variable.storage, Storage::Block { .. } | Storage::Pointee(_))
            || variable.ignored.ty
        {
            place.access = Access::Shared;
        }
        Ok(place)
    }

    /// A variable whose storage is at `address`. `length` is for a string that assumes it.
    pub fn bound_to(&mut self, id: VarId, address: Value, length: Option<Value>) -> Lowered<Binding> {
        let variable = &self.program[id];
        if variable.is_descriptor() {
            return Ok(Binding::Descriptor(address));
        }
        Ok(Binding::Data(self.declared(variable, address, length)?))
    }

    /// The size of an element, with a declared length evaluated. `None` for a length that is assumed or deferred.
    pub fn declared_size(&mut self, ty: Type) -> Lowered<Option<Value>> {
        Ok(match ty {
            Type::Character(_, Length::Expr(length)) => {
                let length = self.scoped(|this| this.index(length))?;
                Some(bytes_in(self.b, ty, self.b.max(length, self.b.i64(0))))
            }
            Type::Character(_, Length::Assumed | Length::Deferred) => None,
            _ => Some(self.size_of(ty)),
        })
    }

    /// The size of an element, unless its length is not a constant.
    pub fn constant_size(&self, ty: Type) -> Option<Value> {
        (!matches!(ty, Type::Character(_, Length::Expr(_) | Length::Assumed | Length::Deferred)))
            .then(|| self.size_of(ty))
    }

    /// Records in the descriptor of a pointer or allocatable the length that its declaration computes.
    pub fn fix_length(&mut self, descriptor: Value, ty: Type) -> Lowered<()> {
        if let (Type::Character(_, Length::Expr(_)), Some(size)) = (ty, self.declared_size(ty)?) {
            set_described_size(self.b, descriptor, size);
        }
        Ok(())
    }

    pub fn evaluate_bounds(&mut self, bounds: &[Bounds]) -> Lowered<Vec<(Value, Value)>> {
        let evaluate = |this: &mut Self, bounds: &Bounds| {
            let (lower, upper) = (this.index(bounds.lower)?, this.index(bounds.upper)?);
            Ok((lower, this.b.extent(lower, upper)))
        };
        self.scoped(|this| bounds.iter().map(|bounds| evaluate(this, bounds)).collect())
    }

    pub fn declared_bounds(&mut self, shape: &Shape) -> Lowered<Vec<(Value, Value)>> {
        match shape {
            Shape::Explicit(bounds) => self.evaluate_bounds(bounds),
            Shape::AssumedSize { leading, last_lower } => {
                let mut bounds = self.evaluate_bounds(leading)?;
                bounds.push((self.index(*last_lower)?, self.b.i64(-1)));
                Ok(bounds)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Contiguous data at `address`, as a declaration shapes it.
    pub fn declared(&mut self, entity: &Entity, address: Value, length: Option<Value>) -> Lowered<Place> {
        let given = length.map(|length| bytes_in(self.b, entity.ty, length));
        let size = self.declared_size(entity.ty)?.or(given).unwrap_or_else(|| self.b.i64(0));
        let bounds = self.declared_bounds(&entity.shape)?;
        Ok(Place::scalar(entity.ty, address, size).with_bounds(self.b, &bounds))
    }

    /// Gives a local variable storage and its default value, until the end of the scope.
    pub fn begin_local(&mut self, id: VarId, finalize: bool) -> Lowered<()> {
        let variable = &self.program[id];
        self.locate(variable.span);
        if variable.is_descriptor() {
            let (descriptor, ty, rank) =
                (empty_descriptor(self, variable.rank()), variable.ty, variable.rank());
            self.fix_length(descriptor, ty)?;
            if variable.allocatable && finalize {
                self.defer(Cleanup::Release { descriptor, ty, rank });
            }
            self.frame.bindings.insert(id, Binding::Descriptor(descriptor));
            return Ok(());
        }
        let mut place = self.declared(variable, self.b.null(), None)?;
        place.address = match place.bytes(self.b).as_int() {
            _ if is_value_type(place.ty) && place.dims.is_empty() => self.slot(stored_type(place.ty)),
            Some(bytes) if bytes as u64 <= LARGEST_STACK_VARIABLE => self.stack_bytes(bytes as u64),
            _ => self.scratch(place.bytes(self.b))?,
        };
        // LLVM takes a branch on a value that was never set as leave to delete code; programs expect just some value.
        if is_value_type(place.ty) && place.dims.is_empty() {
            self.b.store(self.b.zero(stored_type(place.ty)), place.address);
        }
        initialize(self, &place)?;
        give_initial_values(self, &place)?;
        if finalize {
            destroy_later(self, &place, Finalize::Yes);
        }
        self.frame.bindings.insert(id, Binding::Data(place));
        Ok(())
    }

    pub fn block_construct(&mut self, scope: &'a Scope) -> Lowered<()> {
        let body = |this: &mut Self| {
            for &id in &scope.variables {
                if this.program[id].storage == Storage::Local {
                    this.begin_local(id, true)?;
                }
                debug::declare(this, id);
                debug::declare_static(this, id);
            }
            this.statements(&scope.statements)
        };
        self.scoped(|this| debug::block(this, body))
    }
}
