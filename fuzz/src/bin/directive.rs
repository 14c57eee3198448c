//! The input is the text after `!$acc`. It stands among declarations, before a loop, and around a statement.

#![no_main]

const DECLARATIONS: &str = "subroutine s(a, b, n)
  type t
    real, pointer :: p(:)
  end type
  type(t) :: d(2)
  real :: a(n, 9), b(*), total
  real, allocatable :: field(:)
  common /c/ x, y";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes).replace('\n', "\n!$acc ");
    let name = text.split(|it: char| !it.is_ascii_alphabetic() && it != '_').next().unwrap_or_default();
    let body = match name {
        "parallel" | "serial" | "kernels" | "data" | "host_data" | "atomic" if !text.contains("loop") => {
            format!("total = total + 1\n!$acc end {name}")
        }
        _ => "do j = 1, 9\ndo i = 1, n\na(i, j) = total\nend do\nend do".into(),
    };
    accc_fuzz::check_file(
        "a.f90",
        &format!("{DECLARATIONS}\n!$acc {text}\n{body}\nend"),
        &Default::default(),
    );
});
