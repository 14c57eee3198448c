//! The one table of intrinsic procedures.
//!
//! A row is `Variant "name" "arguments" result availability`. Arguments are in the order in which the tree holds
//! them, each as `keyword:TYPES`, with these marks:
//!
//! - after the keyword, `?` if optional and `!` if the call defines it;
//! - types `I R Z L C`, `*` for any, `=` for the first argument's type and kind (converted if need be), and `K`
//!   for a kind, which goes into the result's type and is **not** among the tree's arguments;
//! - after the types, the rank: `0`, `1`, `2`, or `+` for any array.
//!
//! `max` and `min` take any number of arguments. Specific names (`dsqrt`, `amax1`) become their generic.

/// How an intrinsic treats arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntrinsicClass {
    /// Applied to each element.
    Elemental,
    /// Looks at the properties of its first argument, not at its value.
    Inquiry,
    Transformational,
    Subroutine,
    /// Folded or rewritten during analysis: never in the tree.
    Rewritten,
}

/// The type of a function's result. A kind argument overrides the kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Returns {
    /// The first argument's type.
    Same,
    /// The first argument's type, or real if that is complex.
    Part,
    Integer,
    Logical,
    /// Worked out by code of its own.
    Special,
    Nothing,
}

macro_rules! intrinsics {
    ($($class:ident { $($variant:ident $name:literal $arguments:literal $returns:ident $where:ident,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic { $($(#[doc = concat!("`", $name, "(", $arguments, ")`")] $variant,)*)* }

        impl Intrinsic {
            pub const ALL: &[Intrinsic] = &[$($(Intrinsic::$variant,)*)*];

            pub fn from_name(name: &str) -> Option<Intrinsic> {
                match name { $($($name => Some(Intrinsic::$variant),)*)* _ => None }
            }

            pub fn name(self) -> &'static str {
                match self { $($(Intrinsic::$variant => $name,)*)* }
            }

            pub fn class(self) -> IntrinsicClass {
                match self { $($(Intrinsic::$variant)|* => IntrinsicClass::$class,)* }
            }

            /// Whether code in a compute region may use it.
            pub fn on_device(self) -> bool {
                const DEVICE: bool = true;
                const HOST: bool = false;
                match self { $($(Intrinsic::$variant => $where,)*)* }
            }

            pub(crate) fn returns(self) -> Returns {
                match self { $($(Intrinsic::$variant => Returns::$returns,)*)* }
            }

            fn signature(self) -> &'static str {
                match self { $($(Intrinsic::$variant => $arguments,)*)* }
            }
        }
    };
}

/// One argument in the table.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub keyword: &'static str,
    pub optional: bool,
    /// The call gives it a value.
    pub defined: bool,
    pub(crate) types: &'static str,
    pub(crate) rank: Option<char>,
}

impl Intrinsic {
    /// The arguments as the tree holds them.
    pub fn parameters(self) -> impl Iterator<Item = Parameter> {
        self.written_parameters().filter(|parameter| parameter.types != "K")
    }

    /// Where the tree holds the argument of this name.
    pub fn position(self, keyword: &str) -> Option<usize> {
        self.parameters().position(|parameter| parameter.keyword == keyword)
    }

    /// Whether the argument at this position is there for its type, shape or status, and its value is not read.
    pub fn only_asks_about(self, position: usize) -> bool {
        use Intrinsic::*;
        match self {
            Associated | ExtendsTypeOf | SameTypeAs => true,
            Transfer => position == 1,
            BitSize | CFunloc | CLoc | Digits | Epsilon | Huge | Kind | Maxexponent | Minexponent
            | NewLine | Null | Precision | Radix | Range | Sizeof | Tiny => true,
            _ => position == 0 && self.class() == IntrinsicClass::Inquiry,
        }
    }

    /// The arguments as a program writes them, `kind` included.
    pub(crate) fn written_parameters(self) -> impl Iterator<Item = Parameter> {
        self.signature().split(' ').filter_map(|text| {
            let (keyword, rest) = text.split_once(':')?;
            let types = rest.trim_end_matches(['0', '1', '2', '+']);
            Some(Parameter {
                keyword: keyword.trim_end_matches(['?', '!']),
                optional: keyword.contains('?'),
                defined: keyword.contains('!'),
                types,
                rank: rest[types.len()..].chars().next(),
            })
        })
    }
}

intrinsics! {
    Elemental {
        Abs "abs" "a:IRZ" Part DEVICE,
        Achar "achar" "i:I kind?:K" Special DEVICE,
        Acos "acos" "x:RZ" Same DEVICE,
        Acosh "acosh" "x:RZ" Same DEVICE,
        Adjustl "adjustl" "string:C" Same DEVICE,
        Adjustr "adjustr" "string:C" Same DEVICE,
        Aimag "aimag" "z:Z" Part DEVICE,
        Aint "aint" "a:R kind?:K" Same DEVICE,
        Anint "anint" "a:R kind?:K" Same DEVICE,
        Asin "asin" "x:RZ" Same DEVICE,
        Asinh "asinh" "x:RZ" Same DEVICE,
        Atan "atan" "x:RZ" Same DEVICE,
        Atan2 "atan2" "y:R x:=" Same DEVICE,
        Atanh "atanh" "x:RZ" Same DEVICE,
        BesselJ0 "bessel_j0" "x:R" Same DEVICE,
        BesselJ1 "bessel_j1" "x:R" Same DEVICE,
        BesselJn "bessel_jn" "n:I x:R" Special HOST,
        BesselY0 "bessel_y0" "x:R" Same DEVICE,
        BesselY1 "bessel_y1" "x:R" Same DEVICE,
        BesselYn "bessel_yn" "n:I x:R" Special HOST,
        Bge "bge" "i:I j:I" Logical DEVICE,
        Bgt "bgt" "i:I j:I" Logical DEVICE,
        Ble "ble" "i:I j:I" Logical DEVICE,
        Blt "blt" "i:I j:I" Logical DEVICE,
        Btest "btest" "i:I pos:I" Logical DEVICE,
        Ceiling "ceiling" "a:R kind?:K" Integer DEVICE,
        // In the tree both parts are present, and are reals of the result's kind.
        Cmplx "cmplx" "x:IRZ y?:IR kind?:K" Special DEVICE,
        Conjg "conjg" "z:Z" Same DEVICE,
        Cos "cos" "x:RZ" Same DEVICE,
        Cosd "cosd" "x:R" Same DEVICE,
        Cosh "cosh" "x:RZ" Same DEVICE,
        Dim "dim" "x:IR y:=" Same DEVICE,
        Dshiftl "dshiftl" "i:I j:= shift:I" Same DEVICE,
        Dshiftr "dshiftr" "i:I j:= shift:I" Same DEVICE,
        Erf "erf" "x:R" Same DEVICE,
        Erfc "erfc" "x:R" Same DEVICE,
        ErfcScaled "erfc_scaled" "x:R" Same HOST,
        Exp "exp" "x:RZ" Same DEVICE,
        Exponent "exponent" "x:R" Integer DEVICE,
        Floor "floor" "a:R kind?:K" Integer DEVICE,
        Fraction "fraction" "x:R" Same DEVICE,
        Gamma "gamma" "x:R" Same DEVICE,
        Hypot "hypot" "x:R y:=" Same DEVICE,
        Iachar "iachar" "c:C kind?:K" Integer DEVICE,
        Iand "iand" "i:I j:=" Same DEVICE,
        Ibclr "ibclr" "i:I pos:I" Same DEVICE,
        Ibits "ibits" "i:I pos:I len:I" Same DEVICE,
        Ibset "ibset" "i:I pos:I" Same DEVICE,
        IeeeFma "ieee_fma" "a:R b:= c:=" Same DEVICE,
        Ieor "ieor" "i:I j:=" Same DEVICE,
        Index "index" "string:C substring:= back?:L kind?:K" Integer DEVICE,
        Ior "ior" "i:I j:=" Same DEVICE,
        Ishft "ishft" "i:I shift:I" Same DEVICE,
        Ishftc "ishftc" "i:I shift:I size?:I" Same DEVICE,
        Leadz "leadz" "i:I" Integer DEVICE,
        LenTrim "len_trim" "string:C kind?:K" Integer DEVICE,
        Log "log" "x:RZ" Same DEVICE,
        Log10 "log10" "x:R" Same DEVICE,
        LogGamma "log_gamma" "x:R" Same DEVICE,
        Maskl "maskl" "i:I kind?:K" Integer DEVICE,
        Maskr "maskr" "i:I kind?:K" Integer DEVICE,
        Max "max" "a1:IRC a2:=" Same DEVICE,
        Merge "merge" "tsource:* fsource:= mask:L" Same DEVICE,
        MergeBits "merge_bits" "i:I j:= mask:=" Same DEVICE,
        Min "min" "a1:IRC a2:=" Same DEVICE,
        Mod "mod" "a:IR p:=" Same DEVICE,
        Modulo "modulo" "a:IR p:=" Same DEVICE,
        Nearest "nearest" "x:R s:R" Same DEVICE,
        Nint "nint" "a:R kind?:K" Integer DEVICE,
        Not "not" "i:I" Same DEVICE,
        Popcnt "popcnt" "i:I" Integer DEVICE,
        Poppar "poppar" "i:I" Integer DEVICE,
        Rrspacing "rrspacing" "x:R" Same DEVICE,
        Scale "scale" "x:R i:I" Same DEVICE,
        Scan "scan" "string:C set:= back?:L kind?:K" Integer DEVICE,
        SetExponent "set_exponent" "x:R i:I" Same DEVICE,
        Shifta "shifta" "i:I shift:I" Same DEVICE,
        Shiftl "shiftl" "i:I shift:I" Same DEVICE,
        Shiftr "shiftr" "i:I shift:I" Same DEVICE,
        Sign "sign" "a:IR b:=" Same DEVICE,
        Sin "sin" "x:RZ" Same DEVICE,
        Sind "sind" "x:R" Same DEVICE,
        Sinh "sinh" "x:RZ" Same DEVICE,
        Spacing "spacing" "x:R" Same DEVICE,
        Sqrt "sqrt" "x:RZ" Same DEVICE,
        Tan "tan" "x:RZ" Same DEVICE,
        Tand "tand" "x:R" Same DEVICE,
        Tanh "tanh" "x:RZ" Same DEVICE,
        Trailz "trailz" "i:I" Integer DEVICE,
        Verify "verify" "string:C set:= back?:L kind?:K" Integer DEVICE,
    }
    Inquiry {
        Allocated "allocated" "array:*" Logical DEVICE,
        Associated "associated" "pointer:* target?:*" Logical DEVICE,
        ExtendsTypeOf "extends_type_of" "a:* mold:*" Logical DEVICE,
        IsContiguous "is_contiguous" "array:*" Logical DEVICE,
        Lbound "lbound" "array:*+ dim?:I0 kind?:K" Integer DEVICE,
        Len "len" "string:C kind?:K" Integer DEVICE,
        // The address of data or of a procedure, as an integer(8).
        Loc "loc" "x:*" Special DEVICE,
        Present "present" "a:*" Logical DEVICE,
        Rank "rank" "a:*" Integer DEVICE,
        SameTypeAs "same_type_as" "a:* b:*" Logical DEVICE,
        Shape "shape" "source:* kind?:K" Integer DEVICE,
        Size "size" "array:*+ dim?:I0 kind?:K" Integer DEVICE,
        StorageSize "storage_size" "a:* kind?:K" Integer DEVICE,
        Ubound "ubound" "array:*+ dim?:I0 kind?:K" Integer DEVICE,
    }
    Transformational {
        All "all" "mask:L+ dim?:I0" Same DEVICE,
        Any "any" "mask:L+ dim?:I0" Same DEVICE,
        CommandArgumentCount "command_argument_count" "" Integer HOST,
        Count "count" "mask:L+ dim?:I0 kind?:K" Integer DEVICE,
        Cshift "cshift" "array:*+ shift:I dim?:I0" Same DEVICE,
        // Here and in matmul, both arguments have the result's type.
        DotProduct "dot_product" "vector_a:IRZL1 vector_b:IRZL1" Same DEVICE,
        Eoshift "eoshift" "array:*+ shift:I boundary?:= dim?:I0" Same DEVICE,
        Findloc "findloc" "array:IRZLC+ value:=0 dim?:I0 mask?:L kind?:K back?:L0" Integer DEVICE,
        Iall "iall" "array:I+ dim?:I0 mask?:L" Same DEVICE,
        Iany "iany" "array:I+ dim?:I0 mask?:L" Same DEVICE,
        Iparity "iparity" "array:I+ dim?:I0 mask?:L" Same DEVICE,
        Matmul "matmul" "matrix_a:IRZL+ matrix_b:IRZL+" Same DEVICE,
        Maxloc "maxloc" "array:IRC+ dim?:I0 mask?:L kind?:K back?:L0" Integer DEVICE,
        Maxval "maxval" "array:IRC+ dim?:I0 mask?:L" Same DEVICE,
        Minloc "minloc" "array:IRC+ dim?:I0 mask?:L kind?:K back?:L0" Integer DEVICE,
        Minval "minval" "array:IRC+ dim?:I0 mask?:L" Same DEVICE,
        Norm2 "norm2" "x:R+ dim?:I0" Same DEVICE,
        Pack "pack" "array:*+ mask:L vector?:=1" Same DEVICE,
        Parity "parity" "mask:L+ dim?:I0" Same DEVICE,
        Product "product" "array:IRZ+ dim?:I0 mask?:L" Same DEVICE,
        Repeat "repeat" "string:C0 ncopies:I0" Special DEVICE,
        Reshape "reshape" "source:*+ shape:I1 pad?:=+ order?:I1" Same DEVICE,
        SelectedCharKind "selected_char_kind" "name:C0" Integer HOST,
        SelectedIntKind "selected_int_kind" "r:I0" Integer HOST,
        SelectedRealKind "selected_real_kind" "p?:I0 r?:I0 radix?:I0" Integer HOST,
        Spread "spread" "source:* dim:I0 ncopies:I0" Same DEVICE,
        Sum "sum" "array:IRZ+ dim?:I0 mask?:L" Same DEVICE,
        Transfer "transfer" "source:* mold:* size?:I0" Special DEVICE,
        Transpose "transpose" "matrix:*2" Same DEVICE,
        Trim "trim" "string:C0" Special DEVICE,
        Unpack "unpack" "vector:*1 mask:L+ field:=" Same DEVICE,
    }
    Subroutine {
        Abort "abort" "" Nothing DEVICE,
        // In the tree, `cptr` is the address itself, an integer(8).
        CFPointer "c_f_pointer" "cptr:*0 fptr!:* shape?:I1 lower?:I1" Nothing DEVICE,
        CFProcpointer "c_f_procpointer" "cptr:*0 fptr!:*" Nothing DEVICE,
        CpuTime "cpu_time" "time!:R0" Nothing HOST,
        DateAndTime "date_and_time" "date?!:C0 time?!:C0 zone?!:C0 values?!:I1" Nothing HOST,
        ExecuteCommandLine "execute_command_line" "command:C0 wait?:L0 exitstat?!:I0 cmdstat?!:I0 cmdmsg?!:C0" Nothing HOST,
        Exit "exit" "status?:I0" Nothing HOST,
        GetCommand "get_command" "command?!:C0 length?!:I0 status?!:I0 errmsg?!:C0" Nothing HOST,
        GetCommandArgument "get_command_argument" "number:I0 value?!:C0 length?!:I0 status?!:I0 errmsg?!:C0" Nothing HOST,
        GetEnvironmentVariable "get_environment_variable" "name:C0 value?!:C0 length?!:I0 status?!:I0 trim_name?:L0 errmsg?!:C0" Nothing HOST,
        MoveAlloc "move_alloc" "from!:* to!:* stat?!:I0 errmsg?!:C0" Nothing HOST,
        RandomInit "random_init" "repeatable:L0 image_distinct:L0" Nothing HOST,
        RandomNumber "random_number" "harvest!:R" Nothing HOST,
        RandomSeed "random_seed" "size?!:I0 put?:I1 get?!:I1" Nothing HOST,
        SystemClock "system_clock" "count?!:I0 count_rate?!:IR0 count_max?!:I0" Nothing HOST,
    }
    Rewritten {
        Acosd "acosd" "x:R" Same DEVICE,
        Asind "asind" "x:R" Same DEVICE,
        Atand "atand" "x:R" Same DEVICE,
        Atan2d "atan2d" "y:R x:=" Same DEVICE,
        BitSize "bit_size" "i:I" Same DEVICE,
        CAssociated "c_associated" "c_ptr_1:*0 c_ptr_2?:*0" Logical DEVICE,
        CFunloc "c_funloc" "x:*" Special DEVICE,
        CLoc "c_loc" "x:*" Special DEVICE,
        CompilerOptions "compiler_options" "" Special DEVICE,
        CompilerVersion "compiler_version" "" Special DEVICE,
        Dble "dble" "a:IRZ" Special DEVICE,
        Dcmplx "dcmplx" "x:IRZ y?:IR" Special DEVICE,
        Digits "digits" "x:IR" Integer DEVICE,
        Dprod "dprod" "x:R y:R" Special DEVICE,
        Epsilon "epsilon" "x:R" Same DEVICE,
        Flush "flush" "unit?:I0" Nothing DEVICE,
        Huge "huge" "x:IR" Same DEVICE,
        Int "int" "a:IRZ kind?:K" Integer DEVICE,
        IsIostatEnd "is_iostat_end" "i:I" Logical DEVICE,
        IsIostatEor "is_iostat_eor" "i:I" Logical DEVICE,
        Isnan "isnan" "x:R" Logical DEVICE,
        Kind "kind" "x:IRZLC" Integer DEVICE,
        Lge "lge" "string_a:C string_b:=" Logical DEVICE,
        Lgt "lgt" "string_a:C string_b:=" Logical DEVICE,
        Lle "lle" "string_a:C string_b:=" Logical DEVICE,
        Llt "llt" "string_a:C string_b:=" Logical DEVICE,
        Logical "logical" "l:L kind?:K" Logical DEVICE,
        Maxexponent "maxexponent" "x:R" Integer DEVICE,
        Minexponent "minexponent" "x:R" Integer DEVICE,
        Mvbits "mvbits" "from:I frompos:I len:I to!:I topos:I" Nothing DEVICE,
        NewLine "new_line" "a:C" Special DEVICE,
        Null "null" "mold?:*" Special DEVICE,
        Precision "precision" "x:RZ" Integer DEVICE,
        Radix "radix" "x:IR" Integer DEVICE,
        Range "range" "x:IRZ" Integer DEVICE,
        Real "real" "a:IRZ kind?:K" Special DEVICE,
        Sizeof "sizeof" "x:*" Special DEVICE,
        Tiny "tiny" "x:R" Same DEVICE,
    }
}
