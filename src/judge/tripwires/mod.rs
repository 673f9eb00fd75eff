//! Shapes of poisoned code and silenced checks, found in what a change adds.
