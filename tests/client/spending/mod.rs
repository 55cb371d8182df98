//! Spending, with the real client.
