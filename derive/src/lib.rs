//! The macros of sendtable. Use them through its `derive` feature.
