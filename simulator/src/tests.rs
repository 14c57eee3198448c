//! Small kernels, written from the PTX ISA, that each show one behaviour or one fault.

use crate::machine::counts::Counts;
use crate::machine::memory::{GlobalMemory, Origin};
use crate::machine::{self, Launch, Limits};
use crate::ptx::{self, Result};
use crate::settings::{Settings, Warps};

const WORDS: usize = 1024;

/// Runs `body` on two blocks of `threads`. `%data` is an array of zeros, `%own` its word `%t`, and `%b` the block.
fn run_with(settings: Settings, threads: usize, functions: &str, body: &str) -> Result<(Vec<u32>, Counts)> {
    let text = format!(
        ".target sm_90
        .extern .shared .align 16 .b8 board[];
        .extern .func (.param .b64 result) malloc (.param .b64 bytes);
        {functions}
        .entry k(.param .u64 data) {{
          .reg .pred %p<3>; .reg .b32 %t, %b, %r<5>; .reg .b64 %data, %own, %rd<5>; .local .align 8 .b8 depot[16];
          ld.param.b64 %data, [data]; mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x;
          mad.wide.u32 %own, %t, 4, %data;
          {body}
        }}"
    );
    let mut memory = GlobalMemory::default();
    let module = ptx::parse(&text, &mut |contents| memory.allocate(0, Origin::Module, contents))?;
    let data = memory.allocate(0, Origin::Driver, vec![0; 4 * WORDS]);
    let launch = Launch {
        kernel: module.functions.len() - 1,
        grid: [2, 1, 1],
        block: [threads, 1, 1],
        dynamic_shared_bytes: 1024,
        parameters: data.to_le_bytes().to_vec(),
        card: 0,
        limits: Limits::default(),
    };
    let settings = Settings { patience: 200_000, counts: Some("unused".into()), ..settings };
    let counts = machine::run(&module, &launch, &mut memory, &settings)?;
    let words =
        memory.bytes(data, 4 * WORDS).unwrap().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    Ok((words.collect(), counts))
}

const ONE_BLOCK: &str = "setp.ne.b32 %p0, %b, 0; @%p0 ret;";

/// In each way that warps can run.
fn runs(threads: usize, body: &str) -> impl Iterator<Item = Result<Vec<u32>>> {
    let ways = [Warps::InStep, Warps::Independent]
        .into_iter()
        .flat_map(|warps| (0..4).map(move |seed| (warps, seed)));
    ways.map(move |(warps, seed)| {
        Ok(run_with(Settings { warps, seed, ..Settings::default() }, threads, "", body)?.0)
    })
}

#[track_caller]
fn gives(threads: usize, body: &str, expected: &[u32]) {
    runs(threads, body).for_each(|words| assert_eq!(words.unwrap()[..expected.len()], *expected, "{body}"));
}

#[track_caller]
fn faults(threads: usize, body: &str, message: &str) {
    for outcome in runs(threads, body) {
        let fault = outcome.map(drop).expect_err(body);
        assert!(fault.contains(message), "{body}\n{fault}");
    }
}

