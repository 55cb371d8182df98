//! End-to-end tests: the real Claude Code client against a mock API. Run them with `.ci/client-tests`.

mod rig;
#[path = "../support/terminal.rs"]
mod terminal;

mod advice;
mod inspector;
mod live;
mod memory;
mod mock_checks;
mod rig_checks;
mod savers;
mod search;
mod spending;
mod twin;
mod waiting;
mod watching;
