//! The flags of gfortran and nvfortran that cannot change what a correct program computes.
//! Each list is of words between blanks, and a last `*` stands for any text.

/// They tune, warn, or ask for what accc does anyway.
const WITHOUT_EFFECT: &str = "\
    -W* -pedantic* --pedantic*  --extra-warnings -pipe -specs=* -save-temps* -undef -nostdinc -traditional* \
    -gz* -gsplit-dwarf -gstrict-dwarf -grecord-* -gcolumn-info -gpubnames -ggnu-pubnames -gno-* \
    -m64 -mtune=* -msse* -mavx* -mfpmath=sse -mprefer-* -mbmi* -mpopcnt -mlzcnt -mf16c -mmmx -mcx16 -maes -mpclmul \
    -mieee-fp -malign-* -mvzeroupper -mno-vzeroupper -mveclibabi=* -mrecip* -momit-leaf-frame-pointer \
    -mno-omit-leaf-frame-pointer -mtls-dialect=* -mshstk -mlarge-data-threshold=* -mno-gather -mno-scatter \
    -fno-f2c -funderscoring -fno-second-underscore -fno-leading-underscore -falign-commons -fno-pack-derived \
    -fno-short-enums -fno-module-private -fno-dec* -fno-trapping-math \
    -fno-rounding-math -fno-signaling-nans -fno-trapv -fno-sanitize* -fcoarray=none -fcoarray=single \
    -static-libgfortran -static-libquadmath -shared-libgcc \
    -traceback -notraceback -silent -noswitcherror -nollvm -Kpic -KPIC -pc=64 -nvmalloc -nonvmalloc -alias=ansi \
    --diag_* --display_error_number -static-nvidia -Bstatic_pgi -fortranlibs -pgf90libs -acclibs \
    -Mcray=pointer -Munixlogical -Mnoupcase -Mnor8intrinsics -Mnodefaultunit -Mnoonetrip \
    -Mnosecond_underscore -Mnomain -Mnostdinc -Mnorpath -Mdalign";

/// The same of `-fNAME` and `-fno-NAME`.
const GCC_TUNING: &str = "\
    PIC pic PIE pie plt common ident visibility=* semantic-interposition tls-model=* use-linker-plugin \
    diagnostics-* max-errors=* message-length=* show-column opt-info* dump-* time-report mem-report verbose-asm \
    record-gcc-switches report-bug save-optimization-record working-directory stack-usage analyzer* checking* \
    debug-* file-prefix-map=* macro-prefix-map=* random-seed* var-tracking* eliminate-unused-* merge-* dwarf2-cfi-asm \
    lto* fat-lto-objects whole-program whole-file function-sections data-sections zero-initialized-in-bss keep-* \
    omit-frame-pointer unwind-tables asynchronous-unwind-tables exceptions non-call-exceptions \
    stack-protector* stack-clash-protection stack-check* stack-reuse=* cf-protection* harden* trampoline* \
    zero-call-used-regs=* conserve-stack split-* stack-arrays repack-arrays \
    unroll-* peel-loops unswitch-loops prefetch-loop-arrays tree-* loop-* graphite* ipa-* vect-cost-model* \
    simd-cost-model=* version-loops-for-strides predictive-commoning variable-expansion-in-unroller ivopts \
    move-loop-* aggressive-* unsafe-loop-optimizations finite-loops inline* early-inlining partial-inlining \
    indirect-inlining devirtualize* optimize-* expensive-optimizations gcse* cse-* rerun-* dce dse web tracer \
    sched* sel-sched* selective-scheduling* modulo-sched* rename-registers ira-* lra-remat live-range-shrinkage \
    caller-saves cprop-registers peephole* crossjumping thread-jumps jump-tables if-conversion* code-hoisting \
    hoist-adjacent-loads forward-propagate store-merging shrink-wrap* reorder-* toplevel-reorder defer-pop \
    guess-branch-probability branch-* align-functions* align-jumps* align-labels* align-loops* ssa-* isolate-* \
    delete-null-pointer-checks strength-reduce force-addr unconstrained-commons allow-store-data-races builtin* \
    ree zee vpt regmove unit-at-a-time auto-inc-dec bit-tests compare-elim function-cse lifetime-dse* allocation-dce \
    combine-stack-adjustments delayed-branch section-anchors reschedule-* limit-function-alignment gnu-unique \
    strict-aliasing argument-* profile-use* profile-correction profile-dir=* auto-profile* \
    math-errno signed-zeros protect-parens float-store excess-precision=* cx-fortran-rules cx-limited-range \
    associative-math reciprocal-math unsafe-math-optimizations finite-math-only fp-int-builtin-inexact \
    frontend-* external-blas blas-matmul-limit=* max-array-constructor=* max-identifier-length=* backtrace \
    fpe-summary=* free-line-length-* tail-call-workaround* test-forall-temp openacc-dim=* openacc-kernels=* \
    offload-abi=lp64 pre-include=* allow-argument-mismatch allow-invalid-boz allow-leading-underscore \
    cray-pointer dollar-ok dec-structure dec-static dec-include dec-math dec-intrinsic-ints dec-char-conversions";

/// The same of `-MNAME` and `-MnoNAME`.
const NVIDIA_TUNING: &str = "\
    inform=* neginfo* info standard list anno keepasm chkstk chkfpstk ipa* inline* autoinline* extract* vect* \
    unroll* concur* cache_align large_arrays stack_arrays uniform frame lre* pre pre=* prefetch* depchk dse \
    fpapprox* func32 loop32 movnt nontemporal smart* zerotrip idiom scalarsse llalign pic dwarf* elf eh_frame \
    builtin iomutex pfo* propcond llvm contiguous";

/// They would add a check or a measurement that accc lacks, so it warns.
const NOT_PROVIDED: &str = "\
    -ftrapv -fsanitize* --coverage -coverage -ftest-coverage -fprofile-* -finstrument-functions* -p -pg \
    -fc-prototypes* -Mprof* -Mpfi* -Minstrument*";

pub(super) fn is_among(flag: &str, patterns: &str) -> bool {
    patterns
        .split(' ')
        .any(|pattern| pattern.strip_suffix('*').map_or(flag == pattern, |start| flag.starts_with(start)))
}

pub(super) fn has_no_effect(flag: &str) -> bool {
    let in_family =
        |start: &str, names: &str| flag.strip_prefix(start).is_some_and(|name| is_among(name, names));
    is_among(flag, WITHOUT_EFFECT)
        || ["-f", "-fno-"].iter().any(|start| in_family(start, GCC_TUNING))
        || ["-M", "-Mno"].iter().any(|start| in_family(start, NVIDIA_TUNING))
}

pub(super) fn is_not_provided(flag: &str) -> bool {
    is_among(flag, NOT_PROVIDED)
}
