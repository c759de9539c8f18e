//! Decides which request to send next, so that a burst of requests does not become a burst of alerts.
//!
//! The first few go out as usual. One summary stands for the rest, which follow silently as the person
//! answers. This module does no I/O, and is given the time.

use std::time::Duration;

use jiff::Timestamp;

use super::worker::Next;
use crate::model::Request;
use crate::state::channels::Outbox;

/// After this many unanswered messages within `BURST`, further requests are only summarised.
const MOST_UNANSWERED: usize = 3;
const BURST: Duration = Duration::from_mins(1);
/// How long the summary waits for the rest of a burst.
const SUMMARY_DELAY: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub enum Action<'a> {
    Send(&'a Request),
    /// These will be sent later, silently. With `with_summary`, one message lists them now.
    Collapse {
        requests: Vec<&'a Request>,
        with_summary: bool,
    },
    Wait(Next),
}

/// `pending` is oldest first, and `due` says when a request may go out.
pub fn next<'a>(
    pending: &'a [Request],
    outbox: &Outbox,
    due: impl Fn(&Request) -> Timestamp,
    now: Timestamp,
) -> Action<'a> {
    let post = |request: &Request| outbox.posts.get(&request.id);
    let sent = |request: &Request| post(request).and_then(|post| post.sent);
    let (ready, early): (Vec<&Request>, Vec<&Request>) =
        pending.iter().filter(|request| sent(request).is_none()).partition(|request| due(request) <= now);
    let mut wake_times: Vec<Timestamp> = early.into_iter().map(&due).collect();

    if let Some(oldest) = ready.first() {
        let room_at: Vec<Timestamp> =
            pending.iter().filter_map(sent).map(|at| at + BURST).filter(|end| *end > now).collect();
        if room_at.len() < MOST_UNANSWERED {
            return Action::Send(oldest);
        }
        wake_times.extend(room_at);
        let not_collapsed = |request: &&Request| !post(request).is_some_and(|post| post.collapsed);
        let requests: Vec<&Request> = ready.into_iter().filter(not_collapsed).collect();
        match requests.iter().map(|request| due(request) + SUMMARY_DELAY).min() {
            Some(gathered) if gathered <= now => {
                return Action::Collapse {
                    requests,
                    with_summary: outbox.last_summary.is_none_or(|at| at + BURST <= now),
                };
            }
            gathered => wake_times.extend(gathered),
        }
    }
    Action::Wait(Next::at(wake_times.into_iter().min(), now))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Requests made at second 0, and what is done about them.
    struct Run {
        pending: Vec<Request>,
        outbox: Outbox,
        delay: Duration,
    }

    impl Run {
        fn new(ids: &str, delay: u64) -> Self {
            let outbox = json!({"version": 1, "setup": "", "key": "", "seq": 0, "posts": {}});
            let (outbox, delay) = (serde_json::from_value(outbox).unwrap(), Duration::from_secs(delay));
            let mut run = Self { pending: Vec::new(), outbox, delay };
            run.park(ids);
            run
        }

        fn park(&mut self, ids: &str) {
            self.pending.extend(ids.chars().map(|id| Request { id: id.into(), ..Request::default() }));
        }

        fn at(&mut self, second: i64) -> String {
            let (now, mut done) = (Timestamp::from_second(second).unwrap(), String::new());
            loop {
                match next(&self.pending, &self.outbox, |request| request.asked.created_at + self.delay, now)
                {
                    Action::Send(request) => {
                        self.outbox.post(&request.id).sent = Some(now);
                        done += &format!("{}, ", request.id);
                    }
                    Action::Collapse { requests, with_summary } => {
                        requests.iter().for_each(|request| self.outbox.post(&request.id).collapsed = true);
                        self.outbox.last_summary = with_summary.then_some(now).or(self.outbox.last_summary);
                        done += &format!(
                            "{} {}, ",
                            requests.len(),
                            if with_summary { "aloud" } else { "silently" }
                        );
                    }
                    Action::Wait(next) => return format!("{done}{next:?}"),
                }
            }
        }
    }

    #[test]
    fn a_request_goes_out_once_when_due_and_then_no_timer_runs() {
        let mut run = Run::new("a", 20);
        assert_eq!(run.at(5), "After(15s)");
        assert_eq!(run.at(20), "a, Never");
        assert_eq!(run.at(500), "Never");
    }

    #[test]
    fn a_burst_is_summarised_once_and_follows_as_room_is_made() {
        let mut run = Run::new("abcdefg", 0);
        assert_eq!(run.at(0), "a, b, c, After(2s)");
        assert_eq!(run.at(2), "4 aloud, After(58s)");
        run.park("h");
        assert_eq!(run.at(5), "1 silently, After(55s)");
        run.pending.remove(0);
        assert_eq!(run.at(10), "d, After(50s)");
        assert_eq!(run.at(60), "e, f, After(10s)");
    }
}
