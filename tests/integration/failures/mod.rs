//! What happens when holdpoint, its daemon or the machine fails.

mod daemon;
mod damage;
mod fallback;
mod load;
