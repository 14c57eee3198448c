//! Turns Fortran and OpenACC text into a checked, typed program.
