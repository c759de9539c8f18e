//! The people who may sign in to a hub.

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::Serialize;

use super::changes::Change;
use super::connection::Store;
use super::machines;
use crate::model::link::check_name;
use crate::model::text::sha256;
use crate::state::inbox::cookie_for;
use crate::state::new_token;

/// The field names are public.
#[derive(Serialize)]
pub struct Person {
    pub name: String,
    pub created_at: Timestamp,
    pub machines: Vec<String>,
}

/// What someone offers to show who they are. The cookie is a hash of the token, and is good for less.
#[derive(Clone)]
pub enum Credential {
    Token(String),
    Cookie(String),
}

impl Store {
    /// Returns their token, which cannot be had again. With `renew`, it takes the place of the one that they have.
    pub fn add_person(&self, name: &str, renew: bool) -> Result<String> {
        check_name(name)?;
        let token = new_token()?;
        let (sql, refusal) = match renew {
            false => (
                "INSERT INTO people (name, token, cookie, created) VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING RETURNING name",
                format!(
                    "there is a person {name:?} already; for a new link, which signs them out, add --renew"
                ),
            ),
            true => (
                "UPDATE people SET token = ?2, cookie = ?3 WHERE name = ?1 RETURNING name",
                format!("there is no person {name:?}; add them without --renew"),
            ),
        };
        let (hash, cookie) = (sha256(&token), sha256(cookie_for(&token)));
        let values = [name.into(), (&hash).into(), (&cookie).into(), Timestamp::now().into()];
        self.write(|transaction, changes| {
            ensure!(!transaction.query(sql, &values[..if renew { 3 } else { 4 }])?.is_empty(), refusal);
            changes.extend(renew.then_some(Change::Settings));
            Ok(token)
        })
    }

    /// Their machines go with them. Someone who is added under their name later sees nothing of theirs.
    pub fn remove_person(&self, name: &str) -> Result<bool> {
        self.write(|transaction, changes| {
            for machine in transaction.query("SELECT name FROM machines WHERE owner = ?1", &[name.into()])? {
                machines::remove(transaction, changes, &machine.text(0)?)?;
            }
            changes.push(Change::Settings);
            Ok(!transaction
                .query("DELETE FROM people WHERE name = ?1 RETURNING name", &[name.into()])?
                .is_empty())
        })
    }

    pub fn person_with(&self, credential: &Credential) -> Result<Option<String>> {
        let (sql, secret) = match credential {
            Credential::Token(token) => ("SELECT name FROM people WHERE token = ?1", token),
            Credential::Cookie(cookie) => ("SELECT name FROM people WHERE cookie = ?1", cookie),
        };
        self.one(sql, &[(&sha256(secret)).into()], |row| row.text(0))
    }

    pub fn people(&self) -> Result<Vec<Person>> {
        let sql = "SELECT people.name, people.created, string_agg(machines.name, ' ' ORDER BY machines.name)
            FROM people LEFT JOIN machines ON owner = people.name GROUP BY people.name, people.created ORDER BY 1";
        self.all(sql, &[], |row| {
            let machines =
                row.optional(2).unwrap_or_default().split_whitespace().map(str::to_owned).collect();
            Ok(Person { name: row.text(0)?, created_at: row.time(1)?, machines })
        })
    }
}
