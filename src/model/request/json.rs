//! The public JSON spreads a request's [`State`] over several fields. This converts both ways.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::state::{Decided, Decider, Delivery, Lapse, State};
use crate::model::decision::Decision;
use crate::model::status::Status;

impl Serialize for State {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        StateFields::from(self.clone()).serialize(output)
    }
}

impl<'de> Deserialize<'de> for State {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        StateFields::deserialize(input).map(Self::from)
    }
}

#[derive(Serialize, Deserialize)]
struct StateFields {
    status: Status,
    decision: Option<Decision>,
    decided_by: Option<String>,
    decided_by_person: Option<String>,
    decided_at: Option<Timestamp>,
    deferred: bool,
    delivery: Option<Race>,
    ran: Option<bool>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Race {
    Sent,
    Confirmed,
    Overtaken,
}

impl From<State> for StateFields {
    fn from(state: State) -> Self {
        let delivery = if let State::Decided { delivery, .. } = state { delivery } else { Delivery::Direct };
        let last = state.last_decided().map(|decided| (decided.decision.clone(), decided.by.clone()));
        let (decision, decided_by) = last.unzip();
        Self {
            status: state.status(),
            decision,
            decided_by_person: decided_by.as_ref().and_then(Decider::name).map(str::to_owned),
            decided_by: decided_by.map(|by| by.to_string()),
            decided_at: state.closed_at(),
            deferred: state == State::Deferred || delivery == Delivery::OnResume,
            delivery: match delivery {
                Delivery::Direct | Delivery::OnResume => None,
                Delivery::Sent => Some(Race::Sent),
                Delivery::Confirmed => Some(Race::Confirmed),
                Delivery::Overtaken => Some(Race::Overtaken),
            },
            ran: state.ran(),
        }
    }
}

impl From<StateFields> for State {
    fn from(fields: StateFields) -> Self {
        let StateFields {
            status,
            decision,
            decided_by,
            decided_by_person,
            decided_at,
            deferred,
            delivery,
            ran,
        } = fields;
        let decided_by = decided_by.map(|by| Decider::named(by, decided_by_person));
        let at = decided_at.unwrap_or_default();
        let delivery = match delivery {
            None if deferred => Delivery::OnResume,
            None => Delivery::Direct,
            Some(Race::Sent) => Delivery::Sent,
            Some(Race::Confirmed) => Delivery::Confirmed,
            Some(Race::Overtaken) => Delivery::Overtaken,
        };
        match (status, decision.zip(decided_by).map(|(decision, by)| Decided { decision, by, at })) {
            (Status::Pending, _) if deferred => Self::Deferred,
            (Status::Pending, _) => Self::Waiting,
            (Status::Expired, _) => Self::Lapsed { why: Lapse::Expired, at, ran },
            (Status::Withdrawn, _) | (_, None) => Self::Lapsed { why: Lapse::Withdrawn, at, ran },
            (Status::Superseded, Some(approval)) => Self::Superseded(approval),
            (_, Some(decided)) => Self::Decided { decided, delivery, ran },
        }
    }
}
