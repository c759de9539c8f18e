//! Machines that have joined an inbox: a person's own daemon in `personal`, and a hub on each of its databases in
//! `team`. `networks` has the ways to reach one, and `failures` breaks a hub under load.

/// Makes two tests of each function, one for each database.
macro_rules! on_both_stores {
    ($($test:ident),* $(,)?) => {
        mod on_sqlite {$(
            #[test]
            fn $test() {
                super::$test($crate::common::hub::Hub::on_sqlite());
            }
        )*}
        mod on_postgres {$(
            #[test]
            #[ignore = "needs PostgreSQL; tests/run runs it"]
            fn $test() {
                super::$test($crate::common::hub::Hub::on_postgres());
            }
        )*}
    };
}

mod approvers;
mod failures;
mod fleet;
mod grants;
#[cfg(target_os = "linux")]
mod namespaces;
#[cfg(target_os = "linux")]
mod networks;
mod personal;
mod proxy;
mod team;
mod team_policy;

use serde_json::{Value, json};

use crate::common::hub::*;
use crate::common::*;
