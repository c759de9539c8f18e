//! Installing, upgrading and checking an installation.

mod formats;
mod settings;
