//! The accc command.

mod arguments;
mod dependencies;
mod doctor;
mod failure;
mod link;
mod machine;
mod order;
mod output;
mod plan;

use std::process::ExitCode;

use arguments::Command;
use failure::Failure;

/// The front end limits nesting, so that every walk over a program fits in this. Only what is used takes memory.
const STACK_BYTES: usize = 512 << 20;

fn main() -> ExitCode {
    failure::report_panics();
    let result = match arguments::parse(std::env::args_os().skip(1)) {
        Ok(Command::Print(text)) => output::print(text.as_bytes()).map(|()| ExitCode::SUCCESS),
        Ok(Command::Doctor) => doctor::run(),
        Ok(Command::Build(settings)) => {
            let threads = std::thread::available_parallelism().map_or(1, usize::from);
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads.min(settings.most_threads()))
                .stack_size(STACK_BYTES);
            let result = pool.build().map_err(|cause| Failure::new(format!("cannot start threads: {cause}")));
            let result = result.and_then(|pool| pool.install(|| plan::run(&settings)));
            return result.unwrap_or_else(|failure| failure.report(settings.format));
        }
        Err(failure) => Err(failure),
    };
    result.unwrap_or_else(|failure| failure.report(accc_frontend::diagnostic::Format::Short))
}
