//! A hub of two replicas under load, while its parts fail.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use super::fleet::{Client, Decision, Fleet, Machine, add_people};
use super::proxy::{Path, Proxy};
use super::*;

const MACHINES: usize = 200;
const REQUESTS_EACH: usize = 10;
/// The paths through the network, by what happens to them. A NAT that forgets loses only the connections that it has.
const STEADY: usize = 0;
const CLOSED: usize = 1;
const SILENT: usize = 2;
const FORGETFUL: usize = 3;

#[test]
#[ignore = "needs PostgreSQL; tests/run runs it"]
fn no_decision_is_lost_repeated_or_invented_while_a_replica_the_database_and_links_fail() {
    let mut hub = Hub::on_postgres();
    hub.add_replica(spare_address());
    let replicas: Vec<_> = hub.replicas.iter().map(|replica| replica.address).collect();
    let paths = [(); 4].map(|()| Proxy::to(replicas.clone()));
    let people = add_people(&hub, 10);
    let path_of = |number: usize| Some(number % 20).filter(|path| *path < paths.len()).unwrap_or(STEADY);
    let fleet = Fleet::start(&hub, ("box", MACHINES), &people, REQUESTS_EACH, |number| {
        paths[path_of(number)].url.clone()
    });
    let url = &paths[STEADY].url;
    let mut real: Vec<_> =
        paths.iter().enumerate().map(|(number, path)| Real::join(&hub, number, path)).collect();
    let waiting = MACHINES * REQUESTS_EACH + real.iter().map(|real| real.undecided.len()).sum::<usize>();
    eventually("every request", || {
        (count(&hub, "requests WHERE status = 'pending'") == waiting).then_some(())
    });
    let mut use_real_machines = || {
        thread::scope(|scope| {
            for real in &mut real {
                scope.spawn(|| real.answer_in_both_places(&Client::new(url, &people[0].token)));
            }
        })
    };
    let deciders = Deciders::start(&fleet, url);
    deciders.wait_for_more();

    paths[CLOSED].set(Path::Closed);
    paths[SILENT].set(Path::Silent);
    paths[FORGETFUL].set(Path::Silent);
    paths[FORGETFUL].set(Path::Open);
    deciders.wait_for_more();

    hub.postgres.as_mut().unwrap().stop();
    use_real_machines();
    hub.postgres.as_mut().unwrap().resume(&[]);
    deciders.wait_for_more();

    hub.end_replica(0, "KILL");
    use_real_machines();
    deciders.wait_for_more();
    hub.add_replica(replicas[0]);

    // Nobody is left looking at requests that cannot be decided.
    for path in [CLOSED, SILENT] {
        let theirs =
            format!("requests JOIN links ON link = links.id WHERE machine IN ('box{path}', 'real{path}')");
        let is_withdrawn = || count(&hub, &format!("{theirs} AND status = 'pending'")) == 0;
        eventually("the end of a lease", || {
            thread::sleep(Duration::from_secs(1));
            is_withdrawn().then_some(())
        });
    }
    use_real_machines();
    paths[CLOSED].set(Path::Open);
    paths[SILENT].set(Path::Open);
    paths[SILENT].reset_lost();
    deciders.wait_for_more();

    let mut sent = deciders.stop();
    real.iter_mut().for_each(|real| real.finish(&Client::new(url, &people[0].token)));
    // Every machine that was cut off can be reached again.
    for (_, machine) in fleet.machines.iter().enumerate().filter(|(number, _)| path_of(*number) != STEADY) {
        let owner = Client::new(url, &machine.owner.token);
        eventually(&format!("a decision for {}", machine.name), || {
            let decision = machine.random_decision();
            let is_acknowledged = decision.send(&owner) == Some(200);
            sent.insert(decision, is_acknowledged);
            is_acknowledged.then_some(())
        });
    }
    fleet.machines.iter().for_each(|machine| machine.settle());
    check_decisions(&fleet, &sent);
    check_the_hub_has_caught_up(&hub, &fleet);
}

fn count(hub: &Hub, rows: &str) -> usize {
    hub.postgres.as_ref().unwrap().sql(&format!("SELECT count(*) FROM {rows}")).parse().unwrap()
}

/// Each decision that was sent, and whether it was acknowledged.
type Sent = HashMap<Decision, bool>;

fn check_decisions(fleet: &Fleet, sent: &Sent) {
    let mut taken = HashMap::new();
    for machine in &fleet.machines {
        let state = machine.state();
        assert_eq!(state.stray, [] as [Value; 0]);
        taken.extend(state.decided.clone());
    }
    for decision in taken.values() {
        assert!(sent.contains_key(decision), "nobody sent {decision:?}");
    }
    let acknowledged: Vec<_> = sent.keys().filter(|decision| sent[*decision]).collect();
    for decision in &acknowledged {
        assert_eq!(taken.get(&decision.request), Some(*decision));
    }
    println!("{} sent, {} taken, {} acknowledged", sent.len(), taken.len(), acknowledged.len());
}

