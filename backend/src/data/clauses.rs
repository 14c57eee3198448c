//! Data clauses as the runtime's records.

use super::Directive;
use crate::names::{Callee, mark};
use crate::rewrite::effects::accesses_by;
use crate::rewrite::motion::dependents_before;
use crate::rewrite::records::{site, stack_words, store_words, word_address};
use accc_abi::entry::{self, Function};
use accc_abi::{Action, DataClause, clause_flags};
use accc_ir::{Attribute, Builder, Error, IntTest, Kind, Module, Op, Type, Value};
use std::mem::offset_of;

pub(super) const CLAUSE_WORDS: usize = size_of::<DataClause>() / 8;
pub(super) const DEVICE_WORD: usize = offset_of!(DataClause, device) / 8;

/// One data entry operation.
#[derive(Clone, Copy)]
pub(super) struct Clause {
    entry: Op,
    action: Action,
    flags: i64,
    element: Type,
}

fn is_true(op: Op, attribute: &str) -> bool {
    op.attribute(attribute).and_then(Attribute::as_int) == Some(1)
}

fn kind(entry: Op) -> String {
    entry.attribute("dataClause").map_or_else(|| entry.name().replace('.', "_"), Attribute::keyword)
}

impl Clause {
    /// `None` for `deviceptr`, which asks nothing of the runtime.
    pub(super) fn read(entry: Op, directive: Op) -> Result<Option<Clause>, Error> {
        let kind = kind(entry);
        let action = match kind.as_str() {
            "acc_copy" | "acc_reduction" => Action::Copy,
            "acc_copyin" | "acc_copyin_readonly" => Action::CopyIn,
            "acc_copyout" | "acc_copyout_zero" => Action::CopyOut,
            "acc_create" | "acc_create_zero" | "acc_declare_device_resident" => Action::Create,
            "acc_present" => Action::Present,
            "acc_no_create" | "acc_nocreate" => Action::NoCreate,
            "acc_delete" => Action::Delete,
            "acc_attach" => Action::Attach,
            "acc_detach" => Action::Detach,
            "acc_use_device" => Action::UseDevice,
            "acc_update_device" => Action::UpdateDevice,
            "acc_update_host" | "acc_update_self" => Action::UpdateHost,
            // Linked data comes with the clause that names it later.
            "acc_deviceptr" | "acc_declare_link" => return Ok(None),
            _ => return Err(Error::at(entry.location(), format!("`{kind}` is not a data clause"))),
        };
        let element = entry
            .attribute("varType")
            .and_then(Attribute::as_type)
            .filter(|_| entry.operand(0).ty().is_ptr());
        let element = element
            .ok_or_else(|| Error::at(entry.location(), "a data clause needs a pointer and a varType"))?;
        for bounds in entry.group("bounds") {
            let is_complete =
                |bounds: Op| ["lower", "extent", "stride"].iter().all(|part| bounds.optional(part).is_some());
            if !bounds
                .defined_by(Kind::ACC_BOUNDS)
                .is_some_and(|bounds| is_complete(bounds) && is_true(bounds, "strideInBytes"))
            {
                return Err(Error::at(
                    entry.location(),
                    "bounds need a lower bound, an extent and a stride in bytes",
                ));
            }
        }
        let modifiers =
            entry.attribute("modifiers").map(|modifiers| modifiers.to_string()).unwrap_or_default();
        let has = |word: &str| modifiers.split(|c: char| !c.is_ascii_alphabetic()).any(|it| it == word);
        let facts = [
            (
                clause_flags::STRUCTURED,
                !matches!(directive.kind(), Kind::ACC_ENTER_DATA | Kind::ACC_EXIT_DATA | Kind::ACC_UPDATE),
            ),
            (clause_flags::IMPLICIT, is_true(entry, "implicit")),
            (clause_flags::FINALIZE, directive.has("finalize") || entry.has(mark::FINALIZE)),
            (clause_flags::ONE_COUNT, directive.has(mark::ONE_COUNT)),
            (clause_flags::IF_PRESENT, directive.has("ifPresent")),
            (clause_flags::ZERO, kind.ends_with("_zero") || has("zero")),
            (clause_flags::ALWAYS_IN, has("alwaysin") || has("always")),
            (clause_flags::ALWAYS_OUT, has("alwaysout") || has("always")),
            (clause_flags::CAPTURE, has("capture")),
            (clause_flags::MAY_DANGLE, entry.has(mark::MAY_DANGLE)),
        ];
        let flags = facts.into_iter().filter_map(|(flag, holds)| holds.then_some(flag)).sum();
        Ok(Some(Clause { entry, action, flags, element }))
    }

