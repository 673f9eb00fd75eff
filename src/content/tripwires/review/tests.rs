mod contracts;
mod kinds;
mod migrations;
