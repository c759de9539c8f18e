//! How values and paths are written to a column, and read back.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rusqlite::Row;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub type Read<T> = rusqlite::Result<T>;

/// A value that is stored as JSON.
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, parameter: Assign) -> Read<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.into_sql(parameter)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Json).map_err(FromSqlError::other)
    }
}

pub fn json<T: DeserializeOwned>(row: &Row, column: usize) -> Read<T> {
    row.get(column).map(|Json(value)| value)
}

pub fn optional_json<T: DeserializeOwned>(row: &Row, column: usize) -> Read<Option<T>> {
    Ok(row.get::<_, Option<Json<T>>>(column)?.map(|Json(value)| value))
}

pub fn bytes(path: &(impl AsRef<OsStr> + ?Sized)) -> &[u8] {
    path.as_ref().as_bytes()
}

pub fn path(row: &Row, column: usize) -> Read<PathBuf> {
    Ok(OsStr::from_bytes(row.get_ref(column)?.as_blob()?).into())
}

/// The bounds between which lie the paths of all that is under `folder`: `0` follows `/`.
pub fn under(folder: &Path) -> (Vec<u8>, Vec<u8>) {
    let start = bytes(folder).strip_suffix(b"/").unwrap_or(bytes(folder));
    ([start, b"/"].concat(), [start, b"0"].concat())
}
