use super::*;
use crate::toolfile::Dialect::*;

fn assert_loses(cases: &[(Dialect, &str, &str)]) {
    let faults = cases.iter().filter_map(|&(dialect, sql, expected)| {
        let titles: Vec<_> =
            losses(sql, dialect).iter().map(|loss| format!("{} {}", loss.verb, loss.target)).collect();
        let titles = titles.join("; ").replace(crate::shell::UNKNOWN, "?");
        (titles != expected).then(|| format!("{dialect:?} {sql:?} gives {titles:?}\n"))
    });
    assert_eq!(faults.collect::<String>(), "");
}

#[test]
fn statements_are_named_by_what_they_lose() {
    assert_loses(&[
        (Postgres, "select 1; DROP TABLE IF EXISTS a, \"B\" CASCADE", "Drop table a, B"),
        (Postgres, "drop table \"public\".\"users\"", "Drop table public.users"),
        (Postgres, "truncate table only orders", "Delete every row of orders"),
        (Postgres, "delete from t where id = 4", "Delete rows of t"),
        (Postgres, "alter table t drop constraint c, drop column fax, add b int", "Drop column fax of t"),
        (Postgres, "drop type status cascade; drop type colour", "Drop type status"),
        (Postgres, "with old as (delete from t returning *) select 1", "Delete every row of t"),
        (Postgres, "explain analyze delete from t", "Delete every row of t"),
        (Postgres, "merge into t using u on a = b when matched then delete", "Delete rows of t"),
        (Postgres, "explain delete from t; drop index i; select truncate(1.5)", ""),
        (
            Postgres,
            "with a as (select 1 for update) insert into t select 1 on conflict do update set b = 1",
            "",
        ),
        (Postgres, "create temp table t (a); drop table t", ""),
        (Postgres, "create table if not exists t (a); drop table t", "Drop table t"),
        (Postgres, "create table s.\"a\" (x); drop table s.\"b\"", "Drop table s.b"),
        (Mysql, "create table t (a); use shop; drop table t", "Drop table t"),
        (Mysql, "create table shop (a); drop database shop", "Drop database shop"),
        (Snowflake, "create or replace table t (a int)", "Replace table t"),
        (Unknown, "insert overwrite table t select 1", "Overwrite every row of t"),
        (Clickhouse, "alter table t delete where a < 3", "Delete rows of t"),
        (Bigquery, "delete shop.t where true", "Delete every row of shop.t"),
        (Unknown, "delete old rows", ""),
    ]);
}

#[test]
fn an_update_is_held_unless_its_own_where_leaves_rows_out() {
    let all = "Overwrite every row of t";
    assert_loses(&[
        (Postgres, "update t set a = (select b from u where c)", all),
        (Postgres, "update t set a = 1 where 1=1 returning id", all),
        (Postgres, "update t set a = 1 where (true) and 1 <> 0", all),
        (Mysql, "update t set a = 1 where id = 3 or 1 = 1 order by id", all),
        (Postgres, "with a as (update t set a = 1), b as (select 1 where c) select 1", all),
        (Postgres, "update t set a = 1 where 1 = 1 and id = 3 returning id", ""),
        (Postgres, "update t set a = 1 where (a = 1 or true) and (b = 2)", ""),
    ]);
}

