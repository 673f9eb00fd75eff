//! Which files are reviewed, and which edits change their meaning.

use crate::base::Rule::NeedsReview;
use crate::content::tripwires::edit::cases::{pass, scan, trip};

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
