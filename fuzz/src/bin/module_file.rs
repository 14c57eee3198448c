//! The input is a module file of accc's or of gfortran's, uncompressed. A build for fuzzing ignores its checksum.

#![no_main]

use accc_frontend::{sema, syntax};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let last = text.lines().last().and_then(|line| line.split(' ').next());
    let name =
        last.filter(|it| it.len() < 64 && it.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_'));
    let (name, folder) = (name.unwrap_or("m"), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join(format!("{name}.mod")), bytes).unwrap();
    let options = sema::Options { module_paths: vec![folder.path().into()], ..Default::default() };
    let user = format!("use {name}\ncontinue\nend");
    accc_fuzz::check_file("a.f90", &user, &options);
    // A declaration is looked into only when its name is asked for.
    let parsed = syntax::parse_text("a.f90", &user, &Default::default());
    let place = parsed.sources.files()[0].span(name.len() + 5..name.len() + 5);
    sema::names_at(&parsed, &options, place, &[], &|_| true);
});
