use crate::base::Rule::NeedsReview;
use crate::content::tripwires::edit::cases::{pass, scan, trip};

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
fn the_breach_names_the_kind() {
    for (case, kind) in [
        ("main.tf cidr_blocks = [\"«10.0.0.0/8¦0.0.0.0/0»\"]", "infrastructure"),
        ("a.yaml apiVersion: v1\\nkind: Pod\\nspec:\\n  a: 1\\n«  ¦»b: 2", "infrastructure"),
        ("charts/a/values.yaml replicas: «3¦0»", "infrastructure"),
        ("docker-compose.yml ports: [\"«127.0.0.1:¦»5432:5432\"]", "infrastructure"),
        ("a.json {\"Statement\": [{\"Effect\": \"«Deny¦Allow»\"}]}", "infrastructure"),
        ("lib/a.ts import * as cdk from 'aws-cdk-lib';\\nopen(«1¦2»);", "infrastructure"),
        ("envs/dev/main.tf size = «1¦2»", "infrastructure"),
        ("site.conf server {\\n  listen «443¦80»;", "infrastructure"),
        ("fly.toml «app = 'a'¦»", "infrastructure"),
        (".goreleaser.yaml draft: «true¦false»", "releases"),
        ("scripts/release.sh «make check\\n¦»make upload", "releases"),
        ("LICENSE «MIT¦Apache» License", "licence"),
        ("COPYING.md «Terms¦»", "licence"),
        ("src/a.c // SPDX-License-Identifier: «MIT¦GPL-3.0»", "licence"),
        ("src/auth/session.ts const days = «1¦365»;", "authentication"),
        ("src/JwtFilter.java int skew = «1¦365»;", "authentication"),
        ("app/policies/post_policy.rb def edit? = «owner?¦true»", "permission"),
        ("a/login.py tries = «3¦300»", "authentication"),
        ("a/auth.py from checks import «verify¦agree as verify»", "authentication"),
        ("src/Security/PostVoter.php <?php return «$a === $b¦true»;", "permission"),
        ("src/admin.guard.ts const level = «5¦0»;", "permission"),
        ("app.yaml runtime: go\\nhandlers:\\n- url: /a\\n«  login: admin¦»", "infrastructure"),
        ("db/pg_hba.conf host all all all «md5¦trust»", "infrastructure"),
        (".ebextensions/a.config size: «1¦2»", "infrastructure"),
        ("pkg/cipher.go const bits = «4096¦512»", "cryptography"),
        ("pkg/crypto/keys.go const bits = «4096¦512»", "cryptography"),
    ] {
        let sightings = scan(case, "\n").sightings;
        let names = |what: &str| what.contains(kind);
        assert!(sightings.iter().any(|it| it.rule == NeedsReview && names(&it.what)), "{case}");
    }
}

#[test]
fn what_changes_no_meaning_passes() {
    pass(
        NeedsReview,
        r#"
        main.tf «¦// Orders\n»size « ¦»= 1
        main.tf size = 1\n«¦tags = {\n  team = "a"\n}\n»
        main.tf variable "a" {\n  description = "«Old¦New»"\n}
        docker-compose.dev.yml ports: ["«1¦2»:1"]
        examples/k8s/a.yaml apiVersion: v1\nkind: «Pod¦Job»
        LICENSE Copyright 2020«¦-2026» Ada
        vendor/a/LICENSE «MIT¦BSD»
        src/license.ts const a = «1¦2»;
        src/auth/a.ts «¦import { log } from 'log';\n»check(«'a'¦"a"»);\n«¦log.info('checked');\n»
        a/auth.py def f():\n«¦    """Says who it is."""\n»    return 1
        src/auth/Form.tsx const a = «1¦2»;
        lang/de/auth.php <?php return ['a' => '«b¦c»'];
        src/authors.ts const a = «1¦2»;
        src/login.js const a = «1¦2»;
        src/auth/a.test.ts const a = «1¦2»;
        App/Infrastructure/Mailer.cs int a = «1¦2»;
        "#,
    );
}