#[test]
fn instructions_compute_what_the_isa_says() {
    let cases = [
        ("shr.s32 %r0, -8, 40", u32::MAX),
        ("shr.u32 %r0, -8, 28", 15),
        ("shl.b32 %r0, 1, 32", 0),
        ("div.s32 %r0, -7, 2", -3i32 as u32),
        ("rem.s32 %r0, -7, 2", u32::MAX),
        ("mul.hi.u32 %r0, -1, -1", u32::MAX - 1),
        ("mul.hi.s32 %r0, -1, 5", u32::MAX),
        ("min.u32 %r0, -1, 3", 3),
        ("min.s32 %r0, -1, 3", u32::MAX),
        ("bfe.s32 %r0, 0xf00, 8, 4", u32::MAX),
        ("bfi.b32 %r0, 0xab, 0xffff, 4, 8", 0xfabf),
        ("prmt.b32 %r0, 0x03020180, 0x07060504, 0x8741", 0xff07_0401),
        ("shf.l.wrap.b32 %r0, 0x80000000, 1, 33", 3),
        ("add.s16x2 %r0, 0x0001ffff, 0x00020001", 0x0003_0000),
        ("max.s16x2 %r0, 0x0001ffff, 0x80000002", 0x0001_0002),
        ("clz.b32 %r0, 1", 31),
        ("cvt.s32.s8 %r0, 0x180", -128i32 as u32),
        ("add.cc.u32 %r1, -1, 1; addc.u32 %r0, 4, 0", 5),
        ("sub.cc.u32 %r1, 0, 1; subc.u32 %r0, 4, 0", 3),
        ("mov.b64 %rd0, {1, 2}; mov.b64 {_, %r0}, %rd0", 2),
        ("cvt.rzi.s32.f32 %r0, 0f7F800000", i32::MAX as u32),
        ("cvt.rni.s32.f32 %r0, 0f40200000", 2),
        ("add.rz.f32 %r0, 0f3F800000, 0fB0000000", 0x3f7f_ffff),
        ("fma.rn.f32 %r0, 0f3F800001, 0f3F800001, 0fBF800002", 0x2880_0000),
        ("mul.f32 %r0, 0f00800000, 0f3F000000", 0x0040_0000),
        ("mul.ftz.f32 %r0, 0f00800000, 0f3F000000", 0),
        ("max.f32 %r0, 0f7FC00000, 0f3F800000", 0x3f80_0000),
        ("setp.geu.f32 %p0, 0f7FC00000, 0f00000000; selp.b32 %r0, 1, 2, %p0", 1),
        ("sqrt.rn.f32 %r0, 0f40000000", 0x3fb5_04f3),
        ("sqrt.approx.f32 %r0, 0f40000000", 0x3fb5_04f4),
        ("st.local.b32 [depot+4], 7; cvta.local.u64 %rd0, depot; ld.b32 %r0, [%rd0+4]", 7),
        (
            ".shared .align 4 .b8 own[8]; st.shared.b32 [own], 7; st.shared.b32 [board], 8; ld.shared.b32 %r0, [own]",
            7,
        ),
    ];
    for (code, expected) in cases {
        gives(1, &format!("{code}; st.global.b32 [%data], %r0;"), &[expected]);
    }
}

#[test]
fn what_is_not_known_is_refused() {
    for code in ["frob.b32 %r0, 1", "add.sat.s32 %r0, 1, 1", "ld.global.cs.b32 %r0, [%data]", "fence.sc.cta"]
    {
        faults(1, &format!("{code};"), "unknown instruction");
    }
    faults(1, "mov.u32 %r0, %clock;", "`%clock` is not declared");
}

#[test]
fn addresses_are_checked() {
    faults(1, "ld.global.b64 %rd0, [%data+4];", "misaligned");
    faults(1, "ld.global.v2.b32 {%r0, %r1}, [%data+4];", "misaligned");
    faults(1, "ld.global.b32 %r0, [%data+4096];", "outside all of the card's allocations");
    faults(
        1,
        "cvta.shared.u64 %rd0, board; ld.global.b32 %r0, [%rd0];",
        "outside all of the card's allocations",
    );
    faults(1, "ld.shared.b32 %r0, [board+1024];", "outside the block's shared memory");
    faults(1, "ld.local.b32 %r0, [depot+16];", "outside the thread's stack");
    faults(1, "cvta.local.u64 %rd0, depot; atom.add.u32 %r0, [%rd0], 1;", "local memory");
}

#[test]
fn barriers_and_shuffles_need_all_their_threads() {
    let low = "setp.lt.u32 %p0, %t, 16;";
    faults(64, &format!("{low} @%p0 bra A; bar.sync 0; ret; A: bar.sync 0;"), "others wait at");
    faults(64, &format!("{low} @%p0 ret; bar.sync 0;"), "others have returned");
    faults(32, &format!("{low} @%p0 ret; shfl.sync.idx.b32 %r0, %t, 0, 31, -1;"), "lanes that never come");
    gives(64, &format!("{low} @%p0 exit; bar.sync 0; st.global.b32 [%data], 1;"), &[1]);
    gives(32, "shfl.sync.bfly.b32 %r0, %t, 1, 31, -1; st.global.b32 [%own], %r0;", &[1, 0, 3, 2]);
}

