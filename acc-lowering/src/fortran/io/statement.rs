//! Input and output statements, as calls to the runtime: begin, specifiers, items, results, end.

use accc_abi::io::{UNIT_OUT_OF_RANGE, inquiry_hash};

use crate::fortran::arrays::array::place;
use crate::fortran::calls::argument::made_contiguous;
use crate::fortran::io::list::transfer_items;
use crate::fortran::statements::allocate::set_integer;
use crate::fortran::statements::jump::{Jump, jump_if};
use crate::fortran::values::character::string;
use crate::fortran::values::descriptor::descriptor_for;
use crate::fortran::*;

const STANDARD_INPUT: i64 = 5;
const STANDARD_OUTPUT: i64 = 6;
const END_OF_FILE: i32 = -1;
const END_OF_RECORD: i32 = -2;

fn is_handled(io: &Io) -> bool {
    io.specifier(Specifier::Iostat).is_some() || io.err.or(io.end).or(io.eor).is_some()
}

pub fn io_statement<'a>(this: &mut Lowering<'a>, io: &'a Io) -> Lowered<()> {
    let status = this.sequentially(|this| this.scoped(|this| io_calls(this, io)))?;
    set_integer(this, io.specifier(Specifier::Iostat), status)?;
    for (label, ending) in [(io.err, None), (io.end, Some(END_OF_FILE)), (io.eor, Some(END_OF_RECORD))] {
        let (Some(label), b) = (label, this.b) else { continue };
        let is = |code| b.compare(IntTest::Eq, status, b.i32(code));
        let condition = match (ending, io.action) {
            (Some(code), _) => is(code),
            (None, IoAction::Read) => b.not(b.or(is(0), b.or(is(END_OF_FILE), is(END_OF_RECORD)))),
            // Output that does not fit has one of those codes too.
            (None, _) => b.is_not_zero(status),
        };
        jump_if(this, condition, Jump::Label(label))?;
    }
    Ok(())
}

/// Calls one of the runtime's functions that answer whether the statement may go on.
pub fn io_step(site: Site, name: &str, arguments: &[Value]) -> Value {
    site.ask(&format!("_FortranAio{name}"), arguments, IrType::i1())
}

/// Gives the statement's `iostat`.
fn io_calls<'a>(this: &mut Lowering<'a>, io: &'a Io) -> Lowered<Value> {
    let (name, mut arguments) = io_beginning(this, io)?;
    arguments.extend(this.source_position());
    let cookie = this.ask(&format!("_FortranAioBegin{name}"), &arguments, IrType::ptr());
    let message = io.specifier(Specifier::Iomsg);
    if is_handled(io) {
        let given = [
            io.specifier(Specifier::Iostat).is_some(),
            io.err.is_some(),
            io.end.is_some(),
            io.eor.is_some(),
            message.is_some(),
        ];
        let flags = given.map(|flag| this.b.i32(flag.into()));
        this.run("_FortranAioEnableHandlers", &[&[cookie], &flags[..]].concat());
    }
    if !matches!(io.action, IoAction::Inquire | IoAction::Wait) {
        for &(specifier, value) in &io.specifiers {
            set_specifier(this, cookie, specifier, value)?;
        }
    }
    if let (IoAction::Open, None, Some(order)) =
        (io.action, io.specifier(Specifier::Convert), this.options.byte_order)
    {
        let word = string(this.site(), order.keyword().as_bytes());
        io_step(this.site(), "SetConvert", &[cookie, word.address, word.size]);
    }
    transfer_items(this, io, cookie, is_handled(io))?;
    for &(specifier, variable) in &io.specifiers {
        get_specifier(this, io, cookie, specifier, variable)?;
    }
    if let Some(message) = message {
        let message = place(this, message)?;
        this.run("_FortranAioGetIoMsg", &[cookie, message.address, message.size]);
    }
    Ok(this.ask("_FortranAioEndIoStatement", &[cookie], IrType::i32()))
}

/// A wider number must not name the unit in its low bits.
fn unit_number(this: &mut Lowering, expr: ExprId) -> Lowered<Value> {
    let (number, b) = (this.value(expr)?, this.b);
    let narrow = b.convert(number, IrType::i32());
    if number.ty().size() <= 4 {
        return Ok(narrow);
    }
    let fits = b.compare(IntTest::Eq, b.convert(narrow, number.ty()), number);
    Ok(b.select(fits, narrow, b.i32(UNIT_OUT_OF_RANGE)))
}

/// The extension `call flush`.
pub fn flush(this: &mut Lowering, unit: Option<ExprId>) -> Lowered<()> {
    let unit = unit.map(|unit| unit_number(this, unit)).transpose()?;
    let name = if unit.is_some() { "_FortranAioFlushIfOpen" } else { "_FortranAioFlushAll" };
    this.run(name, &[unit.as_slice(), &this.source_position()].concat());
    Ok(())
}

/// At the start of the program. The byte order is for the units that no `open` of accc's connects.
pub fn set_io_options(this: &Lowering) {
    if this.options.unsigned_zero {
        // Of the library's first five options, the last is the sign of zero; the others are as at the start.
        let options = this.b.structure(&[2116, 4095, 0, 0, 0].map(|option| this.b.i32(option)));
        this.run("_gfortran_set_options", &[this.b.i32(5), this.spill(options)]);
    }
    for (name, bytes) in [
        ("record_marker", this.options.record_marker),
        ("max_subrecord_length", this.options.longest_subrecord),
    ] {
        bytes.inspect(|&bytes| this.run(&format!("_gfortran_set_{name}"), &[this.b.i32(bytes)]));
    }
    if this.options.legacy_io {
        // The first option lists the standards whose features the library warns of.
        this.run("_gfortran_set_options", &[this.b.i32(1), this.spill(this.b.i32(0))]);
    }
    if let Some(order) = this.options.byte_order {
        this.run("_gfortran_set_convert", &[this.b.i32(order as i32)]);
    }
}

