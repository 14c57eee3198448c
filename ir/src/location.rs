//! Source locations, and what rides on them for a debugger. No pass compares locations, so none of it can change code.

use crate::context::{bytes_of, context, handle, printed_by, raw_context};
use crate::debug::Id;
use crate::{Attribute, Op, Value};
use mlir_sys::*;

handle!(Location, MlirLocation);
printed_by!(Location, mlirLocationPrint);

impl Location {
    pub fn new(file: &str, line: u32, column: u32) -> Location {
        Location(melior::ir::Location::new(context(), file, line as usize, column as usize).to_raw())
    }

    pub fn unknown() -> Location {
        Location(melior::ir::Location::unknown(context()).to_raw())
    }

    /// File, line and column.
    pub fn position(self) -> Option<(&'static str, u32, u32)> {
        let raw = self.without_scope().0;
        unsafe {
            if !mlirLocationIsAFileLineColRange(raw) {
                return None;
            }
            let file = bytes_of(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(raw)));
            let line = mlirLocationFileLineColRangeGetStartLine(raw) as u32;
            Some((str::from_utf8(file).ok()?, line, mlirLocationFileLineColRangeGetStartColumn(raw) as u32))
        }
    }

    pub fn with_metadata(self, metadata: Attribute) -> Location {
        Location(unsafe { mlirLocationFusedGet(raw_context(), 1, &self.0, metadata.0) })
    }

    /// Undoes [`Self::with_metadata`].
    fn metadata(self) -> Option<(Attribute, Location)> {
        unsafe {
            if !mlirLocationIsAFused(self.0) || mlirLocationFusedGetNumLocations(self.0) != 1 {
                return None;
            }
            let mut inner = self.0;
            mlirLocationFusedGetLocations(self.0, &mut inner);
            Some((Attribute::non_null(mlirLocationFusedGetMetadata(self.0))?, Location(inner)))
        }
    }

    /// The same position, in that scope or in none.
    pub fn in_scope(self, scope: Option<Id>) -> Location {
        let plain = self.without_scope();
        scope.map_or(plain, |scope| plain.with_metadata(scope.attribute()))
    }

    fn without_scope(self) -> Location {
        let own = self.frames().next().unwrap_or(self);
        own.metadata().map_or(own, |(_, inner)| inner)
    }

    pub fn scope(self) -> Option<Id> {
        Id::read(self.frames().next()?.metadata()?.0)
    }

    /// For code that is inlined in place of a call.
    pub fn called_from(self, call: Location) -> Location {
        match self.call_site() {
            Some((callee, caller)) => Location::call_site_of(callee, caller.called_from(call)),
            None => Location::call_site_of(self, call),
        }
    }

    fn call_site_of(callee: Location, caller: Location) -> Location {
        Location(unsafe { mlirLocationCallSiteGet(callee.0, caller.0) })
    }

    fn call_site(self) -> Option<(Location, Location)> {
        unsafe {
            mlirLocationIsACallSite(self.0).then(|| {
                (
                    Location(mlirLocationCallSiteGetCallee(self.0)),
                    Location(mlirLocationCallSiteGetCaller(self.0)),
                )
            })
        }
    }

    /// The code's own place, then those of the inlined calls that lead to it.
    pub fn frames(self) -> impl Iterator<Item = Location> {
        std::iter::successors(Some(self), |it| Some(it.call_site()?.1))
            .map(|it| it.call_site().map_or(it, |(callee, _)| callee))
    }

    fn labels(self) -> Vec<Id> {
        let list = self.metadata().map(|(metadata, _)| metadata.elements());
        list.unwrap_or_default().into_iter().filter_map(Id::read).collect()
    }

    pub(crate) fn unlabelled(self) -> Location {
        self.metadata().filter(|(list, _)| !list.elements().is_empty()).map_or(self, |(_, inner)| inner)
    }

    fn labelled(self, labels: &[Id]) -> Location {
        let (plain, list) = (self.unlabelled(), labels.iter().map(|it| it.attribute()).collect::<Vec<_>>());
        if list.is_empty() { plain } else { plain.with_metadata(Attribute::array(&list)) }
    }
}

/// A *label* names a variable that a value locates. It stays with the one operation or argument, and with its copies.
impl Value {
    pub fn labels(self) -> Vec<Id> {
        Location(unsafe { mlirValueGetLocation(self.0) }).labels()
    }

    pub fn set_labels(self, labels: &[Id]) {
        match self.definition() {
            Some(op) => op.set_labels(labels),
            None => unsafe { mlirBlockArgumentSetLocation(self.0, Location::unknown().labelled(labels).0) },
        }
    }
}

impl Op {
    pub fn labels(self) -> Vec<Id> {
        Location(unsafe { mlirOperationGetLocation(self.0) }).labels()
    }

    pub fn set_labels(self, labels: &[Id]) {
        self.set_location(self.location().labelled(labels));
    }
}
