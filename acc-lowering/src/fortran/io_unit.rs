//! The statements in which the runtime takes part beside LLVM's library. Its `language::units` says why.

use accc_abi::{NO_UNIT, inquiry_hash};

use super::io::STANDARD_OUTPUT;
use super::*;

/// The modes of which the library cannot tell a choice from its default.
const MODES: [Specifier; 4] = [Specifier::Delim, Specifier::Encoding, Specifier::Round, Specifier::Sign];

/// Specifiers that were evaluated ahead of the statement.
type Evaluated = Vec<(ExprId, Datum)>;

impl<'a> Lowering<'a> {
    /// Gives the statement's `iostat`.
    pub(super) fn adjusted_io(&mut self, io: &'a Io) -> Lowered<Value> {
        let adjusted = match (io.action, &io.format, io.unit) {
            (IoAction::Open, ..) => Self::open,
            (IoAction::Write, Format::Namelist { .. }, _) if io.specifier(Specifier::Delim).is_none() => {
                Self::write_namelist
            }
            (IoAction::Inquire, _, Unit::External(_)) => Self::inquire_by_unit,
            _ => return self.io_calls(io, self.b.bool(false)),
        };
        let Unit::External(given) = io.unit else {
            let unit = if io.action == IoAction::Open { NO_UNIT.into() } else { STANDARD_OUTPUT };
            return adjusted(self, io, self.b.int(IrType::i32(), unit));
        };
        let unit = self.small_integer(given)?;
        self.with_overrides(vec![(given, Datum::Value(unit))], |this| adjusted(this, io, unit))
    }

    fn mode_number(&self, mode: Specifier) -> Value {
        self.b.i64(inquiry_hash(&mode.keyword()) as i64)
    }

    /// Without delimiters, its strings could not be read back.
    fn write_namelist(&mut self, io: &'a Io, unit: Value) -> Lowered<Value> {
        let quoted = match io.unit {
            Unit::Internal(_) => self.b.bool(true),
            _ => self.b.is_zero(self.ask(
                "accc_is_mode_chosen",
                &[unit, self.mode_number(Specifier::Delim)],
                IrType::i32(),
            )),
        };
        self.io_calls(io, quoted)
    }

    fn given_modes(&mut self, io: &Io, evaluated: &mut Evaluated) -> Lowered<Vec<(Specifier, Place)>> {
        let mut modes = Vec::new();
        for &(mode, text) in io.specifiers.iter().filter(|(specifier, _)| MODES.contains(specifier)) {
            let place = self.place(text)?;
            evaluated.push((text, Datum::Place(place.clone())));
            modes.push((mode, place));
        }
        Ok(modes)
    }

    fn tell_modes(&self, function: &str, unit: Value, modes: &[(Specifier, Place)]) {
        for (mode, text) in modes {
            self.run(function, &[unit, self.mode_number(*mode), text.address, text.size]);
        }
    }

    fn open(&mut self, io: &'a Io, unit: Value) -> Lowered<Value> {
        let (mut evaluated, [file, status]) =
            (Vec::new(), [Specifier::File, Specifier::Status].map(|it| io.specifier(it)));
        let modes = self.given_modes(io, &mut evaluated)?;
        let new_unit = io.specifier(Specifier::Newunit);
        if let Some(variable) = new_unit {
            evaluated.push((variable, Datum::Place(self.place(variable)?)));
        }
        if let Some(file) = file {
            evaluated.push(self.respelt(file, "accc_prepare_open", &[unit])?);
            evaluated.extend(status.map(|it| self.respelt(it, "accc_open_status", &[])).transpose()?);
        }
        self.with_overrides(evaluated, |this| {
            let outcome = this.io_calls(io, this.b.bool(false))?;
            this.when(this.b.is_zero(outcome), |this| {
                let unit = new_unit.map_or(Ok(unit), |new| this.small_integer(new))?;
                if file.or(status).is_some() {
                    this.run("accc_forget_modes", &[unit]);
                }
                this.tell_modes("accc_note_mode", unit, &modes);
                Ok(())
            })?;
            Ok(outcome)
        })
    }

    fn inquire_by_unit(&mut self, io: &'a Io, unit: Value) -> Lowered<Value> {
        let mut evaluated = Vec::new();
        let modes = self.given_modes(io, &mut evaluated)?;
        let outcome = self.with_overrides(evaluated, |this| this.io_calls(io, this.b.bool(false)))?;
        self.tell_modes("accc_correct_mode", unit, &modes);
        Ok(outcome)
    }

    /// A string as a function of the runtime gives it back.
    fn respelt(&mut self, string: ExprId, function: &str, before: &[Value]) -> Lowered<(ExprId, Datum)> {
        let (given, text) = (self.place(string)?, IrType::structure(&[IrType::ptr(), IrType::i64()]));
        let spelt = self.ask(function, &[before, &[given.address, given.size]].concat(), text);
        let [address, length] = [0, 1].map(|field| self.b.extract(spelt, field));
        Ok((string, Datum::Place(Place::scalar(given.ty.without_length(), address, length))))
    }
}
