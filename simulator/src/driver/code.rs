//! Modules, their kernels, and launches.

use std::ffi::{CStr, c_char, c_int, c_uint};

use super::contexts::{CAPABILITY, give_text};
use super::entry::{current_card, enter, functions};
use super::state::{Driver, Failure, Loaded, Result, Work, require, status};
use crate::machine::memory::Origin;
use crate::machine::{Launch, SHARED_BYTES};
use crate::ptx::{self, Module};

const MOST_THREADS: usize = 1024;

fn load(driver: &mut Driver, card: usize, text: &str) -> ptx::Result<Loaded> {
    let mut variables = Vec::new();
    let module = ptx::parse(text, &mut |contents| {
        variables.push(driver.memory.allocate(card, Origin::Module, contents));
        variables[variables.len() - 1]
    })?;
    match module.target.strip_prefix("sm_").and_then(|number| number.parse().ok()) {
        Some(..=CAPABILITY) => Ok(Loaded { module, variables }),
        _ => Err(format!("this card cannot run code for `{}`", module.target)),
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleLoadDataEx(
    handle: &mut usize,
    text: *const c_char,
    count: c_uint,
    options: *const c_int,
    values: *const usize,
) -> c_int {
    const ERROR_LOG: c_int = 5;
    const ERROR_LOG_BYTES: c_int = 6;
    let option = |wanted| {
        (0..count as usize)
            .find(|&at| unsafe { *options.add(at) } == wanted)
            .map(|at| unsafe { *values.add(at) })
    };
    let mut log = "the compiler's log".to_owned();
    let outcome = enter("cuModuleLoadDataEx", |driver| {
        let card = current_card(driver)?;
        let loaded =
            load(driver, card, &unsafe { CStr::from_ptr(text) }.to_string_lossy()).map_err(|message| {
                log = message;
                Failure::Status(status::INVALID_PTX)
            })?;
        driver.note(format_args!("load .target {}", loaded.module.target));
        *handle = driver.modules.add(card, loaded);
        Ok(())
    });
    if let Some((buffer, room)) = option(ERROR_LOG).zip(option(ERROR_LOG_BYTES)) {
        give_text(&log, buffer as *mut u8, room);
    }
    outcome
}

/// The parameter space of a launch of `kernel`, if it may have this shape.
fn parameter_space(module: &Module, launch: &Launch, values: *const *const u8) -> Result<Vec<u8>> {
    let (kernel, threads) = (&module.functions[launch.kernel], launch.block.iter().product::<usize>());
    require!(
        (1..1 << 31).contains(&launch.grid[0])
            && launch.grid[1..].iter().all(|size| (1..1 << 16).contains(size))
    );
    require!(threads > 0 && threads <= kernel.most_threads.unwrap_or(MOST_THREADS));
    require!(module.shared_bytes + launch.dynamic_shared_bytes <= SHARED_BYTES);
    require!(!values.is_null() || kernel.parameters.is_empty());
    let mut space = vec![0; kernel.parameters.last().map_or(0, |last| last.end)];
    for (index, place) in kernel.parameters.iter().enumerate() {
        space[place.clone()]
            .copy_from_slice(unsafe { std::slice::from_raw_parts(*values.add(index), place.len()) });
    }
    Ok(space)
}

functions! {
    fn cuModuleUnload[driver, card](module: usize) {
        for address in driver.modules.remove(card, module)?.variables {
            driver.memory.free(card, Origin::Module, address);
        }
    }

    fn cuModuleGetFunction[driver, card](function: &mut usize, module: usize, name: *const c_char) {
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        let functions = &driver.modules.get(card, module)?.module.functions;
        let index = functions.iter().position(|function| function.is_kernel && function.name == name);
        *function = driver.functions.add(card, (module, index.ok_or(Failure::Status(status::NOT_FOUND))?));
    }

    fn cuLaunchKernel[driver, card](
        function: usize, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, x: c_uint, y: c_uint, z: c_uint, shared: c_uint,
        stream: usize, values: *const *const u8, extra: usize
    ) {
        require!(extra == 0);
        let &mut (handle, kernel) = driver.functions.get(card, function)?;
        let module = &driver.modules.get(card, handle)?.module;
        let [grid, block] = [[grid_x, grid_y, grid_z], [x, y, z]].map(|sizes| sizes.map(|size| size as usize));
        let limits = driver.cards[card].limits;
        let mut launch = Launch { kernel, grid, block, dynamic_shared_bytes: shared as usize, parameters: Vec::new(), card, limits };
        launch.parameters = parameter_space(module, &launch, values)?;
        driver.cards[card].has_heap |= module.functions.iter().any(|function| function.name == "malloc");
        let name = module.functions[kernel].name.clone();
        driver.note(format_args!("launch {name} on {card}: {grid_x} x {y} x {x}"));
        driver.queue(card, stream, Work::Launch { module: handle, launch })?;
    }
}
