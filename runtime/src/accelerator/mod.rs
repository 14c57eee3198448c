//! OpenACC's model of a device with its own memory, on top of any [`Device`].
//!
//! One lock guards all the state of a device. A synchronous data action holds it until its copies have arrived, so that
//! no other thread finds data present that is still on its way. Waits for kernels and queues do not hold it.
//! No thread holds the locks of two devices.

mod attach;
mod clauses;
mod dangling;
mod following;
mod geometry;
mod launch;
mod logs;
mod pool;
mod present;
mod queues;
mod sharing;
mod streams;
mod timing;
mod transfer;
mod watch;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

pub(crate) use attach::Pointer;
pub(crate) use clauses::{Clause, Entered};
#[cfg(test)]
pub(crate) use geometry::{Placement, plan};
pub(crate) use logs::PLAYING;
pub(crate) use pool::Use;
pub(crate) use queues::Queue;
pub(crate) use watch::{Objects, Watch};

use crate::device::{Card, Device, Memory};
use crate::error::Result;
use crate::records::Place;
use crate::{lock, program, sanitizer};

type Opener = Box<dyn Fn() -> Result<Arc<dyn Device>> + Send + Sync>;

/// A device that is opened when it is first needed, and again after a shutdown.
pub(crate) struct Accelerator {
    /// `nvidia device 0`.
    title: String,
    pub(crate) card: Card,
    open: Opener,
    context: Mutex<Option<Context>>,
    /// A kernel that can print or stop has been launched without a wait.
    has_queued_logs: AtomicBool,
}

/// An open device.
pub(crate) struct Context {
    title: String,
    device: Arc<dyn Device>,
    queues: queues::Queues,
    pools: pool::Pools,
    table: present::Table,
    sharing: sharing::Sharing,
    followed: following::Followed,
    code: launch::Code,
    logs: logs::Logs,
    timing: timing::Timing,
    /// How many of the program's declarations are mapped.
    declared: usize,
    /// Who the current action is for.
    place: Place,
    /// It has been opened only to be the current one.
    is_tentative: bool,
}

impl Accelerator {
    pub(crate) fn new(title: String, card: Card, open: Opener) -> Self {
        Self { title, card, open, context: Mutex::new(None), has_queued_logs: AtomicBool::new(false) }
    }

    pub(crate) fn with<T>(&self, place: Place, action: impl FnOnce(&mut Context) -> Result<T>) -> Result<T> {
        let mut slot = lock(&self.context);
        let context = match &mut *slot {
            Some(context) => context,
            None => slot.insert(Context {
                title: self.title.clone(),
                device: (self.open)()?,
                queues: Default::default(),
                pools: Default::default(),
                table: Default::default(),
                sharing: Default::default(),
                followed: Default::default(),
                code: Default::default(),
                logs: Default::default(),
                timing: Default::default(),
                declared: 0,
                place,
                is_tentative: false,
            }),
        };
        context.is_tentative = false;
        while let Some(declaration) = program::declaration(context.declared) {
            context.place = declaration.place;
            context.declare(declaration).map_err(|error| error.at(declaration.place))?;
            context.declared += 1;
        }
        context.place = place;
        action(context)
    }

    /// For the thread's own device, whose addresses and streams may go to cuBLAS or MPI next.
    pub(crate) fn with_current<T>(
        &self,
        place: Place,
        action: impl FnOnce(&mut Context) -> Result<T>,
    ) -> Result<T> {
        self.with(place, |context| context.device.make_current().and_then(|()| action(context)))
    }

    /// The program may yet choose another card by number, as each rank of a job does, and this one may be taken.
    pub(crate) fn make_current_for_now(&self, place: Place) {
        let is_tentative = self.if_open(|context| context.is_tentative).unwrap_or(true);
        _ = self.with_current(place, |context| {
            context.is_tentative = is_tentative;
            Ok(())
        });
    }

    pub(crate) fn shut_down_if_tentative(&self) -> Result {
        if self.if_open(|context| context.is_tentative) == Some(true) { self.shut_down() } else { Ok(()) }
    }

    /// The same card, which stays open whatever happens to this.
    pub(crate) fn open_apart(&self) -> Result<Arc<dyn Device>> {
        (self.open)()
    }

    fn if_open<T>(&self, action: impl FnOnce(&mut Context) -> T) -> Option<T> {
        lock(&self.context).as_mut().map(action)
    }

    /// Ends the queued work, and gives back all that the device holds.
    pub(crate) fn shut_down(&self) -> Result {
        self.wait_for_logs()?;
        let mut slot = lock(&self.context);
        let Some(mut context) = slot.take() else { return Ok(()) };
        context.tell_sanitizer(|it| it.shut_down());
        context.drain_all()?;
        context.pools.release_all(&*context.device)?;
        context.code.unload(&*context.device)?;
        context.timing.destroy(&*context.device)?;
        context.queues.destroy(&*context.device)?;
        context.device.close()
    }
}

impl Context {
    pub(crate) fn tell_sanitizer(&self, action: impl FnOnce(sanitizer::Event)) {
        sanitizer::tell(&self.title, self.place, action);
    }

    /// Memory that waits in the pool is free to the program.
    pub(crate) fn free_bytes(&self) -> Result<usize> {
        Ok(self.device.free_bytes()? + self.pools.spare_bytes(Memory::Device))
    }
}
