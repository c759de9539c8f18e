//! Held calls, questions and plans, from parking to the answer.

mod context;
mod life;
mod lost_lines;
mod questions;
mod waiting;
