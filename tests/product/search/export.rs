//! `export`

use std::fs;

use serde_json::json;

use crate::conversation::rewrite;
use crate::sandbox::{SESSION, Sandbox, file_body, script};

#[test]
fn transcript_text_stays_inside_its_own_block() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    script.title("Fix <b>").prompt("# Why <script> and `<T>`?");
    sandbox.append(script.call("Bash", json!({"command": "make"}), "```\n\x1b[2J").reply("Look:\n```\n<open"));
    let expected = format!(
        r#"# Fix &lt;b>

Session `{SESSION}` in `/work/api-server`

## Turn 1, 2026-06-01 12:00

**User**

> # Why &lt;script> and `<T>`?

**Call** `Bash make`

```json
{{
  "command": "make"
}}
```

**Result**

````text
```
␛[2J
````

**Assistant**

> Look:
> ```
> <open
"#
    );
    assert_eq!(sandbox.run(&["export", SESSION]), expected);
    assert_eq!(sandbox.json(&["export", SESSION])["markdown"], expected);
    let brief = sandbox.run(&["export", SESSION, "--no-tools"]);
    assert!(brief.contains("**Call** `Bash make`\n\n**Assistant**"), "{brief}");
}

#[test]
fn evicted_content_is_back_in_its_place_even_without_the_transcripts() {
    let (sandbox, _) = Sandbox::with_session(12);
    let copy = rewrite(&sandbox, &["evict", SESSION]).0;
    let is_whole = |text: String| (1..=12).all(|turn| text.matches(&file_body(turn)).count() == 1);
    assert!(is_whole(sandbox.run(&["export", &copy])));
    fs::remove_dir_all(&sandbox.claude).unwrap();
    assert!(is_whole(sandbox.run(&["export", &copy])));
}

#[test]
fn the_file_is_new_and_private() {
    let (sandbox, _) = Sandbox::with_session(2);
    let path = sandbox.home().join("out.md");
    assert_eq!(sandbox.run(&["export", SESSION, "-o", "out.md"]), "Wrote 2 turns to out.md.\n");
    assert_eq!(fs::read_to_string(&path).unwrap(), sandbox.run(&["export", SESSION]));
    #[cfg(unix)]
    assert!(super::is_private(&path));
    assert!(sandbox.refusal(&["export", SESSION, "-o", "out.md"]).contains("it exists"));
    assert!(sandbox.refusal(&["export", SESSION, "-o", "none/out.md"]).contains("its folder does not exist"));
}
