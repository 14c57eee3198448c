//! Input and output statements, as calls to the runtime: begin, specifiers, items, results, end.

use accc_abi::io::{UNIT_OUT_OF_RANGE, inquiry_hash};

use super::jump::Jump;
use super::*;

const STANDARD_INPUT: i64 = 5;
const STANDARD_OUTPUT: i64 = 6;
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
        let status = self.sequentially(|this| this.scoped(|this| this.io_calls(io)))?;
        self.set_integer(io.specifier(Specifier::Iostat), status)?;
        for (label, ending) in [(io.err, None), (io.end, Some(END_OF_FILE)), (io.eor, Some(END_OF_RECORD))] {
            let (Some(label), b) = (label, self.b) else { continue };
            let is = |code| b.compare(IntTest::Eq, status, b.i32(code));
            let condition = match (ending, io.action) {
                (Some(code), _) => is(code),
                (None, IoAction::Read) => b.not(b.or(is(0), b.or(is(END_OF_FILE), is(END_OF_RECORD)))),
                // Output that does not fit has one of those codes too.
                (None, _) => b.is_not_zero(status),
            };
            self.jump_if(condition, Jump::Label(label))?;
        }
        Ok(())
    }

    /// Calls one of the runtime's functions that answer whether the statement may go on.
    pub(super) fn io_step(&self, name: &str, arguments: &[Value]) -> Value {
        self.ask(&format!("_FortranAio{name}"), arguments, IrType::i1())
    }

    /// Gives the statement's `iostat`.
    fn io_calls(&mut self, io: &'a Io) -> Lowered<Value> {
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
        if let (IoAction::Open, None, Some(order)) =
            (io.action, io.specifier(Specifier::Convert), self.options.byte_order)
        {
            let word = self.string(order.keyword().as_bytes());
            self.io_step("SetConvert", &[cookie, word.address, word.size]);
        }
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

    /// A wider number must not name the unit in its low bits.
    fn unit_number(&mut self, expr: ExprId) -> Lowered<Value> {
        let (number, b) = (self.value(expr)?, self.b);
        let narrow = b.convert(number, IrType::i32());
        if number.ty().size() <= 4 {
            return Ok(narrow);
        }
        let fits = b.compare(IntTest::Eq, b.convert(narrow, number.ty()), number);
        Ok(b.select(fits, narrow, b.i32(UNIT_OUT_OF_RANGE)))
    }

    /// The extension `call flush`.
    pub(super) fn flush(&mut self, unit: Option<ExprId>) -> Lowered<()> {
        let unit = unit.map(|unit| self.unit_number(unit)).transpose()?;
        let name = if unit.is_some() { "_FortranAioFlushIfOpen" } else { "_FortranAioFlushAll" };
        self.run(name, &[unit.as_slice(), &self.source_position()].concat());
        Ok(())
    }

    /// At the start of the program. The byte order is for the units that no `open` of accc's connects.
    pub(super) fn set_io_options(&self) {
        if self.options.unsigned_zero {
            // Of the library's first five options, the last is the sign of zero; the others are as at the start.
            let options = self.b.structure(&[2116, 4095, 0, 0, 0].map(|option| self.b.i32(option)));
            self.run("_gfortran_set_options", &[self.b.i32(5), self.spill(options)]);
        }
        for (name, bytes) in [
            ("record_marker", self.options.record_marker),
            ("max_subrecord_length", self.options.longest_subrecord),
        ] {
            bytes.inspect(|&bytes| self.run(&format!("_gfortran_set_{name}"), &[self.b.i32(bytes)]));
        }
        if self.options.legacy_io {
            // The first option lists the standards whose features the library warns of.
            self.run("_gfortran_set_options", &[self.b.i32(1), self.spill(self.b.i32(0))]);
        }
        if let Some(order) = self.options.byte_order {
            self.run("_gfortran_set_convert", &[self.b.i32(order as i32)]);
        }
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
                let (shape, file) = match (&file.dims[..], file.ty.kind()) {
                    ([], Some(1)) => ("", vec![file.address, file.size]),
                    _ => ("Array", vec![self.descriptor_for(&file, Holder::Other)]),
                };
                let no_scratch = vec![self.b.null(), self.b.i64(0)];
                return Ok((
                    format!("Internal{shape}{style}{direction}"),
                    [file, format, no_scratch].concat(),
                ));
            }
            Unit::External(unit) => self.unit_number(unit)?,
            Unit::Default if io.action == IoAction::Read => self.b.int(IrType::i32(), STANDARD_INPUT),
            Unit::Default => self.b.int(IrType::i32(), STANDARD_OUTPUT),
        };
        let numbered = matches!(io.unit, Unit::External(_));
        Ok(match (io.action, io.specifier(Specifier::File)) {
            (IoAction::Read | IoAction::Write, ..) => {
                let external = if matches!(io.format, Format::Unformatted) { "" } else { "External" };
                (format!("{external}{style}{direction}"), [format, vec![unit]].concat())
            }
            (IoAction::Open | IoAction::Inquire, ..) if numbered => {
                (format!("{:?}Unit", io.action), vec![unit])
            }
            (IoAction::Open, ..) => ("OpenNewUnit".into(), Vec::new()),
            (IoAction::Inquire, Some(file)) => {
                let file = self.place(file)?;
                ("InquireFile".into(), vec![file.address, file.size])
            }
            (IoAction::Inquire, ..) => ("InquireIoLength".into(), Vec::new()),
            // Every transfer is done at once, so `id=` makes no difference.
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
            Specifier::Size => self.run("_FortranAioEnableSize", &[cookie]),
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