    /// A look-up that finds the scalar of `entry` if it is present.
    pub(super) fn look_up(entry: Op, element: Type) -> Clause {
        Clause { entry, action: Action::UseDevice, flags: clause_flags::IF_PRESENT, element }
    }

    fn host_address(self) -> Value {
        self.entry.operand(0)
    }

    /// Its record; `place` gives the address of the words of its dimensions.
    pub(super) fn words(
        self,
        module: &Module,
        b: Builder,
        place: impl FnOnce(Vec<Value>) -> Value,
    ) -> [Value; CLAUSE_WORDS] {
        let bounds: Vec<Op> = self.entry.group("bounds").into_iter().filter_map(Value::definition).collect();
        let dimensions = bounds
            .iter()
            .flat_map(|&bounds| ["lower", "extent", "stride", "start"].map(|name| part(b, bounds, name)));
        [
            b.i64(self.action as i64),
            b.i64(self.flags),
            module.c_string(b, self.entry.text("name").unwrap_or("a variable")),
            self.host_address(),
            b.i64(self.element.size() as i64),
            b.i64(bounds.len() as i64),
            if bounds.is_empty() { b.null() } else { place(dimensions.collect()) },
            self.entry.optional("var_ptr_ptr").unwrap_or_else(|| b.null()),
            b.null(),
            b.i64(0),
        ]
    }
}

/// Fills `records`, which `frame` reaches, and hands them to the runtime.
pub(super) fn submit(
    module: &Module,
    b: Builder,
    frame: Builder,
    entry_point: Function,
    clauses: &[Clause],
    queue: Value,
) -> Value {
    let records = stack_words(frame, CLAUSE_WORDS * clauses.len());
    for (index, clause) in clauses.iter().enumerate() {
        let words = clause.words(module, b, |dimensions| {
            let room = stack_words(frame, dimensions.len());
            store_words(b, room, &dimensions);
            room
        });
        store_words(b, word_address(b, records, CLAUSE_WORDS * index), &words);
    }
    entry_point.call(module, b, &[site(module, b), records, b.i64(clauses.len() as i64), queue]);
    records
}

/// Data that nothing else aliases within a construct, at its address on the device.
#[derive(Clone, Copy)]
pub(crate) struct Mapped {
    pub(crate) address: Value,
    pub(crate) element: Type,
    entry: Op,
    /// The records of its directive, and its place among them.
    record: Option<(Value, usize)>,
}

impl Mapped {
    /// `copyin(readonly:)` promises that the construct writes it under no name. It is believed unless the code shows otherwise.
    fn is_read_only(self, module: &Module, construct: Op) -> bool {
        let is_inside = |&(user, _): &(Op, usize)| user != construct && construct.contains(user);
        let found = || accesses_by(module, self.address.uses().into_iter().filter(is_inside).collect());
        kind(self.entry) == "acc_copyin_readonly"
            && !is_true(self.entry, "implicit")
            && found().is_some_and(|found| found.writers.is_empty())
    }

    pub(crate) fn is_work_array(self) -> bool {
        self.entry.has(mark::WORK_ARRAY)
    }

    /// Lets the runtime keep the device's copy in the host's memory.
    pub(crate) fn promise_seldom_touched(self) {
        let Some((records, index)) = self.record else { return };
        for call in records.users().into_iter().filter(|&user| entry::DATA_ENTER.is_called_by(user)) {
            let b = Builder::before(call);
            let flags = word_address(b, records, CLAUSE_WORDS * index + offset_of!(DataClause, flags) / 8);
            b.store(b.or(b.load(Type::i64(), flags), b.i64(clause_flags::SELDOM_TOUCHED)), flags);
        }
    }

    /// What the host's copy holds `offset` bytes in, if it is a scalar that long; 0 if it is absent. It may be stale.
    pub(crate) fn host_value(self, b: Builder, offset: i64, ty: Type) -> Option<Value> {
        let is_inside = u64::try_from(offset).is_ok_and(|offset| offset + ty.size() <= self.element.size());
        let host = self.entry.operand(0);
        (is_inside && self.entry.group("bounds").is_empty()).then(|| {
            let read = |b: Builder| vec![opaque(b, b.load(ty, b.offset_by(host, offset)))];
            b.choose(b.is_zero(host), |b| vec![b.zero(ty)], read)[0]
        })
    }

    /// The offset and size in bytes of what the clause names; the size is 0 if that has gaps or runs backwards.
    pub(crate) fn contiguous_part(self, b: Builder) -> (Value, Value) {
        let (mut offset, mut bytes) = (b.i64(0), b.i64(self.element.size() as i64));
        for bounds in self.entry.group("bounds").into_iter().filter_map(Value::definition) {
            let [lower, extent, stride] = ["lower", "extent", "stride"].map(|name| part(b, bounds, name));
            offset = b.add(offset, b.mul(lower, stride));
            bytes = b.select(
                b.compare(IntTest::Eq, stride, bytes),
                b.mul(bytes, b.max(extent, b.i64(0))),
                b.i64(0),
            );
        }
        (offset, b.select(b.is_zero(self.address), b.i64(0), bytes))
    }
}

