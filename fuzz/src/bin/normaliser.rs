//! Joins lines into statements, and goes on through the whole front end. Text that starts with six blanks is fixed form.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = if bytes.starts_with(b"      ") { "absent/a.f" } else { "absent/a.f90" };
    accc_fuzz::check_file(name, &String::from_utf8_lossy(bytes), &Default::default());
});
