//! What we are timed against.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub const VERSION: &str = "20.0.24";
pub const ARGS: [&str; 4] = ["claude", "daily", "--offline", "--json"];

/// Reads every transcript and does nothing with it.
pub fn cat(corpus: &Path) -> Command {
    let mut command = Command::new("find");
    command.arg(corpus.join("projects")).args(["-name", "*.jsonl", "-exec", "cat", "{}", "+"]);
    command
}

/// The native ccusage binary, installed from npm under the build folder on first use.
pub fn ccusage() -> Result<PathBuf> {
    let os = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
    let package = format!("@ccusage/ccusage-{os}-{}", if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" });
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("ccusage-{VERSION}"));
    let binary = folder.join("node_modules").join(&package).join("bin/ccusage");
    if !binary.exists() {
        let mut npm = Command::new("npm");
        npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix"]).arg(&folder);
        let status =
            npm.arg(format!("{package}@{VERSION}")).stdout(Stdio::null()).status().context("cannot run npm")?;
        ensure!(status.success(), "npm could not install {package}");
    }
    #[cfg(unix)]
    std::fs::set_permissions(&binary, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(binary)
}
