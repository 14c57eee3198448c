use super::message;
use crate::error::Result;
use crate::selection::Kind;
use crate::settings::{Settings, Wanted};

fn with(variable: &str, value: &str) -> Result<Settings> {
    Settings::read(&|name| (name == variable).then(|| value.to_owned()))
}

#[test]
fn device_type_ignores_case_and_blanks() {
    assert_eq!(with("ACC_DEVICE_TYPE", " NVIDIA ").unwrap().device_type, Some(Wanted::Kind(Kind::Nvidia)));
    assert_eq!(with("ACC_DEVICE_TYPE", "").unwrap().device_type, None);
}

#[test]
fn a_bad_value_is_named() {
    let bad = [
        ("ACC_DEVICE_TYPE", "gpu"),
        ("ACC_DEVICE_NUM", "-1"),
        ("ACC_NUM_CORES", "0"),
        ("ACC_NUM_CORES", "two"),
        ("ACCC_EMU_WARP", "48"),
        ("ACCC_EMU_DEVICES", "99999999999999999999"),
    ];
    for (variable, value) in bad {
        let message = message(with(variable, value));
        assert!(message.contains(&format!("{variable} is '{value}', but must be")), "{message}");
    }
}
