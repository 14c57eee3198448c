//! Calls in acc IR of format 1 that adjusted an earlier library. There is nothing left for them to do.

#[repr(C)]
struct Text(*const u8, i64);

#[unsafe(no_mangle)]
extern "C" fn accc_prepare_open(_unit: i32, name: *const u8, length: i64) -> Text {
    Text(name, length)
}

#[unsafe(no_mangle)]
extern "C" fn accc_open_status(status: *const u8, length: i64) -> Text {
    Text(status, length)
}

#[unsafe(no_mangle)]
extern "C" fn accc_is_mode_chosen() -> i32 {
    1
}

#[unsafe(no_mangle)]
extern "C" fn accc_forget_modes() {}

#[unsafe(no_mangle)]
extern "C" fn accc_note_mode() {}

#[unsafe(no_mangle)]
extern "C" fn accc_correct_mode() {}
