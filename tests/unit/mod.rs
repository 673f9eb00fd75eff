//! Tests of the private modules. They are compiled into the library, and run no binary.

mod carbon_formulas;
mod checkout;
mod forge;
mod gitlab;
