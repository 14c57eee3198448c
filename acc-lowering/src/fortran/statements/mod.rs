//! Statements and control flow.

pub mod allocate;
pub mod dispatch;
pub mod jump;
pub mod loops;
pub mod pointer;
