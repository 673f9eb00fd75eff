mod bypasses;
mod errors;
mod guards;
mod switches;