/// The function that begins a statement, and its arguments before the source position.
fn io_beginning(this: &mut Lowering, io: &Io) -> Lowered<(String, Vec<Value>)> {
    let direction = if io.action == IoAction::Read { "Input" } else { "Output" };
    let (style, format) = match io.format {
        Format::Unformatted => ("Unformatted", Vec::new()),
        Format::List | Format::Namelist { .. } => ("List", Vec::new()),
        Format::Text(text) => ("Formatted", format_arguments(this, text)?),
    };
    let unit = match io.unit {
        Unit::Internal(file) => {
            let file = place(this, file)?;
            let (shape, file) = match (&file.dims[..], file.ty.kind()) {
                ([], Some(1)) => ("", vec![file.address, file.size]),
                _ => ("Array", vec![descriptor_for(this, &file, Holder::Other)]),
            };
            let no_scratch = vec![this.b.null(), this.b.i64(0)];
            return Ok((format!("Internal{shape}{style}{direction}"), [file, format, no_scratch].concat()));
        }
        Unit::External(unit) => unit_number(this, unit)?,
        Unit::Default if io.action == IoAction::Read => this.b.int(IrType::i32(), STANDARD_INPUT),
        Unit::Default => this.b.int(IrType::i32(), STANDARD_OUTPUT),
    };
    let numbered = matches!(io.unit, Unit::External(_));
    Ok(match (io.action, io.specifier(Specifier::File)) {
        (IoAction::Read | IoAction::Write, ..) => {
            let external = if matches!(io.format, Format::Unformatted) { "" } else { "External" };
            (format!("{external}{style}{direction}"), [format, vec![unit]].concat())
        }
        (IoAction::Open | IoAction::Inquire, ..) if numbered => (format!("{:?}Unit", io.action), vec![unit]),
        (IoAction::Open, ..) => ("OpenNewUnit".into(), Vec::new()),
        (IoAction::Inquire, Some(file)) => {
            let file = place(this, file)?;
            ("InquireFile".into(), vec![file.address, file.size])
        }
        (IoAction::Inquire, ..) => ("InquireIoLength".into(), Vec::new()),
        // Every transfer is done at once, so `id=` makes no difference.
        (IoAction::Wait, ..) => ("WaitAll".into(), vec![unit]),
        (action, ..) => (format!("{action:?}"), vec![unit]),
    })
}

/// A format's text, its length, and no descriptor. An array's elements follow one another.
fn format_arguments(this: &mut Lowering, text: ExprId) -> Lowered<Vec<Value>> {
    let text = place(this, text)?;
    let text = made_contiguous(this, text, false)?;
    Ok(vec![text.address, text.bytes(this.b), this.b.null()])
}

fn set_specifier(this: &mut Lowering, cookie: Value, specifier: Specifier, value: ExprId) -> Lowered<()> {
    let name = format!("Set{specifier:?}");
    match specifier {
        Specifier::Size => this.run("_FortranAioEnableSize", &[cookie]),
        Specifier::Pos | Specifier::Rec | Specifier::Recl => {
            let value = this.index(value)?;
            io_step(this.site(), &name, &[cookie, value]);
        }
        _ if specifier.value() == SpecifierValue::Character && specifier != Specifier::Iomsg => {
            let text = place(this, value)?;
            io_step(this.site(), &name, &[cookie, text.address, text.size]);
        }
        _ => {}
    }
    Ok(())
}

/// Gives a value to the variable of a specifier that returns one.
fn get_specifier(
    this: &mut Lowering,
    io: &Io,
    cookie: Value,
    specifier: Specifier,
    variable: ExprId,
) -> Lowered<()> {
    let kind = this.b.i32(this.program[variable].ty.kind().unwrap_or(4).into());
    let (name, ty) = match (specifier, io.action) {
        (Specifier::Newunit, _) => {
            let unit = place(this, variable)?;
            io_step(this.site(), "GetNewUnit", &[cookie, unit.address, kind]);
            return Ok(());
        }
        (Specifier::Iolength, _) => ("GetIoLength", IrType::i64()),
        (Specifier::Size, IoAction::Read) => ("GetSize", IrType::i64()),
        (Specifier::Id, IoAction::Read | IoAction::Write) => ("GetAsynchronousId", IrType::i32()),
        (Specifier::File | Specifier::Id | Specifier::Iostat | Specifier::Iomsg, _) => return Ok(()),
        (_, IoAction::Inquire) => return inquire(this, cookie, specifier, variable, kind),
        _ => return Ok(()),
    };
    set_integer(this, Some(variable), this.ask(&format!("_FortranAio{name}"), &[cookie], ty))
}

fn inquire(
    this: &mut Lowering,
    cookie: Value,
    specifier: Specifier,
    variable: ExprId,
    kind: Value,
) -> Lowered<()> {
    let answer = place(this, variable)?;
    let (b, question) = (this.b, this.b.i64(inquiry_hash(&specifier.keyword()) as i64));
    match specifier.value() {
        SpecifierValue::Character => {
            io_step(this.site(), "InquireCharacter", &[cookie, question, answer.address, answer.size]);
        }
        SpecifierValue::Integer => {
            io_step(this.site(), "InquireInteger64", &[cookie, question, answer.address, kind]);
        }
        SpecifierValue::Logical => {
            let truth = this.spill(b.zero(IrType::i8()));
            io_step(this.site(), "InquireLogical", &[cookie, question, truth]);
            answer.store(b, b.is_not_zero(b.load(IrType::i8(), truth)));
        }
    }
    Ok(())
}
