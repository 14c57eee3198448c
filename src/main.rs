//! The accc command.

mod arguments;
mod c_sources;
mod completion;
mod dependencies;
mod doctor;
mod explain;
mod failure;
mod internal_error;
mod link;
mod lsp;
mod machine;
mod order;
mod output;
mod plan;
mod probes;
mod remarks;
mod runtime;
mod tools;

use std::process::ExitCode;

use arguments::Command;
use failure::{Failure, Result};

/// It also replaces `malloc` for MLIR and LLVM, which spend a fifth of their time in the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The front end limits nesting, so that every walk over a program fits in this. Only what is used takes memory.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    internal_error::report_from_now_on();
    let result = match arguments::parse(std::env::args_os().skip(1)) {
        Ok(Command::Print(text)) => output::print(text.as_bytes()).map(|()| ExitCode::SUCCESS),
        Ok(Command::InstallRuntime(folder)) => runtime::install(&folder).map(|()| ExitCode::SUCCESS),
        Ok(Command::LateCode { target, own_units }) => {
            on_threads(cores(), || link::late_code(&target, own_units).map(|()| ExitCode::SUCCESS))
        }
        Ok(Command::Doctor) => doctor::run(),
        Ok(Command::Serve(mut settings)) => {
            settings.source.include_folders.extend(machine::mpi_folders());
            // The server outlives a panic.
            std::panic::set_hook(Box::new(|panic| {
                let place = accc_frontend::source::progress::place().unwrap_or_default();
                failure::tell(&format!("accc lsp: internal error at {place}: {panic}\n"));
            }));
            on_threads(1, || lsp::run(&settings))
        }
        Ok(Command::Build(settings)) => {
            let result = on_threads(cores().min(settings.most_threads()), || plan::run(&settings));
            return result.unwrap_or_else(|failure| failure.report(settings.format));
        }
        Err(failure) => Err(failure),
    };
    result.unwrap_or_else(|failure| failure.report(accc_frontend::diagnostic::Format::Short))
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn on_threads(count: usize, run: impl FnOnce() -> Result<ExitCode> + Send) -> Result<ExitCode> {
    // Stacks count in full against `ulimit -v`, which login nodes set.
    let address_space = rustix::process::getrlimit(rustix::process::Resource::As).current;
    let affordable = address_space.map_or(count, |bytes| (bytes as usize / STACK_BYTES / 4).max(1));
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(count.min(affordable)).stack_size(STACK_BYTES).build();
    pool.map_err(|cause| Failure::new(format!("cannot start threads: {cause}")))?.install(run)
}
