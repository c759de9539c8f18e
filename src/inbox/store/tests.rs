//! One suite for both databases.

#[allow(dead_code, reason = "the integration tests use the rest")]
#[path = "../../../tests/integration/common/postgres.rs"]
mod server;

use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use super::*;
use crate::model::link::{Command, CommandResult, Order};
use crate::model::{
    Agent, Asked, Decision, Draft, EventKind, Grant, LossNotice, Request, Status, Terms, Trigger,
};

/// Each test gets a way to open the same new database, as often as it likes.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        mod on_sqlite {$(
            #[test]
            fn $test() {
                let folder = tempfile::tempdir().unwrap();
                super::$test(&|| super::Store::sqlite(&folder.path().join("hub.db")).unwrap());
            }
        )*}
        mod on_postgres {$(
            #[test]
            #[ignore = "needs PostgreSQL; tests/run runs it"]
            fn $test() {
                let server = super::server::Postgres::start();
                let url = server.url();
                super::$test(&|| super::Store::postgres(&url).unwrap());
            }
        )*}
    };
}

on_both!(
    a_request_changes_only_from_the_status_that_was_read,
    each_person_sees_their_own_and_what_names_them,
    a_change_wakes_only_those_who_can_see_it,
    a_machine_can_neither_replace_anothers_request_nor_go_back_in_time,
    a_lease_that_runs_out_withdraws_the_requests_until_the_machine_is_back,
    a_command_reaches_its_own_link_and_is_answered_once,
    a_removal_leaves_nothing_for_the_next_holder_of_the_name,
    processes_that_write_at_once_lose_no_event_and_hear_of_each_other,
    a_revoked_grant_stays_revoked_in_whatever_order_changes_come,
    grants_and_revocations_are_bounded_for_each_person,
);

type Open<'a> = &'a (dyn Fn() -> Store + Sync);

fn request(id: &str) -> Request {
    Request {
        id: id.into(),
        asked: Asked { title: "Größe \0 ?1 $2 '".into(), ..Asked::default() },
        ..Request::default()
    }
}

fn approved(id: &str) -> Request {
    let mut request = request(id);
    request.apply(Trigger::Decide(Decision::approve_once(None), "web".to_owned().into()), Timestamp::now());
    request
}

fn in_a_minute() -> Timestamp {
    Timestamp::now() + Duration::from_mins(1)
}

/// A person with one machine, which is connected.
fn link_of(store: &Store, person: &str) -> Link {
    store.add_person(person, false).unwrap();
    let machine = Machine { name: format!("{person}-box"), owner: Some(person.into()), ..Machine::default() };
    let token = store.add_machine(&machine).unwrap();
    assert_eq!(store.machine_with(&token).unwrap().as_ref(), Some(&machine));
    let link = Link { id: format!("link of {person}"), machine, version: "1".into() };
    store.renew(&link, in_a_minute()).unwrap().unwrap();
    link
}

fn events(store: &Store, viewer: Viewer) -> Vec<(String, EventKind)> {
    let (mut all, mut seq) = (Vec::new(), 0);
    while let (Some(event), next) = store.event_after(viewer, seq).unwrap() {
        all.push((event.request.id, event.kind));
        seq = next;
    }
    all
}

fn a_request_changes_only_from_the_status_that_was_read(open: Open) {
    let store = open();
    for id in ["abc", "abd"] {
        store.insert(&Draft { request: request(id), terms: Terms::default() }, None).unwrap();
    }
    store.update(&approved("abc"), Status::Pending).unwrap();
    assert!(store.update(&approved("abc"), Status::Pending).is_err());

    let store = open();
    assert_eq!(store.own("abc").unwrap().unwrap().request.asked.title, request("").asked.title);
    assert_eq!(store.ids_starting(None, "ab").unwrap(), ["abd"]);
    assert_eq!(store.ids_starting(None, "abc").unwrap(), ["abc"]);
    assert!(store.ids_starting(None, "a\0").unwrap().is_empty());
    assert_eq!(store.latest(None, Some(Status::Approved), 5).unwrap().len(), 1);
    let kinds: Vec<_> = events(&store, None).into_iter().map(|(_, kind)| kind).collect();
    assert_eq!(kinds, [EventKind::Created, EventKind::Created, EventKind::Closed]);

    // Both were made in 1970.
    store.prune().unwrap();
    assert_eq!(store.latest(None, None, 5).unwrap().len(), 1);
}

