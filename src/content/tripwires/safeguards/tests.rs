mod bypasses;
mod errors;
mod guards;
mod layout;
mod loosened;
mod switches;
mod validations;
