//! When device code is generated. A kernel that needs nothing of other files is *closed*, and its code goes into its
//! object. That of an *open* one is generated at accc's link; or, after another linker's, when the program first runs it.

use crate::carry::{self, Unit};
use crate::kernel::Kernel;
use crate::multicore::across_files;
use crate::names::mark;
use crate::rewrite::symbols;
use crate::target::{Target, Use, host};
use crate::{Options, cache, gpu, pipeline};
use accc_abi::entry;
use accc_ir::{Attribute, Error, Kind, Module, Op};
use object::{Object, ObjectSection, ObjectSymbol, ReadCache};
use rayon::prelude::*;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

/// Marks an object that has checks but no kernels.
pub(crate) const SANITIZED_SECTION: &str = ".accc.sanitized";

/// Some kernels of one object, with all that they use.
#[derive(Clone)]
pub(crate) struct Batch {
    /// `None` without kernels.
    bytecode: Option<Vec<u8>>,
    /// The units of shared libraries that it has code of.
    borrowed: Vec<i64>,
    /// The unit of a shared library whose kernels these are.
    owner: Option<i64>,
}

impl Batch {
    const EMPTY: Batch = Batch { bytecode: None, borrowed: Vec::new(), owner: None };

    fn of(program: &Module, kernels: &[&str]) -> Batch {
        let used = used_by(program, kernels);
        let units: BTreeSet<i64> =
            used.iter().filter_map(|symbol| symbol.attribute(mark::UNIT)?.as_int()).collect();
        let bytecode = carry::copy(program, &used).map(|module| module.to_bytecode());
        Batch { bytecode, borrowed: units.into_iter().collect(), owner: None }
    }

    fn object(&self, target: &Target, optimisation: u8, is_late: bool) -> Result<Vec<u8>, Error> {
        let program = self
            .bytecode
            .as_deref()
            .map(|it| pipeline::make_device_program(target, optimisation, [it].into_iter()));
        target.object(
            program.transpose()?,
            &Use { optimisation, borrowed: &self.borrowed, owner: self.owner, is_late },
        )
    }

    fn cached_object(&self, target: &Target, optimisation: u8, is_late: bool) -> Result<Vec<u8>, Error> {
        let settings = format!("{target:?} {optimisation} {is_late} {:?} {:?}", self.borrowed, self.owner);
        let inputs = [settings.as_bytes(), self.bytecode.as_deref().unwrap_or_default()];
        cache::or_make(&inputs, || self.object(target, optimisation, is_late))
    }
}

/// The kernels with all that they reach, also by way of `bind` clauses.
fn used_by(program: &Module, kernels: &[&str]) -> Vec<Op> {
    let kernels = kernels.iter().filter_map(|name| program.symbol(name));
    let mut roots: Vec<Op> =
        kernels.flat_map(|it| [it].into_iter().chain(Kernel(it).finish(program))).collect();
    loop {
        let used = symbols::reachable(program, &roots);
        let bound = used.iter().filter_map(|&it| program.symbol(crate::kernel::routines::bound_name(it)?));
        let more: HashSet<Op> = bound.filter(|it| !used.contains(it)).collect();
        if more.is_empty() {
            return used;
        }
        roots = used
            .into_iter()
            .chain(program.op().body().ops().into_iter().filter(|it| more.contains(it)))
            .collect();
    }
}

fn is_missing(symbol: Op) -> bool {
    let is_supplied = symbol.is(Kind::FUNC) && gpu::services::is_supplied(symbols::name(symbol));
    !symbols::is_defined(symbol)
        && !symbols::is_variable(symbol)
        && !is_supplied
        && !symbol.has(mark::HOST_ADDRESSES)
}

