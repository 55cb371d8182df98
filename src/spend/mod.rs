//! Prices, the cache, drains and the autopilot's rule. Pure.
