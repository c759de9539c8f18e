//! A hub on PostgreSQL with 200 machines and 2,000 waiting requests, all on the first of two replicas, and with a page
//! open for each of 40 people. The second replica only takes decisions, for the row that crosses replicas.

use std::io::{self, BufRead, BufReader};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::common::hub::{Api, Hub};
use crate::common::postgres::Postgres;
use crate::common::*;
use crate::fleet::{Client, Decision, Fleet, add_people};
use crate::{HELD, world};

const MACHINES: usize = 200;
/// Added at the end, as what one idle machine costs is too little to see among 200.
const IDLE_MACHINES: usize = 1800;
const TRIPS: usize = 200;
/// Every idle machine polls once in this time.
const POLL: Duration = Duration::from_secs(20);

pub fn under_load() {
    let mut postgres = Postgres::start();
    postgres.stop();
    postgres.resume(&["-c", "shared_preload_libraries=pg_stat_statements"]);
    postgres.sql("CREATE EXTENSION pg_stat_statements");
    let mut hub = Hub::start(world(), Some(postgres));
    let people = add_people(&hub, 40);
    let (devbox, url) = (world(), &people[0].url);
    devbox.ok(&["join", &hub.add_machine("devbox", "person0")]);
    hub.add_replica(spare_address());
    println!("replica's memory at its start: {:.1} MB", memory(&hub, "VmRSS:"));

    let fleet = Fleet::start(&hub, ("box", MACHINES), &people, 10, |_| url.clone());
    for person in &people {
        let page = Api::send(person.request("GET", "/inbox/events?agents=true"), "").unwrap();
        thread::spawn(move || io::copy(&mut page.into_body().into_reader(), &mut io::sink()));
    }
    hub.postgres.as_ref().unwrap().sql("ANALYZE");
    let idle = Cost::of(&hub, || thread::sleep(POLL));
    idle.print("a second with 200 idle machines", idle.seconds);

    for (name, replica) in [("on one replica", 0), ("across replicas", 1)] {
        let owner = Client::new(&format!("http://{}", hub.replicas[replica].address), &people[0].token);
        let cost = Cost::of(&hub, || round_trips(name, &devbox, &people[0], &owner));
        cost.beyond(&idle).print(&format!("a real machine's request, {name}"), TRIPS as f64);
    }
    for deciders in [4, 40] {
        let mut decided = 0;
        let cost = Cost::of(&hub, || decided = decide_flat_out(&fleet, deciders));
        println!(
            "{deciders} people deciding flat out: {:.0} requests a second",
            decided as f64 / cost.seconds
        );
        cost.beyond(&idle).print("one of those requests", decided as f64);
    }
    println!("replica's peak memory: {:.1} MB", memory(&hub, "VmHWM:"));

    // On the replica that has done little, where no freed memory is there to be used again.
    hub.replicas.swap(0, 1);
    let (before, second) = (memory(&hub, "VmRSS:"), format!("http://{}", hub.replicas[0].address));
    let _idle = Fleet::start(&hub, ("idle", IDLE_MACHINES), &people, 0, |_| second.clone());
    let cost = Cost::of(&hub, || thread::sleep(POLL * 2));
    cost.beyond(&idle)
        .print("a second with 1,000 more idle machines", cost.seconds * IDLE_MACHINES as f64 / 1000.0);
    println!(
        "memory for a connected machine: {:.0} KB",
        (memory(&hub, "VmRSS:") - before) * 1024.0 / IDLE_MACHINES as f64
    );
    let size = "SELECT (pg_total_relation_size('requests') + pg_total_relation_size('events')
        + pg_total_relation_size('viewers')) / count(*) FROM requests";
    println!("disk for a request: {} bytes", hub.postgres.as_ref().unwrap().sql(size));
}

