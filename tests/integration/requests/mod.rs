//! Held calls, questions and plans, from parking to the answer.

mod api;
mod context;
mod life;
mod lost_lines;
mod questions;
mod showing;
mod waiting;