/// The names of an object's closed and open kernels, and the batch of the first.
pub(crate) fn sort(device_ir: &[u8]) -> Result<(carry::Kernels, Batch), Error> {
    let program = carry::link([device_ir].into_iter())?;
    let any = |name: &str, holds: fn(Op) -> bool| used_by(&program, &[name]).into_iter().any(holds);
    let is_open = |name: &&str| any(name, |it| is_missing(it) || it.has(mark::DISPATCHES));
    let (open, closed): (Vec<_>, Vec<_>) =
        Kernel::all(&program).into_iter().map(Kernel::name).partition(is_open);
    let batch = Batch::of(&program, &closed);
    let dispatching = open.iter().copied().filter(|name| any(name, |it| it.has(mark::DISPATCHES))).collect();
    let [open, closed, dispatching] =
        [open, closed, dispatching].map(|names| names.into_iter().map(String::from).collect());
    Ok((carry::Kernels { closed, open, dispatching }, batch))
}

/// An object for each target. Even one without closed kernels tells the runtime what the program is built for.
pub(crate) fn at_compilation(closed: &Batch, options: &Options) -> Result<Vec<Vec<u8>>, Error> {
    Target::all_of(options)
        .par_iter()
        .map(|target| closed.object(target, options.optimisation, false))
        .collect()
}

/// The kernels that have no code for `target` yet.
fn lacking<'a>(unit: &'a Unit, target: &Target) -> Vec<&'a str> {
    let closed = if Target::all_of(&unit.options).contains(target) { &[] } else { &unit.kernels.closed[..] };
    closed.iter().chain(&unit.kernels.open).map(String::as_str).collect()
}

/// The first definition of a name counts.
fn join(own: &[Unit], borrowed: &[Unit]) -> Result<Module, Error> {
    carry::link_with(own.iter().chain(borrowed).map(|unit| unit.bytecode), |number, symbol| {
        if let Some(unit) = number.checked_sub(own.len()).filter(|_| symbols::is_defined(symbol)) {
            symbol.set_attribute(mark::UNIT, Attribute::i64(carry::identity(borrowed[unit].bytecode)));
        }
    })
}

/// Reads only the headers and this section.
fn section_of(path: &Path, name: &str) -> Option<Vec<u8>> {
    let file = ReadCache::new(std::fs::File::open(path).ok()?);
    Some(object::File::parse(&file).ok()?.section_by_name(name)?.data().ok()?.to_vec())
}

