//! Input and output statements.

use super::{ExprId, Item, Label, ProcId, TypeId, VarId};

#[derive(Clone, Debug)]
pub struct Io {
    pub action: IoAction,
    pub unit: Unit,
    /// `Unformatted` for everything but `Read` and `Write`.
    pub format: Format,
    /// The other specifiers, each at most once. Those that return something are designators.
    pub specifiers: Vec<(Specifier, ExprId)>,
    /// Derived types are spelt out as their components, unless they are in `defined`. Designators, in a `Read`.
    /// The variable of an implied do is an ordinary one, which keeps its last value.
    pub items: Vec<Item>,
    /// The types among the items, a namelist's members and their components that have a subroutine for this transfer.
    pub defined: Vec<(TypeId, DefinedTransfer)>,
    pub err: Option<Label>,
    pub end: Option<Label>,
    pub eor: Option<Label>,
}

#[derive(Clone, Copy, Debug)]
pub enum DefinedTransfer {
    Procedure(ProcId),
    /// This slot of the object's dynamic type.
    Binding(usize),
}

impl Io {
    /// A statement on the default unit with nothing else said.
    pub fn new(action: IoAction) -> Io {
        Io {
            action,
            unit: Unit::Default,
            format: Format::Unformatted,
            specifiers: Vec::new(),
            items: Vec::new(),
            defined: Vec::new(),
            err: None,
            end: None,
            eor: None,
        }
    }

    pub fn specifier(&self, wanted: Specifier) -> Option<ExprId> {
        self.specifiers.iter().find(|(specifier, _)| *specifier == wanted).map(|&(_, value)| value)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IoAction {
    Read,
    /// `print` too.
    Write,
    Open,
    Close,
    /// By unit, by `Specifier::File`, or of `Specifier::Iolength` with items.
    Inquire,
    Backspace,
    Endfile,
    Rewind,
    Flush,
    Wait,
}

#[derive(Clone, Copy, Debug)]
pub enum Unit {
    /// `*`; or no unit, as with `newunit=` and `inquire (file=)`.
    Default,
    External(ExprId),
    /// A character variable, scalar or array.
    Internal(ExprId),
}

#[derive(Clone, Debug)]
pub enum Format {
    Unformatted,
    /// `*`.
    List,
    /// A character scalar or array. A `format` statement's label becomes its text, parentheses included.
    Text(ExprId),
    Namelist {
        name: String,
        members: Vec<(String, VarId)>,
    },
}

macro_rules! specifiers {
    ($($type:ident: $($variant:ident)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Specifier { $($($variant,)*)* }

        impl Specifier {
            pub const ALL: &[Specifier] = &[$($(Specifier::$variant,)*)*];

            /// In upper case, as the standard and the runtime library spell it.
            pub fn keyword(self) -> String {
                format!("{self:?}").to_ascii_uppercase()
            }

            pub fn value(self) -> SpecifierValue {
                match self { $($(Specifier::$variant)|* => SpecifierValue::$type,)* }
            }
        }
    };
}

/// The type of a specifier's value, which may be of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecifierValue {
    Character,
    Integer,
    Logical,
}

specifiers! {
    Character: Access Action Advance Asynchronous Blank Convert Decimal Delim Direct Encoding File Form Formatted
        Iomsg Name Pad Position Read Readwrite Round Sequential Sign Status Stream Unformatted Write;
    Integer: Id Iolength Iostat Newunit Nextrec Number Pos Rec Recl Size;
    Logical: Exist Named Opened Pending;
}

impl Specifier {
    /// Whether a statement gives it a value.
    pub fn is_defined_by(self, action: IoAction) -> bool {
        match (self, action) {
            (Specifier::File | Specifier::Id, IoAction::Inquire) | (Specifier::Id, IoAction::Wait) => false,
            (
                Specifier::Iostat | Specifier::Iomsg | Specifier::Newunit | Specifier::Size | Specifier::Id,
                _,
            ) => true,
            _ => action == IoAction::Inquire,
        }
    }
}