fn each_person_sees_their_own_and_what_names_them(open: Open) {
    let store = open();
    let (ann, bob) = (link_of(&store, "ann"), link_of(&store, "bob"));
    let mut for_bob = request("a2");
    for_bob.asked.approvers = vec!["bob".into(), "nobody".into()];
    store.publish(&ann, 1, &[request("a1"), for_bob], &[]).unwrap();
    let before_b1 = store.changes.latest_event();
    store.publish(&bob, 1, &[request("b1")], &[]).unwrap();
    // A reader that goes on from there would otherwise get b1 twice.
    assert_eq!(store.pending_ids(None, before_b1).unwrap(), ["a1", "a2"]);
    store.report_agents(&ann.id, &[Agent::default()]).unwrap();
    store.report_losses(&ann.id, &[LossNotice::default()]).unwrap();

    for (viewer, ids) in [
        (Some("ann"), &["a1", "a2"][..]),
        (Some("bob"), &["a2", "b1"]),
        (Some("nobody"), &[]),
        (None, &["a1", "a2", "b1"]),
    ] {
        assert_eq!(store.pending_ids(viewer, i64::MAX).unwrap(), ids);
        assert_eq!(events(&store, viewer).into_iter().map(|(id, _)| id).collect::<Vec<_>>(), ids);
        assert_eq!(
            [store.pending(viewer).unwrap().len(), store.latest(viewer, None, 9).unwrap().len()],
            [ids.len(); 2]
        );
        assert_eq!(store.request(viewer, "a1").unwrap().is_some(), ids.contains(&"a1"));
        assert_eq!(store.ids_starting(viewer, "a1").unwrap().len(), usize::from(ids.contains(&"a1")));
        let reports = [store.agents(viewer).unwrap().len(), store.losses(viewer).unwrap().len()];
        assert_eq!(reports, [usize::from(ids.contains(&"a1")); 2]);
    }
    assert!(store.own("a1").unwrap().is_none() && store.own_pending().unwrap().is_empty());
}

fn a_change_wakes_only_those_who_can_see_it(open: Open) {
    let store = open();
    let [ann, ..] = ["ann", "bob", "cat"].map(|person| link_of(&store, person));
    let listen = |viewer| {
        let Changes { events, agents, losses, settings, .. } = &*store.changes.of(viewer);
        (events.subscribe(), [agents, losses, settings].map(|changes| changes.subscribe()))
    };
    let listeners = [None, Some("ann"), Some("bob"), Some("cat")].map(listen);
    let mut for_bob = request("a1");
    for_bob.asked.approvers = vec!["bob".into()];
    store.publish(&ann, 1, &[for_bob], &[]).unwrap();
    store.report_agents(&ann.id, &[Agent::default()]).unwrap();
    store.report_losses(&ann.id, &[LossNotice::default()]).unwrap();
    link_of(&store, "dan");

    let woken =
        listeners.map(|(events, others)| (*events.borrow(), others.map(|it| it.has_changed().unwrap())));
    assert_eq!(woken, [(1, [true, true, false]), (1, [true, true, false]), (1, [false; 3]), (0, [false; 3])]);
}

fn a_machine_can_neither_replace_anothers_request_nor_go_back_in_time(open: Open) {
    let store = open();
    let (ann, bob) = (link_of(&store, "ann"), link_of(&store, "bob"));
    store.insert(&Draft { request: request("own"), terms: Terms::default() }, None).unwrap();
    store.publish(&ann, 1, &[request("a1")], &[]).unwrap();
    let forged =
        store.publish(&bob, 9, &[approved("a1"), approved("own")], &["a1".into(), "own".into()]).unwrap();
    assert_eq!((forged.refused.len(), store.pending(None).unwrap().len()), (2, 2));

    let decided = [approved("a1")];
    assert_eq!(store.publish(&ann, 2, &decided, &[]).unwrap().closed.len(), 1);
    assert_eq!(store.publish(&ann, 2, &decided, &[]).unwrap().closed.len(), 0);
    store.publish(&ann, 1, &[request("a1")], &[]).unwrap();
    assert_eq!(
        events(&store, Some("ann")),
        [("a1".into(), EventKind::Created), ("a1".into(), EventKind::Closed)]
    );
}

