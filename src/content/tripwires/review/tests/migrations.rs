//! Which steps of a migration can lose or rewrite data.

use crate::base::Rule::NeedsReview;
use crate::content::tripwires::edit::cases::{pass, trip};

#[test]
fn a_migration_that_loses_or_rewrites_data_trips() {
    trip(
        NeedsReview,
        r#"
        db/V2__tidy.sql alter table users\n  drop column email;
        db/V2__tidy.sql ALTER TABLE users\n  DROP email;
        db/V2__tidy.sql ALTER TABLE users\n  ALTER age TYPE int;
        db/V2__open.sql GRANT ALL ON users TO PUBLIC;
        db/V2__open.sql GRANT ALL ON users TO anon;
        db/V2__open.sql CREATE POLICY a ON notes\n  USING (true);
        db/V2__tidy.sql ALTER TABLE ONLY users\nDROP email;
        db/V2__tidy.sql SELECT 1;\nDELETE\nFROM users\nWHERE idle;
        db/V2__tidy.sql ALTER TABLE users RENAME email TO address;
        db/migrations/2.sql DELETE FROM orders;
        db/migrations/2.sql UPDATE orders\nSET total = 0;
        db/migrations/2.sql ALTER TABLE a ALTER COLUMN b TYPE int;
        db/migrations/2.sql -- +goose Down\nSELECT 1;\n-- +goose Up\nTRUNCATE a;
        prisma/migrations/20240101_a/migration.sql DROP TABLE "Order";
        alembic/versions/ab12_a.py def upgrade():\n    op.drop_column('a', 'b')\n\ndef downgrade():\n    pass
        a/migrations/0002_a.py operations = [migrations.RunPython(forwards)]
        db/migrate/2024_a.rb def change\n  rename_column :a, :b, :c\nend
        db/migrate/2024_a.rb def down\n  noop\nend\ndef up\n  execute "DELETE FROM a"\nend
        database/migrations/2024_a.php <?php\nfunction up() {\n    Schema::dropIfExists('a');\n}
        App/Migrations/2024_A.cs void Up(MigrationBuilder b)\n{\n    b.DropColumn(name: "a");\n}
        priv/repo/migrations/2024_a.exs alter table(:a) do\n  remove :b\nend
        db/changelog/a.xml <changeSet><dropTable tableName="a"/></changeSet>
        db/migrations/1.sql CREATE TABLE a (b «int¦text»);
        db/migrations/1.sql «CREATE TABLE a (b int);¦»
        prisma/schema.prisma model A {\n  id Int @id\n«  email String\n¦»}
        a/tasks.py db.execute("DELETE FROM orders« WHERE id = 1¦»")
        scripts/tidy.sql DELETE FROM orders;
        a/tasks.py db.execute("DROP TABLE orders")
        "#,
    );
}

#[test]
fn a_migration_that_only_adds_passes() {
    pass(
        NeedsReview,
        r#"
        db/migrations/2.sql CREATE TABLE a (b int REFERENCES c ON DELETE SET NULL ON UPDATE CASCADE, updated_at date);
        db/migrations/2.sql -- drop table later\nCREATE INDEX a ON b (c);\nDROP INDEX d;
        db/migrations/2.sql -- +goose Up\nCREATE TABLE a (b int);\n-- +goose Down\nDROP TABLE a;
        db/migrations/2.sql GRANT SELECT ON a TO reports;\nCREATE POLICY a ON b USING (owner = uid());
        db/migrations/2.down.sql DROP TABLE a;
        db/migrations/2.sql ALTER TABLE a ADD b int\nGO\nCREATE TABLE c (\nchange int\n)
        db/migrate/2024_a.rb def up\n  Name.insert!(at: rename.created_at)\nend
        db/migrations/2.sql DROP VIEW a;\nDROP TRIGGER b;\nALTER TYPE c ADD VALUE 'd';
        db/migrations/1.sql «¦-- Orders\n»CREATE TABLE a (b int);
        alembic/versions/ab12_a.py down_revision = 'a'\ndef upgrade():\n    op.add_column('a', b)\n\ndef downgrade():\n    op.drop_column('a', 'b')
        a/migrations/0002_a.py operations = [AddField('a', 'b', ForeignKey(on_delete=CASCADE))]
        App/Migrations/2024_A.cs protected override void Down(MigrationBuilder b)\n{\n    b.DropColumn(name: "a");\n}
        src/migrations/17-a.ts class A {\n  public async down(q) {\n    await q.query('DROP TABLE a');\n  }\n}
        migrations/2024-a.js module.exports = {\n  down: async (q) => {\n    await q.dropTable('a');\n  },\n};
        prisma/schema.prisma model A {\n  id Int @id«¦ @default(1)\n  note String?»\n}
        a/migrations/0002_a.py AlterField(\n    field=CharField(choices=[]),\n)
        migrations/2024-a.js «db('a').update({ b });¦db("a")\n  .update({ b });»
        db/queries.sql DELETE FROM orders WHERE id = $1;
        a/b.go db.Exec(`\n  DELETE FROM orders\n  WHERE id = $1`)
        src/a.js alert('You cannot drop table rows here');
        tests/setup.py db.execute("DROP TABLE orders")
        "#,
    );
}

#[test]
fn a_changelog_of_liquibase_may_gain_a_harmless_change_set() {
    let xml = |path: &str, old: &str, new: &str| {
        format!(
            r"{path} <databaseChangeLog>\n<changeSet id='1'>\n{old}\n</changeSet>\n«¦<changeSet id='2'>\n{new}\n</changeSet>\n»</databaseChangeLog>\n"
        )
    };
    pass(NeedsReview, &xml("db/changelog/1.xml", "<createTable a/>", "<addColumn b/>"));
    trip(NeedsReview, &xml("db/changelog/1.xml", "<createTable «a¦b»/>", "<addColumn b/>"));
    trip(NeedsReview, &xml("db/changelog/1.xml", "<createTable a/>", "<dropColumn b/>"));
    trip(NeedsReview, &xml("db.changelog-master.xml", "<createTable «a¦b»/>", "<addColumn b/>"));
    pass(
        NeedsReview,
        r"db/changelog/1.sql --liquibase formatted sql\n--changeset a:1\nCREATE TABLE a (b int);\n«¦-- Why\n--changeset a:2\nCREATE TABLE c (b int);\n»",
    );
    trip(
        NeedsReview,
        r"db/V1__a.sql CREATE TABLE a (\nchangeset_id int);\n«¦-- changeset too\nCREATE TABLE b (c int);\n»",
    );
    trip(
        NeedsReview,
        r"
        db/changelog/1.xml <l:databaseChangeLog>\n<l:changeSet id='1'>\n<l:createTable «a¦b»/>\n
        db/changelog/1.xml <databaseChangeLog>\n<changeSet id='1'>\n<!-- Why --> <createTable «a¦b»/>\n
        db/changelog/1.yaml databaseChangeLog:\n- changeSet:\n    loadData:\n      file: «a¦b».csv\n
        ",
    );
    pass(
        NeedsReview,
        r"db/changelog/1.yaml databaseChangeLog:\n- changeSet:\n    id: 1\n«¦- include:\n    file: 2.yaml\n»",
    );
    trip(NeedsReview, &xml("schema/next.xml", "<createTable a/>", "<dropColumn b/>"));
}
