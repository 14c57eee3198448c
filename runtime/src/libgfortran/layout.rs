//! Where each statement's specifiers lie among its parameters.

/// How a specifier lies in a block.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slot {
    /// A number, or the address of one of 8 bytes.
    Word,
    /// The address of a number of 4 bytes.
    Small,
    AddressFirst,
    LengthFirst,
}

/// Where a specifier lies, and the flag that says it is given. Flags from 32 on are in a second word,
/// and a block may have one of those.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub(crate) slot: Slot,
    pub(super) word: u8,
    pub(super) flag: u8,
}

pub(crate) type Layout = &'static [(&'static str, Field)];

macro_rules! layouts {
    ($($table:ident $module:ident { $($name:ident $slot:ident $word:literal $flag:literal,)* })*) => {$(
        pub(crate) mod $module {
            $(pub(crate) const $name: super::Field = super::Field { slot: super::Slot::$slot, word: $word, flag: $flag };)*
        }
        pub(crate) const $table: Layout = &[$((stringify!($name), $module::$name),)*];
    )*};
}

layouts! {
    OPEN open {
        RECL Word 0 7, FILE LengthFirst 1 8, STATUS AddressFirst 3 9, ACCESS LengthFirst 5 10, FORM AddressFirst 7 11,
        BLANK LengthFirst 9 12, POSITION AddressFirst 11 13, ACTION LengthFirst 13 14, DELIM AddressFirst 15 15,
        PAD LengthFirst 17 16, CONVERT AddressFirst 19 17, DECIMAL LengthFirst 21 18, ENCODING AddressFirst 23 19,
        ROUND LengthFirst 25 20, SIGN AddressFirst 27 21, ASYNCHRONOUS LengthFirst 29 22, NEWUNIT Small 31 23,
    }
    CLOSE close {
        STATUS AddressFirst 0 7,
    }
    TRANSFER transfer {
        ADVANCE LengthFirst 6 13, REC Word 0 9, POS Word 13 17, SIZE Word 1 10, RECORDS Word 3 14, FORMAT AddressFirst 4 12,
        INTERNAL AddressFirst 8 14, GROUP LengthFirst 10 15, ASYNCHRONOUS AddressFirst 14 18, BLANK LengthFirst 16 19,
        DECIMAL AddressFirst 18 20, DELIM LengthFirst 20 21, PAD AddressFirst 22 22, ROUND LengthFirst 24 23,
        SIGN AddressFirst 26 24,
    }
    INQUIRE inquire {
        EXIST Small 0 7, OPENED Small 1 8, NUMBER Small 2 9, NAMED Small 3 10, NEXTREC Word 4 11, RECL Word 5 12,
        POS Word 6 13, FILE AddressFirst 7 14, ACCESS LengthFirst 9 15, FORM AddressFirst 11 16, BLANK LengthFirst 13 17,
        POSITION AddressFirst 15 18, ACTION LengthFirst 17 19, DELIM AddressFirst 19 20, PAD LengthFirst 21 21,
        NAME AddressFirst 23 22, SEQUENTIAL LengthFirst 25 23, DIRECT AddressFirst 27 24, FORMATTED LengthFirst 29 25,
        UNFORMATTED AddressFirst 31 26, READ LengthFirst 33 27, WRITE AddressFirst 35 28, READWRITE LengthFirst 37 29,
        CONVERT AddressFirst 39 30, ASYNCHRONOUS AddressFirst 42 32, DECIMAL LengthFirst 44 33, ENCODING AddressFirst 46 34,
        ROUND LengthFirst 48 35, SIGN AddressFirst 50 36, PENDING Small 52 37, SIZE Word 53 38, STREAM AddressFirst 55 40,
        SHARE LengthFirst 57 41,
    }
}
