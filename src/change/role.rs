//! What a file is for and what language it is in, told from its path.