/// The device code that a linked executable or shared library lacks, for the targets of `options` and of its objects,
/// and the CPU's kernels that inline routines of other files. The results are more objects, with which to link again.
pub fn at_link(
    linked: &Path,
    is_library: bool,
    libraries: &[PathBuf],
    options: &Options,
) -> Result<Vec<Vec<u8>>, Error> {
    let unreadable =
        |error: &dyn std::fmt::Display| Error::new(format!("cannot read {}: {error}", linked.display()));
    let bytes = std::fs::read(linked).map_err(|error| unreadable(&error))?;
    let file = object::File::parse(&*bytes).map_err(|error| unreadable(&error))?;
    let units_in = |name| {
        let section = file.section_by_name(name).map(|section| section.data()).transpose();
        carry::units(section.map_err(|error| unreadable(&error))?.unwrap_or_default())
    };
    let (units, routines) = (units_in(carry::SECTION)?, units_in(across_files::ROUTINES)?);

    // A program that only calls the API still needs an image for each of its devices.
    let uses_openacc = !units.is_empty() || file.symbol_by_name(entry::REGISTER_TARGETS.name).is_some();
    let targets_of = |unit: &Unit| Target::all_of(&unit.options);
    let compiled_for: BTreeSet<_> =
        units.iter().filter(|it| !it.kernels.is_empty()).flat_map(targets_of).collect();
    let mut targets: BTreeSet<_> = units.iter().flat_map(targets_of).collect();
    targets.extend(Target::all_of(options).into_iter().filter(|_| uses_openacc));
    // An object without kernels carries no options.
    let has_checked_host_code = file.section_by_name(SANITIZED_SECTION).is_some();
    if targets.contains(&Target::Sanitizer) || uses_openacc && has_checked_host_code {
        targets = BTreeSet::from([Target::Sanitizer]);
    }
    let mut jobs: Vec<_> =
        targets.difference(&compiled_for).map(|target| (Batch::EMPTY, target, 0)).collect();

    let pairs = units.iter().flat_map(|unit| targets.iter().map(move |target| (unit, target)));
    let wanted: Vec<_> = pairs.filter(|(unit, target)| !lacking(unit, target).is_empty()).collect();
    let mut seen = HashSet::new();
    let files =
        libraries.iter().filter_map(|path| path.canonicalize().ok()).filter(|it| seen.insert(it.clone()));
    let sections = files.filter_map(|path| section_of(&path, carry::SECTION)).collect::<Vec<_>>().concat();
    let borrowed = carry::units(&sections)?;
    let dispatching: Vec<_> = borrowed.iter().filter(|unit| !unit.kernels.dispatching.is_empty()).collect();
    let of_libraries: BTreeSet<_> = dispatching.iter().flat_map(|unit| targets_of(unit)).collect();
    if !wanted.is_empty() || !dispatching.is_empty() {
        let program = join(&units, &borrowed)?;
        // A library's own code knows nothing of the types that have been added since.
        let has = |unit: &Unit, name: &String| {
            unit.kernels.closed.contains(name) || unit.kernels.open.contains(name)
        };
        for unit in dispatching {
            let is_unique =
                |name: &&String| units.iter().chain(&borrowed).filter(|it| has(it, name)).count() == 1;
            let mut kernels: Vec<_> =
                unit.kernels.dispatching.iter().filter(is_unique).map(String::as_str).collect();
            kernels.retain(|name| {
                !used_by(&program, &[name]).into_iter().any(|it| it.is(Kind::FUNC) && is_missing(it))
            });
            let batch =
                Batch { owner: Some(carry::identity(unit.bytecode)), ..Batch::of(&program, &kernels) };
            jobs.extend(
                targets.union(&of_libraries).map(|target| (batch.clone(), target, unit.options.optimisation)),
            );
        }
        // A library may leave a routine to the program that loads it.
        let is_elsewhere = |symbol: Op| {
            symbol.is(Kind::FUNC)
                && is_missing(symbol)
                && file.symbol_by_name(symbols::name(symbol)).is_some_and(|it| it.is_undefined())
        };
        for (unit, target) in wanted {
            let mut kernels = lacking(unit, target);
            kernels.retain(|name| !is_library || !used_by(&program, &[name]).into_iter().any(is_elsewhere));
            jobs.push((Batch::of(&program, &kernels), target, unit.options.optimisation));
        }
    }
    let images = jobs
        .par_iter()
        .map(|(batch, target, level)| batch.cached_object(target, *level, batch.owner.is_some()));
    let for_cpus = units_in(across_files::KERNELS)?.into_par_iter().filter_map(|unit| {
        let module = across_files::lower_again(&unit, &routines).transpose()?;
        Some(module.and_then(|module| {
            let (text, settings) = (module.to_text(true), format!("{:?}", unit.options));
            cache::or_make(&[text.as_bytes(), settings.as_bytes()], || host::object(&module, &unit.options))
        }))
    });
    images.chain(for_cpus).collect()
}

/// The objects of a shared library that a running program loads. `section` has all the program's units, and first the
/// `own` whose open kernels are wanted.
pub fn at_run_time(section: &[u8], own: usize, target: &str) -> Result<Vec<Vec<u8>>, Error> {
    let target = Target::named(target).ok_or_else(|| Error::new(format!("`{target}` is not a target")))?;
    let units = carry::units(section)?;
    let program = join(&units, &[])?;
    let batches: Vec<_> = units
        .iter()
        .take(own)
        .map(|unit| (Batch::of(&program, &lacking(unit, &target)), unit.options.optimisation))
        .filter(|(batch, _)| batch.bytecode.is_some())
        .collect();
    batches.par_iter().map(|(batch, level)| batch.cached_object(&target, *level, true)).collect()
}
