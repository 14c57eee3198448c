//! Modules that gfortran compiles, in programs that accc does. `ACCC_GFORTRAN` names another gfortran.

mod signatures;

use libtest_mimic::Trial;

use crate::support::{Folder, project, trials};

pub fn trials() -> Vec<Trial> {
    trials!("gfortran":
        random_signatures_are_called_both_ways,
        declarations_keep_their_meaning,
        what_cannot_be_called_is_refused_at_its_use,
        stale_files_are_refused,
        damaged_files_are_refused,
    )
}

fn gfortran(folder: &Folder, words: &str) {
    let command = std::env::var("ACCC_GFORTRAN").unwrap_or("gfortran".into());
    folder.run(&format!("{command} -ffree-line-length-none {words}")).expect_success();
}

fn with_sources(names: &[&str]) -> Folder {
    let folder = Folder::with(&[]);
    for name in names {
        folder.write(name, std::fs::read(project(&format!("tests/gfortran/{name}"))).unwrap());
    }
    folder
}

/// `ACCC_SIGNATURE_SEEDS` lists other seeds.
fn random_signatures_are_called_both_ways() {
    let seeds = std::env::var("ACCC_SIGNATURE_SEEDS").unwrap_or("0".into());
    for seed in seeds.split_whitespace().map(|it| it.parse::<u64>().unwrap()) {
        let [library, program] = signatures::sources(seed, 40);
        let folder = Folder::with(&[("library.F90", &library), ("program.F90", &program)]);
        gfortran(&folder, "-c library.F90");
        let outcome = folder.run(&format!("accc run -O{} program.F90 library.o", seed % 2 * 2));
        if !outcome.succeeded() {
            panic!("seed {seed}, kept in {}: {outcome}", folder.keep().display());
        }
        outcome.expect_ok();
    }
}

fn declarations_keep_their_meaning() {
    let folder = with_sources(&["library.f90", "passes_on.f90", "user.f90"]);
    std::fs::create_dir(folder.path("theirs")).unwrap();
    gfortran(&folder, "-shared -fPIC -J theirs library.f90 -o library.so");
    folder.run("accc -c -I theirs passes_on.f90").expect_success();
    // accc's own file then holds all that its users need.
    for options in ["-O2 -I theirs", "-acc=emu"] {
        folder.run(&format!("accc run {options} user.f90 passes_on.o ./library.so")).expect_ok();
    }
}

fn what_cannot_be_called_is_refused_at_its_use() {
    let folder = with_sources(&["refused_library.f90", "refused_user.f90", "refused_on_device.f90"]);
    gfortran(&folder, "-c -fopenmp refused_library.f90");
    for file in ["refused_user.f90", "refused_on_device.f90"] {
        let (text, stderr) = (
            folder.read(file),
            folder.run(&format!("accc -fsyntax-only --error-format=short {file}")).stderr,
        );
        let mut errors = stderr.lines().filter(|it| it.contains(": error: "));
        for (number, words) in
            (1..).zip(text.lines()).filter_map(|(at, line)| Some((at, line.split_once("! <- ")?.1)))
        {
            let error = errors.next().unwrap_or_default();
            assert!(
                error.contains(words) && error.contains(&format!("{file}:{number}:")),
                "line {number}: {stderr}"
            );
        }
        assert_eq!(errors.next(), None);
    }
}

fn stale_files_are_refused() {
    let lower = |length: u8| format!("module lower\ntype t\nreal :: x({length})\nend type\nend\n");
    let folder = Folder::with(&[
        ("lower.f90", &lower(1)),
        ("upper.f90", "module upper\nuse lower\nend\n"),
        ("own.f90", "module own\nuse lower\nend\n"),
        ("both.f90", "use upper\nuse lower\nend\n"),
        ("through.f90", "use own\nend\n"),
    ]);
    gfortran(&folder, "-fsyntax-only lower.f90 upper.f90");
    folder.run("accc -fsyntax-only own.f90 both.f90 through.f90").expect_success();
    folder.write("lower.f90", lower(2));
    gfortran(&folder, "-fsyntax-only lower.f90");
    for user in ["both", "through"] {
        folder
            .run(&format!("accc -fsyntax-only {user}.f90"))
            .expect_failure(1, "different versions of `lower`");
    }
}

fn damaged_files_are_refused() {
    let folder = Folder::with(&[("m.f90", "module m\nreal :: x\nend\n"), ("user.f90", "use m\nend\n")]);
    gfortran(&folder, "-fsyntax-only m.f90");
    let whole = std::fs::read(folder.path("m.mod")).unwrap();
    let mut changed = whole.clone();
    changed[whole.len() / 2] ^= 1;
    for (bytes, message) in [
        (&whole[..whole.len() - 5], "it is damaged"),
        (&changed, "it is damaged"),
        (b"GFORTRAN module version '15' created from m.f90\n(() ()", "it is damaged"),
        (b"GFORTRAN module version '10' created from m.f90\n", "in format 10"),
        (b"V34 :0x24 m\n", "another compiler wrote it"),
    ] {
        folder.write("m.mod", bytes);
        folder.run("accc -fsyntax-only user.f90").expect_failure(1, message);
    }
}
