//! What each mention of a name refers to, in terms that are the same in every file.

use super::place::{analysed, callees, enter_scope_at, lineage, type_of, typed_at};
use crate::sema::context::Context;
use crate::sema::context::scopes::{Origin, ScopeKind, Specific};
use crate::sema::context::symbol::{Meaning, ScopeId, SymbolId};
use crate::sema::intrinsics::names::is_intrinsic;
use crate::sema::options::Options;
use crate::source::Span;
use crate::syntax::ast::{self, AttributeKind, Binding, DeclarationKind};
use crate::syntax::{Mention, Parsed, Role};
use crate::tree::{ProcId, TypeId};

#[derive(Clone, Debug, Default)]
pub struct Referent {
    pub key: String,
    /// No other file can name it, and there its key means something else.
    pub is_local: bool,
    pub is_defined_here: bool,
    /// Nothing of this name is in scope, so the key is a guess from the way it is used.
    pub is_undeclared: bool,
    /// Why the program would do something else under the other spelling.
    pub pinned: Option<&'static str>,
}

pub struct Occurrence {
    /// Several where one word names several things, as `procedure :: area` does.
    pub referents: Vec<Referent>,
    /// What the other spelling would refer to in its place.
    pub rivals: Vec<Referent>,
}

/// One for each mention, which comes with another spelling to compare it with.
pub fn occurrences(parsed: &Parsed, options: &Options, mentions: &[(&Mention, &str)]) -> Vec<Occurrence> {
    analysed(parsed, options, |cx| {
        let resolve = |&(mention, other): &(&Mention, &str)| {
            enter_scope_at(cx, mention.name.span);
            let mut referents = referents_of(cx, mention, &mention.name.text);
            if changes_implicit_type(cx, &mention.name, other) {
                referents.iter_mut().for_each(|it| it.pinned = Some("its type comes from its first letter"));
            }
            Occurrence { referents, rivals: referents_of(cx, mention, other) }
        };
        mentions.iter().map(resolve).collect()
    })
}

/// If the mention were spelt `name`.
fn referents_of(cx: &mut Context, mention: &Mention, name: &str) -> Vec<Referent> {
    if let Some((ty, is_procedure_too)) = member_declared_at(cx, mention.name.span) {
        let procedure = is_procedure_too.then(|| declared(cx, name)).flatten();
        return member(cx, ty, name).into_iter().chain(procedure).collect();
    }
    let found = match &mention.role {
        Role::Plain => Some(declared(cx, name).unwrap_or_else(|| undeclared(cx, name, false))),
        Role::Applied => Some(declared(cx, name).unwrap_or_else(|| undeclared(cx, name, true))),
        Role::Construct => Some(undeclared(cx, name, false)),
        Role::Member(objects) => {
            let ty = objects.split_first().and_then(|(first, rest)| type_of(cx, first, rest));
            ty.and_then(|ty| member(cx, ty, name))
        }
        Role::Keyword(callee) => return arguments(cx, callee, name),
        Role::Module => {
            let origin = module_scope(cx, name).map(|id| cx.scopes.at(id).origin);
            let (is_defined_here, is_undeclared) = (origin == Some(Origin::ThisFile), origin.is_none());
            Some(Referent {
                key: format!("module {name}"),
                is_defined_here,
                is_undeclared,
                ..Referent::default()
            })
        }
        // A block's scope starts after its `use` statements.
        Role::Imported { module, name: remote } if name == mention.name.text => {
            module_scope(cx, module).and_then(|scope| cx.within(scope, |cx| declared(cx, remote)))
        }
        Role::Imported { .. } => declared(cx, name),
    };
    Vec::from_iter(found)
}

fn module_scope(cx: &Context, name: &str) -> Option<ScopeId> {
    let is_named = |module: &String| module.rsplit('@').next() == Some(name);
    cx.scopes.scope_ids().find(|&id| cx.scopes.at(id).module.as_ref().is_some_and(is_named))
}

/// A construct's names go with those of their spelling around it: `select type (x)` and `forall (i = ...)` tie them.
fn outer_symbol(cx: &Context, name: &str) -> Option<SymbolId> {
    let scopes = cx.scopes.enclosing().map(|id| cx.scopes.at(id));
    scopes.filter(|it| it.kind != ScopeKind::Construct).find_map(|it| it.names.get(name).copied())
}

