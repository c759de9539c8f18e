//! Reads the daemon's server-sent events.

use std::io::{self, BufRead, BufReader};
use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use ureq::http::Method;

use super::Client;
use super::failure::Failure;
use crate::model::{Agent, Event, LossNotice};

pub struct Events<R, T>(R, PhantomData<T>);

impl Client {
    /// An event for each pending request, then each as it happens. Whoever holds the stream counts
    /// as a viewer.
    pub fn events(&self) -> Result<Events<impl BufRead + use<>, Event>, Failure> {
        self.stream("/v1/events")
    }

    /// The notices of lost work that stand: now, and again after each change.
    pub fn losses(&self) -> Result<Events<impl BufRead + use<>, Vec<LossNotice>>, Failure> {
        self.stream("/internal/losses")
    }

    /// The agents: now, and again after each change.
    pub fn follow_agents(&self) -> Result<Events<impl BufRead + use<>, Vec<Agent>>, Failure> {
        self.stream("/internal/agents")
    }

    fn stream<T>(&self, path: &str) -> Result<Events<impl BufRead + use<T>, T>, Failure> {
        // The stream can have no timeout, so a frozen daemon has to be found out beforehand.
        self.status()?;
        Ok(Events(BufReader::new(self.send(Method::GET, path, Vec::new(), None)?), PhantomData))
    }
}

impl<R: BufRead, T: DeserializeOwned> Events<R, T> {
    /// Waits for the next message. `None` is the daemon saying only that it is still there.
    pub fn receive(&mut self) -> Result<Option<T>, Failure> {
        let mut data = String::new();
        loop {
            let mut line = String::new();
            self.0.read_line(&mut line).map_err(Failure::Lost)?;
            let line = line.strip_suffix('\n').ok_or(Failure::Lost(io::ErrorKind::UnexpectedEof.into()))?;
            match line.strip_prefix("data:") {
                Some(more) => data.push_str(more),
                None if line.trim_end().is_empty() => break,
                None => {}
            }
        }
        let event = (!data.is_empty()).then(|| serde_json::from_str(&data));
        event.transpose().map_err(|error| Failure::Nonsense(error.to_string()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{EventKind, Request};

    #[test]
    fn a_message_that_is_cut_off_is_a_lost_connection() {
        let event = Event { seq: 7, kind: EventKind::Created, request: Request::default() };
        let event = serde_json::to_string(&event).unwrap();
        let stream = format!(": open\n\nid: 7\ndata: {event}\n\nid: 8\ndata: {event}\n");
        let mut events = Events(stream.as_bytes(), PhantomData::<Event>);
        assert!(events.receive().unwrap().is_none());
        assert_eq!(events.receive().unwrap().unwrap().seq, 7);
        assert!(matches!(events.receive(), Err(Failure::Lost(_))));
    }
}
