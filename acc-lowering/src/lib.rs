//! Lowers the typed program to MLIR with acc operations.
