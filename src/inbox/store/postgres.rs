//! The store on PostgreSQL, which any number of replicas can share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use postgres::config::{Host, SslMode};
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::{ToSql, Type};
use postgres::{Client, Config};
use r2d2_postgres::PostgresConnectionManager;
use r2d2_postgres::r2d2::{NopErrorHandler, Pool, PooledConnection};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::changes::Change;
use super::database::{Cell, Database, Row, Transaction};
use super::migrations::{self, MIGRATIONS};
use crate::model::address::is_loopback;
use crate::state::new_id;

const POOL_SIZE: u32 = 8;
const TIMEOUT: Duration = Duration::from_secs(3);
/// How often the listening connection is checked, as a dead one is just as quiet as a live one.
const LISTEN_CHECK: Duration = Duration::from_secs(10);
/// The lock's number is "holdpoin" in ASCII. The timeouts free it if its holder freezes.
const BEGIN: &str =
    "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '5s'; SET LOCAL lock_timeout = '8s';
    SELECT pg_advisory_xact_lock(7525352680930371950)";

type Manager = PostgresConnectionManager<MakeRustlsConnect>;

pub struct Postgres {
    pool: Pool<Manager>,
    config: Config,
    tls: MakeRustlsConnect,
    /// Marks this process's notifications, which it need not hear again.
    id: String,
    is_down: AtomicBool,
}

impl Postgres {
    pub fn open(url: &str) -> Result<Self> {
        let (config, tls) = settings(url).context("HOLDPOINT_DATABASE cannot be used")?;
        let mut first =
            config.connect(tls.clone()).context("cannot connect to the database in HOLDPOINT_DATABASE")?;
        migrate(&mut first).context("cannot set up the database in HOLDPOINT_DATABASE")?;
        let pool = Pool::builder().max_size(POOL_SIZE).min_idle(Some(0)).connection_timeout(TIMEOUT);
        let pool = pool.error_handler(Box::new(NopErrorHandler));
        let pool = pool.build_unchecked(Manager::new(config.clone(), tls.clone()));
        Ok(Self { pool, config, tls, id: new_id()?, is_down: AtomicBool::new(false) })
    }

    /// While the database is down, this fails at once, or all calls would queue behind each other's timeouts. The
    /// pool goes on trying by itself.
    fn connection(&self) -> Result<PooledConnection<Manager>> {
        let is_empty = || self.pool.state().connections == 0;
        let is_down = self.is_down.load(Ordering::Relaxed) && is_empty();
        let connection = self.pool.get_timeout(if is_down { Duration::ZERO } else { TIMEOUT });
        self.is_down.store(connection.is_err(), Ordering::Relaxed);
        connection.context("cannot reach the database")
    }

    fn notify_on(&self, client: &mut Client, changes: &[Change]) -> Result<()> {
        // A notification holds 8,000 bytes, and a person's name up to 256.
        changes.chunks(20).try_for_each(|changes| {
            let sql = "SELECT CAST(pg_notify('holdpoint', ?1) AS TEXT)";
            run(client, sql, &[Cell::json(&(&self.id, changes))?]).map(drop)
        })
    }
}

impl Database for Postgres {
    fn query(&self, sql: &str, values: &[Cell]) -> Result<Vec<Row>> {
        run(&mut *self.connection()?, sql, values)
    }

    fn begin(&self) -> Result<Box<dyn Transaction + '_>> {
        let mut transaction = Open { database: self, connection: self.connection()?, is_committed: false };
        transaction.connection.batch_execute(BEGIN)?;
        Ok(Box::new(transaction))
    }

    fn notify(&self, changes: &[Change]) -> Result<()> {
        self.notify_on(&mut *self.connection()?, changes)
    }

    fn listen(&self, hear: &dyn Fn(Option<Change>) -> Result<()>) -> Result<()> {
        let mut client = self.config.connect(self.tls.clone()).context("cannot reach the database")?;
        client.batch_execute("LISTEN holdpoint")?;
        hear(None)?;
        loop {
            let Some(notification) = client.notifications().timeout_iter(LISTEN_CHECK).next()? else {
                client.is_valid(TIMEOUT)?;
                continue;
            };
            match serde_json::from_str::<(String, Vec<Change>)>(notification.payload()) {
                Ok((sender, _)) if sender == self.id => {}
                Ok((_, changes)) => changes.into_iter().map(Some).try_for_each(hear)?,
                // From a replica of a later release.
                Err(_) => hear(None)?,
            }
        }
    }
}

