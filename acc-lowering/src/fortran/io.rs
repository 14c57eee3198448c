//! Input and output statements, as calls to LLVM's Fortran library: begin, specifiers, items, results, end.

use accc_abi::inquiry_hash;

use super::jump::Jump;
use super::*;

const STANDARD_INPUT: i64 = 5;
pub(super) const STANDARD_OUTPUT: i64 = 6;
const END_OF_FILE: i32 = -1;
const END_OF_RECORD: i32 = -2;

fn is_handled(io: &Io) -> bool {
    io.specifier(Specifier::Iostat).is_some() || io.err.or(io.end).or(io.eor).is_some()
}

impl<'a> Lowering<'a> {
    pub(super) fn io(&mut self, io: &'a Io) -> Lowered<()> {
        let prints = io.action == IoAction::Write
            && !matches!(io.unit, Unit::Internal(_))
            && matches!(io.format, Format::List | Format::Text(_))
            && io.specifiers.is_empty()
            && !is_handled(io);
        if self.frame.on_device && !prints {
            return self.unsupported("input or output other than a plain `print` or `write` in device code");
        }
        let status = self.sequentially(|this| this.scoped(|this| this.adjusted_io(io)))?;
        self.set_integer(io.specifier(Specifier::Iostat), status)?;
        let exits = [
            (io.err, IntTest::Gt, 0),
            (io.end, IntTest::Eq, END_OF_FILE),
            (io.eor, IntTest::Eq, END_OF_RECORD),
        ];
        for (label, test, code) in exits {
            if let Some(label) = label {
                self.jump_if(self.b.compare(test, status, self.b.i32(code)), Jump::Label(label))?;
            }
        }
        Ok(())
    }

    /// Calls one of the library's functions that answer whether the statement may go on.
    pub(super) fn io_step(&self, name: &str, arguments: &[Value]) -> Value {
        self.ask(&format!("_FortranAio{name}"), arguments, IrType::i1())
    }

    /// Gives the statement's `iostat`. `quoted` puts quotes around the strings that it writes.
    pub(super) fn io_calls(&mut self, io: &'a Io, quoted: Value) -> Lowered<Value> {
        let (name, mut arguments) = self.io_beginning(io)?;
        arguments.extend(self.source_position());
        let cookie = self.ask(&format!("_FortranAioBegin{name}"), &arguments, IrType::ptr());
        let message = io.specifier(Specifier::Iomsg);
        if is_handled(io) {
            let given = [
                io.specifier(Specifier::Iostat).is_some(),
                io.err.is_some(),
                io.end.is_some(),
                io.eor.is_some(),
                message.is_some(),
            ];
            let flags = given.map(|flag| self.b.i32(flag.into()));
            self.run("_FortranAioEnableHandlers", &[&[cookie], &flags[..]].concat());
        }
        if !matches!(io.action, IoAction::Inquire | IoAction::Wait) {
            for &(specifier, value) in &io.specifiers {
                self.set_specifier(cookie, specifier, value)?;
            }
        }
        self.when(quoted, |this| {
            let style = this.string(b"QUOTE");
            this.io_step("SetDelim", &[cookie, style.address, style.size]);
            Ok(())
        })?;
        self.transfer_items(io, cookie, is_handled(io))?;
        for &(specifier, variable) in &io.specifiers {
            self.get_specifier(io, cookie, specifier, variable)?;
        }
        if let Some(message) = message {
            let message = self.place(message)?;
            self.run("_FortranAioGetIoMsg", &[cookie, message.address, message.size]);
        }
        Ok(self.ask("_FortranAioEndIoStatement", &[cookie], IrType::i32()))
    }

    pub(super) fn small_integer(&mut self, expr: ExprId) -> Lowered<Value> {
        let value = self.value(expr)?;
        Ok(self.b.convert(value, IrType::i32()))
    }

