//! The calls that make up a statement: its beginning, specifiers, items, results and end.

use std::ffi::{c_char, c_int};

use accc_abi::io::inquiry_hash;

use super::inquire::{NO_SUCH_UNIT, Subject};
use super::namelist::Group;
use super::statement::{Form, Handlers, Statement, Verb};
use crate::descriptor::Descriptor;
use crate::libgfortran::{Class, Element, Failure, Field, INQUIRE, status};
use crate::records::list;

macro_rules! entry_points {
    ($($name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        #[allow(non_snake_case)]
        #[unsafe(export_name = concat!("_FortranAio", stringify!($name)))]
        extern "C" fn $name($($parameters)*) $(-> $result)? $body
    )*};
}

/// An argument that the calls have and nothing uses.
type Unused = usize;
type File = *const c_char;

macro_rules! transfers {
    ($($verb:ident: $unformatted:ident $list:ident $formatted:ident, $string_list:ident $string_formatted:ident,
        $array_list:ident $array_formatted:ident;)*) => {$(entry_points! {
        $unformatted(unit: c_int, file: File, line: c_int) -> Box<Statement> {
            Statement::transfer(Verb::$verb, unit, Form::Unformatted, (file, line))
        }
        $list(unit: c_int, file: File, line: c_int) -> Box<Statement> {
            Statement::transfer(Verb::$verb, unit, Form::List, (file, line))
        }
        $formatted(format: *const u8, bytes: i64, _: Unused, unit: c_int, file: File, line: c_int) -> Box<Statement> {
            Statement::transfer(Verb::$verb, unit, Form::Format(list(format, bytes)), (file, line))
        }
        $string_list(string: usize, length: usize, _: Unused, _: Unused, file: File, line: c_int) -> Box<Statement> {
            $list(0, file, line).on_string(string, length, 1)
        }
        $string_formatted(
            string: usize, length: usize, format: *const u8, bytes: i64, _: Unused, _: Unused, _: Unused, file: File, line: c_int
        ) -> Box<Statement> {
            $formatted(format, bytes, 0, 0, file, line).on_string(string, length, 1)
        }
        $array_list(strings: Descriptor, _: Unused, _: Unused, file: File, line: c_int) -> Box<Statement> {
            $list(0, file, line).on_strings(strings)
        }
        $array_formatted(
            strings: Descriptor, format: *const u8, bytes: i64, _: Unused, _: Unused, _: Unused, file: File, line: c_int
        ) -> Box<Statement> {
            $formatted(format, bytes, 0, 0, file, line).on_strings(strings)
        }
    })*};
}

transfers! {
    Read: BeginUnformattedInput BeginExternalListInput BeginExternalFormattedInput,
        BeginInternalListInput BeginInternalFormattedInput, BeginInternalArrayListInput BeginInternalArrayFormattedInput;
    Write: BeginUnformattedOutput BeginExternalListOutput BeginExternalFormattedOutput,
        BeginInternalListOutput BeginInternalFormattedOutput, BeginInternalArrayListOutput BeginInternalArrayFormattedOutput;
}

macro_rules! on_a_unit {
    ($($name:ident $verb:ident,)*) => {$(entry_points! {
        $name(unit: c_int, file: File, line: c_int) -> Box<Statement> {
            Statement::new(Verb::$verb, unit, (file, line))
        }
    })*};
}

on_a_unit! {
    BeginOpenUnit Open, BeginClose Close, BeginInquireUnit Inquire, BeginBackspace Backspace, BeginEndfile Endfile,
    BeginRewind Rewind, BeginFlush Flush, BeginWaitAll Wait,
}

macro_rules! specifiers {
    (texts: $($text:ident $text_keyword:literal,)*; numbers: $($number:ident $number_keyword:literal,)*) => {
        $(entry_points! {
            $text(statement: &mut Statement, text: *const u8, bytes: i64) -> bool {
                statement.specify($text_keyword, list(text, bytes));
                true
            }
        })*
        $(entry_points! {
            $number(statement: &mut Statement, number: i64) -> bool {
                statement.specify_number($number_keyword, number);
                true
            }
        })*
    };
}

specifiers! {
    texts: SetAccess "ACCESS", SetAction "ACTION", SetAdvance "ADVANCE", SetAsynchronous "ASYNCHRONOUS", SetBlank "BLANK",
        SetConvert "CONVERT", SetDecimal "DECIMAL", SetDelim "DELIM", SetEncoding "ENCODING", SetFile "FILE", SetForm "FORM",
        SetPad "PAD", SetPosition "POSITION", SetRound "ROUND", SetSign "SIGN", SetStatus "STATUS",;
    numbers: SetPos "POS", SetRec "REC", SetRecl "RECL",
}

macro_rules! scalars {
    ($($name:ident $class:ident $kind:literal ($($part:ident: $type:ty),*),)*) => {$(entry_points! {
        $name(statement: &mut Statement, $($part: $type),*) -> bool {
            let value = [$($part),*];
            let element = Element { class: Class::$class, kind: $kind, bytes: size_of_val(&value) };
            statement.values(element, value.as_ptr() as usize, 1)
        }
    })*};
}

scalars! {
    OutputInteger8 Integer 1 (value: i8), OutputInteger16 Integer 2 (value: i16), OutputInteger32 Integer 4 (value: i32),
    OutputInteger64 Integer 8 (value: i64), OutputInteger128 Integer 16 (value: i128), OutputReal32 Real 4 (value: f32), OutputReal64 Real 8 (value: f64),
    OutputComplex32 Complex 4 (real: f32, imaginary: f32), OutputComplex64 Complex 8 (real: f64, imaginary: f64),
    OutputLogical Logical 4 (value: i32),
}

