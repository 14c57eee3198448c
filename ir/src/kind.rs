//! The kinds of operation that the compiler tells apart.

/// An operation's name. The constants serve as patterns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind(pub(crate) &'static str);

/// The dialects whose operations are treated alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Acc,
    Arith,
    Math,
    Omp,
    Scf,
    Other,
}

impl Kind {
    pub fn dialect(self) -> Dialect {
        match self.0.as_bytes() {
            [b'a', b'c', b'c', b'.', ..] => Dialect::Acc,
            [b'a', b'r', b'i', b't', b'h', b'.', ..] => Dialect::Arith,
            [b'm', b'a', b't', b'h', b'.', ..] => Dialect::Math,
            [b'o', b'm', b'p', b'.', ..] => Dialect::Omp,
            [b's', b'c', b'f', b'.', ..] => Dialect::Scf,
            _ => Dialect::Other,
        }
    }

    /// `exp` for `math.exp`.
    pub fn math_function(self) -> Option<&'static str> {
        self.0.strip_prefix("math.")
    }

    /// Whether it is one of the llvm dialect's operations that stand for a constant.
    pub fn is_llvm_constant(self) -> bool {
        matches!(self, Kind::LLVM_CONSTANT | Kind::ZERO | Kind::UNDEF | Kind::POISON | Kind::ADDRESSOF)
    }
}

impl AsRef<str> for Kind {
    fn as_ref(&self) -> &str {
        self.0
    }
}

macro_rules! kinds {
    ($($constant:ident = $name:literal,)*) => {
        impl Kind {
            $(pub const $constant: Kind = Kind($name);)*
        }
    };
}