fn a_lease_that_runs_out_withdraws_the_requests_until_the_machine_is_back(open: Open) {
    let store = open();
    let (ann, until) = (link_of(&store, "ann"), in_a_minute());
    let epoch = store.renew(&ann, until).unwrap();
    store.publish(&ann, 1, &[request("a1")], &[]).unwrap();
    let expire = |now, seen_since| store.expire_leases(now, seen_since).unwrap().0.len();
    let (soon, ever) = (Timestamp::now() + Duration::from_secs(20), Timestamp::UNIX_EPOCH);

    // An older poll has no say over a lease that was renewed since.
    store.shorten(&ann.id, until - Duration::from_secs(1), Timestamp::now()).unwrap();
    assert_eq!(expire(soon, ever), 0);
    store.shorten(&ann.id, until, Timestamp::now()).unwrap();
    assert_eq!([expire(soon, soon), expire(soon, ever), expire(soon, ever)], [0, 1, 0]);
    assert_eq!(store.request(None, "a1").unwrap().unwrap().request.state.status(), Status::Withdrawn);
    assert!(store.reach(&ann.id).unwrap().unwrap().1.is_some() && !store.machines().unwrap()[0].connected);
    assert!(store.publish(&ann, 1, &[request("a1")], &[]).is_err());

    assert_ne!(store.renew(&ann, until).unwrap(), epoch);
    store.publish(&ann, 1, &[request("a1")], &[]).unwrap();
    assert_eq!(store.pending_ids(Some("ann"), i64::MAX).unwrap(), ["a1"]);
    assert!(store.machines().unwrap()[0].connected);
}

fn a_command_reaches_its_own_link_and_is_answered_once(open: Open) {
    let store = open();
    let (ann, bob) = (link_of(&store, "ann"), link_of(&store, "bob"));
    let order = |id: &str| Order {
        id: id.into(),
        by: "web".into(),
        person: None,
        command: Command::Stop { session: "s".into() },
    };
    store.add_command(&ann.id, &order("late"), Timestamp::now()).unwrap();
    store.add_command(&ann.id, &order("c1"), in_a_minute()).unwrap();
    assert_eq!(
        [store.commands(&ann.id).unwrap(), store.commands(&bob.id).unwrap()],
        [vec![json!(order("c1"))], vec![]]
    );

    let result = |status| CommandResult { id: "c1".into(), status, body: json!(null) };
    store.add_result(&bob.id, &result(200)).unwrap();
    assert_eq!(store.result("c1").unwrap(), None);
    store.add_result(&ann.id, &result(409)).unwrap();
    store.add_result(&ann.id, &result(200)).unwrap();
    assert_eq!((store.result("c1").unwrap(), store.commands(&ann.id).unwrap()), (Some(result(409)), vec![]));
}

fn a_removal_leaves_nothing_for_the_next_holder_of_the_name(open: Open) {
    let store = open();
    let ann = link_of(&store, "ann");
    let (old, new) = (store.add_person("ann", true).unwrap(), store.add_person("ann", true).unwrap());
    let who = |credential| store.person_with(&credential).unwrap();
    assert_eq!([who(Credential::Token(old)), who(Credential::Cookie(new.clone()))], [None, None]);
    assert_eq!(who(Credential::Cookie(crate::state::inbox::cookie_for(&new))).as_deref(), Some("ann"));
    assert!(store.add_person("ann", false).is_err() && store.add_machine(&ann.machine).is_err());
    assert_eq!(store.people().unwrap()[0].machines, ["ann-box"]);
    store.publish(&ann, 1, &[request("a1")], &[]).unwrap();

    assert_eq!([store.remove_person("ann").unwrap(), store.remove_person("ann").unwrap()], [true, false]);
    assert_eq!((who(Credential::Token(new)), store.has_machines().unwrap()), (None, false));
    store.publish(&ann, 2, &[request("a2")], &[]).unwrap();
    assert!(store.pending(None).unwrap().is_empty());
    link_of(&store, "ann");
    assert!(store.latest(Some("ann"), None, 9).unwrap().is_empty());
}