#[test]
fn strings_and_comments_end_where_the_dialect_says() {
    let dropped = "Drop table t";
    assert_loses(&[
        (Postgres, "select 'it''s; drop table t' -- ; drop table t\n/* /* */ ; drop table t */", ""),
        (Postgres, r"select 'a\'; drop table t", dropped),
        (Postgres, r"select E'it\'s'; drop table t", dropped),
        (Postgres, "select $q$it's$q$; drop table t; select $$; drop table u$$", dropped),
        (Postgres, "select 5 # 3; drop table t", dropped),
        (Postgres, "copy u from stdin;\nit's; drop table u\n\\.\ndrop table t", dropped),
        (Postgres, "copy u from stdin\n;\n;drop table t", dropped),
        (Mysql, r"select 'it\'s'; drop table t", dropped),
        (Mysql, r#"select "a\"b"; drop table t"#, dropped),
        (Mysql, r"select 'a\'; drop table t'", ""),
        (Mysql, "select 1; # it's gone\ndrop table t # ; drop table u", dropped),
        (Mysql, "select 1--1; drop table t", dropped),
        (Mysql, "/* /* */ drop table t", dropped),
        (Mysql, "/*!40000 DROP TABLE `t` */;", dropped),
        (Sqlite, "select [it's]; drop table [t]", dropped),
        (Oracle, "select q'[it's]' from dual; drop table t", dropped),
        (Unknown, r"select 'it\'s'; drop table t; select 'x'", dropped),
        (Unknown, r"select 'a\'; drop table t; select 'x'", dropped),
        (Unknown, "select 'never closed; drop table t", dropped),
    ]);
}

#[test]
fn a_clients_own_commands_hide_no_statement() {
    let dropped = "Drop table t";
    assert_loses(&[
        (Postgres, "\\c shop\ndrop table t", dropped),
        (Postgres, "\\echo don't\ndrop table t", dropped),
        (Postgres, "select 'drop table ' || tablename from pg_tables \\gexec", "Drop table ?"),
        (Postgres, "select 'drop table ' || tablename from pg_tables", ""),
        (Postgres, r"\timing \\ drop table t", dropped),
        (Mysql, r"select 1\G drop table t", dropped),
        (Sqlite, ".mode csv\ndrop table t", dropped),
        (Sqlserver, "USE shop\nGO\nIF OBJECT_ID('t') IS NOT NULL DROP TABLE t", dropped),
        (Sqlserver, "CREATE PROCEDURE p AS DELETE FROM u\nGO\nDROP TABLE t", dropped),
        (Sqlserver, "REVOKE SELECT, DELETE ON t FROM ann", ""),
    ]);
    let script = "\\i a.sql\nselect 1; SOURCE b.sql;\n.read 'c d.sql'\n@e.sql\nselect source from t";
    assert_eq!(included(script).collect::<Vec<_>>(), ["a.sql", "b.sql", "c d.sql", "e.sql"]);
}

#[test]
fn a_rollback_excuses_only_what_the_dialect_can_undo() {
    let (dropped, emptied) = ("Drop table t", "Delete every row of t");
    assert_loses(&[
        (Postgres, "begin; drop table t; rollback", ""),
        (Postgres, "begin isolation level serializable; truncate t; rollback work", ""),
        (Postgres, "begin; drop table t; commit; rollback", dropped),
        (Postgres, "begin; drop table t; savepoint s; rollback to s", dropped),
        (Postgres, "begin;\n\\c other\ndrop table t; rollback", dropped),
        (Sqlite, "begin immediate; drop table t; rollback", ""),
        (Mysql, "start transaction; delete from t; rollback", ""),
        (Mysql, "begin; drop table t; rollback", dropped),
        (Mysql, "begin; truncate t; rollback", emptied),
        (Mysql, "begin; delete from t; create index i on u (a); rollback", emptied),
        (Clickhouse, "begin; delete from t; rollback", emptied),
        (Unknown, "begin; drop table t; rollback", dropped),
    ]);
}

#[test]
fn a_body_counts_only_if_it_runs_now() {
    let dropped = "Drop table t";
    let procedure = "create procedure p() begin if a then delete from u; end if; begin delete from u; end; delete from u; end";
    assert_loses(&[
        (
            Sqlite,
            "create trigger g after insert on a begin select case 1 when 1 then 2 end; delete from b; end; drop table t",
            dropped,
        ),
        (Mysql, &format!("DELIMITER $$\n{procedure}$$\ndrop table t$$\nDELIMITER ;"), dropped),
        (
            Postgres,
            "create function f() returns void as $body$ select 1; delete from t $body$ language sql",
            "",
        ),
        (Postgres, "create function f(begin date) returns int return 1; drop table t", dropped),
        (Postgres, "create table shifts (begin date, event text); drop table t", dropped),
        (Postgres, "do $x$ begin if a then null; else drop table t; end if; end $x$", dropped),
        (Postgres, "do $$ begin alter table t drop column a; end $$", "Drop column a of t"),
        (
            Postgres,
            "do $$ declare r text; begin loop execute 'drop table ' || r; end loop; end $$",
            "Drop table ?",
        ),
        (Postgres, "do $$ begin execute format('truncate %I cascade', t); end $$", "Delete every row of ?"),
        (Mysql, "prepare s from 'drop table t'; execute s", dropped),
        (Sqlserver, "EXEC sp_executesql N'DROP TABLE t'", dropped),
    ]);
}

#[test]
fn a_statement_keeps_the_spelling_that_stored_grants_have() {
    let sql = "DELETE FROM shop.\n t WHERE t.a>=1.5 AND b::text IN ('x y',\"Z\") -- old";
    let spelled = "DELETE FROM shop. t WHERE t.a > = 1.5 AND b : : text IN ( 'x y', \"Z\" )";
    assert_eq!(losses(sql, Postgres)[0].statement, spelled);
}

#[test]
fn a_script_that_is_mostly_errors_is_unreadable() {
    let sql = format!("{} drop table t", "/* ".repeat(100_000));
    assert_eq!(losses(&sql, Postgres).pop().unwrap().id, EffectId::ShellUnreadable);
}
