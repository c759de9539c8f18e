//! When to tell a person of which request. It does no I/O, and is handed the time.

use std::time::Duration;

use jiff::Timestamp;

use super::station::Next;
use crate::model::Request;
use crate::state::channels::Outbox;

/// This many unanswered messages within `BURST` are all that a person gets, bar one that sums up the rest.
const AT_ONCE: usize = 3;
const BURST: Duration = Duration::from_mins(1);
/// How long the summary waits for the rest of a burst.
const GATHER: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub enum Move<'a> {
    Send(&'a Request),
    /// These follow in silence as room is made. With `aloud`, one message says so.
    Collapse {
        requests: Vec<&'a Request>,
        aloud: bool,
    },
    Wait(Next),
}

/// `pending` is oldest first, and `due` says when a request may go out.
pub fn next<'a>(
    pending: &'a [Request],
    outbox: &Outbox,
    due: impl Fn(&Request) -> Timestamp,
    now: Timestamp,
) -> Move<'a> {
    let post = |request: &Request| outbox.posts.get(&request.id);
    let sent = |request: &Request| post(request).and_then(|post| post.sent);
    let (ready, early): (Vec<&Request>, Vec<&Request>) =
        pending.iter().filter(|request| sent(request).is_none()).partition(|request| due(request) <= now);
    let mut alarms: Vec<Timestamp> = early.into_iter().map(&due).collect();

    if let Some(oldest) = ready.first() {
        let room_at: Vec<Timestamp> =
            pending.iter().filter_map(sent).map(|at| at + BURST).filter(|end| *end > now).collect();
        if room_at.len() < AT_ONCE {
            return Move::Send(oldest);
        }
        alarms.extend(room_at);
        let untold = |request: &&Request| !post(request).is_some_and(|post| post.collapsed);
        let requests: Vec<&Request> = ready.into_iter().filter(untold).collect();
        match requests.iter().map(|request| due(request) + GATHER).min() {
            Some(gathered) if gathered <= now => {
                return Move::Collapse {
                    requests,
                    aloud: outbox.summed_up.is_none_or(|at| at + BURST <= now),
                };
            }
            gathered => alarms.extend(gathered),
        }
    }
    let alarm = alarms.into_iter().min();
    Move::Wait(alarm.map_or(Next::Never, |alarm| Next::After(alarm.duration_since(now).unsigned_abs())))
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
                match next(&self.pending, &self.outbox, |request| request.created_at + self.delay, now) {
                    Move::Send(request) => {
                        self.outbox.post(&request.id).sent = Some(now);
                        done += &format!("{}, ", request.id);
                    }
                    Move::Collapse { requests, aloud } => {
                        requests.iter().for_each(|request| self.outbox.post(&request.id).collapsed = true);
                        self.outbox.summed_up = aloud.then_some(now).or(self.outbox.summed_up);
                        done += &format!("{} {}, ", requests.len(), if aloud { "aloud" } else { "silently" });
                    }
                    Move::Wait(next) => return format!("{done}{next:?}"),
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
    fn a_burst_is_summed_up_once_and_follows_as_room_is_made() {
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
