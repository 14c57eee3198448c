//! The flags and modes of floating-point arithmetic, at the start of the program and around a procedure.

use super::*;
use crate::exceptions;

/// `femode_t`: the control word of the x87, then that of the vector unit.
const MODES_BYTES: u64 = 8;
const VECTOR_MODES: i64 = 4;
const VECTOR_MASKS_SHIFT: u32 = 7;
const DENORMALS_ARE_ZERO: i32 = 1 << 6;
const FLUSH_TO_ZERO: i32 = 1 << 15;

impl Lowering<'_> {
    /// The modes that the options ask for. Threads that run gangs take them from the one that launches.
    pub(super) fn set_starting_modes(&self) {
        let &Options { traps, flush_to_zero, denormals_are_zero, .. } = self.options;
        let zeros =
            i32::from(flush_to_zero) * FLUSH_TO_ZERO + i32::from(denormals_are_zero) * DENORMALS_ARE_ZERO;
        if traps == 0 && zeros == 0 {
            return;
        }
        let (b, modes, traps) = (self.b, self.current_modes(), i32::from(traps));
        for (offset, cleared, set) in [(0, traps, 0), (VECTOR_MODES, traps << VECTOR_MASKS_SHIFT, zeros)] {
            let word = b.offset_by(modes, offset);
            b.store(b.or(b.and(b.load(IrType::i32(), word), b.i32(!cleared)), b.i32(set)), word);
        }
        self.take_flags();
        self.run("fesetmode", &[modes]);
    }

    fn current_modes(&self) -> Value {
        let modes = self.stack_bytes(MODES_BYTES);
        self.run("fegetmode", &[modes]);
        modes
    }

    /// The flags that were signalling; they are now quiet. `fetestexcept` would say that the program looks at them.
    fn take_flags(&self) -> Value {
        let all = self.b.i32(exceptions::STANDARD.into());
        let raised = self.spill(self.b.i32(0));
        self.run("fegetexceptflag", &[raised, all]);
        self.run("feclearexcept", &[all]);
        self.b.load(IrType::i32(), raised)
    }

    /// A procedure starts with quiet flags, and returns with its caller's modes and the flags of both. One that calls
    /// no subroutine of the IEEE modules cannot tell.
    pub(super) fn save_ieee_state(&mut self, id: ProcId) {
        if self.program[id].uses_ieee_state && self.program.main != Some(id) {
            let (flags, modes) = (self.take_flags(), self.current_modes());
            self.defer(Cleanup::IeeeState { flags, modes });
        }
    }

    /// With a flag of the x87 raised, a mode that halts on it would stop the next instruction.
    pub(super) fn restore_ieee_state(&self, flags: Value, modes: Value) {
        let raised = self.take_flags();
        self.run("fesetmode", &[modes]);
        self.run("fesetexcept", &[self.b.or(flags, raised)]);
    }

    /// Whether the optimiser must not see what is called. It would take two calls with equal arguments to have equal
    /// results, whatever the mode, and drop one whose flags are all that is wanted.
    pub(super) fn hides_callee(&self, callee: &Procedure) -> bool {
        let caller = self.frame.procedure.map(|id| &self.program[id]);
        caller.is_some_and(|caller| caller.uses_ieee_state)
            && !self.frame.on_device
            && !["acc_", "accc_"].iter().any(|api| callee.link_name.starts_with(api))
    }

    pub(super) fn hidden_address(&mut self, id: ProcId) -> Lowered<Value> {
        let name = self.procedure_symbol(id)?;
        let slot = self.place_at(Type::Procedure(id), self.spill(self.b.address_of(name)));
        Ok(Place { access: Access::Volatile, ..slot }.load(self.b))
    }
}
