//! Putting the plugin in place, and removing it.