fn declared(cx: &mut Context, name: &str) -> Option<Referent> {
    if let Some(specifics) = cx.scopes.find_generic(name).last()
        && outer_symbol(cx, name).is_none()
    {
        let scope = match *specifics.first()? {
            Specific::Written { scope, .. } => scope,
            Specific::Symbol(id) => cx.scopes.symbol(id).scope,
        };
        let pinned = is_intrinsic(name).then_some("it extends an intrinsic");
        return Some(Referent { pinned, ..of_scope(cx, scope, name) });
    }
    let id = outer_symbol(cx, name)?;
    let meaning = cx.meaning(id, Span::default()).ok();
    let (scope, own_name) = (cx.scopes.symbol(id).scope, &cx.scopes.symbol(id).name.text);
    let owner = cx.scopes.at(scope).procedure;
    let mut referent = match meaning {
        Some(Meaning::Procedure(id))
            if cx.tree[id].name == *own_name && !is_only_a_pattern(cx, id, scope) =>
        {
            procedure(cx, id)
        }
        Some(Meaning::Type(ty)) => {
            Referent { key: cx.tree[ty].link_name.clone(), ..of_scope(cx, scope, name) }
        }
        Some(Meaning::Intrinsic(_)) => Referent { key: name.into(), ..Referent::default() },
        Some(Meaning::Variable(id)) => match owner {
            Some(owner) if cx.tree[owner].name == *own_name => procedure(cx, owner),
            Some(owner) if cx.tree[owner].dummies.contains(&id) => dummy(cx, owner, own_name),
            _ => of_scope(cx, scope, own_name),
        },
        _ => of_scope(cx, scope, own_name),
    };
    if own_name == name {
        referent.pinned = referent.pinned.or(outside_use(cx, name));
    }
    Some(referent)
}

/// An abstract interface, or that of a dummy.
fn is_only_a_pattern(cx: &Context, id: ProcId, scope: ScopeId) -> bool {
    let host = cx.scopes.at(scope).procedure.map(|host| &cx.tree[host].dummies);
    host.is_some_and(|dummies| dummies.iter().any(|&dummy| cx.tree[dummy].name == cx.tree[id].name))
}

/// How the spelling of a name reaches files or C code.
fn outside_use(cx: &Context, name: &str) -> Option<&'static str> {
    let units = cx.scopes.enclosing().filter_map(|id| cx.scopes.at(id).unit);
    let is_unlabelled =
        |it: &ast::Attribute| matches!(&it.kind, AttributeKind::Bind(bind) if bind.name.is_none());
    let has = |entities: &[ast::Entity]| entities.iter().any(|it| it.name.text == name);
    units.flat_map(|unit| &unit.declarations).find_map(|declaration| match &declaration.kind {
        DeclarationKind::Namelist(groups) => {
            let mut names = groups.iter().flat_map(|(group, members)| members.iter().chain([group]));
            names.any(|it| it.text == name).then_some("namelist files spell it")
        }
        DeclarationKind::Entities(list)
            if list.attributes.iter().any(is_unlabelled) && has(&list.entities) =>
        {
            Some(NAMED_IN_C)
        }
        DeclarationKind::Attribute { attribute, entities, .. }
            if is_unlabelled(attribute) && has(entities) =>
        {
            Some(NAMED_IN_C)
        }
        _ => None,
    })
}

const NAMED_IN_C: &str = "C knows it by this name; give its `bind(c)` a `name=` first";

fn of_scope(cx: &Context, scope: ScopeId, name: &str) -> Referent {
    let scope = cx.scopes.at(scope);
    Referent {
        key: format!("{} {name}", scope.module.as_ref().unwrap_or(&scope.prefix)),
        is_local: scope.module.is_none(),
        is_defined_here: scope.origin == Origin::ThisFile,
        ..Referent::default()
    }
}

fn procedure(cx: &Context, id: ProcId) -> Referent {
    let procedure = &cx.tree[id];
    let heading = cx.scopes.scope_ids().map(|it| cx.scopes.at(it)).find(|it| it.procedure == Some(id));
    let bind = heading.and_then(|it| match &it.unit?.kind {
        ast::UnitKind::Subroutine(heading) | ast::UnitKind::Function(heading) => heading.bind.as_ref(),
        _ => None,
    });
    let is_abstract = heading.and_then(|it| cx.scopes.at(it.parent?).unit).is_some_and(|host| {
        host.declarations.iter().any(|declaration| {
            matches!(&declaration.kind, DeclarationKind::Interface(it) if it.is_abstract
                && it.bodies.iter().any(|body| body.name.as_ref().is_some_and(|it| it.text == procedure.name)))
        })
    });
    let is_here = heading.is_some_and(|it| it.origin == Origin::ThisFile);
    Referent {
        key: procedure.link_name.clone(),
        is_local: procedure.host.is_some() || procedure.link_name == "MAIN__",
        is_defined_here: is_here && (procedure.body.is_some() || is_abstract || bind.is_some()),
        pinned: bind.filter(|it| it.name.is_none() && !is_abstract).map(|_| NAMED_IN_C),
        ..Referent::default()
    }
}