fn processes_that_write_at_once_lose_no_event_and_hear_of_each_other(open: Open) {
    let listener = Arc::new(open());
    let own = listener.clone();
    thread::spawn(move || own.follow_others());
    let start = Barrier::new(4);
    let write = |person: &str| {
        let store = open();
        start.wait();
        let key = store.random_setting("key").unwrap();
        let jobs = (0..600).map(|number| format!("job {number}")).collect();
        let claim = || store.claim(&jobs, person, Duration::from_mins(9)).unwrap();
        let held = claim();
        assert_eq!(claim(), held);
        let link = link_of(&store, person);
        (0..25)
            .for_each(|n| drop(store.publish(&link, n, &[request(&format!("{person}{n}"))], &[]).unwrap()));
        (key, held)
    };
    let results = thread::scope(|scope| {
        ["a", "b", "c", "d"]
            .map(|person| scope.spawn(move || write(person)))
            .map(|thread| thread.join().unwrap())
    });
    assert!(results.iter().all(|(key, _)| *key == results[0].0));
    assert_eq!(results.iter().map(|(_, held)| held.len()).sum::<usize>(), 600);
    assert!(crate::platform::wait_until(Duration::from_secs(90), || events(&listener, None).len() == 100));
}

fn grant(id: &str) -> Grant {
    let grant = json!({"id": id, "program": "make \0", "scope": "project", "created_at": Timestamp::now()});
    serde_json::from_value(grant).unwrap()
}

fn a_revoked_grant_stays_revoked_in_whatever_order_changes_come(open: Open) {
    let store = open();
    ["ann", "bob"].into_iter().for_each(|person| drop(store.add_person(person, false).unwrap()));
    let ids = |range: std::ops::Range<u8>| range.map(|n| format!("g{n:02}")).collect::<Vec<_>>();
    let add = |store: &Store, id: &String| {
        assert!(store.change_grants("ann", &[grant(id)], &[]).unwrap().is_empty())
    };
    thread::scope(|scope| {
        for range in [0..20, 10..30] {
            scope.spawn(move || {
                let store = open();
                ids(range).iter().for_each(|id| add(&store, id));
            });
        }
        ids(0..15).into_iter().rev().for_each(|id| drop(store.change_grants("ann", &[], &[id]).unwrap()));
    });
    add(&store, &"g00".into());
    store.change_grants("bob", &[], &ids(0..30)).unwrap();
    let expired = Grant { expires_at: Some(Timestamp::now()), ..grant("expired") };
    store.change_grants("ann", &[expired], &[]).unwrap();

    let mut left: Vec<_> = store.grants("ann").unwrap().into_iter().map(|grant| grant.id).collect();
    left.sort();
    assert_eq!(left, ids(15..30));
    assert_eq!(["ann", "bob"].map(|person| store.grants_revision(person).unwrap()), [57, 1]);
    store.remove_person("ann").unwrap();
    store.add_person("ann", false).unwrap();
    assert!(store.grants("ann").unwrap().is_empty());
}

fn grants_and_revocations_are_bounded_for_each_person(open: Open) {
    let store = open();
    ["ann", "bob"].into_iter().for_each(|person| drop(store.add_person(person, false).unwrap()));
    let many: Vec<_> = (0..grants::MOST_GRANTS).map(|n| grant(&format!("g{n}"))).collect();
    assert!(store.change_grants("ann", &many, &[]).unwrap().is_empty());
    let more = [grant("g0"), grant("one"), grant("two")];
    assert_eq!(store.change_grants("ann", &more, &["g1".into()]).unwrap(), ["two"]);
    assert!(store.change_grants("bob", &more, &[]).unwrap().is_empty());

    let revoked: Vec<_> = (0..grants::MOST_REVOCATIONS).map(|n| format!("r{n}")).collect();
    store.change_grants("ann", &[], &revoked).unwrap();
    let kept = store.all("SELECT id FROM grants WHERE body IS NULL", &[], |row| row.text(0)).unwrap();
    assert!(kept.len() == revoked.len() && !kept.contains(&"g1".into()));
    assert_eq!(store.grants("ann").unwrap().len(), grants::MOST_GRANTS);
}