fn question(hash: u64) -> (&'static str, Field) {
    *INQUIRE
        .iter()
        .find(|(keyword, _)| inquiry_hash(keyword) == hash)
        .expect("the front end checks specifiers")
}

fn store_text(text: &[u8], variable: *mut u8, bytes: usize) {
    (0..bytes).for_each(|index| unsafe { variable.add(index).write(*text.get(index).unwrap_or(&b' ')) });
}

fn store_integer(value: i64, variable: *mut u8, kind: c_int) {
    unsafe { variable.copy_from(i128::from(value).to_le_bytes().as_ptr(), kind as usize) }
}

fn inquire_number(statement: &mut Statement, hash: u64, variable: *mut u8, kind: c_int) -> bool {
    let ((keyword, field), largest) = (question(hash), i64::MAX >> (64 - 8 * kind.min(8)));
    if let Some(subject) = statement.subject() {
        statement.note(subject.number(field).and_then(|answer| {
            // A record without a limit is as long as the variable can say.
            if answer > largest && keyword != "RECL" {
                return Err(Failure::new(
                    status::BAD_OPTION,
                    format!("{keyword} is {answer}, which its variable cannot hold"),
                ));
            }
            store_integer(answer.min(largest), variable, kind);
            Ok(())
        }));
    }
    statement.goes_on()
}

entry_points! {
    BeginOpenNewUnit(file: File, line: c_int) -> Box<Statement> {
        BeginOpenUnit(0, file, line).with_new_unit()
    }

    BeginInquireFile(name: *const u8, bytes: i64, file: File, line: c_int) -> Box<Statement> {
        let mut statement = BeginInquireUnit(NO_SUCH_UNIT, file, line);
        statement.specify("FILE", list(name, bytes));
        statement
    }

    BeginInquireIoLength(file: File, line: c_int) -> Box<Statement> {
        Statement::new(Verb::Measure, NO_SUCH_UNIT, (file, line))
    }

    BeginWait(unit: c_int, _id: c_int, file: File, line: c_int) -> Box<Statement> {
        BeginWaitAll(unit, file, line)
    }

    // The extension `call flush`, which passes over a unit that is not open.
    FlushIfOpen(unit: c_int, file: File, line: c_int) {
        let mut question = BeginInquireUnit(unit, file, line);
        question.handlers.error = true;
        if question.subject().is_some_and(Subject::is_open) {
            BeginFlush(unit, file, line).end();
        }
    }

    FlushAll(file: File, line: c_int) {
        Statement::flush_everything((file, line));
    }

    EnableSize(statement: &mut Statement) {
        statement.wants_size = true;
    }

    EnableHandlers(statement: &mut Statement, any: bool, error: bool, end_of_file: bool, end_of_record: bool) {
        statement.handlers = Handlers { error: any || error, end_of_file: any || end_of_file, end_of_record: any || end_of_record };
    }

    OutputAscii(statement: &mut Statement, text: usize, bytes: usize) -> bool {
        statement.values(Element { class: Class::Character, kind: 1, bytes }, text, 1)
    }

    OutputDescriptor(statement: &mut Statement, item: Descriptor) -> bool {
        statement.item(item)
    }

    InputDescriptor(statement: &mut Statement, item: Descriptor) -> bool {
        statement.item(item)
    }

    OutputNamelist(statement: &mut Statement, group: &Group) -> bool {
        statement.namelist(group)
    }

    InputNamelist(statement: &mut Statement, group: &Group) -> bool {
        statement.namelist(group)
    }

    GetNewUnit(statement: &mut Statement, variable: *mut u8, kind: c_int) -> bool {
        statement.result().map(|unit| store_integer(unit, variable, kind)).is_some()
    }

    GetIoLength(statement: &mut Statement) -> i64 {
        statement.result().unwrap_or(0)
    }

    GetSize(statement: &mut Statement) -> i64 {
        statement.result().unwrap_or(0)
    }

    // The transfer is over, so there is nothing to tell apart.
    GetAsynchronousId(_statement: &mut Statement) -> c_int {
        1
    }

    GetIoMsg(statement: &mut Statement, variable: *mut u8, bytes: usize) {
        if let Some(message) = statement.message() {
            store_text(message, variable, bytes);
        }
    }

    InquireCharacter(statement: &mut Statement, hash: u64, variable: *mut u8, bytes: usize) -> bool {
        match (statement.subject(), question(hash)) {
            (None, _) => {}
            (Some(subject), ("ASYNCHRONOUS", _)) if subject.is_asynchronous() => store_text(b"YES", variable, bytes),
            (Some(subject), (_, field)) => statement.note(subject.text(field, std::ptr::slice_from_raw_parts_mut(variable, bytes))),
        }
        statement.goes_on()
    }

    InquireInteger64(statement: &mut Statement, hash: u64, variable: *mut u8, kind: c_int) -> bool {
        inquire_number(statement, hash, variable, kind)
    }

    InquireLogical(statement: &mut Statement, hash: u64, variable: *mut u8) -> bool {
        inquire_number(statement, hash, variable, 1)
    }

    EndIoStatement(statement: Box<Statement>) -> c_int {
        statement.end()
    }
}