#[test]
fn communication_needs_a_barrier_of_the_right_reach() {
    let pass = |barrier: &str, offset: u32| {
        format!(
            "{ONE_BLOCK} st.global.b32 [%own], 5; {barrier} ld.global.b32 %r0, [%own+{offset}]; st.global.b32 [%own+2048], %r0;"
        )
    };
    faults(32, &pass("", 4), "a race");
    faults(32, &pass("shfl.sync.idx.b32 %r0, %t, 0, 31, -1;", 4), "a race");
    gives(32, &pass("bar.warp.sync -1;", 4), &[5]);
    faults(64, &pass("bar.warp.sync -1;", 4), "a race");
    gives(64, &pass("bar.sync 0;", 4), &[5]);
    faults(1, "add.s32 %r0, %b, 1; st.global.b32 [%data], %r0; bar.sync 0;", "a race");
    gives(64, "st.global.b32 [%data], 3; ld.global.b32 %r0, [%data]; st.global.b32 [%data+4], %r0;", &[3, 3]);
    gives(4, "cvt.u64.u32 %rd0, %t; add.s64 %rd0, %rd0, %data; st.global.b8 [%rd0], %t;", &[0x0302_0100]);
}

#[test]
fn data_that_is_read_past_the_cache_must_not_change() {
    let replace = |address| {
        format!("{ONE_BLOCK} ld.global.nc.b32 %r0, [{address}]; bar.sync 0; st.global.b32 [%own], 1;")
    };
    faults(2, &replace("%data"), "ld.global.nc");
    gives(2, &replace("%own"), &[1, 1]);
    faults(1, "st.global.b32 [%data], 1; ld.global.nc.b32 %r0, [%data];", "ld.global.nc");
}

#[test]
fn a_lock_needs_fences_and_lanes_that_give_way() {
    let locked = |before: &str, after: &str| {
        format!(
            "SPIN: atom.global.exch.b32 %r0, [%data+4], 1; setp.ne.b32 %p0, %r0, 0; @%p0 bra SPIN; {before}
            ld.global.b32 %r1, [%data]; add.s32 %r1, %r1, 1; st.global.b32 [%data], %r1;
            {after} atom.global.exch.b32 %r0, [%data+4], 0;"
        )
    };
    let fence = "fence.acq_rel.gpu;";
    gives(40, &locked(fence, fence), &[80, 0]);
    faults(40, &locked("", fence), "a race");
    faults(40, &locked(fence, ""), "a race");
    let in_lockstep =
        run_with(Settings { warps: Warps::Locked, ..Settings::default() }, 2, "", &locked(fence, fence));
    assert!(in_lockstep.is_err_and(|fault| fault.contains("no progress")));
}

#[test]
fn the_heap_and_the_stack_are_finite() {
    let allocate = "{ .param .b64 a; .param .b64 r; st.param.b64 [a], 3000000; call.uni (r), malloc, (a); ld.param.b64 %rd0, [r]; }
        setp.ne.b64 %p0, %rd0, 0; @%p0 atom.global.add.u32 %r0, [%data], 1;";
    gives(4, allocate, &[2]);
    let descend = ".func f(.param .b32 n) { .reg .b32 %n; .reg .pred %p; ld.param.b32 %n, [n]; setp.eq.b32 %p, %n, 0; @%p ret;
        { .param .b32 a; add.s32 %n, %n, -1; st.param.b32 [a], %n; call.uni f, (a); } }";
    let run = |depth| {
        run_with(
            Settings::default(),
            2,
            descend,
            &format!("{{ .param .b32 a; st.param.b32 [a], {depth}; call.uni f, (a); }}"),
        )
    };
    assert!(run(5).is_ok());
    assert!(run(100).is_err_and(|fault| fault.contains("the stack of 1024 bytes overflows")));
}

/// The loop's end stands before its start, and half of the lanes take a detour.
#[test]
fn lanes_meet_again_and_requests_are_counted() {
    let body = format!(
        "{ONE_BLOCK} mov.b32 %r0, 0; mad.wide.u32 %rd0, %t, 64, %data; bra START;
        END: ld.global.b32 %r1, [%own]; add.s32 %r0, %r0, 1; setp.eq.b32 %p0, %r0, 3; @%p0 bra DONE;
        START: setp.lt.u32 %p0, %t, 16; @%p0 bra END; ld.global.b32 %r1, [%rd0]; bra END;
        DONE: bar.sync 0; st.global.b32 [%own], %t;"
    );
    let (_, counts) = run_with(Settings::default(), 32, "", &body).unwrap();
    assert_eq!((counts.global_loads.requests, counts.global_loads.sectors), (6, 3 * (4 + 16)));
    assert_eq!((counts.global_stores.requests, counts.global_stores.sectors, counts.barriers), (1, 4, 1));
    assert_eq!(counts.warp_instructions, 2 * 6 + 3 + 3 * 8 + 3);
}
