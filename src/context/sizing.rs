//! Gives items their sizes. The growth between two requests is exact; estimates only split it.

use super::estimate::{Estimator, Guess, Tokenizer};
use super::path::Slot;
use super::{Conversation, MarkKind, Tokens, share};
use crate::model::{Block, Kind, Usage};
use crate::transcript::Response;

/// The likely sizes of the slots that no request has carried yet.
pub(super) struct Forecast {
    pub sizes: Vec<Tokens>,
    /// The places in `sizes` that are only guessed, and the guesses.
    open: Vec<usize>,
    guesses: Vec<Guess>,
    /// All the others are the last response, whose total is exact.
    rest_is_exact: bool,
}

impl Forecast {
    fn total(&self) -> u64 {
        self.sizes.iter().map(|tokens| tokens.count()).sum()
    }

    fn guessed(&self) -> u64 {
        self.open.iter().map(|index| self.sizes[*index].count()).sum()
    }

    fn fill(&mut self, shares: impl IntoIterator<Item = u64>, exact: bool) {
        let size = if exact && self.open.len() == 1 { Tokens::Measured } else { Tokens::Estimated };
        self.open.iter().zip(shares).for_each(|(index, share)| self.sizes[*index] = size(share));
    }
}

impl Conversation {
    pub(super) fn forecast(&self, fresh: &[Slot]) -> Forecast {
        let last = self.requests.last().map(|request| request.response.charge);
        let last = last.filter(|charge| charge.output_final && charge.usage.output > 0);
        let counted = last.map(|_| self.requests.len() - 1);
        let mut sizes = vec![Tokens::Estimated(0); fresh.len()];
        let (mut open, mut guesses, mut output, mut output_guesses) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut rest_is_exact = true;
        for (index, slot) in fresh.iter().enumerate() {
            let item = &self.items[slot.item];
            if let Some(known) = item.known_size.or(item.first_size) {
                (sizes[index], rest_is_exact) = (known, false);
            } else if counted.is_some() && item.produced_by == counted {
                output.push(index);
                output_guesses.push(self.estimator.guess(&item.block));
            } else if !slot.cleared {
                let guess = self.estimator.guess(&item.block);
                sizes[index] = Tokens::Estimated(self.estimator.tokens(&guess));
                open.push(index);
                guesses.push(guess);
            }
        }
        let shares = share::by_guess(last.map_or(0, |charge| charge.usage.output), &output_guesses, &self.estimator);
        for (index, share) in output.iter().zip(shares) {
            sizes[*index] = if output.len() == 1 { Tokens::Measured(share) } else { Tokens::Estimated(share) };
        }
        for (size, _) in sizes.iter_mut().zip(fresh).filter(|(_, slot)| slot.cleared) {
            (*size, rest_is_exact) = (Tokens::Estimated(0), false);
        }
        Forecast { sizes, open, guesses, rest_is_exact }
    }

    /// Makes the present path add up to the context of `response`. Returns false, having only estimated, if the
    /// response does not give that.
    pub(super) fn size_request(&mut self, response: &Response) -> bool {
        let usage = &response.charge.usage;
        let retokenized = self.follow_model(&response.model);
        self.drop_old_thinking(&response.model);
        if !self.is_covered_by(usage) {
            self.builder.unrewritten = None;
            self.apply_shape();
            self.size_by_forecast();
            return false;
        }
        self.record_saving(usage.context());
        self.apply_shape();
        if self.lacks_overhead() {
            self.size_with_overhead(usage.context());
        } else if retokenized {
            self.size_by_forecast();
            self.rescale(usage.context());
        } else {
            self.size_step(usage, Tokenizer::of(&response.model));
        }
        true
    }

    fn is_covered_by(&self, usage: &Usage) -> bool {
        // The first test spares nearly every request the estimate.
        usage.covers(u64::MAX) || {
            let sized = self.paths.totals(self.paths.fresh(self.tip).0).total();
            usage.covers(sized.max(self.next_tokens() / 2))
        }
    }

    /// Gives the fresh slots their likely sizes.
    pub(super) fn size_by_forecast(&mut self) {
        let (_, fresh) = self.paths.fresh(self.tip);
        self.settle(&fresh, &self.forecast(&fresh).sizes);
    }

    /// Shares the growth since the last request among the fresh slots.
    pub(super) fn size_step(&mut self, usage: &Usage, named: Tokenizer) {
        /// A step below a third of its estimate, less this, means that something else has left.
        const SLACK: u64 = 20;
        let (base, fresh) = self.paths.fresh(self.tip);
        let mut forecast = self.forecast(&fresh);
        let (context, before) = (usage.context(), self.paths.totals(base).total());
        let only_grew = self.requests.last().is_some_and(|last| last.tip == base && last.is_measured);
        // What was read from the cache has not changed.
        let unchanged = only_grew && context >= before && usage.read + SLACK >= before;
        let guessed = forecast.guessed();
        let step = (context + guessed).checked_sub(before + forecast.total());
        match step.filter(|step| unchanged || (step + SLACK) * 3 >= guessed) {
            Some(step) => {
                if forecast.rest_is_exact && (only_grew || before == 0) {
                    self.estimator.calibrate(&forecast.guesses, step);
                }
                if step as f64 <= self.estimator.ceiling(&forecast.guesses) {
                    let shares = share::by_guess(step, &forecast.guesses, &self.estimator);
                    forecast.fill(shares, only_grew && forecast.rest_is_exact);
                }
            }
            None if unchanged => {
                let weights: Vec<f64> = forecast.sizes.iter().map(|tokens| tokens.count() as f64).collect();
                forecast.sizes =
                    share::by_weight(context - before, &weights).into_iter().map(Tokens::Estimated).collect();
            }
            None => {}
        }
        self.settle(&fresh, &forecast.sizes);
        let sized = self.paths.totals(self.tip).total();
        if sized > context {
            self.explain_drop(context, named);
        } else if sized < context {
            let slot = self.rowless_slot(Block::new(Kind::Unattributed, "not in the transcript", ""));
            self.tip = self.paths.push(self.tip, slot);
            self.settle(&[slot], &[Tokens::Estimated(context - sized)]);
        }
    }

    pub(super) fn settle(&mut self, fresh: &[Slot], sizes: &[Tokens]) {
        self.paths.size_fresh(self.tip, sizes);
        for (slot, tokens) in fresh.iter().zip(sizes) {
            self.items[slot.item].first_size.get_or_insert(*tokens);
        }
    }

    /// Returns whether the tokenizer changed, which changes the size of everything.
    fn follow_model(&mut self, model: &str) -> bool {
        let previous = self.requests.last().map(|request| request.response.model.as_str());
        if previous == Some(model) {
            return false;
        }
        let (before, now) = (previous.map(Tokenizer::of), Tokenizer::of(model));
        if before.is_some() {
            self.mark(MarkKind::ModelSwitch);
        }
        if before != Some(now) {
            self.estimator = Estimator::new(now);
        }
        before.is_some_and(|before| before != now)
    }
}