    /// The function that begins a statement, and its arguments before the source position.
    fn io_beginning(&mut self, io: &Io) -> Lowered<(String, Vec<Value>)> {
        let direction = if io.action == IoAction::Read { "Input" } else { "Output" };
        let (style, format) = match io.format {
            Format::Unformatted => ("Unformatted", Vec::new()),
            Format::List | Format::Namelist { .. } => ("List", Vec::new()),
            Format::Text(text) => ("Formatted", self.format_arguments(text)?),
        };
        let unit = match io.unit {
            Unit::Internal(file) => {
                let file = self.place(file)?;
                let (shape, file) = match file.dims[..] {
                    [] => ("", vec![file.address, file.size]),
                    _ => ("Array", vec![self.descriptor_for(&file, Holder::Other)]),
                };
                let no_scratch = vec![self.b.null(), self.b.i64(0)];
                return Ok((
                    format!("Internal{shape}{style}{direction}"),
                    [file, format, no_scratch].concat(),
                ));
            }
            Unit::External(unit) => self.small_integer(unit)?,
            Unit::Default if io.action == IoAction::Read => self.b.int(IrType::i32(), STANDARD_INPUT),
            Unit::Default => self.b.int(IrType::i32(), STANDARD_OUTPUT),
        };
        let numbered = matches!(io.unit, Unit::External(_));
        Ok(match (io.action, io.specifier(Specifier::File), io.specifier(Specifier::Id)) {
            (IoAction::Read | IoAction::Write, ..) => {
                let external = if matches!(io.format, Format::Unformatted) { "" } else { "External" };
                (format!("{external}{style}{direction}"), [format, vec![unit]].concat())
            }
            (IoAction::Open | IoAction::Inquire, ..) if numbered => {
                (format!("{:?}Unit", io.action), vec![unit])
            }
            (IoAction::Open, ..) => ("OpenNewUnit".into(), Vec::new()),
            (IoAction::Inquire, Some(file), _) => {
                let file = self.place(file)?;
                ("InquireFile".into(), vec![file.address, file.size])
            }
            (IoAction::Inquire, ..) => ("InquireIoLength".into(), Vec::new()),
            (IoAction::Wait, _, Some(id)) => ("Wait".into(), vec![unit, self.small_integer(id)?]),
            (IoAction::Wait, ..) => ("WaitAll".into(), vec![unit]),
            (action, ..) => (format!("{action:?}"), vec![unit]),
        })
    }

    /// A format's text, its length, and no descriptor. An array's elements follow one another.
    fn format_arguments(&mut self, text: ExprId) -> Lowered<Vec<Value>> {
        let text = self.place(text)?;
        let text = self.made_contiguous(text, false)?;
        Ok(vec![text.address, text.bytes(self.b), self.b.null()])
    }

    fn set_specifier(&mut self, cookie: Value, specifier: Specifier, value: ExprId) -> Lowered<()> {
        let name = format!("Set{specifier:?}");
        match specifier {
            Specifier::Pos | Specifier::Rec | Specifier::Recl => {
                let value = self.index(value)?;
                self.io_step(&name, &[cookie, value]);
            }
            _ if specifier.value() == SpecifierValue::Character && specifier != Specifier::Iomsg => {
                let text = self.place(value)?;
                self.io_step(&name, &[cookie, text.address, text.size]);
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives a value to the variable of a specifier that returns one.
    fn get_specifier(
        &mut self,
        io: &Io,
        cookie: Value,
        specifier: Specifier,
        variable: ExprId,
    ) -> Lowered<()> {
        let kind = self.b.i32(self.program[variable].ty.kind().unwrap_or(4).into());
        let (name, ty) = match (specifier, io.action) {
            (Specifier::Newunit, _) => {
                let unit = self.place(variable)?;
                self.io_step("GetNewUnit", &[cookie, unit.address, kind]);
                return Ok(());
            }
            (Specifier::Iolength, _) => ("GetIoLength", IrType::i64()),
            (Specifier::Size, IoAction::Read) => ("GetSize", IrType::i64()),
            (Specifier::Id, IoAction::Read | IoAction::Write) => ("GetAsynchronousId", IrType::i32()),
            (Specifier::File | Specifier::Id | Specifier::Iostat | Specifier::Iomsg, _) => return Ok(()),
            (_, IoAction::Inquire) => return self.inquire(cookie, specifier, variable, kind),
            _ => return Ok(()),
        };
        self.set_integer(Some(variable), self.ask(&format!("_FortranAio{name}"), &[cookie], ty))
    }

    fn inquire(&mut self, cookie: Value, specifier: Specifier, variable: ExprId, kind: Value) -> Lowered<()> {
        let answer = self.place(variable)?;
        let (b, question) = (self.b, self.b.i64(inquiry_hash(&specifier.keyword()) as i64));
        match specifier.value() {
            SpecifierValue::Character => {
                self.io_step("InquireCharacter", &[cookie, question, answer.address, answer.size]);
            }
            SpecifierValue::Integer => {
                self.io_step("InquireInteger64", &[cookie, question, answer.address, kind]);
            }
            SpecifierValue::Logical => {
                let truth = self.spill(b.zero(IrType::i8()));
                self.io_step("InquireLogical", &[cookie, question, truth]);
                answer.store(b, b.is_not_zero(b.load(IrType::i8(), truth)));
            }
        }
        Ok(())
    }
}
