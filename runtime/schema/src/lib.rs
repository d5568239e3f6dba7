//! The schema model inside sendtable.

#![no_std]
