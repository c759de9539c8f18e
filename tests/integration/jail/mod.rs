//! Confining commands.

mod claude;
mod kernel;
