#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in ["absent/a.F90", "absent/a.F"] {
        let file =
            accc_frontend::source::preprocess(name, &String::from_utf8_lossy(bytes), &Default::default());
        accc_fuzz::check_diagnostics(&file.diagnostics, &file.sources);
        file.text(true);
    }
});
