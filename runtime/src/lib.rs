//! The OpenACC runtime that is linked into users' programs.
