//! Runs the real client and the product in a scratch home, against a mock of the Messages API.
//!
//! - [`world`], [`process`], [`client`], [`moves`]: the scratch home, and the programs that run in it.
//! - [`product`]: setting the product up, and acting with it.
//! - [`api`], [`wire`], [`request`]: the mock, its HTTP, and what it keeps of each request.
//! - [`script`]: what the mock model does.
//! - [`rules`], [`thinking`], [`tokens`], [`cache`]: what the real API refuses, counts and caches.

pub mod api;
pub mod cache;
pub mod client;
pub mod content;
pub mod moves;
pub mod process;
pub mod product;
pub mod request;
pub mod rules;
pub mod script;
pub mod thinking;
pub mod tokens;
pub mod wire;
pub mod world;
