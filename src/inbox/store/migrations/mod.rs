//! The schema, as the steps that lead to it. A step that has been released never changes.

/// In SQLite's dialect. A database's version is how many of these it has had.
pub const MIGRATIONS: [&str; 2] = [include_str!("1.sql"), include_str!("2.sql")];

/// The same step for PostgreSQL, where text must also compare as bytes for the search by an id's start.
pub fn for_postgres(step: &str) -> String {
    step.replace("INTEGER PRIMARY KEY AUTOINCREMENT", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY")
        .replace(" TEXT", r#" TEXT COLLATE "C""#)
}
