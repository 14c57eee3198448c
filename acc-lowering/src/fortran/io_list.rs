//! The items of an input or output statement.

use super::designator::has_vector_subscript;
use super::*;

#[derive(Clone, Copy)]
struct Transfer<'a> {
    io: &'a Io,
    cookie: Value,
    input: bool,
    formatted: bool,
    /// Where the program handles failures: the address of a flag that the first of them clears.
    going: Option<Value>,
}

impl<'a> Lowering<'a> {
    pub(super) fn transfer_items(&mut self, io: &'a Io, cookie: Value, handled: bool) -> Lowered<()> {
        let input = io.action == IoAction::Read;
        if let Format::Namelist { name, members } = &io.format {
            let group = self.namelist_group(io, name, members)?;
            self.io_step(if input { "InputNamelist" } else { "OutputNamelist" }, &[cookie, group]);
            return Ok(());
        }
        let going = (handled && !io.items.is_empty()).then(|| self.spill(self.b.bool(true)));
        let formatted = !matches!(io.format, Format::Unformatted);
        self.listed_items(&io.items, Transfer { io, cookie, input, formatted, going })
    }

    fn listed_items(&mut self, items: &'a [Item], transfer: Transfer<'a>) -> Lowered<()> {
        for item in items {
            let going = transfer.going.map_or(self.b.bool(true), |flag| self.b.load(IrType::i1(), flag));
            self.when(going, |this| match item {
                &Item::Value(expr) => this.listed_value(expr, transfer),
                Item::ImpliedDo { control, items } => this.listed_loop(control, items, transfer),
            })?;
        }
        Ok(())
    }

    /// After a failure the variable says how far the loop came, which programs use to count what they read.
    fn listed_loop(
        &mut self,
        control: &LoopControl,
        items: &'a [Item],
        transfer: Transfer<'a>,
    ) -> Lowered<()> {
        let Some(going) = transfer.going.filter(|_| self.program[control.variable].storage != Storage::Index)
        else {
            return self.counted(control, false, |this| this.listed_items(items, transfer));
        };
        let (range, home) = (self.range(control)?, self.variable(control.variable)?);
        let advance = |b: Builder, trips| {
            home.store(b, b.add(range.start, b.mul(b.convert(trips, range.step.ty()), range.step)))
        };
        let done = self.search(range.trips, |this, trips| {
            advance(this.b, trips);
            this.listed_items(items, transfer)?;
            Ok(this.b.not(this.b.load(IrType::i1(), going)))
        })?;
        advance(self.b, done);
        Ok(())
    }

    fn listed_value(&mut self, expr: ExprId, transfer: Transfer<'a>) -> Lowered<()> {
        let Expr { ty, rank, .. } = self.program[expr];
        if rank == ASSUMED_RANK {
            return self.unsupported("an assumed-rank array in an input or output list");
        }
        let scattered = self.program.designator(expr).is_some_and(|it| has_vector_subscript(&it.steps));
        if rank > 0 && (self.frame.on_device || scattered) {
            let array = self.array(expr)?;
            return self.ordered_loops(&array.extents, &mut |this, at| {
                let element = array.element(this, at)?;
                this.transfer_datum(element, ty, transfer)
            });
        }
        let datum = if rank > 0 || transfer.input {
            Datum::Place(self.existing_place(expr)?)
        } else {
            self.existing(expr)?
        };
        self.transfer_datum(datum, ty, transfer)
    }

    fn transfer_datum(&mut self, datum: Datum, ty: Type, transfer: Transfer<'a>) -> Lowered<()> {
        let scalar = !matches!(&datum, Datum::Place(place) if !place.dims.is_empty());
        let direct =
            (scalar && transfer.formatted && !transfer.input).then(|| self.scalar_output(&datum, ty));
        let (name, arguments) = match direct.flatten() {
            Some(direct) => direct,
            None => {
                let name = if transfer.input { "InputDescriptor" } else { "OutputDescriptor" };
                (name.into(), vec![self.item_descriptor(transfer.io, &self.in_memory(datum, ty))?])
            }
        };
        let going = self.io_step(&name, &[&[transfer.cookie], &arguments[..]].concat());
        if let Some(flag) = transfer.going {
            self.b.store(going, flag);
        }
        Ok(())
    }

    /// The function that writes a scalar without a descriptor, and its arguments.
    fn scalar_output(&self, datum: &Datum, ty: Type) -> Option<(String, Vec<Value>)> {
        match (ty, datum) {
            (Type::Character(1, _), Datum::Place(text)) => {
                return Some(("OutputAscii".into(), vec![text.address, text.size]));
            }
            (Type::Character(..), _) => return None,
            _ => {}
        }
        let bits = 8 * u32::from(ty.kind().filter(|_| !ty.is_wide())?);
        let (b, value) = (self.b, self.value_of(datum));
        Some(match ty {
            // C relies on the caller to have widened what is narrower than an `int`.
            Type::Integer(_) => {
                (format!("OutputInteger{bits}"), vec![b.convert(value, IrType::int(bits.max(32)))])
            }
            Type::Real(_) => (format!("OutputReal{bits}"), vec![value]),
            Type::Complex(_) => {
                (format!("OutputComplex{bits}"), vec![b.extract(value, 0), b.extract(value, 1)])
            }
            _ => ("OutputLogical".into(), vec![self.c_bool(value)]),
        })
    }

    /// The group's name, and the name and descriptor of each member.
    fn namelist_group(&mut self, io: &Io, name: &str, members: &[(String, VarId)]) -> Lowered<Value> {
        let mut fields = Vec::new();
        for (name, id) in members {
            let place = self.variable(*id)?;
            fields.extend([self.module.c_string(self.b, name), self.item_descriptor(io, &place)?]);
        }
        let b = self.b;
        let items = self.spill(b.structure(&fields));
        Ok(self.spill(b.structure(&[self.module.c_string(b, name), b.i64(members.len() as i64), items])))
    }
}