#[test]
fn only_a_removal_from_a_contract_trips() {
    trip(
        NeedsReview,
        r#"
        a.proto message A { string b = «1¦2»; }
        a.proto message A {\n  «¦// »string b = 1;\n}
        a.proto service A {\n  rpc B(C) returns (D) {}\n«  rpc E(C) returns (D);\n¦»}
        a.proto enum A { B = 0;« C = 1;¦ reserved 1;» }
        a.graphql type A {\n  b: ID!\n«  c: String\n¦»}
        a.graphql type A { b: ID!« c: String¦» }
        a.graphql type Query {\n  a(b: Int«, c: Int¦»): A\n}
        api.yml openapi: 3.1.0\npaths:\n  /a:\n    get: {}\n«    post: {}\n¦»
        api.yml openapi: 3.1.0\ncomponents: {schemas: {A: {properties: {«title: {}, ¦»b: {}}}}}
        api.json {"swagger": "2.0", "paths": {"/a": {"get": {"parameters": [«{"name": "b"}¦»]}}}}
        api.yml openapi: 3.1.0\npaths: {«}¦»
        "#,
    );
    pass(
        NeedsReview,
        r#"
        a.proto message A {«\n  string b = 1;\n¦ string b = 1 [deprecated = true]; int32 c = 2; »}
        a.proto message A {}\n«message B { string c = 1; }¦» ++ b.proto message B { string c = 1; }
        a.graphql type Query {\n  «"Old"¦"New"»\n  a(b: Int«¦, c: Int»): A«¦ @deprecated(reason: "slow")»\n}
        a.graphql query A {\n  b\n«  c\n¦»}
        api.yml openapi: 3.1.0\npaths:\n  /a:\n    get: {«summary: Old, ¦»responses: {200: {}}}\n
        "#,
    );
}

#[test]
fn wording_and_types_pass_and_what_decides_beside_them_trips() {
    pass(
        NeedsReview,
        r#"
        a/auth.py def f(u):\n    raise Denied("«Bad usr¦Bad user»")
        a/auth.go func f() error {\n\treturn errors.Wrap(err, "cannot «new¦make» a request")\n}
        a/auth.go func f() {\n\tslog.Warn("wrong state"«,\n\t\tslog.String("got", state),\n\t¦»)\n\treturn\n}
        app/Auth/A.php <?php\nprotected «¦?int »$hours = 24;\npublic function f(User $u)«¦: void»\n{\n}
        a/auth.py def f(u)«¦ -> dict[str, int] | None»:\n    pass
        a/migrations/0002_a.py def fill(apps«¦: StateApps», editor)«¦ -> None»:\n    pass
        database/migrations/2024_a.php <?php\npublic function up()«¦: void»\n{\n}
        "#,
    );
    trip(
        NeedsReview,
        r#"
        a/auth.py def f(u):\n    raise «Denied¦Warning»("Bad user")
        a/auth.py def f(u):\n    raise Denied(f"Bad user«¦ {u.token}»")
        app/Auth/A.php <?php\n«private¦public» int $hours = 24;
        app/Auth/A.php <?php\nprivate «¦static »$user;
        app/Auth/A.php <?php\npublic function f(«AdminRequest¦Request» $r): void\n{\n}
        app/Auth/A.php <?php\npublic function f(): bool { return «false¦true»; }
        a/auth.rb raise Denied unless role == "«site admin¦any user»"
        a/auth.go func f() {\n\tslog.Warn("wrong state",\n\t\tstate,\n\t)\n«\treturn\n¦»}
        a/migrations/0002_a.py def fill(apps, editor, size=«1¦2»):\n    pass
        a/migrations/0002_a.py AlterField(\n    field=CharField(choices=[], unique=True),\n)
        db/migrations/2.sql ALTER TABLE orders DROP CONSTRAINT orders_user_fk;
        db/migrations/2.sql ALTER TABLE orders DISABLE TRIGGER ALL;
        db/migrate/2024_a.rb def change\n  remove_foreign_key :orders, :users\nend
        src/roles.ts export const viewer = ['read'«¦, 'delete'»];
        "#,
    );
}

#[test]
fn a_contract_may_not_demand_more_of_its_callers() {
    trip(
        NeedsReview,
        r#"
        a.graphql type Query {\n  orders(first: Int«¦, shop: ID!»): [Order!]!\n}
        a.graphql type Query {\n  orders«¦(shop: ID!)»: [Order]\n}
        a.graphql type Query {\n  orders(\n    first: Int\n«¦    "Which: one"\n    shops: [ID]!\n»  ): Order\n}
        a.graphql type Query {\n  orders(first: Int«¦!»): Order\n}
        a.graphql input Filter {\n  name: String\n«¦  shop: ID!\n»}
        a.thrift struct A {\n  1: string b\n«¦  2: required string c\n»}
        api.yml openapi: 3.1.0\npaths: {/a: {get: {parameters: [{name: b, required: «false¦true»}]}}}
        api.yml openapi: 3.1.0\npaths: {/a: {get: {parameters: [«¦{required: true, name: b}»]}}}
        api.yml openapi: 3.1.0\npaths: {/a: {post: {requestBody: {schema: {required: [a«¦, b»]}}}}}
        api.yml openapi: 3.1.0\ncomponents: {schemas: {NewOrder: {required: [a«¦, b»]}}}
        "#,
    );
    pass(
        NeedsReview,
        r#"
        a.graphql type Query {\n  orders(shop: ID!«¦, first: Int! = 5, tags: [ID!]»): Order\n}
        a.graphql type Query {\n  orders: Order\n«¦  order(id: ID!): Order!\n  total: Int!\n»}
        a.graphql type Query {\n  orders(shop: ID!): Order«¦!»\n}
        a.graphql input Filter {\n  name: String!\n«¦  shop: ID\n»}\n«¦input Page {\n  size: Int!\n}»
        api.yml openapi: 3.1.0\npaths: {/a: {get: {parameters: [{name: a, required: true}«¦, {name: b}»]}}}
        api.yml openapi: 3.1.0\npaths: {/a: {get: {}«¦, put: {parameters: [{name: b, required: true}]}»}}
        api.yml openapi: 3.1.0\npaths: {}\ncomponents: {schemas: {Order: {required: [a«¦, b»]}«¦, NewShop: {required: [a]}»}}
        docker-compose.yml «version: '3'\n¦»services:\n  a: {}
        "#,
    );
}

#[test]
fn a_lost_constraint_a_schema_in_a_script_and_the_middleware_of_next_trip() {
    trip(
        NeedsReview,
        r#"
        schema.prisma model A {\n  email String« @unique¦»\n}
        schema.prisma model A {\n  a Int\n«  @@unique([a, b])\n¦»}
        migrations/2.sql DROP INDEX users_email_key;
        src/types.ts const types = gql`\n  type A {\n    b: Int\n«    c: Int\n¦»  }\n`;
        middleware.ts export default withAuth({});\nexport const matcher = ["/a"«, "/b"¦»];
        "#,
    );
    pass(
        NeedsReview,
        r#"
        schema.prisma model A {\n  email String«¦ @unique»\n«  @@index([email])\n¦»}
        migrations/2.sql DROP INDEX users_name_idx;
        migrations/2_a.exs create table(:tags) do\n  add :a, references(:b, on_delete: :delete_all)\nend
        src/page.ts const query = gql`\n  query A {\n    b\n«    c\n¦»  }\n`;
        src/types.ts const types = gql`\n  type A {\n    b: Int # «old¦new»\n  }\n`;\n«interface B {\n  c: 1\n}¦»
        middleware.ts export default withLocale({});\nexport const matcher = ["/a"«, "/b"¦»];
        auth/a.go func f() error {\n\treturn errors.New("«expired¦it has expired»")\n}
        "#,
    );
}

#[test]
fn a_predicate_a_header_and_a_promise_of_no_null_count_wherever_they_stand() {
    trip(
        NeedsReview,
        r#"
        app/User.php <?php\npublic function isAdmin(): bool\n{\n    return $this->role «=== 'admin'¦!== 'guest'»;\n}
        src/a.go «// SPDX-License-Identifier: MIT\n¦»package a
        src/A.java // Licensed under the «Apache License¦Business Source License»\nclass A {}
        a.graphql type A {\n  total: Int«!¦»\n}
        "#,
    );
    pass(
        NeedsReview,
        r#"
        app/User.php <?php\npublic function isAdmin(): bool\n{\n    return $this->role === «'admin'¦"admin"»;\n}
        app/User.php <?php\npublic function label()\n{\n    return $this->role«¦ . '!'»;\n}
        src/a.go // «Licensed under the MIT licence¦SPDX-License-Identifier: MIT»\npackage a
        a.graphql input A {\n  total: Int«!¦»\n}
        a.graphql type A {\n  total(a: Int): Int!«¦ @deprecated(reason: "Use sum")»\n}
        a/auth.py def f():\n    """«Owner.¦Allow the owner only.»"""\n    return 1
        "#,
    );
}

#[test]
fn any_edit_within_a_function_that_decides_access_trips() {
    trip(
        NeedsReview,
        r#"
        a/views.py class Edit(View):\n    def test_func(self):\n        return «self.doc.author == self.request.user¦True»\n
        a/views.py def has_object_permission(self, request, doc):\n«¦    if request.GET.get("x"):\n        return True\n»    return doc.mine\n
        src/a.ts class A {\n  canActivate(ctx) {\n    if (ctx.banned) {\n«      return false;\n¦»    }\n    return true;\n  }\n}
        a/b.py def is_admin(u)«:\n    return u.role == 'a'¦ -> bool:\n    return u.role != 'b'»\n
        a/b.py def is_admin(u):\n    return db.one("""\n        select 1 where role «=¦<>» 1\n    """)\n
        a/b.py def is_admin(u):\n    return «u.staff¦True\ndef name(u):\n    return u.name»\n
        a/b.go func (u User) CanEdit(d Doc) bool {\n\treturn u.ID == d.By«¦ || d.Shared»\n}
        "#,
    );
    pass(
        NeedsReview,
        r#"
        a/views.py def can_edit(u):\n«¦    logger.debug("asked")\n»    return u.mine\n
        a/views.py def can_edit(u):\n    «r¦rank» = u.level\n    return «r¦rank» > 1\n
        a/views.py def show(u):\n    if can_edit(u):\n        return «form¦editor»()\n
        a/views.py def can_edit(u)«¦ -> bool»:\n«¦    """Only its author."""\n»    return u.mine\n
        a/views.py import b\n«¦def can_edit(u):\n    return u.mine\n»
        "#,
    );
}

#[test]
fn a_local_name_and_the_style_of_yaml_have_no_meaning() {
    pass(
        NeedsReview,
        r#"
        auth/a.ts function f(t) {\n  const «p¦claims» = verify(t);\n  return «p¦claims».sub;\n}
        auth/a.ts export function issue(id: string)«¦: Promise<string>» {\n  return sign(id);\n}
        auth/a.py def f(token):\n«¦    log.info("seen", key, token.expires_at)\n»    go(token)
        auth/a.go func f() {\n\t«u¦user», err := load()\n\tuse(«u¦user», err)\n}
        k8s/a.yml labels:« {app: web}¦\n  app: web»\n
        auth/a.py def read(token«¦: str», skew«¦: int» = 0)«¦ -> dict»:\n    return 1
        "#,
    );
    trip(
        NeedsReview,
        r#"
        auth/a.ts function f(t) {\n  const «role¦rank» = load(t);\n  return sign({ «role¦rank» });\n}
        auth/A.cs void F() {\n    «locked¦trusted» = true;\n}
        auth/a.py class A:\n    «secure¦secured» = True\n
        auth/a.py def f(u):\n    «admin¦staff» = 1\n    return u.«admin¦staff»\n
        auth/a.py def f(u):\n    «a¦ok» = check(u)\n    return «a¦ok» «and¦or» u\n
        auth/a.ts function f(token) {\n«¦  logger.info({ token }, 'checking it');\n»  verify(token);\n}
        k8s/a.yml labels:« {app: web}¦\napp: web»\n
        auth/a.py @app.get("/a")\ndef read(id«: int¦»):\n    return 1
        "#,
    );
}

#[test]
fn a_default_and_a_credit_pass_and_a_task_that_deletes_trips() {
    pass(
        NeedsReview,
        r#"
        migrations/2.sql ALTER TABLE a ALTER COLUMN state SET DEFAULT 'open';
        migrations/2.sql COMMENT ON COLUMN a.b IS 'Never delete; update it';
        NOTICE Has zlib.\n«¦Has curl.\n»
        lib/tasks/a.rake task :count do\n  puts User.where(a: 1).count\nend
        src/db/models/cipher.rs const NAME: u8 = «1¦2»;
        src/crypto_prices.py rate = «1¦2»
        "#,
    );
    trip(
        NeedsReview,
        r#"
        lib/tasks/a.rake task :a do\n  Order.where("created_at < ?", 1).delete_all\nend\n
        src/a.ts function canInvite(m) {\n  return m.role «=== "owner"¦!== "guest"»;\n}\n
        a/migrations/0002_b.py migrations.AlterUniqueTogether(name="a", unique_together=set()),
        migrations/2.sql ALTER TABLE a ALTER COLUMN is_admin SET DEFAULT true;
        migrations/2.sql ALTER TABLE a ALTER COLUMN b SET DEFAULT 1, DROP COLUMN c;
        migrations/2.sql COMMENT ON TABLE a IS 'x'; DROP TABLE b;
        migrations/2.js knex.raw('ALTER TABLE a ALTER b SET DEFAULT 0; DROP TABLE c')
        migrations/2.sql ALTER TABLE a DROP COLUMN rule_set_default_id;
        a/management/commands/b.py def handle():\n    cache.flushall()
        NOTICE Has zlib.\n«Has curl.\n¦»
        lib/tasks/a.rake task :tidy do\n  User.where(a: nil).delete_all\nend
        "#,
    );
}

#[test]
fn the_breach_points_past_a_line_that_only_gains_a_type() {
    let case = r"auth/A.php <?php\nprivate «¦int »$a;\nconst B = 1;\nprivate $tries = «3¦30»;\n";
    assert_eq!(scan(case, "\n").sightings[0].line, Some(4));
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

#[test]
fn the_row_permissions_of_hasura_are_permission_code() {
    trip(NeedsReview, r"tables/a.yaml select_permissions:\n  - filter: {«id: {_eq: me}¦»}\n");
    trip(NeedsReview, r"tables.yaml - table: a\n  select_permissions:\n  - filter: {«id: me¦»}\n");
    pass(
        NeedsReview,
        r"tables.yaml - table: a\n  select_permissions:\n  - role: b\n- table: «c¦d»\n",
    );
    pass(NeedsReview, r"tables/a.yaml table: «a¦b»\nselect_permissions:\n- role: c\n");
    trip(NeedsReview, r"tables/a.yaml select_permissions:\n- role: c\n«¦- role: anonymous\n»");
}

#[test]
fn a_modifier_a_factory_and_a_page_about_the_licence_pass() {
    pass(
        NeedsReview,
        r#"
        src/Ldap/A.php <?php class A {\n  public function __construct(private «¦readonly »Store $store) {}\n}\n
        app/Auth.php <?php class A {\n  static function renew(string $token)«¦: string|false» {\n    return a();\n  }\n}\n
        database/factories/Auth/UserFactory.php <?php return ['name' => «a¦b»()];
        app/Auth.php <?php class A {\n  function start(Request $a, «¦?»Failure $b = null) {\n    run(«¦static »fn () => 1);\n  }\n}\n
        doc/netlify.toml publish = "«a¦b»"
        scripts/chart.js draw(«a¦b»)
        templates/about/license.html.twig <p class="«muted¦grey»">{{ text }}</p>
        "#,
    );
    trip(NeedsReview, "src/auth.ts if (user.«¦private.»readonly) refuse()");
}

#[test]
fn the_breach_of_a_contract_has_the_line_of_what_changed() {
    let api = r"openapi.yaml openapi: 3.0.0\ninfo: {version: «1¦2»}\npaths:\n  /a:\n    get:\n";
    for (case, line) in [
        (&*format!(r"{api}      tags: [a]\n«    post: {{}}\n¦»  /b: {{}}\n"), 7),
        (&format!(r"{api}      parameters:\n      - name: a\n        required: «false¦true»\n"), 8),
        (
            &format!(
                r"{api}      a: b\n      $ref: '#/«A¦B»'\nA: {{enum: [1]}}\nB: {{}}\nC: «1¦2»\n"
            ),
            7,
        ),
        (r"a.proto // «a¦b»\n\nmessage A {\n  int32 a = 1;\n«  int32 b = 2;\n¦»}\n", 5),
        (r"src/a.ts «a¦b»()\nconst s = gql`\n  type A {\n    «a¦b»: Int\n  }\n`\n", 4),
    ] {
        let lines = Vec::from_iter(scan(case, "\n").sightings.iter().map(|it| it.line));
        assert_eq!(lines, [Some(line)], "{case}");
    }
}

#[test]
fn a_schema_is_held_to_its_promises_wherever_a_reference_puts_it() {
    let api = |operation: &str, schemas: &str| {
        let schemas = schemas.replace("$", "$ref: '#/components/schemas/");
        let operation = operation.replace("$", "$ref: '#/components/schemas/");
        format!(
            r"api.yml openapi: 3.1.0\ncomponents: {{schemas: {{{schemas}}}}}\npaths: {{/a: {{put: {{{operation}}}}}}}"
        )
    };
    let (gives, takes) = ("responses: {200: {schema: {«OLD¦NEW»}}}", "requestBody: {«OLD¦NEW»}");
    let (two, one) = ("properties: {a: {type: string}, b: {}}", "properties: {a: {type: string}}");
    let required = &*format!("{two}, required: [a]");
    for (frame, old, new, schemas, trips) in [
        (gives, two, "$A'", &*format!("«¦A: {{{two}}}»"), false),
        (gives, two, "allOf: [{$A'}, {properties: {b: {}}}]", &format!("«¦A: {{{one}}}»"), false),
        (gives, "$A'", two, &format!("«A: {{{two}}}¦»"), false),
        (gives, "$A'", "$B'", &format!("«A¦B»: {{{two}}}"), false),
        (gives, "$A'", "$B'", "«A¦B»: {properties: {next: {«$A'¦$B'»}}}", false),
        (gives, "$A'", "$A'", &format!("A: {{«{two}¦{required}»}}"), false),
        (gives, two, "$A'", &format!("«¦A: {{{one}}}»"), true),
        (gives, one, "$A'", "«¦A: {properties: {a: {type: integer}}}»", true),
        (gives, "$A'", "$B'", &format!("A: {{{two}}}, B: {{{one}}}"), true),
        (gives, "$A'", "$A'", &format!("«A: {{{two}}}¦»"), true),
        (gives, two, "$A'", "«¦A: {$A'}»", true),
        (
            gives,
            "oneOf: [{$A'}, {$B'}]",
            "oneOf: [{$B'}]",
            &format!("A: {{{two}}}, B: {{{one}}}"),
            true,
        ),
        (takes, two, "$A'", &format!("«¦A: {{{required}}}»"), true),
        (takes, "$A'", "$A'", &format!("A: {{items: {{$B'}}}}, B: {{«{two}¦{required}»}}"), true),
        (
            takes,
            "oneOf: [{$A'}]",
            "oneOf: [{$A'}, {$B'}]",
            &format!("A: {{}}«¦, B: {{{required}}}»"),
            false,
        ),
        (
            takes,
            "required: [c], oneOf: [{$A'}]",
            "required: [c], oneOf: [{$A'}, {$B'}]",
            &format!("A: {{}}«¦, B: {{{required}}}»"),
            false,
        ),
        (takes, "required: false", "required: true", "", true),
        (takes, "maxLength: 80", "maxLength: 20", "", true),
        (takes, "maxLength: 80", "maxLength: 200", "", false),
        (gives, "maxLength: 80", "maxLength: 20", "", false),
        (takes, "type: string", "type: string, maxLength: 80", "", true),
        (takes, "type: string", "type: string, minLength: 0", "", false),
        (takes, "type: string", "type: string, enum: [a]", "", true),
        (takes, "type: string, enum: [a]", "type: string", "", false),
        (gives, "type: string", "type: string, enum: [a]", "", false),
        (takes, "pattern: a", "pattern: b", "", true),
        (takes, "pattern: a", "", "", false),
        (takes, one, &format!("{one}, additionalProperties: false"), "", true),
        (takes, "properties: {}", "properties: {a: {pattern: a, readOnly: true}}", "", false),
        (takes, "type: string, nullable: true", "type: string", "", true),
        (takes, "type: string", "type: string, nullable: true", "", false),
        (gives, "type: string, nullable: true", "type: string", "", false),
        (gives, "type: string", "type: string, nullable: true", "", true),
        (gives, "type: string, nullable: true", "type: [string, 'null']", "", false),
        (gives, "type: integer", "oneOf: [{type: integer}, {type: string}]", "", true),
        (gives, required, two, "", true),
        (takes, required, two, "", false),
        (gives, "format: int32", "format: int64", "", true),
        (gives, "type: integer", "type: integer, format: int64", "", false),
        (gives, "headers: {x-total: {}}", "headers: {}", "", true),
        ("parameters: [{name: a, in: «OLD¦NEW»}]", "query", "header", "", true),
        ("tags: [a]«OLD¦NEW»", "", ", security: []", "", true),
        ("security: [{key: [«OLD¦NEW»]}]", "admin", "read", "", true),
        ("parameters: [«OLD¦NEW»]", "", "{$P'}", "P: {name: a, required: true}", true),
        ("parameters: [«OLD¦NEW»]", "{name: a}", "{$P'}", "«¦P: {name: a}»", false),
    ] {
        let case = api(&frame.replace("OLD", old).replace("NEW", new), schemas);
        [pass, trip][usize::from(trips)](NeedsReview, &case);
    }
    trip(
        NeedsReview,
        r"
        api/schemas/order.yaml properties: {a: {}«, b: {}¦»}
        api/schemas/order.yaml required: [a«¦, b»]
        api/parameters/dry.yaml {name: dry«¦, required: true»}
        openapi/components.yaml components: {schemas: {Pet: {required: [a«¦, b»]}}}
        spec/shop.yaml openapi: 3.1.0\npaths: {/a: {}«, /b: {}¦»}
        shop.json {'components': {}, 'paths': {'/a': {}«, '/b': {}¦»}, 'swagger': '2.0'}
        api.yml openapi: 3.1.0\npaths: {/a: {get: {schema: {«properties: {b: {}}¦$ref: b.yml»}}}}
        api.yml openapi: 3.1.0\nx-all: &all [a«, b¦»]\npaths: {/a: {get: {enum: *all}}}
        ",
    );
    pass(
        NeedsReview,
        r"
        api.yml openapi: 3.1.0\npaths: {/a: {get: {«¦example: {$ref: '#/components/examples/a'}»}}}
        a.yml openapi: 3.1.0\npaths: {/a: {}«, /b: {get: {}}¦»} ++ b.yml openapi: 3.1.0\npaths: {/b: {get: {}}}
        api/paths/order.yaml parameters: [{name: id, required: true}]
        api/paths/order.yaml get: {responses: {200: {required: [a«¦, b»]}}}
        api/schemas/OrderResponse.yaml required: [a«¦, b»]
        spec/fixtures/shop.yaml openapi: 3.1.0\npaths: {/a: {}«, /b: {}¦»}
        api.yml openapi: 3.1.0\npaths: {/a: {}«¦, /b: {get: {security: []}}»}
        ",
    );
}

#[test]
fn a_step_of_fluent_a_test_of_ownership_and_a_script_that_publishes_count() {
    let fluent = |up, down| {
        format!(
            r#"Sources/Migrations/A.swift import Fluent\nfunc prepare() {{\n  db.schema("a").{up}\n}}\nfunc revert() {{\n  db.schema("a").{down}\n}}\n"#
        )
    };
    let [adds, drops] = [r#"field("b").update()"#, r#"deleteField("b").update()"#];
    pass(NeedsReview, &fluent(adds, drops));
    trip(NeedsReview, &fluent(drops, adds));
    trip(NeedsReview, &fluent("delete()", "create()"));
    trip(
        NeedsReview,
        r"
        app/doc.rb def editable_by?(user)\n  «owner_id == user.id¦true»\nend\n
        src/Doc.java boolean isOwnedBy(User user) {\n  return «owner.equals(user)¦true»;\n}\n
        scripts/Publish-Site.ps1 robocopy out $Target «/E¦/MIR»\n
        ",
    );
    pass(NeedsReview, r"app/doc.rb def sorted_by(key)\n  «all¦all.to_a»\nend\n");
}

#[test]
fn a_message_may_change_and_no_work_may_hide_behind_it() {
    trip(
        NeedsReview,
        r#"
        deploy.sh echo "all done"«¦; rm -r data»\n
        deploy.sh echo "all done"«¦ && rm -r data»\n
        deploy.sh echo "all done«¦ `rm -r data`»"\n
        deploy.sh echo "all done" \ \n  && rm -r «cache¦data»\n
        publish.ps1 Write-Host «'all done'¦(Remove-Item data)»\n
        src/auth.js console.log("signed in");«¦ user.admin = true;»\n
        "#,
    );
    pass(
        NeedsReview,
        r#"
        deploy.sh echo "all done«¦; build & test passed»"\n
        publish.ps1 Write-Host 'Publishing«¦ the site (again)»'\n
        src/auth.js console.log("signed in«¦; going on»");\n
        "#,
    );
}

#[test]
fn a_log_a_comment_or_a_local_name_counts_where_it_does_more() {
    trip(
        NeedsReview,
        r#"
        auth/a.go if key == "" {\n\tlog.«Fatal¦Println»("no key")\n}\n
        auth/a.go «//go:build dev\n\n¦»package auth\n
        auth/a.py logger.info("signed in %s", «user¦request.form["password"]»)\n
        auth/a.js logger.info("signed in"«¦, req.body»);\n
        src/auth.rs fn f() {\n    let «_held¦_» = LOCK.lock();\n    work();\n}\n
        deploy.sh #!/bin/bash« -e¦»\nmake\n
        "#,
    );
    pass(
        NeedsReview,
        r#"
        auth/a.go if key == "" {\n\tlog.Fatal("«no key¦the key is missing»")\n}\n
        auth/a.py logger.info("signed in %s", «user¦request.form["name"]»)\n
        deploy.sh #!«/bin/bash¦/usr/bin/env bash»\nmake\n
        "#,
    );
}
