//! Programs' files: what they hold after each kind of ending, who shares them, and those of earlier releases.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::FileExt;

use libtest_mimic::Trial;

use crate::support::{Folder, outcome, project, trials};

pub fn trials() -> Vec<Trial> {
    trials! { "files":
        random_calls_leave_the_files_that_gfortran_does,
        every_ending_flushes_and_says_why,
        stored_files_are_read_and_stored_acc_ir_shares_its_units,
        records_of_over_2_gib_are_read_in_both_forms,
        shared_libraries_have_the_units_of_the_program,
        a_program_needs_no_fortran_library,
        the_byte_order_can_be_chosen,
        threads_write_whole_records_and_pipes_get_them_at_once,
    }
}

fn contents(folder: &Folder) -> BTreeMap<String, Vec<u8>> {
    folder.names().into_iter().map(|name| (name.clone(), fs::read(folder.path(&name)).unwrap())).collect()
}

fn random_calls_leave_the_files_that_gfortran_does() {
    let programs = Folder::with(&[("p.f90", include_str!("random_calls.f90"))]);
    programs.run("gfortran p.f90 -o oracle").expect_success();
    programs.run("accc p.f90 -o ours").expect_success();
    for seed in 1..=200 {
        let [expected, found] = ["oracle", "ours"].map(|program| {
            let folder = Folder::with(&[("a", "1 2\n3 4\n")]);
            let printed =
                outcome(folder.command(programs.path(program)).arg(seed.to_string())).expect_success();
            (printed, contents(&folder))
        });
        assert_eq!(found, expected, "seed {seed}");
    }
}

fn every_ending_flushes_and_says_why() {
    const SOURCE: &str = include_str!("endings.f90");
    let line = |text| 1 + SOURCE.lines().position(|line| line.contains(text)).unwrap();
    let error = |text, message| format!("endings.f90:{}: error: {message}", line(text));
    let trace = "(SIGSEGV)\n  in step of module physics\n";
    let region = format!("in the compute region at line {} of the main program", line("!$acc"));
    let cases = [
        (
            "input",
            1,
            error("read (unit", "Bad integer for item 1 in list input\n  unit -11, file 'endings.f90'"),
        ),
        ("internal", 1, error("read (way", "Bad integer")),
        ("missing", 1, error("missing.txt", "Cannot open file 'missing.txt': No such file")),
        (
            "closed",
            1,
            error("write (unit, *) way", "Unit number is negative and unit was not already opened"),
        ),
        ("recursive", 1, error("'inside'", "a function in an input or output list uses")),
        ("full", 1, error("write (11", "No space left on device\n  unit 11, file '/dev/full'")),
        ("last", 1, "cannot write the last of the program's output: File too large".into()),
        ("deallocate", 1, error("deallocate (", "")),
        ("intrinsic", 1, error("date_and_time", "")),
        ("stop", 3, "STOP 3\n".into()),
        ("error", 1, "ERROR STOP in words\n".into()),
        ("abort", 134, "in the main program\n".into()),
        ("fault", 139, format!("{trace}  in the main program\n")),
        ("list", 139, format!("{trace}  in broken of module physics\n")),
        ("call", 139, "(SIGSEGV)\n  in the main program\n".into()),
        ("gang", 139, region),
        ("stack", 139, "`ulimit -s` gives it more room\n  in deep of module physics\n".into()),
        ("terminated", 143, String::new()),
    ];
    let folder = Folder::with(&[("endings.f90", SOURCE)]);
    let run = |way| {
        let script = format!(
            "ulimit -c 0; ulimit -s 8192; ulimit -f 2; trap '' XFSZ; ACC_NUM_CORES=4 ./a.out {way} > out.txt; exit $?"
        );
        outcome(folder.command("sh").args(["-c", &script]))
    };
    folder.run("accc -O0 -acc=multicore endings.f90").expect_success();
    for (way, status, message) in cases {
        run(way).expect_failure(status, &message);
        for file in ["log.txt", "new.txt", "out.txt"] {
            assert!(folder.read(file).starts_with("so far\n"), "{way} loses {file}");
        }
    }
    folder.run("accc -g -acc=multicore endings.f90").expect_success();
    run("fault")
        .expect_failure(139, &format!("endings.f90:{}\n  in the main program, at ", line("nowhere = 1")));
}

fn stored_files_are_read_and_stored_acc_ir_shares_its_units() {
    let partner = "subroutine partner(n)\nwrite (n, '(a)') 'partner'\nprint '(a)', 'partner'\nend";
    for program in ["ledger.f90", "ledger-1.mlir", "ledger-2.mlir"] {
        let folder = Folder::with(&[("partner.f90", partner)]);
        for file in fs::read_dir(project("tests/stored/ledger")).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), folder.path("").join(file.file_name())).unwrap();
        }
        fs::copy(project("tests/stored").join(program), folder.path(program)).unwrap();
        folder.run(&format!("accc -O0 -acc=emu {program} partner.f90")).expect_success();
        for command in ["./a.out", "./a.out anew"] {
            let turns = "ledger\npartner\n".repeat(2);
            assert_eq!(folder.run(command).expect_ok(), format!("{turns}device 3\nok\n"));
            assert_eq!(folder.read("shared.txt"), turns);
        }
    }
}