kinds! {
    ACC_ATOMIC_CAPTURE = "acc.atomic.capture",
    ACC_ATOMIC_READ = "acc.atomic.read",
    ACC_ATOMIC_UPDATE = "acc.atomic.update",
    ACC_ATOMIC_WRITE = "acc.atomic.write",
    ACC_BOUNDS = "acc.bounds",
    ACC_CACHE = "acc.cache",
    ACC_DATA = "acc.data",
    ACC_DECLARE_ENTER = "acc.declare_enter",
    ACC_ENTER_DATA = "acc.enter_data",
    ACC_EXIT_DATA = "acc.exit_data",
    ACC_FIRSTPRIVATE_RECIPE = "acc.firstprivate.recipe",
    ACC_GLOBAL_CTOR = "acc.global_ctor",
    ACC_GLOBAL_DTOR = "acc.global_dtor",
    ACC_HOST_DATA = "acc.host_data",
    ACC_INIT = "acc.init",
    ACC_KERNELS = "acc.kernels",
    ACC_LOOP = "acc.loop",
    ACC_PARALLEL = "acc.parallel",
    ACC_PRIVATE_RECIPE = "acc.private.recipe",
    ACC_REDUCTION_RECIPE = "acc.reduction.recipe",
    ACC_ROUTINE = "acc.routine",
    ACC_SERIAL = "acc.serial",
    ACC_SET = "acc.set",
    ACC_SHUTDOWN = "acc.shutdown",
    ACC_UPDATE = "acc.update",
    ACC_WAIT = "acc.wait",
    ACC_YIELD = "acc.yield",
    AMD_LDS_BARRIER = "amdgpu.lds_barrier",
    AMD_BUFFER_ATOMIC_FADD = "amdgpu.raw_buffer_atomic_fadd",
    ADDF = "arith.addf",
    ADDI = "arith.addi",
    ANDI = "arith.andi",
    BITCAST = "arith.bitcast",
    CMPF = "arith.cmpf",
    CMPI = "arith.cmpi",
    CONSTANT = "arith.constant",
    DIVF = "arith.divf",
    DIVSI = "arith.divsi",
    DIVUI = "arith.divui",
    EXTF = "arith.extf",
    EXTSI = "arith.extsi",
    EXTUI = "arith.extui",
    FLOORDIVSI = "arith.floordivsi",
    FPTOSI = "arith.fptosi",
    FPTOUI = "arith.fptoui",
    INDEX_CAST = "arith.index_cast",
    MAXNUMF = "arith.maxnumf",
    MAXSI = "arith.maxsi",
    MINNUMF = "arith.minnumf",
    MINSI = "arith.minsi",
    MULF = "arith.mulf",
    MULI = "arith.muli",
    NEGF = "arith.negf",
    ORI = "arith.ori",
    REMSI = "arith.remsi",
    REMUI = "arith.remui",
    SELECT = "arith.select",
    SHLI = "arith.shli",
    SHRSI = "arith.shrsi",
    SHRUI = "arith.shrui",
    SITOFP = "arith.sitofp",
    SUBF = "arith.subf",
    SUBI = "arith.subi",
    TRUNCF = "arith.truncf",
    TRUNCI = "arith.trunci",
    UITOFP = "arith.uitofp",
    XORI = "arith.xori",
    MODULE = "builtin.module",
    UNREALIZED_CAST = "builtin.unrealized_conversion_cast",
    BRANCH = "cf.br",
    BRANCH_IF = "cf.cond_br",
    GPU_BARRIER = "gpu.barrier",
    GPU_BINARY = "gpu.binary",
    GPU_BLOCK_DIM = "gpu.block_dim",
    GPU_BLOCK_ID = "gpu.block_id",
    GPU_DYNAMIC_SHARED_MEMORY = "gpu.dynamic_shared_memory",
    GPU_FUNC = "gpu.func",
    GPU_GRID_DIM = "gpu.grid_dim",
    GPU_MODULE = "gpu.module",
    GPU_RETURN = "gpu.return",
    GPU_SHUFFLE = "gpu.shuffle",
    GPU_THREAD_ID = "gpu.thread_id",
    GPU_WARP_EXECUTE_ON_LANE_0 = "gpu.warp_execute_on_lane_0",
    GPU_YIELD = "gpu.yield",
    ADDRSPACECAST = "llvm.addrspacecast",
    ALLOCA = "llvm.alloca",
    ATOMICRMW = "llvm.atomicrmw",
    LLVM_BITCAST = "llvm.bitcast",
    LLVM_BRANCH = "llvm.br",
    CALL = "llvm.call",
    CALL_INTRINSIC = "llvm.call_intrinsic",
    CMPXCHG = "llvm.cmpxchg",
    LLVM_BRANCH_IF = "llvm.cond_br",
    EXTRACTVALUE = "llvm.extractvalue",
    FENCE = "llvm.fence",
    FREEZE = "llvm.freeze",
    FUNC = "llvm.func",
    GEP = "llvm.getelementptr",
    ICMP = "llvm.icmp",
    INLINE_ASM = "llvm.inline_asm",
    INSERTVALUE = "llvm.insertvalue",
    FMULADD = "llvm.intr.fmuladd",
    MEMCPY = "llvm.intr.memcpy",
    MEMMOVE = "llvm.intr.memmove",
    MEMSET = "llvm.intr.memset",
    STACKRESTORE = "llvm.intr.stackrestore",
    STACKSAVE = "llvm.intr.stacksave",
    INTTOPTR = "llvm.inttoptr",
    LOAD = "llvm.load",
    ADDRESSOF = "llvm.mlir.addressof",
    LLVM_CONSTANT = "llvm.mlir.constant",
    GLOBAL = "llvm.mlir.global",
    GLOBAL_CTORS = "llvm.mlir.global_ctors",
    POISON = "llvm.mlir.poison",
    UNDEF = "llvm.mlir.undef",
    ZERO = "llvm.mlir.zero",
    PTRTOINT = "llvm.ptrtoint",
    RETURN = "llvm.return",
    LLVM_SELECT = "llvm.select",
    STORE = "llvm.store",
    UNREACHABLE = "llvm.unreachable",
    MATH_ABSF = "math.absf",
    MATH_COPYSIGN = "math.copysign",
    MATH_CTLZ = "math.ctlz",
    MATH_SQRT = "math.sqrt",
    MATH_TRUNC = "math.trunc",
    MEMREF_POINTER = "memref.extract_aligned_pointer_as_index",
    MEMREF_LOAD = "memref.load",
    MEMREF_VIEW = "memref.reinterpret_cast",
    MEMREF_STORE = "memref.store",
    MEMREF_SUBVIEW = "memref.subview",
    NVVM_WARP_BARRIER = "nvvm.bar.warp.sync",
    NVVM_EXIT = "nvvm.exit",
    OMP_BARRIER = "omp.barrier",
    OMP_CRITICAL = "omp.critical",
    OMP_CRITICAL_DECLARE = "omp.critical.declare",
    OMP_FLUSH = "omp.flush",
    OMP_LOOP_NEST = "omp.loop_nest",
    OMP_MASTER = "omp.master",
    OMP_ORDERED_REGION = "omp.ordered.region",
    OMP_PARALLEL = "omp.parallel",
    OMP_SIMD = "omp.simd",
    OMP_SINGLE = "omp.single",
    OMP_TASK = "omp.task",
    OMP_TASKGROUP = "omp.taskgroup",
    OMP_TASKWAIT = "omp.taskwait",
    OMP_TASKYIELD = "omp.taskyield",
    OMP_TERMINATOR = "omp.terminator",
    OMP_WSLOOP = "omp.wsloop",
    OMP_YIELD = "omp.yield",
    CONDITION = "scf.condition",
    EXECUTE_REGION = "scf.execute_region",
    FOR = "scf.for",
    IF = "scf.if",
    WHILE = "scf.while",
    YIELD = "scf.yield",
}
