//! A thin layer over MLIR and LLVM that holds all unsafe access to them.
