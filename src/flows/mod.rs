//! What each command does. A flow returns a value and reports through `Progress`; it never touches the terminal.

pub mod backtest;
pub mod check;
pub mod demo;
pub mod doctor;
pub mod learn;
pub mod project;
pub mod promote;
pub mod verify;
