//! The binary's end of the pipe to the plugin: one JSON call in, one JSON reply out.

mod protocol;
mod upkeep;
mod wake;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use self::protocol::{Call, Command, Envelope, PROTOCOL};
pub use self::wake::wake;
use super::hooks;
use super::tools::{self, Caller};
use crate::actions::handoff::{self, Cleared, Heir};
use crate::actions::live::{self, Client, Ticket};
use crate::actions::{Action, eviction, savers};
use crate::app::{App, Paths, Setup};
use crate::claude::install;
use crate::claude::mailbox::Mailbox;
use crate::model::ContextId;
use crate::session::Session;
use crate::transcript::{Checkout, is_safe_id};
use crate::{memory, session};

/// Never fails: the plugin is told the cause instead.
pub fn serve(paths: Paths, input: &[u8]) -> Value {
    let started = std::time::Instant::now();
    let input: Value = serde_json::from_slice(input).unwrap_or_default();
    let (protocol, call) = (input["protocol"].clone(), input["call"].as_str().map(str::to_owned));
    let result = read(&paths, input).and_then(|envelope| reply(paths, envelope));
    tracing::debug!(call, failed = result.is_err(), micros = started.elapsed().as_micros() as u64, "the plugin called");
    match result {
        Ok(reply) => json!({"protocol": protocol, "reply": reply}),
        Err(error) => json!({"protocol": PROTOCOL, "error": format!("{error:#}")}),
    }
}

fn read(paths: &Paths, input: Value) -> Result<Envelope> {
    ensure!(input.is_object(), "the plugin's call is not JSON");
    // A model must be able to recall what has left its context, whatever has been upgraded meanwhile.
    let is_about_memory = input["call"] == "tool" || input["call"] == "handoff";
    if input["protocol"] != PROTOCOL && !is_about_memory {
        install::upgrade(paths)?;
        bail!("this Claude Code has the plugin of another throughline-top version; restart it to get the new one");
    }
    let envelope: Envelope = serde_json::from_value(input).context("cannot read the plugin's call")?;
    let client = envelope.presence.as_ref().map(|presence| &presence.client);
    let ids = [Some(&envelope.session), envelope.agent.as_ref(), client];
    ensure!(ids.into_iter().flatten().all(|id| is_safe_id(id)), "the plugin named no valid session");
    Ok(envelope)
}

fn reply(paths: Paths, Envelope { session, cwd, presence, agent, call }: Envelope) -> Result<Value> {
    let mailbox = Mailbox::in_data_dir(&paths.data_dir);
    let open = || App::open(Setup::load(paths.clone())?);
    match call {
        // Starting needs neither the config nor the store, so a fault in those gets its own message.
        Call::Start => {
            mailbox.create()?;
            mailbox.sweep();
            if install::upgrade(&paths).is_err() {
                tracing::warn!("cannot bring the plugin's files up to date");
            }
            Ok(json!({"tools": tools::definitions(), "markers": memory::MARKER_PREFIXES}))
        }
        Call::Tool { name, input } => {
            let app = App::open_to_read(Setup::load(paths.clone())?)?;
            let project = session::find_exact(&app, &session)?.and_then(|indexed| indexed.digest.project);
            let caller =
                Caller { session: Some(&session), project: &project.unwrap_or_else(|| Checkout::of(&cwd).project) };
            Ok(json!(tools::call(&app, caller, &name, &input)?))
        }
        Call::Vet { name, input } => {
            let app = open()?;
            let is_stored = |id| app.store.item(id, None).is_ok_and(|item| item.is_some());
            Ok(json!(memory::copied_marker(&name, &input.to_string(), is_stored)))
        }
        Call::Handoff { cleared, last_row } => {
            let cleared = cleared.as_deref().filter(|cleared| is_safe_id(cleared));
            let cleared = cleared.map(|session| Cleared { session, last_row: last_row.as_deref() });
            let project = &Checkout::of(&cwd).project;
            let heir = Heir { session: &session, project, cleared, interactive: hooks::has_a_user(), limit: None };
            Ok(json!(handoff::claim(&open()?, heir)?))
        }
        call => {
            let presence = presence.context("the plugin did not say which client it is in")?;
            presence.publish(&mailbox)?;
            // The plugin's command line names its own config folder alone.
            let root = paths.claude_dirs.first().context("there is no Claude Code folder")?;
            about_context(&Client { app: &open()?, presence: &presence, root }, &ContextId { session, agent }, call)
        }
    }
}

fn about_context(client: &Client, context: &ContextId, call: Call) -> Result<Value> {
    Ok(match call {
        Call::Greet { has_tool_search } => {
            let (app, session) = (client.app, &context.session);
            let kept = if has_tool_search { savers::tools::kept(app, session)? } else { None };
            let lifetime = savers::cache::lifetime(app, session)?.map(|lifetime| lifetime.to_string());
            json!({"session": live::greet(client)?, "keptTools": kept, "lifetime": lifetime})
        }
        Call::Learn => json!(savers::learn_if_stale(client.app)?),
        Call::Renewed { usage, time } => json!(upkeep::renewed(client.app, context, usage, time)?),
        Call::Check { figures } => json!(upkeep::check(client, context, figures)?),
        Call::Job { finished } => json!(upkeep::next_job(client.app, &context.session, finished)?),
        Call::Command { name } => json!(command(client, context, name)?),
        Call::Agenda { running } => json!(live::agenda(client, &running)?),
        Call::Rewrite { via, rows } => json!(live::rewrite(client, context, via, rows.as_deref())?),
        Call::Compaction { trigger, rows } => {
            json!(live::answer_compaction(client, context, trigger == "precompute", &rows)?)
        }
        Call::Settle { ticket, failure, is_overtaken } => {
            json!(live::settle(client, Ticket::open(&ticket)?, failure, is_overtaken)?)
        }
        Call::GiveUp { via, since } => json!(live::give_up(client, context, via, since)?),
        Call::Start | Call::Tool { .. } | Call::Vet { .. } | Call::Handoff { .. } => {
            bail!("this call is about no context")
        }
    })
}

/// Returns what the command prints, where no line of ours is about to follow.
fn command(client: &Client, context: &ContextId, name: Command) -> Result<Option<&'static str>> {
    let action = match name {
        Command::Evict => eviction::next(client.app, &Session::open(client.app, &context.session)?)?,
        Command::Slim => Action::Compact(client.app.config.memory.strategy),
        Command::Unevict if live::cancel(client.app, context)? => {
            return Ok(Some("The change that was waiting has been cancelled."));
        }
        Command::Unevict => Action::Undo,
    };
    live::post(client.app, &client.presence.client, context.clone(), action, false)?;
    Ok((!client.presence.is_interactive).then_some("It is applied before the next request that this process makes."))
}