struct Open<'a> {
    database: &'a Postgres,
    connection: PooledConnection<Manager>,
    is_committed: bool,
}

impl Transaction for Open<'_> {
    fn query(&mut self, sql: &str, values: &[Cell]) -> Result<Vec<Row>> {
        run(&mut self.connection, sql, values)
    }

    fn commit(mut self: Box<Self>, changes: &[Change]) -> Result<()> {
        self.database.notify_on(&mut self.connection, changes)?;
        self.connection.batch_execute("COMMIT")?;
        self.is_committed = true;
        Ok(())
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        if !self.is_committed {
            let _ = self.connection.batch_execute("ROLLBACK");
        }
    }
}

fn run(client: &mut Client, sql: &str, values: &[Cell]) -> Result<Vec<Row>> {
    let values = values.iter().map(|value| match value {
        Cell::Number(number) => (number as &(dyn ToSql + Sync), Type::INT8),
        Cell::Text(text) => (text as _, Type::TEXT),
    });
    let rows = client.query_typed(&sql.replace('?', "$"), &values.collect::<Vec<_>>())?;
    let cell = |row: &postgres::Row, column: usize| match *row.columns()[column].type_() {
        Type::INT8 => row.try_get(column).map(Cell::Number),
        _ => row.try_get(column).map(Cell::Text),
    };
    rows.iter()
        .map(|row| Ok(Row((0..row.len()).map(|column| cell(row, column)).collect::<Result<_, _>>()?)))
        .collect()
}

/// Replicas that start together take turns, by the lock in `BEGIN`.
fn migrate(client: &mut Client) -> Result<()> {
    client.batch_execute(BEGIN)?;
    client.batch_execute("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)")?;
    let version =
        usize::try_from(client.query_one("SELECT count(*) FROM migrations", &[])?.try_get::<_, i64>(0)?)?;
    let known = MIGRATIONS.len();
    ensure!(
        version <= known,
        "it has format version {version}, and this holdpoint reads up to {known}; upgrade holdpoint"
    );
    for (version, step) in (1..).zip(MIGRATIONS).skip(version) {
        client.batch_execute(&format!(
            "{} INSERT INTO migrations VALUES ({version})",
            migrations::for_postgres(step)
        ))?;
    }
    Ok(client.batch_execute("COMMIT")?)
}

/// Unlike libpq, this always verifies a certificate, and uses TLS by default for any server on another machine.
/// The URL may hold a password, so no error quotes it.
fn settings(url: &str) -> Result<(Config, MakeRustlsConnect)> {
    let is_url = url.starts_with("postgres://") || url.starts_with("postgresql://");
    ensure!(is_url, "it is not a PostgreSQL URL; write it like postgres://user:password@host/database");
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let option = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    let for_driver =
        query.split('&').filter(|pair| !pair.starts_with("sslmode=") && !pair.starts_with("sslrootcert="));
    let mut config: Config = format!("{address}?{}", for_driver.collect::<Vec<_>>().join("&")).parse()?;

    let is_here =
        config.get_hosts().iter().all(|host| !matches!(host, Host::Tcp(name) if !is_loopback(name)));
    config.ssl_mode(match option("sslmode") {
        Some("disable") => SslMode::Disable,
        None | Some("allow" | "prefer") if is_here => SslMode::Disable,
        None | Some("allow" | "prefer" | "require" | "verify-ca" | "verify-full") => SslMode::Require,
        Some(_) => bail!("its sslmode is unknown; use verify-full or disable"),
    });
    config.application_name("holdpoint").connect_timeout(TIMEOUT).tcp_user_timeout(LISTEN_CHECK);
    // A server that vanishes after it has taken a statement would otherwise be waited for, for two hours.
    config.keepalives_idle(TIMEOUT * 2).keepalives_interval(TIMEOUT);

    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match option("sslrootcert").filter(|file| *file != "system") {
        Some(file) => {
            let file = percent_decode_str(file).decode_utf8()?;
            let certificates = CertificateDer::pem_file_iter(&*file).and_then(Iterator::collect);
            certificates.with_context(|| format!("cannot read the certificates in {file}"))?
        }
        None => rustls_native_certs::load_native_certs().certs,
    });
    let tls = ClientConfig::builder_with_provider(Arc::new(crate::outbound::crypto()))
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok((config, MakeRustlsConnect::new(tls)))
}
