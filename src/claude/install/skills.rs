//! Hiding skills from the model, by the client's own setting.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::settings::Settings;

/// A change to a `settings.json` that has been worked out and can be shown, but is not yet made.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SkillHiding {
    pub path: PathBuf,
    root: PathBuf,
    skills: Vec<String>,
    before: String,
    after: String,
}

impl SkillHiding {
    /// None if the user has already chosen for each of `skills`.
    pub fn plan(root: &Path, skills: &[String]) -> Result<Option<Self>> {
        let mut settings = Settings::open(root)?;
        let before = settings.text().to_owned();
        let added = settings.hide_skills(skills)?;
        let (root, after) = (root.to_owned(), settings.text().to_owned());
        Ok((added > 0).then(|| Self { path: settings.path, root, skills: skills.to_vec(), before, after }))
    }

    /// The lines that change, each after `+` or `-`.
    pub fn diff(&self) -> Vec<String> {
        let diff = similar::TextDiff::from_lines(&self.before, &self.after);
        let changes = diff.iter_all_changes().filter(|change| change.tag() != similar::ChangeTag::Equal);
        changes.map(|change| format!("{} {}", change.tag(), change.value().trim_end())).collect()
    }

    /// Writes exactly what was shown.
    pub fn apply(&self) -> Result<()> {
        let mut settings = Settings::open(&self.root)?;
        ensure!(settings.text() == self.before, "{} has changed meanwhile, and was left as it is", self.path.display());
        settings.hide_skills(&self.skills)?;
        settings.save()
    }
}
