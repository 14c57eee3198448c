//! The intrinsic subroutines.

use super::*;

impl<'a> Lowering<'a> {
    pub(super) fn intrinsic_subroutine(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Option<ExprId>],
    ) -> Lowered<()> {
        use Intrinsic::*;
        if self.frame.on_device && !intrinsic.on_device() {
            return self.unsupported(format_args!("`{}` in device code", intrinsic.name()));
        }
        match (intrinsic, arguments) {
            (Abort, _) => self.run("_FortranAAbort", &[]),
            (Exit, &[status]) => {
                let status = self.optional_value(status, self.b.i32(0))?;
                self.run("_FortranAExit", &[status]);
            }
            (Flush, &[unit]) => self.flush(unit)?,
            (CFPointer, &[Some(address), Some(pointer), shape, lower]) => {
                self.point_at_address(address, pointer, shape, lower)?
            }
            (CFProcpointer, &[Some(address), Some(pointer)]) => {
                let address = self.c_address(address)?;
                self.place(pointer)?.store(self.b, address);
            }
            (CpuTime, &[time]) => self.set_integer(time, self.ask("_FortranACpuTime", &[], IrType::f64()))?,
            (SystemClock, _) => self.system_clock(arguments)?,
            (DateAndTime, &[date, time, zone, values]) => {
                let mut passed = Vec::new();
                for text in [date, time, zone] {
                    let text = text.map(|text| self.place(text)).transpose()?;
                    passed.extend(
                        text.map_or([self.b.null(), self.b.i64(0)], |text| [text.address, text.size]),
                    );
                }
                passed.extend(self.source_position());
                passed.push(self.optional_descriptor(values)?);
                self.run("_FortranADateAndTime", &passed);
            }
            (ExecuteCommandLine, &[Some(command), wait, exit_status, status, message]) => {
                let wait = self.optional_value(wait, self.b.bool(true))?;
                self.execute_command(command, wait, exit_status, Status { stat: status, message })?
            }
            (GetCommand, &[command, length, status, message]) => {
                let passed = self.optional_descriptors(&[command, length, message])?;
                self.set_integer(status, self.ask("_FortranAGetCommand", &passed, IrType::i32()))?;
            }
            (GetCommandArgument, &[number, value, length, status, message]) => {
                let number = self.optional_value(number, self.b.i32(0))?;
                let passed = [vec![number], self.optional_descriptors(&[value, length, message])?].concat();
                self.set_integer(status, self.ask("_FortranAGetCommandArgument", &passed, IrType::i32()))?;
            }
            (GetEnvironmentVariable, &[name, value, length, status, trim, message]) => {
                let mut passed = self.optional_descriptors(&[name, value, length, message])?;
                passed.insert(3, self.optional_flag(trim)?);
                self.set_integer(status, self.ask("_FortranAGetEnvVariable", &passed, IrType::i32()))?;
            }
            (MoveAlloc, &[Some(from), Some(to), status, _]) => {
                self.move_alloc(from, to)?;
                self.set_integer(status, self.b.i32(0))?;
            }
            (RandomInit, &[repeatable, _]) => {
                let repeatable = self.optional_flag(repeatable)?;
                self.run("accc_random_restart", &[repeatable]);
            }
            (RandomNumber, &[Some(harvest)]) => self.random_number(harvest)?,
            (RandomSeed, &[size, put, get]) => self.random_seed(size, put, get)?,
            _ => return self.unsupported(format_args!("this call of `{}`", intrinsic.name())),
        }
        Ok(())
    }

    fn execute_command(
        &mut self,
        command: ExprId,
        wait: Value,
        exit_status: Option<ExprId>,
        status: Status,
    ) -> Lowered<()> {
        /// What shells give when they cannot find or start the command.
        const NOT_STARTED: [i32; 2] = [126, 127];
        const INVALID_COMMAND: i32 = 3;
        let (command, b) = (self.place(command)?, self.b);
        let code = self.ask(
            "accc_execute_command",
            &[command.address, command.size, self.c_bool(wait)],
            IrType::i32(),
        );
        self.when(wait, |this| this.set_integer(exit_status, code))?;
        let failed = NOT_STARTED.into_iter().fold(b.compare(IntTest::Lt, code, b.i32(0)), |any, it| {
            b.or(any, b.compare(IntTest::Eq, code, b.i32(it)))
        });
        self.with_status(status, |this| {
            this.unless_failed(
                failed,
                (INVALID_COMMAND, "Invalid command line", "the command could not be started"),
                status,
                |_| Ok(()),
            )
        })
    }

    /// The narrowest argument decides the clock's resolution, so that its count fits.
    fn system_clock(&mut self, arguments: &[Option<ExprId>]) -> Lowered<()> {
        let kinds = arguments.iter().flatten().filter_map(|&argument| self.program[argument].ty.kind());
        let kind = kinds.min().unwrap_or(8).min(8);
        for (&argument, name) in arguments.iter().zip(["Count", "CountRate", "CountMax"]) {
            if argument.is_some() {
                let value = self.ask(
                    &format!("_FortranASystemClock{name}"),
                    &[self.b.i32(kind.into())],
                    IrType::i64(),
                );
                self.set_integer(argument, value)?;
            }
        }
        Ok(())
    }

    /// A scalar argument in the type of `default`, which stands in if it is left out or absent.
    pub(super) fn optional_value(&mut self, argument: Option<ExprId>, default: Value) -> Lowered<Value> {
        let Some(argument) = argument else { return Ok(default) };
        if !self.may_be_absent(argument) {
            let value = self.value(argument)?;
            return Ok(self.b.convert(value, default.ty()));
        }
        let place = self.place(argument)?;
        let load = |this: &mut Self| Ok(this.b.convert(place.load(this.b), default.ty()));
        self.value_if(self.presence(argument, &place), load, default)
    }

    /// A `bool` that is true unless the argument says otherwise.
    fn optional_flag(&mut self, argument: Option<ExprId>) -> Lowered<Value> {
        let flag = self.optional_value(argument, self.b.bool(true))?;
        Ok(self.c_bool(flag))
    }

    /// Null for an argument that is left out or absent.
    fn optional_descriptor(&mut self, argument: Option<ExprId>) -> Lowered<Value> {
        let Some(argument) = argument else { return Ok(self.b.null()) };
        let place = self.place(argument)?;
        let descriptor = self.descriptor_for(&place, Holder::Other);
        Ok(self.b.select(self.presence(argument, &place), descriptor, self.b.null()))
    }

    /// The descriptors, followed by the source position.
    fn optional_descriptors(&mut self, arguments: &[Option<ExprId>]) -> Lowered<Vec<Value>> {
        let descriptors: Lowered<Vec<_>> = arguments.iter().map(|&it| self.optional_descriptor(it)).collect();
        Ok([&descriptors?[..], &self.source_position()].concat())
    }
}
