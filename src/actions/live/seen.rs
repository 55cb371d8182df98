//! A context as its transcript has it, and whether the client holds the same.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};

use crate::app::App;
use crate::claude::TRANSCRIPT_LAG;
use crate::claude::held::{Held, rewound_to};
use crate::claude::outline::Outline;
use crate::model::ContextId;
use crate::session::{self, Session};
use crate::store::IndexedFile;

const POLL: Duration = Duration::from_millis(10);

pub struct Seen {
    pub session: Session,
    /// Or how the two differ.
    pub held: Result<Held>,
}

impl Seen {
    /// Waits for the transcript to have all that the client has shown.
    pub fn catch_up(app: &App, context: &ContextId, outlines: Option<&[Outline]>) -> Result<Self> {
        let current = || find(app, context)?.context("this session has no transcript yet");
        let started = Instant::now();
        let mut session = Session::load(app, &current()?)?;
        let Some(outlines) = outlines else {
            return Ok(Self { session, held: Err(anyhow!("it did not show its conversation")) });
        };
        loop {
            let rewound = rewound_to(&session.conversation, outlines);
            if let Some(row) = &rewound {
                session.conversation.rewind_to(row);
            }
            let held = Held::check(&session.conversation, outlines);
            let held = held.and_then(|held| {
                ensure!(!held.lags(&session.conversation, outlines), "its newest reply has not been written down");
                Ok(held)
            });
            if rewound.is_some() || held.is_ok() || started.elapsed() > 2 * TRANSCRIPT_LAG {
                return Ok(Self { session, held });
            }
            sleep(POLL);
            session.update(app, &current()?)?;
        }
    }
}

/// A context's transcript, read up to date. None before its first row.
pub fn find(app: &App, context: &ContextId) -> Result<Option<IndexedFile>> {
    let Some(main) = session::find_exact(app, &context.session)? else { return Ok(None) };
    if context.is_main() {
        return Ok(Some(main));
    }
    Ok(session::subagents(app, &main)?.into_iter().rfind(|agent| agent.file.agent == context.agent))
}
