//! The routines of OpenACC 3.3, for C and for `fortran/openacc_lib.h`.

/// Routines whose arguments are all numbers. Each gets two names: C's takes values, and Fortran's, with its trailing
/// underscore, takes references, so that it also works without an interface. The body sees them as `i64`.
macro_rules! routines {
    ($(fn $name:ident($place:pat $(, $argument:ident: $type:ty)*) -> $result:ty $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $type),*) -> $result {
            let place = $crate::records::Place::Routine(stringify!($name));
            let $place = place;
            $(let $argument = i64::from($argument);)*
            $crate::error::or_exit(place, || $body)
        }

        const _: () = {
            #[unsafe(export_name = concat!(stringify!($name), "_"))]
            extern "C" fn from_fortran($($argument: &$type),*) -> $result {
                $name($(*$argument),*)
            }
        };
    )*};
}

mod data;
mod devices;
pub(crate) mod memory;
mod queues;
