//! What the user is told after an install.

use super::{ClientVersion, Installed, Integration};
use crate::app::Setup;
use crate::config::Summaries;

impl Installed {
    pub fn describe(&self, setup: &Setup) -> String {
        let (plugin, first) = (self.plugin.display(), ClientVersion::FIRST_WITH_MODS);
        let mut lines = vec![match self.integration {
            Integration::Mod => {
                format!(
                    "Installed the plugin in {plugin}: e and c now shrink a running session, as do /evict and /slim inside it."
                )
            }
            Integration::Hooks => {
                format!("Installed settings hooks, and the memory tools in {plugin}: e and c write a copy to resume.")
            }
        }];
        match self.client_version {
            None if self.integration == Integration::Mod => {
                lines.push(format!("No Claude Code was found. For one older than {first}, install with --hooks."));
            }
            Some(version) if !version.has_mods() => {
                lines.push(format!(
                    "Claude Code {version} is too old to be changed while it runs. From {first} on, install again."
                ));
            }
            _ => {}
        }
        if let Some(settings) = &self.settings {
            let entries = match (self.integration, self.statusline) {
                (Integration::Mod, _) => "status line is",
                (Integration::Hooks, false) => "hooks are",
                (Integration::Hooks, true) => "hooks and status line are",
            };
            lines.push(format!("Our {entries} in {}; nothing else in it was changed.", settings.display()));
        }
        lines.push("Sessions that are open now get it when Claude Code is restarted (claude --continue).".to_owned());
        if setup.config.memory.inherit {
            lines.push(
                "/clear will now carry a session's memory over to the next. For a blank slate, type /clear twice, or \
                 set inherit = false under [memory] in the config."
                    .to_owned(),
            );
        }
        if setup.config.memory.summaries == Summaries::Model {
            lines.push(format!(
            "From a session's 21st turn on, Haiku writes one line for each old turn, through your own Claude Code and \
             at your cost. To stop these summary calls, set summaries = \"local\" under [memory] in {}.",
            setup.paths.config_file.display()
        ));
        }
        lines.join("\n")
    }
}
