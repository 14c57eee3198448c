//! Directives, declarations and function bodies.

use rustc_hash::FxHashMap;

use super::decode::decode;
use super::scope::{Scope, Symbol, Symbols};
use super::tokens::Tokens;
use super::{
    CODE_START, Callee, Function, Instruction, Module, Operation, Preset, Result, SHARED_START, Type, layout,
};

/// `place` puts a variable with these contents in global memory, and gives its address.
pub(crate) fn parse(text: &str, place: &mut dyn FnMut(Vec<u8>) -> u64) -> Result<Module> {
    let mut module = Module { lines: text.lines().map(str::to_owned).collect(), ..Module::default() };
    let (mut tokens, mut symbols) = (Tokens::new(text), Symbols::default());
    while !tokens.peek().is_empty() {
        if let Err(message) = top_level(&mut tokens, &mut module, &mut symbols, place) {
            return Err(format!("line {}: {message}\n  {}", tokens.line, module.line(tokens.line)));
        }
    }
    let called =
        module.functions.iter().flat_map(|function| &function.code).filter_map(|it| match it.operation {
            Operation::Call { callee: Callee::Function(index), .. } => Some(&module.functions[index]),
            _ => None,
        });
    match called.into_iter().find(|function| function.code.is_empty()) {
        Some(function) => Err(format!("unresolved function `{}`", function.name)),
        None => Ok(module),
    }
}

fn top_level(
    tokens: &mut Tokens,
    module: &mut Module,
    symbols: &mut Symbols,
    place: &mut dyn FnMut(Vec<u8>) -> u64,
) -> Result {
    match tokens.next()? {
        ".version" => _ = tokens.next()?,
        ".target" => module.target = tokens.next()?.to_owned(),
        ".address_size" => tokens.expect("64")?,
        // Data for debuggers.
        ".section" => tokens.skip_past("}")?,
        ".visible" | ".extern" | ".weak" => {}
        ".global" => {
            let variable = Variable::read(tokens)?;
            let mut contents =
                if tokens.take("=") { initial_value(tokens, symbols, variable.element)? } else { Vec::new() };
            contents.resize(variable.bytes, 0);
            symbols.insert(variable.name.to_owned(), Symbol::Address(place(contents)));
            tokens.expect(";")?;
        }
        ".shared" => {
            let (name, symbol) = shared_variable(tokens, &mut module.shared_bytes)?;
            symbols.insert(name.to_owned(), symbol);
        }
        kind @ (".entry" | ".func") => function(tokens, module, symbols, kind == ".entry")?,
        other => return Err(format!("unknown directive `{other}`")),
    }
    Ok(())
}

/// Every kernel gets room for all of the module's, those that functions declare too.
fn shared_variable<'a>(tokens: &mut Tokens<'a>, shared_bytes: &mut usize) -> Result<(&'a str, Symbol)> {
    let Variable { name, bytes, alignment, .. } = Variable::read(tokens)?;
    tokens.expect(";")?;
    let start = shared_bytes.next_multiple_of(alignment);
    *shared_bytes = (start + bytes).next_multiple_of(16);
    Ok(match bytes {
        0 => (name, Symbol::Preset(Preset::DynamicShared)),
        _ => (name, Symbol::Address(SHARED_START + start as u64)),
    })
}

struct Variable<'a> {
    name: &'a str,
    element: Type,
    bytes: usize,
    alignment: usize,
}

impl<'a> Variable<'a> {
    /// From after the word for its state space.
    fn read(tokens: &mut Tokens<'a>) -> Result<Self> {
        let alignment = if tokens.take(".align") { Some(tokens.number()? as usize) } else { None };
        let element = element_type(tokens)?;
        if tokens.take(".ptr") {
            tokens.take(".global");
            tokens.expect(".align")?;
            tokens.number()?;
        }
        let name = tokens.next()?;
        let count = if tokens.take("[") { tokens.list("]", Tokens::number)?.iter().sum() } else { 1 };
        let bytes = count as usize * element.bytes();
        Ok(Self { name, element, bytes, alignment: alignment.unwrap_or(element.bytes()).max(1) })
    }

    fn parameters(tokens: &mut Tokens<'a>) -> Result<Vec<Self>> {
        let parameter = |tokens: &mut Tokens<'a>| tokens.expect(".param").and_then(|()| Self::read(tokens));
        if tokens.take("(") { tokens.list(")", parameter) } else { Ok(Vec::new()) }
    }
}

fn element_type(tokens: &mut Tokens) -> Result<Type> {
    let word = tokens.next()?;
    word.strip_prefix('.').and_then(Type::named).ok_or_else(|| format!("unknown type `{word}`"))
}

