//! How our types stand in columns.

use std::fmt::Display;
use std::str::FromStr;

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::{ContextId, ItemId};

/// A value as JSON text.
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        serde_json::to_string(&self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?
            .into_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

/// A plain enum variant as its name.
pub struct Name<T>(pub T);

impl<T: Display> ToSql for Name<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.0.to_string().into_sql(column)
    }
}

impl<T: FromStr<Err = strum::ParseError>> FromSql for Name<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        value.as_str()?.parse().map(Self).map_err(FromSqlError::other)
    }
}

impl ToSql for ItemId {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        column.assign_int(self.number())
    }
}

impl FromSql for ItemId {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        value.as_i64().map(Self::from_number)
    }
}

/// A session's own context has an empty `agent`, because nulls in a key are never equal.
pub fn agent_column(agent: Option<&str>) -> &str {
    agent.unwrap_or_default()
}

/// From the columns `session` and `agent`.
pub fn context(row: &rusqlite::Row) -> rusqlite::Result<ContextId> {
    let agent: String = row.get("agent")?;
    Ok(ContextId { session: row.get("session")?, agent: Some(agent).filter(|agent| !agent.is_empty()) })
}

/// A count, which SQLite holds as a signed number.
pub fn count(row: &rusqlite::Row, column: impl rusqlite::RowIndex) -> rusqlite::Result<u64> {
    row.get::<_, i64>(column).map(|value| value.max(0) as u64)
}
