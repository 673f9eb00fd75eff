//! code_quality
