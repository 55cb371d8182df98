//! Reports, drains and the autopilot.
