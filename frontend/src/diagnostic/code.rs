macro_rules! codes {
    ($(#[doc = $summary:literal] $variant:ident = $name:literal,)*) => {
        /// The stable name of a kind of diagnostic. Scripts match on these, so a name never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code {
            $(#[doc = $summary] $variant,)*
        }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Code::$variant => $name,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Code> {
                Code::ALL.iter().copied().find(|code| code.name() == name)
            }

            pub fn summary(self) -> &'static str {
                match self {
                    $(Code::$variant => $summary.trim_ascii(),)*
                }
            }
        }
    };
}

codes! {
    // Any stage.
    /// The code may be valid, but accc cannot compile it.
    Unsupported = "unsupported",
    /// The code goes past one of accc's stated limits.
    Limit = "limit",
    /// A remark on what was parallelised or copied.
    Info = "info",

    // Text and syntax.
    /// A preprocessor line or a use of a macro is wrong.
    Preprocessor = "preprocessor",
    /// An included file cannot be read.
    Include = "include",
    /// The text is not a Fortran statement.
    Syntax = "syntax",
    /// A construct is never ended, or an end does not match what it closes.
    UnbalancedBlock = "unbalanced-block",
    /// A statement or directive stands where it is not allowed.
    Misplaced = "misplaced",
    /// An OpenACC directive or clause is misspelt or malformed.
    DirectiveSyntax = "directive-syntax",

    // Names and types.
    /// A name is used but not declared.
    Undeclared = "undeclared",
    /// A declaration is wrong, or conflicts with another.
    Declaration = "declaration",
    /// An operand or value has the wrong type, kind or rank.
    TypeMismatch = "type-mismatch",
    /// The arguments of a call do not fit the procedure.
    Argument = "argument",
    /// A constant is needed, or its value cannot be computed.
    Constant = "constant",
    /// Something is changed that may not be, or a pointer is given a wrong target.
    Assignment = "assignment",
    /// A pure procedure does something that could have an effect beyond its arguments.
    Impure = "impure",
    /// A statement label is missing, repeated, or out of reach.
    Label = "label",
    /// A module is missing, or its file cannot be used.
    Module = "module",

    // OpenACC's rules.
    /// A clause is not allowed here, is repeated, or is missing.
    Clause = "clause",
    /// Regions or loops are nested in a way that OpenACC forbids.
    Nesting = "nesting",
    /// The statements under `atomic` are not one of its forms.
    Atomic = "atomic",
    /// Code that runs on a device does something that only the host can.
    DeviceCode = "device-code",
    /// A parallel loop accumulates into a variable that is in no `reduction` clause.
    MissingReduction = "missing-reduction",
    /// A device routine uses a module variable that is in no `declare` directive.
    MissingDeclare = "missing-declare",
    /// One iteration of a parallel loop reads what another writes.
    Race = "race",
    /// A region copies an array on every pass of a loop in which the host does not use it.
    RepeatedCopy = "repeated-copy",
    /// The vector lanes of a loop nest do not run along the contiguous dimension.
    VectorStride = "vector-stride",
    /// accc understands this, but OpenACC forbids it and other compilers may refuse it.
    Nonstandard = "nonstandard",

    // Warnings that must be asked for. They have gfortran's names, so that its flags choose among them.
    /// A local variable is declared and never used.
    UnusedVariable = "unused-variable",
    /// A dummy argument is never used, or has `intent(out)` and is never set.
    UnusedDummyArgument = "unused-dummy-argument",
    /// A variable is read before anything has set it.
    Uninitialized = "uninitialized",
    /// A function never sets its result.
    ReturnType = "return-type",
    /// An assignment converts a number to a type that may not hold it.
    Conversion = "conversion",
    /// An assignment cuts a string short.
    CharacterTruncation = "character-truncation",
}

impl Code {
    /// What `-Wall` turns on.
    pub const LINTS: [Code; 6] = [
        Code::UnusedVariable,
        Code::UnusedDummyArgument,
        Code::Uninitialized,
        Code::ReturnType,
        Code::Conversion,
        Code::CharacterTruncation,
    ];
}
