//! The manual and the layout of the source.

mod docs;
mod structure;
