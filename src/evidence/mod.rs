//! Test, security, SBOM and coverage reports, recognised by content.