fn check_the_hub_has_caught_up(hub: &Hub, fleet: &Fleet) {
    let mut expected = BTreeMap::new();
    for state in fleet.machines.iter().map(|machine| machine.state()) {
        expected.extend(state.waiting.iter().map(|id| (id.clone(), "pending")));
        expected.extend(state.decided.iter().map(|(id, decision)| (id.clone(), decision.status())));
    }
    let sql =
        "SELECT requests.id, status FROM requests JOIN links ON link = links.id WHERE machine LIKE 'box%'";
    let stored = hub.postgres.as_ref().unwrap().sql(sql);
    for (id, status) in stored.lines().map(|line| line.split_once('|').unwrap()) {
        assert_eq!(expected.remove(id), Some(status), "{id}");
    }
    assert_eq!(expected, BTreeMap::new());
    assert_eq!(count(hub, "requests WHERE status = 'pending'"), MACHINES * REQUESTS_EACH);
    assert!(hub.json(&["machines"]).as_array().unwrap().iter().all(|machine| machine["connected"] == true));
    eventually("the last command's removal", || (count(hub, "commands") == 0).then_some(()));
}

/// People who decide at random, now and then two at once in opposite ways, and never try again.
struct Deciders {
    sent: Arc<Mutex<Sent>>,
    is_over: Arc<AtomicBool>,
    threads: Vec<thread::JoinHandle<()>>,
}

impl Deciders {
    fn start(fleet: &Fleet, url: &str) -> Self {
        let (sent, is_over) = (Arc::<Mutex<Sent>>::default(), Arc::<AtomicBool>::default());
        let start = |_| {
            let (machines, url, is_over) = (fleet.machines.clone(), url.to_owned(), is_over.clone());
            let sent = Arc::downgrade(&sent);
            thread::spawn(move || {
                while !is_over.load(Ordering::Relaxed)
                    && Self::decide(fastrand::choice(&machines).unwrap(), &url, &sent).is_some()
                {
                    thread::sleep(Duration::from_millis(600));
                }
            })
        };
        Self { threads: (0..16).map(start).collect(), sent, is_over }
    }

    /// `None` once the test has ended.
    fn decide(machine: &Machine, url: &str, sent: &Weak<Mutex<Sent>>) -> Option<()> {
        let (decision, sent) = (machine.random_decision(), sent.upgrade()?);
        let send = |decision: Decision| {
            let status = decision.send(&Client::new(url, &machine.owner.token));
            sent.lock().unwrap().insert(decision, status == Some(200));
        };
        thread::scope(|scope| {
            if fastrand::u8(..5) == 0 {
                let rival = Decision { approves: !decision.approves, ..Decision::random(&decision.request) };
                scope.spawn(|| send(rival));
            }
            send(decision);
        });
        Some(())
    }

    fn wait_for_more(&self) {
        let acknowledged = || self.sent.lock().unwrap().values().filter(|it| **it).count();
        let before = acknowledged();
        eventually("more decisions", || (acknowledged() >= before + 20).then_some(()));
    }

    fn stop(self) -> Sent {
        self.is_over.store(true, Ordering::Relaxed);
        self.threads.into_iter().for_each(|thread| thread.join().unwrap());
        self.sent.lock().unwrap().clone()
    }
}

/// A real daemon, with real hooks.
struct Real {
    undecided: Vec<(Hook, String)>,
    /// Those for which a decision was sent and not acknowledged.
    in_doubt: Vec<(Hook, Decision)>,
    ended: Vec<Decision>,
    world: World,
}

impl Real {
    fn join(hub: &Hub, number: usize, path: &Proxy) -> Self {
        let world = World::with_config("window = '1h'");
        world.ok(&["join", &hub.add_machine(&format!("real{number}"), "person0"), "--address", &path.url]);
        let undecided = (0..4).map(|_| Self::park(&world)).collect();
        Self { undecided, in_doubt: Vec::new(), ended: Vec::new(), world }
    }

    fn park(world: &World) -> (Hook, String) {
        world.park(&world.bash(&format!("npm publish --tag t{}", fastrand::u32(..))))
    }

    /// The terminal must succeed. The hub may.
    fn answer_in_both_places(&mut self, owner: &Client) {
        let (hook, id) = Self::park(&self.world);
        let decision = Decision::random(&id);
        let [verb, flag] = if decision.approves { ["approve", "--note"] } else { ["deny", "--reason"] };
        self.world.ok(&[verb, &id, flag, &decision.words]);
        self.expect(hook, decision);

        let (mut hook, id) = self.undecided.pop().unwrap();
        assert!(hook.is_waiting());
        let decision = Decision::random(&id);
        match decision.send(owner) {
            Some(200) => self.expect(hook, decision),
            _ => self.in_doubt.push((hook, decision)),
        }
    }

    fn expect(&mut self, hook: Hook, decision: Decision) {
        let reply = hook.finish();
        assert_eq!(reply.decision(), if decision.approves { "allow" } else { "deny" });
        assert_has(&reply.0.to_string(), &decision.words);
        self.ended.push(decision);
    }

    /// Repeats what is in doubt, decides the rest, and finds each decision in the log once.
    fn finish(&mut self, owner: &Client) {
        for (mut hook, id) in std::mem::take(&mut self.undecided) {
            assert!(hook.is_waiting());
            self.in_doubt.push((hook, Decision::random(&id)));
        }
        for (hook, decision) in std::mem::take(&mut self.in_doubt) {
            eventually("a decision for a real hook", || (decision.send(owner) == Some(200)).then_some(()));
            self.expect(hook, decision);
        }
        let mut logged = self.world.list(&["log"]);
        logged.retain(|entry| entry["outcome"] != "held");
        assert_eq!(logged.len(), self.ended.len(), "{logged:?}");
        for decision in &self.ended {
            assert!(
                logged.iter().any(|it| it["said"] == decision.words && it["outcome"] == decision.status())
            );
        }
        self.world.pending(0);
    }
}
