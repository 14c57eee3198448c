//! The named operand groups of operations with `operandSegmentSizes`: one table serves building and reading.

use crate::{Op, Value};

pub(crate) const SIZES: &str = "operandSegmentSizes";

pub(crate) fn groups(op: &str) -> &'static [&'static str] {
    match op {
        "acc.parallel" | "acc.kernels" => &[
            "async",
            "wait",
            "num_gangs",
            "num_workers",
            "vector_length",
            "if",
            "self",
            "reduction",
            "private",
            "firstprivate",
            "data",
        ],
        "acc.serial" => &["async", "wait", "if", "self", "reduction", "private", "firstprivate", "data"],
        "acc.loop" => &[
            "lower",
            "upper",
            "step",
            "gang",
            "worker",
            "vector",
            "tile",
            "cache",
            "private",
            "firstprivate",
            "reduction",
        ],
        "acc.data" | "acc.update" => &["if", "async", "wait", "data"],
        "acc.enter_data" | "acc.exit_data" => &["if", "async", "wait_devnum", "wait", "data"],
        "acc.host_data" => &["if", "data"],
        "acc.wait" => &["wait", "async", "wait_devnum", "if"],
        "acc.init" | "acc.shutdown" => &["device_num", "if"],
        "acc.set" => &["default_async", "device_num", "if"],
        "acc.declare_exit" => &["token", "data"],
        "acc.bounds" => &["lower", "upper", "extent", "stride", "start"],
        "acc.copyin"
        | "acc.create"
        | "acc.present"
        | "acc.nocreate"
        | "acc.attach"
        | "acc.deviceptr"
        | "acc.getdeviceptr"
        | "acc.update_device"
        | "acc.use_device"
        | "acc.private"
        | "acc.firstprivate"
        | "acc.reduction"
        | "acc.cache"
        | "acc.declare_device_resident"
        | "acc.declare_link" => &["var", "var_ptr_ptr", "bounds", "async"],
        "acc.copyout" | "acc.update_host" => &["acc_var", "var", "bounds", "async"],
        "acc.delete" | "acc.detach" => &["acc_var", "bounds", "async"],
        "omp.parallel" => &["allocate", "allocator", "if", "num_threads", "private", "reduction"],
        "omp.wsloop" => &["allocate", "allocator", "linear", "linear_step", "private", "reduction", "chunk"],
        "omp.simd" => &["aligned", "if", "linear", "linear_step", "nontemporal", "private", "reduction"],
        "omp.single" => &["allocate", "allocator", "copyprivate", "private"],
        "omp.task" => &[
            "allocate",
            "allocator",
            "depend",
            "final",
            "if",
            "in_reduction",
            "priority",
            "private",
            "event",
        ],
        "omp.taskgroup" => &["allocate", "allocator", "task_reduction"],
        "llvm.call" => &["arguments", "bundles"],
        "cf.cond_br" => &["condition", "true", "false"],
        "memref.reinterpret_cast" | "memref.subview" => &["source", "offsets", "sizes", "strides"],
        "amdgpu.raw_buffer_load" => &["memref", "indices", "offset"],
        "amdgpu.raw_buffer_store" | "amdgpu.raw_buffer_atomic_fadd" => {
            &["value", "memref", "indices", "offset"]
        }
        _ => &[],
    }
}

impl Op {
    /// The operands of the group `name`; none if this kind of operation has no such group.
    pub fn group(self, name: &str) -> Vec<Value> {
        let Some(position) = groups(self.name()).iter().position(|&group| group == name) else {
            return Vec::new();
        };
        let sizes = self.attribute(SIZES).map(|sizes| sizes.numbers()).unwrap_or_default();
        let start: i64 = sizes[..position].iter().sum();
        self.operands()[start as usize..][..sizes[position] as usize].to_vec()
    }

    /// The first operand of the group `name`.
    pub fn optional(self, name: &str) -> Option<Value> {
        self.group(name).first().copied()
    }

    pub fn set_group(self, name: &str, values: &[Value]) {
        let names = groups(self.name());
        assert!(names.contains(&name) || values.is_empty(), "{} has no group {name}", self.name());
        let contents: Vec<_> = names
            .iter()
            .map(|&group| if group == name { values.to_vec() } else { self.group(group) })
            .collect();
        let sizes: Vec<i32> = contents.iter().map(|group| group.len() as i32).collect();
        self.set_operands(&contents.concat());
        self.set_attribute(SIZES, crate::Attribute::dense_i32(&sizes));
    }
}