fn part(b: Builder, bounds: Op, name: &str) -> Value {
    bounds.optional(name).map_or_else(|| b.i64(0), |value| b.to_i64(value))
}

/// The data clauses of one directive.
pub(super) struct Clauses {
    pub(super) list: Vec<Clause>,
    /// Where [`Clauses::enter`] left their records.
    records: Option<Value>,
}

impl Clauses {
    pub(super) fn read(directive: &Directive) -> Result<Clauses, Error> {
        Clauses::of(directive.op)
    }

    pub(super) fn of(directive: Op) -> Result<Clauses, Error> {
        let operands = if directive.is(Kind::ACC_DECLARE_ENTER) {
            directive.operands()
        } else {
            directive.group("data")
        };
        let mut list = Vec::new();
        for operand in operands {
            let entry = operand.definition().filter(|entry| entry.optional("var").is_some());
            let entry = entry.ok_or_else(|| {
                Error::at(directive.location(), "a data operand must come from a data clause")
            })?;
            match Clause::read(entry, directive)? {
                Some(clause) => list.push(clause),
                None => operand.replace_uses(entry.operand(0)),
            }
        }
        Ok(Clauses { list, records: None })
    }

    pub(super) fn take_read_only_scalars(&mut self) -> Vec<(Op, Type)> {
        let is_by_value = |clause: &mut Clause| {
            let entry = clause.entry;
            let is_scalar = entry.group("bounds").is_empty() && clause.element.as_array().is_none();
            is_scalar && is_true(entry, "implicit") && kind(entry) == "acc_copyin_readonly"
        };
        self.list.extract_if(.., is_by_value).map(|clause| (clause.entry, clause.element)).collect()
    }

    fn is_idle(&self, directive: &Directive) -> bool {
        self.list.is_empty() || directive.placement.offload.as_int() == Some(0)
    }

    /// Carries out a directive that is no construct.
    pub(super) fn perform(&self, module: &Module, directive: &Directive, entry_point: Function) {
        let frame = Builder::before(directive.op);
        if !self.is_idle(directive) {
            frame.when(directive.placement.offload, |b| {
                _ = submit(module, b, frame, entry_point, &self.list, directive.placement.queue)
            });
        }
    }

    /// Enters a construct, and gives its clauses' users the device's addresses. Returns those that nothing aliases.
    pub(super) fn enter(&mut self, module: &Module, directive: &Directive) -> Vec<Mapped> {
        let frame = Builder::before(directive.op);
        let results: Vec<Value> = self.list.iter().map(|clause| clause.entry.result()).collect();
        let early_users = dependents_before(directive.op, &results);
        let on_host: Vec<Value> = self.list.iter().map(|clause| clause.host_address()).collect();
        let addresses = if self.is_idle(directive) {
            // Each clause gets a value of its own, which no other code can share or see through.
            on_host.iter().map(|&address| opaque(frame, address)).collect()
        } else {
            let enter = |b: Builder| {
                let records =
                    submit(module, b, frame, entry::DATA_ENTER, &self.list, directive.placement.queue);
                self.records = Some(records);
                let device =
                    |index| b.load(Type::ptr(), word_address(b, records, CLAUSE_WORDS * index + DEVICE_WORD));
                (0..on_host.len()).map(device).collect()
            };
            frame.choose(directive.placement.offload, enter, |_| on_host.clone())
        };
        for user in early_users {
            frame.insert(user);
        }
        results.iter().zip(&addresses).for_each(|(result, &address)| result.replace_uses(address));
        let mapped = |(index, (clause, address)): (usize, (&Clause, Value))| {
            let record = self.records.map(|records| (records, index));
            Mapped { address, element: clause.element, entry: clause.entry, record }
        };
        self.list
            .iter()
            .zip(addresses)
            .enumerate()
            .map(mapped)
            .filter(|it| it.entry.has(mark::DISTINCT) || it.is_read_only(module, directive.op))
            .collect()
    }

    pub(super) fn exit(&self, module: &Module, b: Builder, directive: &Directive) {
        let Some(records) = self.records else { return };
        b.when(directive.placement.offload, |b| {
            let b = b.located(directive.op.location());
            entry::DATA_EXIT.call(
                module,
                b,
                &[site(module, b), records, b.i64(self.list.len() as i64), directive.placement.queue],
            );
        });
    }
}

fn opaque(b: Builder, value: Value) -> Value {
    b.apply(Kind::FREEZE, &[value])
}
