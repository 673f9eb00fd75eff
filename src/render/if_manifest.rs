//! if_manifest
