//! What the demo's sessions are about.

use serde_json::json;
use uuid::Uuid;

use crate::model::Millis;
use crate::model::clock::MINUTE;
use crate::transcript::synthetic::Script;

pub struct Story {
    pub project: &'static str,
    model: &'static str,
    /// The first is that of the running session.
    titles: &'static [&'static str],
    files: &'static [&'static str],
    check: &'static str,
    /// Prompts, and their replies.
    turns: &'static [(&'static str, &'static str)],
}

pub const API: Story = Story {
    project: "/work/api-server",
    model: "claude-opus-5-6",
    titles: &["fix the flaky auth test", "rate limits for uploads", "split the router", "trace slow queries"],
    files: &[
        "src/auth/token.rs",
        "src/auth/session.rs",
        "tests/login.rs",
        "src/db/pool.rs",
        "src/retry.rs",
        "src/routes/users.rs",
        "src/clock.rs",
    ],
    check: "cargo test --workspace",
    turns: &[
        (
            "The login test fails one run in ten. Find out why.",
            "The token expires by the wall clock, and the test sleeps across a second.",
        ),
        ("Can we inject the clock instead?", "Yes. The issuer now takes a Clock, and the test passes a fixed one."),
        ("Run it fifty times", "Forty-nine pass. The other fails with ECONNRESET from the pool."),
        ("Is the pool closing idle connections?", "It is, after 200 ms in tests, and the retry gives up at once."),
        ("Add a retry with backoff, three tries at most", "Done: 50, 100 and 200 ms, and only for a reset connection."),
        (
            "Keep the old error type, callers match on it",
            "AuthError is unchanged. The retry wraps the call from inside.",
        ),
        ("Does the refresh path have the same bug?", "It read the clock twice. It now reads it once."),
        ("Write a test for the refresh race", "Added refresh_at_the_edge, which fails without the fix."),
        ("Tidy up and show me the diff", "Four files changed, and the sleep is gone."),
    ],
};

pub const DOCS: Story = Story {
    project: "/work/docs-site",
    model: "claude-sonnet-4-6",
    titles: &["migrate the blog", "fix broken anchors", "add a search page"],
    files: &["src/feed.ts", "src/posts/index.ts", "src/redirects.ts", "src/layout.ts"],
    check: "npm run build",
    turns: &[
        ("Move the posts to the new layout", "All 48 posts build with it."),
        ("Old links must keep working", "Each old path now redirects for good."),
        ("The feed lost its dates", "It read the wrong field. The dates are back."),
    ],
};

pub const BILLING: Story = Story {
    project: "/work/billing",
    model: "claude-opus-5-6",
    titles: &["round invoices per line", "export to the ledger", "handle partial refunds"],
    files: &["billing/invoice.py", "billing/tax.py", "tests/test_totals.py"],
    check: "pytest -q",
    turns: &[
        ("Totals are a cent off. Why?", "Tax is rounded on the sum here, and on each line in the export."),
        ("Round each line, half to even", "Both now call one function, and the totals agree."),
    ],
};

/// What the first session has asked of a subagent.
pub struct Task {
    pub agent_type: &'static str,
    pub name: &'static str,
    began_ago: Millis,
    is_done: bool,
}

pub const DELEGATED: [Task; 3] = [
    Task {
        agent_type: "Explore",
        name: "Check how the pool is configured in CI",
        began_ago: 40 * MINUTE,
        is_done: true,
    },
    Task {
        agent_type: "Explore",
        name: "Find every caller of the system clock",
        began_ago: 2 * MINUTE,
        is_done: false,
    },
    Task { agent_type: "reviewer", name: "Review the retry", began_ago: MINUTE, is_done: false },
];
pub const FACTS: [(u32, &str); 2] =
    [(5, "Retry three times at most, with backoff"), (6, "AuthError is public: callers match on it")];