/// The files are nearly all holes, and only the start of each record is read.
fn records_of_over_2_gib_are_read_in_both_forms() {
    let source = "open (10, file='large', form='unformatted', status='old')
        do i = 1, 5
          read (10) n
          if (n /= i) error stop 1
        end do
        read (10, iostat=i)
        if (.not. is_iostat_end(i)) error stop 2
        backspace (10)
        do i = 5, 1, -1
          backspace (10)
          read (10) n
          if (n /= i) error stop 3
          backspace (10)
        end do
        print '(a)', 'ok'
        end";
    const SUBRECORD: i64 = 2_147_483_639;
    let whole = |length: i64| vec![(length, length, length)];
    let divided = vec![(-SUBRECORD, SUBRECORD, SUBRECORD), (100, 100, -100)];
    let folder = Folder::with(&[("p.f90", source)]);
    let (file, mut position) = (fs::File::create(folder.path("large")).unwrap(), 0);
    for (number, pieces) in
        (1_i32..).zip([whole(2_500_000_000), whole(4), divided, whole(4_400_000_000), whole(8)])
    {
        file.write_all_at(&number.to_ne_bytes(), position + 4).unwrap();
        for (head, length, tail) in pieces {
            file.write_all_at(&(head as i32).to_ne_bytes(), position).unwrap();
            position += length as u64 + 8;
            file.write_all_at(&(tail as i32).to_ne_bytes(), position - 4).unwrap();
        }
    }
    folder.run("accc run p.f90").expect_ok();
}

fn shared_libraries_have_the_units_of_the_program() {
    let folder = Folder::with(&[
        (
            "main.f90",
            "open (10, file='log')\nwrite (10, '(a)') 'one'\ncall outer\nwrite (10, '(a)') 'three'\nend",
        ),
        ("inner.f90", "subroutine inner\nwrite (10, '(a)') 'two'\nend"),
        ("outer.c", "void inner_(void); void outer_(void) { inner_(); }"),
    ]);
    let check = |link: &str| {
        folder.run(link).expect_success();
        folder.run("env LD_LIBRARY_PATH=. ./a.out").expect_success();
        assert_eq!(folder.read("log"), "one\ntwo\nthree\n", "{link}");
        fs::remove_file(folder.path("log")).unwrap();
    };
    folder.run("cc -fPIC -c outer.c").expect_success();
    folder.run("gfortran -c inner.f90").expect_success();
    check("accc main.f90 outer.o inner.o");
    for compiler in ["gfortran", "accc"] {
        folder.run(&format!("{compiler} -shared -fPIC inner.f90 -o libinner.so")).expect_success();
        folder.run("cc -shared outer.o -L. -linner -o libouter.so").expect_success();
        check("accc main.f90 outer.o -L. -linner");
        check("accc main.f90 libouter.so");
    }
    check("gfortran main.f90 outer.o -L. -linner");
}

fn a_program_needs_no_fortran_library() {
    let source = "real(16) :: x\ncharacter(5) :: text = '-2.75'\nread (text, *) x\nprint '(f5.0, es10.2, g0)', x, x, -1/x\nend";
    let folder = Folder::with(&[("p.f90", source)]);
    folder.run("gfortran p.f90 -o oracle").expect_success();
    folder.run("accc p.f90 -lm").expect_success();
    assert_eq!(folder.run("./a.out").expect_success(), folder.run("./oracle").expect_success());
    let needed = folder.run("ldd a.out").expect_success();
    assert!(!needed.contains("gfortran") && !needed.contains("quadmath"), "{needed}");
}

fn the_byte_order_can_be_chosen() {
    let source = "open (10, file='named', form='unformatted')
        open (11, file='own', form='unformatted', convert='little_endian')
        do i = 10, 12
          write (i) 258_2
        end do
        end";
    let (big, little) = ([0, 0, 0, 2, 1, 2, 0, 0, 0, 2], [2, 0, 0, 0, 2, 1, 2, 0, 0, 0]);
    let folder = Folder::with(&[("p.f90", source)]);
    for (flag, expected) in
        [("-fconvert=big-endian", big), ("-Mbyteswapio", big), ("-fconvert=native", little)]
    {
        folder.run(&format!("accc run {flag} p.f90")).expect_success();
        let found = ["named", "own", "fort.12"].map(|name| fs::read(folder.path(name)).unwrap());
        assert_eq!(found, [expected, little, expected], "{flag}");
    }
}

fn threads_write_whole_records_and_pipes_get_them_at_once() {
    let source = "subroutine work(thread) bind(c)
          integer, value :: thread
          character(9) :: text
          do i = 1, 500
            write (text, '(i0, 1x, i0)') thread, i
            open (newunit=n, status='scratch')
            write (n, *) text
            rewind (n)
            read (n, *) j, k
            close (n)
            print '(i0, a, i0)', j, ' wrote ', k
          end do
        end";
    let threads = "#include <pthread.h>
        #include <unistd.h>
        void *work(void *);
        int main(void) {
          pthread_t threads[4];
          for (long i = 0; i < 4; i++) pthread_create(threads + i, 0, work, (void *)i);
          for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
          _exit(0);
        }";
    let folder = Folder::with(&[("work.f90", source), ("main.c", threads)]);
    folder.run("cc -c main.c").expect_success();
    let printed = folder.run("accc run work.f90 main.o").expect_success();
    for thread in 0..4 {
        let found: Vec<_> = printed.lines().filter(|line| line.starts_with(&thread.to_string())).collect();
        assert_eq!(found, (1..=500).map(|step| format!("{thread} wrote {step}")).collect::<Vec<_>>());
    }
}