fn initial_value(tokens: &mut Tokens, symbols: &Symbols, element: Type) -> Result<Vec<u8>> {
    let value = |tokens: &mut Tokens| {
        if tokens.is_at_number() {
            return tokens.number();
        }
        let is_wrapped = tokens.take("generic") && tokens.take("(");
        let address = match symbols.get(tokens.next()?) {
            Some(&Symbol::Address(address)) => address,
            Some(&Symbol::Function(index)) => CODE_START + index as u64,
            _ => return Err("this initial value is not a known address".to_owned()),
        };
        if is_wrapped {
            tokens.expect(")")?;
        }
        Ok(address.wrapping_add(if tokens.take("+") { tokens.number()? } else { 0 }))
    };
    let values = if tokens.take("{") { tokens.list("}", value)? } else { vec![value(tokens)?] };
    Ok(values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(element.bytes())).collect())
}

fn function(tokens: &mut Tokens, module: &mut Module, symbols: &mut Symbols, is_kernel: bool) -> Result {
    let (results, name, parameters) =
        (Variable::parameters(tokens)?, tokens.next()?, Variable::parameters(tokens)?);
    let &mut Symbol::Function(index) = symbols.entry(name.to_owned()).or_insert_with(|| {
        module.functions.push(Function { name: name.to_owned(), ..Function::default() });
        Symbol::Function(module.functions.len() - 1)
    }) else {
        return Err(format!("`{name}` is declared twice"));
    };
    let mut scope = Scope::new(symbols);
    let mut define = |it: &Variable| scope.define_parameter(it.name, it.bytes, it.alignment);
    let (parameters, result) = (parameters.iter().map(&mut define).collect(), results.first().map(define));
    let mut most_threads = None;
    loop {
        match tokens.next()? {
            ".noreturn" => {}
            ".minnctapersm" => _ = tokens.number()?,
            ".maxntid" => {
                let mut threads = tokens.number()?;
                while tokens.take(",") {
                    threads *= tokens.number()?;
                }
                most_threads = Some(threads as usize);
            }
            ";" => return Ok(()),
            "{" => break,
            other => return Err(format!("unknown directive `{other}`")),
        }
    }
    let code = body(tokens, &mut scope, &mut module.shared_bytes)?;
    module.functions[index] = Function {
        name: name.to_owned(),
        is_kernel,
        most_threads,
        parameters,
        result,
        code,
        ..scope.function
    };
    Ok(())
}

fn body(tokens: &mut Tokens, scope: &mut Scope, shared_bytes: &mut usize) -> Result<Vec<Instruction>> {
    let (mut code, mut labels) = (Vec::new(), FxHashMap::default());
    scope.open_block();
    loop {
        match tokens.next()? {
            "{" => scope.open_block(),
            "}" if scope.close_block() => break,
            "}" => {}
            ".pragma" => tokens.skip_past(";")?,
            ".reg" => registers(tokens, scope)?,
            ".shared" => {
                let (name, symbol) = shared_variable(tokens, shared_bytes)?;
                scope.define(name, symbol);
            }
            space @ (".local" | ".param") => {
                let Variable { name, bytes, alignment, .. } = Variable::read(tokens)?;
                match space {
                    ".local" => scope.define_local(name, bytes, alignment),
                    _ => drop(scope.define_parameter(name, bytes, alignment)),
                }
                tokens.expect(";")?;
            }
            label if tokens.take(":") => {
                if tokens.take(".callprototype") {
                    tokens.skip_past(";")?;
                } else if tokens.take(".branchtargets") {
                    let targets = tokens.list(";", |tokens| Ok(scope.label(tokens.next()?)))?;
                    scope.define(label, Symbol::Labels(targets));
                } else {
                    labels.insert(scope.label(label), code.len());
                }
            }
            first => code.push(decode(first, tokens, scope)?),
        }
    }
    code.push(Instruction { guard: None, operation: Operation::Return, line: tokens.line });
    layout::arrange(code, &labels)
}

fn registers(tokens: &mut Tokens, scope: &mut Scope) -> Result {
    element_type(tokens)?;
    let declare = |tokens: &mut Tokens| {
        let stem = tokens.next()?;
        let names = match tokens.take("<") {
            true => (0..tokens.list(">", Tokens::number)?.iter().sum())
                .map(|it: u64| format!("{stem}{it}"))
                .collect(),
            false => vec![stem.to_owned()],
        };
        for name in names {
            let register = scope.new_register();
            scope.define(&name, Symbol::Register(register));
        }
        Ok(())
    };
    tokens.list(";", declare).map(drop)
}
