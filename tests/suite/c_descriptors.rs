//! Descriptors go to and from C code, which is compiled with accc's header or with the one that `gcc` finds.

use libtest_mimic::Trial;

use crate::support::{Folder, project, trials};

const C: &str = r#"
#include <ISO_Fortran_binding.h>
#include <assert.h>
void negate(CFI_cdesc_t *), grow(CFI_cdesc_t *);

void every_other(CFI_cdesc_t *row) {
    assert(row->version == CFI_VERSION && row->rank == 1 && row->dim[0].lower_bound == 0);
    assert(row->type == CFI_type_int && row->attribute == CFI_attribute_other);
    CFI_CDESC_T(1) part;
    CFI_cdesc_t *section = (CFI_cdesc_t *)&part;
    CFI_index_t stride = 2;
    assert(!CFI_establish(section, 0, CFI_attribute_other, CFI_type_int, 0, 1, 0));
    assert(!CFI_section(section, row, 0, 0, &stride));
    negate(section);
}

void reallocate(CFI_cdesc_t *held) {
    assert(held->type == CFI_type_double && held->attribute == CFI_attribute_allocatable);
    grow(held);
    assert(held->dim[0].extent == 2 && !CFI_deallocate(held));
    CFI_index_t lower = -1, upper = 3;
    assert(!CFI_allocate(held, &lower, &upper, 0));
    *(double *)CFI_address(held, &upper) = 2.5;
}
"#;

const FORTRAN: &str = "
module called
  interface
    subroutine every_other(row) bind(c)
      type(*) :: row(..)
    end subroutine
    subroutine reallocate(held) bind(c)
      real(8), allocatable :: held(:)
    end subroutine
  end interface
contains
  subroutine negate(row) bind(c)
    integer, contiguous :: row(:)
    row = -row
  end subroutine
  subroutine grow(held) bind(c)
    real(8), allocatable :: held(:)
    held = [1, 2]
  end subroutine
  subroutine pass_on(row)
    type(*) :: row(..)
    call every_other(row)
  end subroutine
end module
use called
integer, allocatable :: row(:)
real(8), allocatable :: held(:)
row = [1, 2, 3]
call pass_on(row)
call reallocate(held)
if (all(row == [-1, 2, -3]) .and. lbound(held, 1) == -1 .and. held(3) == 2.5) print '(a)', 'ok'
end
";

pub fn trials() -> Vec<Trial> {
    trials!("c_descriptors": c_reads_makes_and_allocates_them, both_headers_have_the_same_codes,)
}

fn c_reads_makes_and_allocates_them() {
    let folder = Folder::with(&[("fortran.f90", FORTRAN), ("c.c", C)]);
    let ours = format!("clang-22 -std=c11 -Wall -Werror -I{}", project("runtime/include").display());
    for compiler in ["gcc", &ours] {
        folder.run(&format!("{compiler} -c c.c")).expect_success();
        folder.run("accc run fortran.f90 c.o").expect_ok();
    }
}

fn both_headers_have_the_same_codes() {
    let header = std::fs::read_to_string(project("runtime/include/ISO_Fortran_binding.h")).unwrap();
    let macros = header.lines().filter_map(|line| line.strip_prefix("#define ")?.split(' ').next());
    let members =
        ["base_addr", "elem_len", "version", "rank", "attribute", "type", "dim[1].extent", "dim[1].sm"];
    let values = macros.filter(|it| it.starts_with("CFI_") && !it.contains('(')).map(String::from);
    let values = values.chain(members.map(|it| format!("offsetof(CFI_cdesc_t, {it})")));
    let prints: String = values.map(|it| format!("printf(\"{it} %ld\\n\", (long)({it}));\n")).collect();
    let program =
        format!("#include <ISO_Fortran_binding.h>\n#include <stdio.h>\nint main(void) {{ {prints} }}");
    let folder = Folder::with(&[("codes.c", &program), ("ours/ISO_Fortran_binding.h", &header)]);
    let [ours, theirs] = ["g++ -pedantic -Werror -Iours", "gcc"].map(|compiler| {
        folder.run(&format!("{compiler} codes.c")).expect_success();
        folder.run("./a.out").expect_success()
    });
    assert_eq!(ours, theirs);
}