impl Story {
    pub fn script(&self, episode: usize, branch: &str, turns: usize, start: Millis) -> Script {
        let id = Uuid::new_v5(&Uuid::NAMESPACE_OID, format!("{}{episode}", self.project).as_bytes());
        let mut script = Script::new(&id.to_string(), self.project, self.model, start);
        branch.clone_into(&mut script.branch);
        let (tool, ticket) = (prose("Use this tool with care.", 150), prose("Finds tickets by any field.", 120));
        let tools = ["Bash", "Read", "Edit", "Write", "Grep", "Agent"].map(|name| (name, tool.as_str()));
        let server =
            ["mcp__tracker__find", "mcp__tracker__update", "mcp__tracker__comment"].map(|name| (name, ticket.as_str()));
        script.shape(&prose("You are a careful engineer.", 380), &[&tools[..], &server].concat());
        script.title(self.titles[if episode == 0 { 0 } else { 1 + episode / 3 % (self.titles.len() - 1) }]);
        script.claude_md(&format!("{}/CLAUDE.md", self.project), &prose("Run the tests before you commit.", 400));
        for turn in 0..turns {
            script.time += 2 * MINUTE;
            if turn == 20 {
                (script.time, script.cached) = (script.time + 75 * MINUTE, 0);
            }
            self.take_turn(&mut script, turn, 1 + (turn + episode) % 3);
        }
        script
    }

    pub fn take_turn(&self, script: &mut Script, turn: usize, files: usize) {
        let (prompt, reply) = self.turns[turn % self.turns.len()];
        script.prompt(prompt);
        for file in (turn..)
            .step_by(2)
            .take(files)
            .map(|file| format!("{}/{}", self.project, self.files[file % self.files.len()]))
        {
            let lines = 30 + (turn * 37 + file.len() * 11) % 90;
            script.calls(150 + lines as u64 * 3, &[("Read", json!({"file_path": file}), source(turn, lines).into())]);
            if turn % 2 == 1 {
                script.call(
                    "Edit",
                    json!({"file_path": file, "old_string": BEFORE, "new_string": AFTER}),
                    "The file was updated.",
                );
            }
        }
        if turn % 3 == 2 {
            script.call("Bash", json!({"command": self.check}), &log(if turn == 11 { 700 } else { 40 }));
        }
        script.reply(reply);
    }
}

impl Task {
    pub fn script(&self, parent: &Script, now: Millis) -> Script {
        let mut script = Script::new(&parent.session, &parent.project, "claude-haiku-4-5", now - self.began_ago);
        script.sidechain = true;
        script.prompt(self.name);
        for file in API.files {
            script.call("Read", json!({"file_path": file}), &source(self.name.len(), self.name.len() * 4));
        }
        if self.is_done {
            script.reply("Two places, both listed above.");
        }
        script
    }
}

pub fn ask_permission(script: &mut Script) {
    script.prompt("Apply the migration").begin_call("Bash", json!({"command": "sqlx migrate run"}));
}

const BEFORE: &str = "pub fn is_valid(&self) -> bool {\n    let now = SystemTime::now();\n    self.expires_at > now\n}";
const AFTER: &str =
    "pub fn is_valid(&self, clock: &impl Clock) -> bool {\n    let now = clock.now();\n    self.expires_at > now\n}";
const NOUNS: [&str; 7] = ["token", "session", "claims", "pool", "request", "deadline", "account"];
const VERBS: [&str; 5] = ["load", "verify", "refresh", "release", "issue"];

fn prose(sentence: &str, times: usize) -> String {
    format!("{sentence}\n").repeat(times)
}

fn source(seed: usize, lines: usize) -> String {
    let line = |number: usize| {
        let (noun, other, verb) =
            (NOUNS[(seed + number / 6) % 7], NOUNS[(seed + number) % 7], VERBS[(seed + number / 6) % 5]);
        let code = match number % 6 {
            0 => format!("pub fn {verb}_{noun}(state: &State) -> Result<Outcome> {{"),
            1 => format!("    let {noun} = state.{other}s.{verb}(state.clock.now())?;"),
            2 => format!("    ensure!({noun}.is_valid(), AuthError::Expired);"),
            3 => format!("    retry(3, || state.pool.{verb}(&{noun}))"),
            4 => "}".to_owned(),
            _ => String::new(),
        };
        format!("{:>4}\t{code}\n", number + 1)
    };
    (0..lines).map(line).collect()
}

fn log(lines: usize) -> String {
    let line = |number: usize| match number {
        17 => "test login::at_expiry ... FAILED: ECONNRESET, retry 1 of 3\n".to_owned(),
        _ => format!("test {}::can_{}_case_{number} ... ok\n", NOUNS[number % 7], VERBS[number % 5]),
    };
    (0..lines).map(line).collect()
}
