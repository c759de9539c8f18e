//! The manual and the layout of the source.

mod docs;
mod platform_code;
mod sources;
mod structure;
