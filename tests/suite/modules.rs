//! Module files: of each format, alone and mixed.

use libtest_mimic::Trial;

use crate::support::{Folder, project};

const MODULES: [(&str, &str); 3] =
    [("lower", "lower.mod"), ("upper", "upper.mod"), ("parts", "lower@parts.smod")];

pub fn trials() -> Vec<Trial> {
    crate::support::trials![
        "modules":
        files_of_this_accc_hold_every_kind_of_item,
        stored_files_of_each_format_do_so_too,
        formats_mix_while_a_project_is_rebuilt,
        a_chain_of_modules_makes_small_files,
    ]
}

/// The objects of the stored sources, with the module files of this accc in `fresh/`.
fn built() -> Folder {
    let folder = Folder::with(&[]);
    for name in ["lower", "upper", "parts", "pieces", "user"] {
        store(&folder, &format!("{name}.f90"), &format!("{name}.f90"));
    }
    std::fs::create_dir(folder.path("fresh")).unwrap();
    for (name, _) in MODULES {
        folder.run(&format!("accc -O0 -c -J fresh {name}.f90")).expect_success();
    }
    folder
}

fn store(folder: &Folder, from: &str, to: &str) {
    std::fs::copy(project("tests/stored/modules").join(from), folder.path(to)).unwrap();
}

fn its_users_work(folder: &Folder, flags: &str) {
    folder.run(&format!("accc run -O0 {flags} pieces.f90 user.f90 lower.o upper.o parts.o")).expect_ok();
}

fn files_of_this_accc_hold_every_kind_of_item() {
    its_users_work(&built(), "-I fresh");
}

fn stored_files_of_each_format_do_so_too() {
    let folder = built();
    for format in [1, 2] {
        MODULES.iter().for_each(|(_, file)| store(&folder, &format!("{format}/{file}"), file));
        its_users_work(&folder, "");
    }
}

fn formats_mix_while_a_project_is_rebuilt() {
    let folder = built();
    for (name, _) in MODULES {
        MODULES.iter().for_each(|(_, file)| store(&folder, &format!("1/{file}"), file));
        folder.run(&format!("accc -fsyntax-only {name}.f90")).expect_success();
        its_users_work(&folder, "");
    }
    folder.write("lower.f90", folder.read("lower.f90").replace("code = 7", "code = 8"));
    folder.run("accc -fsyntax-only lower.f90").expect_success();
    folder.run("accc -fsyntax-only user.f90").expect_failure(1, "different versions of `lower`");
}

fn a_chain_of_modules_makes_small_files() {
    let module = |number: usize| {
        let used = number.checked_sub(1).map_or(String::new(), |before| format!("use m{before}"));
        let procedures: String =
            (0..10).map(|it| format!("subroutine p{number}_{it}(a, n)\nreal a(n)\nend\n")).collect();
        format!("module m{number}\n{used}\ncontains\n{procedures}end\n")
    };
    let folder = Folder::with(&[("chain.f90", &(0..30).map(module).collect::<String>())]);
    folder.run("accc -fsyntax-only chain.f90").expect_success();
    let bytes = std::fs::metadata(folder.path("m29.mod")).unwrap().len();
    assert!(bytes < 300 * 20, "300 procedures take {bytes} bytes");
}
