//! A procedure long enough to be compiled in pieces must still do what gfortran makes of it.

use libtest_mimic::Trial;

use crate::support::{Folder, trial};

const PARAGRAPHS: usize = 240;

pub fn trials() -> Vec<Trial> {
    vec![trial("long_procedures::agree_with_gfortran", agree_with_gfortran)]
}

/// Each kind leaves its piece, or enters one, in another way.
fn paragraph(k: usize) -> String {
    let (label, later) = (k + 1, (k + 40).min(PARAGRAPHS) + 1);
    let special = match k % 6 {
        0 => format!("if (mod(x + pass, 23) == {}) go to {later}", k % 23),
        1 => format!("if (pass == 3 .and. {k} > last) return"),
        2 => format!("if (mod(x, 97) == {} .and. pass == 2) cycle passes", k % 97),
        3 => "call twist(x, work(2:n:2))".to_owned(),
        4 if k % 5 == 4 => {
            "!$acc parallel loop copy(a(2:n)) copyin(work)\ndo i = 2, n\na(i) = a(i) + work(i)\nend do"
                .to_owned()
        }
        _ => format!("do while (x > {k})\nx = x/3\nif (mod(x, 5) == 0) exit\nend do"),
    };
    format!(
        "{label} x = mod(7*x + a({}) + {k}, 10007)
        do i = 2, n
          a(i) = mod(a(i - 1) + work(i)*{k} + x, 1009)
          if (a(i) > 500) work(i) = mod(work(i) + a(i), 101)
        end do
        {special}\n",
        k % 9 + 1
    )
}

fn agree_with_gfortran() {
    let body: String = (0..PARAGRAPHS).map(paragraph).collect();
    let source = format!(
        "integer :: a(9) = 1
        i = total(9, a, 100)
        j = total(9, a, 1000)
        print '(i0)', i, j, a
        contains
        subroutine twist(x, part)
          integer :: x, part(4)
          part = mod(part + x, 89)
        end subroutine
        integer function total(n, a, last) result(x)
          integer :: n, a(n), last, work(n), pass, i
          x = 1
          work = 3
          passes: do pass = 1, 4
            {body}
            {} continue
          end do passes
        end function
        end",
        PARAGRAPHS + 1
    );
    let folder = Folder::with(&[("long.f90", &source)]);
    folder.run("gfortran long.f90").expect_success();
    let expected = folder.run("./a.out").expect_success();
    for flags in ["-O0 -g1 -acc=emu", "-O2 -acc=multicore"] {
        folder.run(&format!("accc {flags} long.f90")).expect_success();
        assert!(
            folder.run("nm a.out").expect_success().contains("total.part"),
            "it is too short to be split"
        );
        assert_eq!(folder.run("./a.out").expect_success(), expected, "with {flags}");
    }
}