fn dummy(cx: &Context, owner: ProcId, name: &str) -> Referent {
    let is_here =
        |id| cx.scopes.at(id).procedure == Some(owner) && cx.scopes.at(id).origin == Origin::ThisFile;
    let owner = procedure(cx, owner);
    let is_defined_here = cx.scopes.scope_ids().any(is_here);
    Referent { key: format!("{} {name}", owner.key), pinned: None, is_defined_here, ..owner }
}

/// An external procedure or an intrinsic, if it is applied and no construct has it; else a name of this procedure's.
fn undeclared(cx: &Context, name: &str, is_applied: bool) -> Referent {
    let unit = cx.scopes.unit_scope();
    let is_heading = cx.scopes.at(unit).procedure.filter(|&id| cx.tree[id].name == name);
    let referent = match is_heading {
        Some(id) => procedure(cx, id),
        None if is_applied && cx.scopes.find(name).is_none() => {
            Referent { key: format!("{name}_"), ..Referent::default() }
        }
        None => of_scope(cx, unit, name),
    };
    Referent { is_undeclared: true, ..referent }
}

/// A binding is one thing with all that override it.
fn member(cx: &mut Context, ty: TypeId, name: &str) -> Option<Referent> {
    let types: Vec<_> = lineage(&cx.tree, ty).collect();
    let owner = types.iter().copied().rfind(|&it| {
        cx.tree[it].components.iter().any(|it| it.name == name) || !cx.bindings_named(it, name).0.is_empty()
    })?;
    let (owner, suffix) = match cx.tree[owner].parent.filter(|&parent| cx.tree[parent].name == name) {
        Some(parent) => (parent, String::new()),
        None => (owner, format!("%{name}")),
    };
    Some(Referent {
        key: cx.tree[owner].link_name.clone() + &suffix,
        ..of_scope(cx, cx.types[&owner].scope, name)
    })
}

/// The type whose definition names a member here, and whether the word also names a procedure.
fn member_declared_at(cx: &Context, span: Span) -> Option<(TypeId, bool)> {
    cx.types.iter().find_map(|(&ty, facts)| {
        let definition = facts.definition.filter(|_| cx.scopes.at(facts.scope).origin == Origin::ThisFile)?;
        let mut components = definition.components.iter().flat_map(|declaration| match &declaration.kind {
            DeclarationKind::Entities(list) => &list.entities[..],
            DeclarationKind::Procedures(list) => &list.entities,
            _ => &[],
        });
        let binding = definition.bindings.iter().find_map(|binding| match binding {
            Binding::Specific { name, target, interface, .. } if name.span == span => {
                Some(target.is_none() && interface.is_none())
            }
            Binding::Generic { name, specifics, .. } => {
                specifics.iter().chain([name]).any(|it| it.span == span).then_some(false)
            }
            _ => None,
        });
        binding.or(components.any(|it| it.name.span == span).then_some(false)).map(|it| (ty, it))
    })
}

/// The dummies of this name in whatever is called, or the component in a structure's constructor.
fn arguments(cx: &mut Context, callee: &[String], name: &str) -> Vec<Referent> {
    let procedures = callees(cx, callee).into_iter().map(|(id, _)| id);
    let with_dummy = procedures.filter(|&id| cx.tree[id].dummies.iter().any(|&it| cx.tree[it].name == name));
    let mut found: Vec<_> = with_dummy.map(|id| dummy(cx, id, name)).collect();
    if let [callee] = callee
        && let Ok(Some(Meaning::Type(ty))) = cx.lookup(callee, Span::default())
    {
        found.extend(member(cx, ty, name));
    }
    found
}

fn changes_implicit_type(cx: &mut Context, name: &ast::Name, other: &str) -> bool {
    let Some(id) = outer_symbol(cx, &name.text).filter(|&id| cx.scopes.symbol(id).name.text == name.text)
    else {
        return false;
    };
    let scope = cx.scopes.symbol(id).scope;
    let is_typed = |unit: &ast::Unit| {
        typed_at(unit, &name.text).is_some()
            || matches!(&unit.kind, ast::UnitKind::Function(it) if it.result_type.is_some()
                && it.result.as_ref().or(unit.name.as_ref()).is_some_and(|it| it.text == name.text))
    };
    let has_data_type = match cx.meaning(id, Span::default()) {
        Ok(Meaning::Variable(id)) => !matches!(cx.tree[id].ty, crate::tree::Type::Procedure(_)),
        meaning => matches!(meaning, Ok(Meaning::Constant(_) | Meaning::StatementFunction(_))),
    };
    let other = ast::Name { text: other.into(), span: name.span };
    has_data_type
        && cx.scopes.at(scope).origin == Origin::ThisFile
        && !cx.scopes.at(scope).unit.is_some_and(is_typed)
        && cx.within(scope, |cx| cx.implicit_type(name).ok() != cx.implicit_type(&other).ok())
}
