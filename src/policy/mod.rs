//! `CHARTER.yml`, read and validated.
