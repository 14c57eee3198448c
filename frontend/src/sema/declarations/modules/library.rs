//! Gets the interface of a module from elsewhere, and refuses one that is out of date.

use std::path::PathBuf;
use std::rc::Rc;

use super::built_in::{BUILT_IN, load_built_in, mpi_declarations};
use super::export;
use crate::diagnostic::{Code, Diagnostic};
use crate::interface::file::{self, Contents, Obstacle, Search};
use crate::interface::format_1::{self, Entry};
use crate::interface::{Interface, Version, gfortran};
use crate::sema::builder::Builder;
use crate::sema::checked::{Checked, Reported};
use crate::sema::context::Context;
use crate::sema::context::modules::Store;
use crate::sema::options::Options;
use crate::source::Span;
use crate::syntax::ast;

/// Where no file of it can be read, accc makes this module from `mpif.h`.
const MPI: &str = "mpi";

pub fn fetch(cx: &mut Context, name: &ast::Name) -> Checked<Rc<Interface>> {
    if let Some(known) = cx.modules.library.interfaces.get(&name.text) {
        return known.clone().ok_or_else(|| uses_itself(&mut cx.tree, name));
    }
    cx.modules.library.interfaces.insert(name.text.clone(), None);
    let interface = read(cx, name)?;
    let library = &mut cx.modules.library;
    library.interfaces.insert(name.text.clone(), Some(interface.clone()));
    for (key, record) in &interface.items {
        let known = library.records.entry(key.clone()).or_insert_with(|| record.clone());
        // gfortran's files do not say which versions they were compiled against, but each holds all that it leads to.
        if let Some(module) = key.gfortran_module().filter(|_| !known.has_item_of(record)) {
            return Err(cx.tree.report(out_of_date(module, None, Span::default())));
        }
    }
    library.versions.entry(name.text.clone()).or_insert(interface.heading.version);
    let own = (name.text.clone(), interface.heading.version);
    let versions = interface.heading.uses.clone().into_iter().chain(interface.versions.clone()).chain([own]);
    expect(cx, expected_by(&name.text, versions).collect())?;
    Ok(interface)
}

fn read(cx: &mut Context, name: &ast::Name) -> Checked<Rc<Interface>> {
    let carried = cx.modules.library.carried.get(&name.text).cloned();
    let opened = match (file::search(&name.text, &cx.options.module_paths), carried) {
        (Search::Found(opened), _) => opened,
        (Search::Gfortran(path), carried) if carried.is_none() || name.text == MPI => {
            return read_gfortran(cx, &name.text, path);
        }
        (Search::Gfortran(_) | Search::Foreign(_) | Search::Missing, Some(text)) => {
            return migrate(cx, &name.text, text);
        }
        (Search::Foreign(_) | Search::Missing, None) if name.text == MPI => {
            let unit = mpi_declarations(cx, name.span)?;
            return resolve(cx, &Entry { kinds: cx.options.kinds, unit });
        }
        (Search::Foreign(obstacle) | Search::Unusable(obstacle), _) => {
            return Err(refuse(&mut cx.tree, obstacle));
        }
        (Search::Gfortran(_) | Search::Missing, None) => {
            let error =
                Diagnostic::error(Code::Module, name.span, format!("cannot find module `{}`", name.text))
                    .with_help("compile the file that defines it first, or give its folder with -I")
                    .with_suggestion(&name.text, BUILT_IN.iter().map(|&(known, _)| known));
            return Err(cx.tree.report(error));
        }
    };
    cx.modules.library.read.push(opened.path.clone());
    match opened.contents().map_err(|obstacle| refuse(&mut cx.tree, obstacle))? {
        Contents::Interface(interface) if interface.heading.module != name.text => {
            Err(damaged(&mut cx.tree, &name.text))
        }
        Contents::Interface(interface) => Ok(interface.into()),
        Contents::Declarations(lines) => read_format_1(cx, &name.text, &lines),
    }
}

fn read_gfortran(cx: &mut Context, module: &str, path: PathBuf) -> Checked<Rc<Interface>> {
    cx.modules.library.read.push(path.clone());
    let mut built_in = |module: &str, name: &str| {
        let scope = load_built_in(cx, &ast::Name { text: module.into(), span: Span::default() });
        let scope = scope.ok().map(|it| cx.scopes.at(it)).filter(|it| it.is_public(name));
        scope.map_or((false, false), |it| (it.names.contains_key(name), it.generics.contains_key(name)))
    };
    let interface = std::fs::read(&path).and_then(|bytes| gfortran::interface(module, &bytes, &mut built_in));
    interface.map(Rc::new).map_err(|error| refuse(&mut cx.tree, Obstacle { path, why: error.to_string() }))
}

