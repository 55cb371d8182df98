//! Reports, drains and simulations over the store.
