//! What the tests stand on: a sealed world, invented history, and servers on loopback.

pub mod backup;
pub mod github;
mod graphql;
pub mod history;
pub mod http;
pub mod proxy;
mod run;
mod world;

pub use github::{Fault, GitHub, TOKEN};
pub use history::{LOGGING, MONEY, Pull, TIMEOUT, shop};
pub use run::{Lesson, Run};
pub use world::{CONFIG, LEDGER, STORE, VIEW, World};