fn read_format_1(cx: &mut Context, name: &str, lines: &str) -> Checked<Rc<Interface>> {
    for (module, text) in format_1::entries(lines) {
        cx.modules.library.carried.entry(module.into()).or_insert_with(|| text.into());
    }
    let (_, own) =
        format_1::entries(lines).find(|it| it.0 == name).ok_or_else(|| damaged(&mut cx.tree, name))?;
    let interface = migrate(cx, name, own.into())?;
    // The library's own module may now stand for the one that was made from `mpif.h`.
    for (module, text) in format_1::entries(lines).filter(|it| it.0 != name && it.0 != MPI) {
        let version = migrate(cx, module, text.into())?.heading.version;
        expect(cx, expected_by(name, [(module.into(), version)]).collect())?;
    }
    Ok(interface)
}

fn migrate(cx: &mut Context, name: &str, text: Rc<str>) -> Checked<Rc<Interface>> {
    if let Some(known) = cx.modules.library.resolved.get(&text) {
        return Ok(known.clone());
    }
    let entry = format_1::entry(&text).filter(|it| it.unit.module_name().is_some_and(|own| own == name));
    let entry = entry.ok_or_else(|| damaged(&mut cx.tree, name))?;
    let interface = resolve(cx, &entry)?;
    cx.modules.library.resolved.insert(text, interface.clone());
    Ok(interface)
}

/// Analyses a module's declarations apart from this file, as compiling them would.
fn resolve(cx: &mut Context, entry: &Entry) -> Checked<Rc<Interface>> {
    let options = Options { module_paths: cx.options.module_paths.clone(), ..Options::default() };
    let store = Store::default();
    let mut apart = Context::new(&options, &store, cx.resolver);
    apart.modules.library = std::mem::take(&mut cx.modules.library);
    let interface = export::of_declarations(&mut apart, entry);
    cx.modules.library = apart.modules.library;
    let reports = apart.tree.diagnostics.into_iter().map(|error| cx.tree.report(error));
    reports.last().map_or(interface.map(Rc::new), Err)
}

/// A module as it was when `user` was compiled.
struct Expected {
    module: String,
    version: Version,
    user: String,
}

fn expected_by(
    user: &str,
    versions: impl IntoIterator<Item = (String, Version)>,
) -> impl Iterator<Item = Expected> {
    versions.into_iter().map(|(module, version)| Expected { module, version, user: user.into() })
}

/// Compares modules, as others were compiled against them, with each other and with their files. Then it does the same
/// for those that they use.
fn expect(cx: &mut Context, mut pending: Vec<Expected>) -> Checked<()> {
    while let Some(Expected { module, version: expected, user }) = pending.pop() {
        let known = match cx.modules.library.versions.get(&module) {
            Some(&known) => known,
            None => on_the_path(cx, &module, expected, &mut pending)?.unwrap_or(expected),
        };
        if !known.agrees_with(expected) {
            let user = Some(&*user).filter(|&user| user != module);
            return Err(cx.tree.report(out_of_date(&module, user, Span::default())));
        }
        cx.modules.library.versions.insert(module, known);
    }
    Ok(())
}

fn on_the_path(
    cx: &mut Context,
    module: &str,
    expected: Version,
    uses: &mut Vec<Expected>,
) -> Checked<Option<Version>> {
    let heading = match file::search(module, &cx.options.module_paths) {
        Search::Found(opened) => opened.heading(),
        Search::Unusable(obstacle) => Err(obstacle),
        Search::Gfortran(path) if expected.is_gfortran => {
            return Ok(std::fs::read(path).ok().map(|it| gfortran::version(&it)));
        }
        Search::Gfortran(_) | Search::Foreign(_) | Search::Missing => return Ok(None),
    };
    let Some(heading) = heading.map_err(|obstacle| refuse(&mut cx.tree, obstacle))? else {
        return Ok(Some(
            fetch(cx, &ast::Name { text: module.into(), span: Span::default() })?.heading.version,
        ));
    };
    uses.extend(expected_by(module, heading.uses));
    Ok(Some(heading.version))
}

pub fn out_of_date(module: &str, user: Option<&str>, span: Span) -> Diagnostic {
    let message = format!("the modules used here were compiled with different versions of `{module}`");
    let example = user.map_or(String::new(), |user| format!(", such as `{user}`"));
    Diagnostic::error(Code::Module, span, message)
        .with_help(format!("compile again what uses `{module}`{example}"))
}

fn refuse(tree: &mut Builder, Obstacle { path, why }: Obstacle) -> Reported {
    let error =
        Diagnostic::error(Code::Module, Span::default(), format!("cannot use `{}`: {why}", path.display()));
    tree.report(error.with_help("compile the module's source with this accc"))
}

pub fn damaged(tree: &mut Builder, module: &str) -> Reported {
    let error =
        Diagnostic::error(Code::Module, Span::default(), format!("the file of module `{module}` is damaged"));
    tree.report(error.with_help("compile the module again"))
}

/// Why a module is not ready, unless an earlier error explains that.
pub fn uses_itself(tree: &mut Builder, name: &ast::Name) -> Reported {
    if tree.diagnostics.iter().any(Diagnostic::is_error) {
        return Reported;
    }
    tree.report(Diagnostic::error(Code::Module, name.span, format!("module `{}` uses itself", name.text)))
}
