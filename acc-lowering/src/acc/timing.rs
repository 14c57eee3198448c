//! `if`, `async` and `wait`, in the two forms that the dialect has for them.

use super::*;

#[derive(Clone)]
pub(super) struct Timing {
    pub condition: Option<Value>,
    pub queue: Option<Option<Value>>,
    waits: bool,
    device: Option<Value>,
    queues: Vec<Value>,
}

impl Timing {
    pub fn of(this: &mut Lowering, clauses: &Clauses) -> Lowered<Timing> {
        let wait = clauses.wait.clone().unwrap_or_default();
        Ok(Timing {
            condition: clauses.condition.map(|it| this.condition(it)).transpose()?,
            queue: clauses.queue.map(|queue| queue.map(|it| this.index(it)).transpose()).transpose()?,
            waits: clauses.wait.is_some(),
            device: integers(this, wait.device)?.pop(),
            queues: integers(this, wait.queues)?,
        })
    }

    /// Starts the operation `name` with these clauses.
    pub fn op<'o>(&self, b: Builder, name: &'o str) -> OpBuilder<'o> {
        let op = b.op(name).group("if", self.condition);
        let (default_queue, all_queues) = (self.queue == Some(None), self.waits && self.queues.is_empty());
        if matches!(name, "acc.enter_data" | "acc.exit_data" | "acc.wait") {
            return op
                .group("async", self.queue.flatten())
                .group("wait_devnum", self.device)
                .group("wait", self.queues.iter().copied())
                .flag("async", default_queue)
                .flag("wait", all_queues && name != "acc.wait");
        }
        let awaited: Vec<_> = self.device.iter().chain(&self.queues).copied().collect();
        let has_device =
            (!awaited.is_empty()).then(|| Attribute::array(&[Attribute::bool(self.device.is_some())]));
        let op = for_any_device(op, "async", "asyncOperands", self.queue.flatten().as_slice());
        for_any_device(op, "wait", "waitOperands", &awaited)
            .optional_attribute("hasWaitDevnum", has_device)
            .optional_attribute("asyncOnly", any_device(default_queue))
            .optional_attribute("waitOnly", any_device(all_queues))
    }
}
