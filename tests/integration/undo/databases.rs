//! SQLite databases, whose rows may be in a log beside them, and which a server may have open.

use rusqlite::Connection;

use super::*;

/// A server with 500 orders, all of them still in the write-ahead log.
fn server(world: &World) -> Connection {
    world.write("data/.keep", "");
    let db = Connection::open(world.project.join("data/shop.db")).unwrap();
    db.execute_batch(
        "PRAGMA journal_mode = WAL; CREATE TABLE orders (number); PRAGMA wal_checkpoint(TRUNCATE);
         WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500) INSERT INTO orders SELECT i FROM n",
    )
    .unwrap();
    db
}

fn orders(db: &Connection) -> i64 {
    db.query_row("SELECT count(*) FROM orders", [], |row| row.get(0)).unwrap()
}

fn reopened(world: &World) -> Connection {
    Connection::open(world.project.join("data/shop.db")).unwrap()
}

fn during_a_call(world: &World, db: &Connection, sql: &str) -> Reply {
    world.around(&world.bash(UNREADABLE), || db.execute_batch(sql).unwrap()).1
}

#[test]
fn rows_return_while_a_server_has_the_database_open() {
    let world = World::new();
    let db = server(&world);
    assert_eq!(
        during_a_call(&world, &db, "INSERT INTO orders VALUES (0); DELETE FROM orders WHERE number = 0")
            .to_person(),
        None
    );
    assert_has(during_a_call(&world, &db, "DELETE FROM orders").to_person().unwrap(), "data/shop.db");
    world.ok(&["undo", "--last"]);
    assert_eq!((orders(&db), orders(&reopened(&world))), (500, 500));
}

#[test]
fn folding_the_log_in_is_no_later_work_but_a_new_row_is() {
    let world = World::new();
    let db = server(&world);
    during_a_call(&world, &db, "DELETE FROM orders");
    let id = newest(&world);
    db.close().unwrap();
    world.ok(&["undo", &id]);
    assert_eq!(orders(&reopened(&world)), 500);

    during_a_call(&world, &reopened(&world), "DELETE FROM orders");
    reopened(&world).execute_batch("INSERT INTO orders VALUES (1)").unwrap();
    assert_has(&world.refused(&["undo", "--last"]), "data/shop.db: it has later work");
    assert_eq!(orders(&reopened(&world)), 1);
    world.ok(&["undo", "--last", "data/shop.db", "--force"]);
    assert_eq!(orders(&reopened(&world)), 500);
}

#[test]
fn a_deleted_database_that_is_still_open_says_what_to_stop() {
    let world = World::new();
    let db = server(&world);
    unseen(&world, "rm -r data");
    assert_has(&world.refused(&["undo", "--last"]), &format!("process {} (", std::process::id()));
    db.close().unwrap();
    world.ok(&["undo", "--last"]);
    assert_eq!(orders(&reopened(&world)), 500);
}

#[test]
fn a_large_database_that_gains_a_row_costs_little_and_is_still_missed_when_wiped() {
    let world = World::new();
    let db = server(&world);
    db.execute_batch("UPDATE orders SET number = randomblob(40000); PRAGMA wal_checkpoint(TRUNCATE)")
        .unwrap();
    unseen(&world, "true");
    let size = store_size(&world);
    assert!(size > 20_000_000);
    assert_eq!(
        during_a_call(&world, &db, "INSERT INTO orders VALUES (1); PRAGMA wal_checkpoint(TRUNCATE)")
            .to_person(),
        None
    );
    assert!(store_size(&world) < size + 500_000, "{size} became {}", store_size(&world));
    assert!(during_a_call(&world, &db, "DELETE FROM orders").to_person().is_some());
}

#[test]
fn no_part_of_a_database_that_is_too_large_is_restored() {
    let world = World::with_config("[undo]\nper_call = '100KB'");
    let db = server(&world);
    db.execute_batch("UPDATE orders SET number = randomblob(400); PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    for (sql, left) in [
        ("INSERT INTO orders VALUES (1)", 501),
        ("DELETE FROM orders WHERE rowid > 1; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)", 1),
    ] {
        during_a_call(&world, &db, sql);
        assert_has(&world.refused(&["undo", "--last", "--force"]), "data/shop.db: no checkpoint has it");
        assert_eq!((orders(&db), orders(&reopened(&world))), (left, left));
    }
}

#[test]
fn a_wiped_database_can_be_had_back_after_the_entries_that_followed_have_gone() {
    let world = World::with_config("[undo]\ntotal = '2MB'");
    let db = server(&world);
    during_a_call(&world, &db, "DELETE FROM orders");
    let wipe = newest(&world);
    during_a_call(
        &world,
        &db,
        "CREATE TABLE later (x); INSERT INTO orders VALUES (1); PRAGMA wal_checkpoint(TRUNCATE)",
    );
    (0..10).for_each(|_| drop(unseen(&world, "head -c 400000 /dev/urandom > scratch.bin")));
    assert_eq!(world.list(&["timeline", "--path", "data"]).len(), 1);
    assert_has(&world.refused(&["undo", &wipe]), "it has later work");
    world.ok(&["undo", &wipe, "--force"]);
    assert_eq!(orders(&db), 500);
}
