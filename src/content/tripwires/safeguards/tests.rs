mod bypasses;
mod errors;
mod guards;
mod loosened;
mod switches;
