//! The record of a run: its nine stages, the ledger that keeps it, and its signature.
