//! Migration tools, queues, search engines and container volumes.

use super::{Tool, row, tool};
use crate::model::EffectId::{DbDeleteRows, DbDrop, DbReset, InfraDelete, VolumeDelete};

const ALL_DATA: &str = "every table is emptied or dropped";
const UNDONE: &str = "undoing a migration drops its tables and columns, with their data";
const FORCED: &str = "columns and tables that the schema lacks are dropped, with their data";
const IN_VOLUME: &str = "a volume's data is kept nowhere else";
const MESSAGES: &str = "messages that nobody has consumed are lost";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("prisma", &[
        row(DbReset, "migrate reset", "Reset: the database", ALL_DATA, ["migrate reset --force", "migrate dev"]),
        row(DbReset, "migrate diff +--shadow-database-url +@prod", "Reset: the shadow database", ALL_DATA, ["migrate diff --shadow-database-url postgres://prod/shop", "migrate diff --from-empty"]),
        row(DbReset, "db push +--force-reset", "Reset: the database", ALL_DATA, ["db push --force-reset", "db push"]),
        row(DbDrop, "db push +--accept-data-loss", "Force: the schema onto the database", FORCED, ["db push --accept-data-loss", "db pull"]),
    ]),
    tool("drizzle-kit", &[
        row(DbDrop, "push +--force", "Force: the schema onto the database", FORCED, ["push --force", "generate"])]),
    tool("typeorm typeorm-ts-node-commonjs mikro-orm", &[
        row(DbDrop, "schema:drop|schema:fresh|migration:fresh", "Drop: every table", ALL_DATA, ["schema:drop", "schema:log"]),
    ]),
    tool("sequelize sequelize-cli", &[
        row(DbDrop, "db:drop", "Drop: the database", ALL_DATA, ["db:drop", "db:migrate"]),
        row(DbReset, "db:migrate:undo:all", "Undo: every migration", UNDONE, ["db:migrate:undo:all", "db:migrate:undo"]),
    ]),
    tool("knex", &[
        row(DbReset, "migrate:rollback +--all", "Undo: every migration", UNDONE, ["migrate:rollback --all", "migrate:latest"])]),
    tool("rails rake", &[
        row(DbDrop, ".. db:drop|db:drop:*|db:purge|db:purge:*", "Drop: the database", ALL_DATA, ["db:drop", "db:create"]),
        row(DbReset, ".. db:reset|db:migrate:reset|db:schema:load|db:structure:load|db:setup|db:truncate_all|db:seed:replant", "Reset: the database", ALL_DATA, ["db:schema:load", "db:schema:dump"]),
        row(DbReset, "db:rollback|db:migrate:down|db:migrate:redo +@prod", "Undo: migrations", UNDONE, ["db:rollback RAILS_ENV=production", "db:rollback"]),
    ]),
    tool("manage.py django-admin", &[
        row(DbReset, "flush|reset_db|reset_schema", "Empty: the database", ALL_DATA, ["flush --no-input", "sqlflush"]),
        row(DbReset, "migrate +zero !--fake|--plan", "Undo: migrations of", UNDONE, ["migrate orders zero", "migrate orders"]),
    ]),
    tool("alembic", &[
        row(DbReset, "downgrade +base|@prod !--sql", "Undo: migrations down to", UNDONE, ["downgrade base", "downgrade -1"])]),
    tool("flask", &[
        row(DbReset, "db downgrade +base|@prod", "Undo: migrations down to", UNDONE, ["db downgrade base", "db upgrade"])]),
    tool("artisan", &[
        row(DbReset, "migrate:fresh|migrate:refresh|migrate:reset|db:wipe", "Reset: the database", ALL_DATA, ["migrate:fresh", "migrate"])]),
    tool("console symfony", &[
        row(DbDrop, ".. doctrine:database:drop|doctrine:schema:drop|d:d:d", "Drop: the database", ALL_DATA, ["doctrine:database:drop --force", "doctrine:schema:validate"]),
        row(DbReset, ".. doctrine:fixtures:load !--append", "Reset: the database", ALL_DATA, ["doctrine:fixtures:load", "doctrine:fixtures:load --append"]),
    ]),
    tool("mix", &[
        row(DbDrop, ".. ecto.drop|ecto.reset", "Drop: the database", ALL_DATA, ["ecto.reset", "ecto.migrate"])]),
    tool("sqlx diesel", &[
        row(DbReset, "database|db drop|reset", "Reset: the database", ALL_DATA, ["database reset", "database create"])]),
    tool("cargo", &[
        row(DbReset, "sqlx database|db drop|reset", "Reset: the database", ALL_DATA, ["sqlx database drop", "sqlx prepare"])]),
    tool("sea-orm-cli", &[
        row(DbReset, "migrate fresh|refresh|reset", "Reset: the database", ALL_DATA, ["migrate fresh", "migrate up"])]),
    tool("dotnet", &[
        row(DbDrop, "ef database drop", "Drop: the database", ALL_DATA, ["ef database drop -f", "ef database update"]),
        row(DbReset, "ef database update 0", "Undo: every migration", UNDONE, ["ef database update 0", "ef database update AddOrders"]),
    ]),
    tool("gradle gradlew mvn mvnw", &[
        row(DbDrop, ".. flywayClean|*:flywayClean|flyway:clean|liquibase:dropAll|dropAll", "Drop: every table", ALL_DATA, ["flywayClean", "flywayMigrate"])]),
    tool("drush", &[
        row(DbDrop, "sql[:-]drop|site[:-]install|si", "Drop: every table", ALL_DATA, ["sql-drop -y", "sql-dump"])]),
    tool("convex", &[
        row(DbReset, "import +--replace|--replace-all", "Replace: the tables", ALL_DATA, ["import --replace-all a.zip", "import --append a.zip"])]),
    tool("neon neonctl", &[
        row(DbReset, "branches reset|restore", "Reset: database branch", "what was written to it since is lost", ["branches reset main", "branches list"])]),
    tool("flyway liquibase", &[
        row(DbDrop, "clean|drop-all|dropAll", "Drop: every table", ALL_DATA, ["clean", "info"])]),
    tool("goose dbmate migrate", &[
        row(DbDrop, ".. drop|reset", "Drop: every table", ALL_DATA, ["drop", "up"]),
        row(DbReset, ".. down +-all", "Undo: every migration", UNDONE, ["down -all", "down 1"]),
    ]),
    tool("atlas", &[
        row(DbDrop, "schema clean", "Drop: every table", ALL_DATA, ["schema clean", "schema inspect"])]),
    tool("supabase", &[
        row(DbReset, "db reset +--linked|--db-url", "Reset: the remote database", ALL_DATA, ["db reset --linked", "db diff --linked"]),
        row(DbReset, "db reset", "Reset: the local database", ALL_DATA, ["db reset", "db diff"]),
        row(VolumeDelete, "stop +--no-backup", "Delete: the local database", IN_VOLUME, ["stop --no-backup", "stop"]),
    ]),
    tool("wp", &[
        row(DbReset, "db|site drop|reset|clean|empty", "Empty: the site's database", ALL_DATA, ["db reset --yes", "db export"])]),
    tool("mysqladmin mariadb-admin", &[
        row(DbDrop, "drop", "Drop: database", ALL_DATA, ["-u root drop shop", "-u root status"])]),
    tool("pg_dropcluster", &[
        row(DbDrop, "", "Drop: PostgreSQL cluster", ALL_DATA, ["16 main", "--help"])]),
    tool("heroku", &[
        row(DbReset, "pg:reset|pg:backups:restore|pg:copy|pg:push", "Replace: database", ALL_DATA, ["pg:reset DATABASE_URL", "pg:info"])]),
    tool("bq", &[
        row(DbDrop, "rm", "Delete: BigQuery data", "a table or dataset, with all of its rows", ["rm -r -f shop", "ls shop"]),
        row(DbReset, "load +--replace", "Replace: table", "the rows that it has now are dropped", ["load --replace shop.orders", "load shop.orders"]),
    ]),
    tool("dbt", &[
        row(DbReset, "run|build +--full-refresh +@prod", "Rebuild: incremental models", "rows that the sources no longer have are lost", ["run --full-refresh --target prod", "run --full-refresh"])]),
    tool("etcdctl", &[
        row(DbDeleteRows, "del +--prefix|--from-key", "Delete: every key under", "etcd keeps no copy", ["del --prefix /", "get --prefix /"])]),
    tool("consul", &[
        row(DbDeleteRows, "kv delete +-recurse", "Delete: every key under", "Consul keeps no copy", ["kv delete -recurse app/", "kv get -recurse app/"])]),
    tool("npm pnpm yarn bun make just task", &[
        row(DbReset, ".. db[:_-]reset|db[:_-]drop|db[:_-]wipe|reset[:_-]db|drop[:_-]db|migrate[:_-]reset|migrate[:_-]fresh|prisma:reset !-n", "Reset: the database", "the script's name says so", ["run db:reset", "run db:migrate"]),
    ]),

    tool("kafka-topics kafka-topics.sh", &[
        row(DbDrop, "+--delete", "Delete: topic", MESSAGES, ["--delete --topic orders", "--describe --topic orders"])]),
    tool("kafka-delete-records kafka-delete-records.sh", &[
        row(DbDeleteRows, "", "Delete: Kafka records", MESSAGES, ["--offset-json-file o.json", "--help"])]),
    tool("kafka-consumer-groups kafka-consumer-groups.sh", &[
        row(DbReset, "+--execute|--delete", "Reset: consumer offsets", "messages are skipped or consumed twice", ["--reset-offsets --execute", "--list"]),
    ]),
    tool("rabbitmqctl rabbitmqadmin", &[
        row(DbDeleteRows, "purge_queue|delete_queue|delete_vhost|purge|delete", "Empty: RabbitMQ", MESSAGES, ["purge_queue orders", "list_queues"]),
        row(DbReset, "reset|force_reset", "Reset: the RabbitMQ node", MESSAGES, ["reset", "status"]),
    ]),
    tool("celery", &[
        row(DbDeleteRows, "purge", "Empty: the task queues", MESSAGES, ["-A shop purge -f", "-A shop worker"])]),
    tool("nats rpk pulsar-admin", &[
        row(DbDrop, "* rm|del|delete|purge", "Delete", MESSAGES, ["topic delete orders", "topic list"])]),
    tool("influx", &[
        row(DbDrop, ".. delete", "Delete", "its series are kept nowhere else", ["bucket delete -n metrics", "bucket list"])]),

    tool("docker podman nerdctl", &[
        row(VolumeDelete, "volume rm|remove", "Delete: volume", IN_VOLUME, ["volume rm pgdata", "volume inspect pgdata"]),
        row(VolumeDelete, "volume prune", "Delete: every unused volume", IN_VOLUME, ["volume prune -f", "image prune -f"]),
        row(VolumeDelete, "system prune +--volumes", "Delete: every unused volume", IN_VOLUME, ["system prune --volumes", "system prune -f"]),
        row(VolumeDelete, "system reset", "Delete: every container, image and volume", IN_VOLUME, ["system reset", "system df"]),
        row(VolumeDelete, "compose down|rm +-v|--volumes", "Delete: the project's volumes", IN_VOLUME, ["compose down -v", "compose down"]),
        row(VolumeDelete, ".. rm +-v|--volumes", "Delete: the volumes of", IN_VOLUME, ["rm -fv db", "rm -f db"]),
        row(InfraDelete, ".. rm +@many !image", "Delete: containers", "also those that the agent did not start", ["rm -f $(docker ps -aq)", "image rm $(docker images -q)"]),
        row(InfraDelete, "stack|service rm|remove", "Delete: swarm service", "it stops serving", ["stack rm shop", "stack ls"]),
    ]),
    tool("docker-compose podman-compose", &[
        row(VolumeDelete, "down|rm +-v|--volumes", "Delete: the project's volumes", IN_VOLUME, ["down --volumes", "down"])]),
    tool("wsl wsl.exe", &[
        row(VolumeDelete, "+--unregister", "Delete: the Linux distribution", IN_VOLUME, ["--unregister Ubuntu", "--list"])]),
    tool("zfs zpool", &[
        row(VolumeDelete, "destroy|rollback !-n", "Destroy: dataset", IN_VOLUME, ["destroy tank/data", "destroy -n tank/data"])]),
    tool("btrfs", &[
        row(VolumeDelete, "subvolume delete", "Delete: subvolume", IN_VOLUME, ["subvolume delete /data", "subvolume list /"])]),
    tool("lvremove vgremove pvremove lvreduce", &[
        row(VolumeDelete, "!--test", "Delete: logical volume", IN_VOLUME, ["vg/data", "--test vg/data"])]),
    tool("restic borg kopia tmutil", &[
        row(VolumeDelete, ".. forget|prune|delete !-n", "Delete: backups", "a backup is the last copy", ["forget latest", "check"])]),
];