fn round_trips(name: &str, devbox: &World, viewer: &Api, owner: &Client) {
    let events = Api::send(viewer.request("GET", "/v1/events"), "").unwrap().into_body().into_reader();
    let mut created = BufReader::new(events).lines().filter_map(|line| {
        let event: serde_json::Value = serde_json::from_str(line.unwrap().strip_prefix("data: ")?).unwrap();
        let is_new = event["request"]["status"] == "pending" && event["request"]["machine"] == "devbox";
        (is_new && event["type"] == "request.created").then(|| text(&event["request"]["id"]))
    });
    let trip = |_| {
        let hook = devbox.hook(&devbox.bash(HELD));
        let decision = Decision { approves: true, ..Decision::random(&created.next().unwrap()) };
        // A person takes longer than the hook needs to start waiting, and a machine may post only 50 times a second.
        thread::sleep(Duration::from_millis(150));
        let started = Instant::now();
        thread::scope(|scope| {
            scope.spawn(|| assert_eq!(decision.send(owner), Some(200)));
            assert_has(&hook.wait(), "\"allow\"");
            started.elapsed()
        })
    };
    let mut times: Vec<Duration> = (0..TRIPS).map(trip).collect();
    times.sort();
    let [median, p95] = [50, 95].map(|percent| times[TRIPS * percent / 100].as_secs_f64() * 1000.0);
    println!("decision to the hook's exit, {name}: {median:.1} ms, and {p95:.1} ms at the 95th percentile");
}

/// Each request that is decided is replaced, so the count is of whole lives of requests.
fn decide_flat_out(fleet: &Fleet, deciders: usize) -> usize {
    let end = Instant::now() + Duration::from_secs(15);
    let decide = |person: usize| {
        let machines = fleet.machines.iter().skip(person).step_by(40).cycle();
        let owner = &fleet.machines[person].owner;
        let owner = Client::new(&owner.url, &owner.token);
        let in_time = machines.take_while(|_| Instant::now() < end);
        in_time.filter(|machine| machine.random_decision().send(&owner) == Some(200)).count()
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..deciders).map(|person| scope.spawn(move || decide(person))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

/// Of the first replica, in MB.
fn memory(hub: &Hub, field: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", hub.replicas[0].process.id())).unwrap();
    let kilobytes = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next());
    kilobytes.unwrap().parse::<f64>().unwrap() / 1024.0
}

struct Cost {
    seconds: f64,
    /// Milliseconds of processor time for the replicas, the database and this program, and the number of statements.
    used: [f64; 4],
}

impl Cost {
    fn of(hub: &Hub, work: impl FnOnce()) -> Self {
        let (before, started) = (Self::used(hub), Instant::now());
        work();
        let (seconds, after) = (started.elapsed().as_secs_f64(), Self::used(hub));
        Self { seconds, used: std::array::from_fn(|index| after[index] - before[index]) }
    }

    fn used(hub: &Hub) -> [f64; 4] {
        let postgres = hub.postgres.as_ref().unwrap();
        let server = fs::read_to_string(postgres.folder.path().join("data/postmaster.pid")).unwrap();
        let server = server.lines().next().unwrap();
        let workers = succeed(Command::new("ps").args(["-o", "pid=", "--ppid", server]));
        [
            hub.replicas.iter().map(|replica| processor_time(&replica.process.id().to_string(), 2)).sum(),
            workers.split_whitespace().chain([server]).map(|pid| processor_time(pid, 4)).sum(),
            processor_time("self", 2),
            postgres.sql("SELECT sum(calls) FROM pg_stat_statements").parse().unwrap(),
        ]
    }

    fn beyond(&self, idle: &Self) -> Self {
        let used =
            std::array::from_fn(|index| self.used[index] - idle.used[index] * self.seconds / idle.seconds);
        Self { used, ..*self }
    }

    fn print(&self, what: &str, count: f64) {
        let [replicas, database, harness, statements] = self.used.map(|used| used / count);
        println!(
            "{what:<45} {statements:>6.1} statements, CPU: replicas {replicas:.2} ms, database {database:.2} ms, \
             harness {harness:.2} ms"
        );
    }
}

/// In milliseconds. Two fields are the process's own time, and four add that of its children that have ended.
fn processor_time(pid: &str, fields: usize) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let ticks = stat.rsplit(')').next().unwrap().split_whitespace().skip(11).take(fields);
    ticks.map(|ticks| ticks.parse::<f64>().unwrap() * 10.0).sum()
}
