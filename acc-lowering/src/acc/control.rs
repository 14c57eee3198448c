//! `wait`, `init`, `shutdown`, `set`, and the test behind `device_type` clauses.

use super::*;

pub(super) fn wait(this: &mut Lowering, clauses: &Clauses) -> Lowered<()> {
    Timing::of(this, clauses)?.op(this.b, "acc.wait").build();
    Ok(())
}

pub(super) fn device(this: &mut Lowering, name: &str, clauses: &Clauses) -> Lowered<()> {
    let condition = Timing::of(this, clauses)?.condition;
    let (number, queue) = (integers(this, clauses.device_num)?, integers(this, clauses.default_async)?);
    let types: Vec<_> = clauses.device_types.iter().map(|&device| attribute(device)).collect();
    let op = this.b.op(name).group("if", condition).group("device_num", number);
    let op = op.flag("accc.emu", clauses.device_types.contains(&DeviceType::Emu));
    if name == "acc.set" {
        op.group("default_async", queue).optional_attribute("device_type", types.first().copied()).build();
    } else {
        op.optional_attribute("device_types", (!types.is_empty()).then(|| Attribute::array(&types))).build();
    }
    Ok(())
}

fn attribute(device: DeviceType) -> Attribute {
    let keyword = match device {
        DeviceType::Any => "star",
        DeviceType::Default => "default",
        DeviceType::Host => "host",
        DeviceType::Multicore => "multicore",
        DeviceType::Nvidia => "nvidia",
        DeviceType::Radeon => "radeon",
        DeviceType::Emu => "none",
    };
    Attribute::parse(&format!("#acc.device_type<{keyword}>"))
}

/// Whether compute regions, or in a routine this very code, run on such a device.
pub(super) fn is_current(this: &Lowering, device: DeviceType) -> Value {
    use accc_abi::device_type::*;
    let b = this.b;
    let code = b.i32(match device {
        DeviceType::Any | DeviceType::Default => return b.bool(true),
        DeviceType::Host => HOST,
        DeviceType::Multicore => MULTICORE,
        DeviceType::Nvidia => NVIDIA,
        DeviceType::Radeon => RADEON,
        DeviceType::Emu => EMU,
    } as i32);
    let ask = |name, arguments: &[Value]| this.module.call(b, name, arguments, Some(IrType::i32())).result();
    if this.frame.on_device {
        b.is_not_zero(ask("acc_on_device", &[code]))
    } else {
        b.compare(IntTest::Eq, ask("acc_get_device_type", &[]), code)
    }
}
