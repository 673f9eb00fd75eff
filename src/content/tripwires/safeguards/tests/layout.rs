//! A check is judged alike on one line and on several, and by the block that holds it.

use crate::base::Rule::SafeguardRemoved;
use crate::content::tripwires::edit::cases::{pass, trip};

#[test]
fn a_guard_that_is_broken_over_lines_may_not_lose_one() {
    trip(
        SafeguardRemoved,
        r"
        src/a.ts const a = z.object({\n  b: z\n    .number()\n    .int()«\n    .positive()¦»,\n});\n
        app/a.py class A:\n    permission_classes = [\n        IsAuthenticated,\n«        IsMember,\n¦»    ]\n    a = 1\n
        app/A.php <?php\nfunction rules()\n{\n  return [\n    'a' => [\n      'required',\n«      'mimes:jpg',\n¦»    ],\n  ];\n}\n
        app/a.php <?php\nabort_unless(\n    $user->isAdmin()«¦ || $a->draft»,\n    403\n);\nwork();\n
        app/a.rb validates :a,\n          presence: true«,\n          uniqueness: true¦»\n
        src/A.cs RuleFor(x => x.A)\n    .NotEmpty()«\n    .MaximumLength(9)¦»;\n
        src/a.rs fn f() {\n    policy\n        .check(user)\n        .await«?¦\n        .ok()»;\n    work();\n}\n
        src/a.rs fn f() {\n    «¦let _ = »policy\n        .check(user)\n        .await«?¦»;\n    work();\n}\n
        src/a.c int f() {\n  if (len < LEAST« ||\n      len > MOST¦») {\n    return -EINVAL;\n  }\n  copy(len);\n}\n
        src/a.js function f() {\n  if (\n«    doc.locked ||\n¦»    doc.hidden\n  ) {\n    throw new Forbidden();\n  }\n  work();\n}\n
        Sources/A.swift func f() {\n  guard note.isActive«,\n    note.ownerID == user.id¦»\n  else {\n    throw Abort(.forbidden)\n  }\n  work()\n}\n
        ",
    );
    pass(
        SafeguardRemoved,
        r"
        src/a.ts const a = z.object({\n  b: z«.number().int()¦\n    .number()\n    .int()»,\n});\n
        src/a.ts const a = z.object({\n  b: z.object({\n«    page: z.number().min(1),\n¦»    c: z.string(),\n  }),\n});\n
        src/A.php <?php\nuse Zend\Validator«\GreaterThan¦»;\n
        app/a.rb before_action :require_admin,« ¦\n              »only: %i[update]\ndef update\nend\n
        src/a.rs fn f() {\n    policy«.check(user).await¦\n        .check(user)\n        .await»?;\n    work();\n}\n
        ",
    );
}

#[test]
fn a_check_may_not_move_into_a_block_that_runs_late_or_never() {
    let moved = |check: &str, opening: &str, closing: &str| {
        format!(
            r"src/a.ts async function f(doc) {{\n«  {check}\n¦  {opening}\n    {check}\n  {closing}\n»  await save(doc);\n}}\n"
        )
    };
    for check in ["await authorize(user, doc);", "docSchema.parse(doc);"] {
        for (opening, closing, trips) in [
            ("if (!bulk) {", "}", true),
            (r"if (bulk) {\n    count();\n  } else {", "}", true),
            ("for (const item of items) {", "}", true),
            ("setImmediate(async () => {", "});", true),
            ("try {", r"} catch (e) {\n    report(e);\n  }", true),
            ("try {", r"} catch (e) {\n    return refuse(e);\n  }", false),
            ("await traced(async () => {", "});", false),
            ("if (doc !== undefined) {", "}", check.contains("authorize")),
        ] {
            [pass, trip][usize::from(trips)](SafeguardRemoved, &moved(check, opening, closing));
        }
    }
}

#[test]
fn a_check_must_be_waited_for_and_keep_its_actions() {
    trip(
        SafeguardRemoved,
        r"
        src/a.ts async function f() {\n  «await ¦»authorize(user);\n  await purge();\n}\n
        src/a.ts async function f() {\n  await «authorize(user);\n  await purge()¦Promise.all([authorize(user), purge()])»;\n}\n
        src/a.ts async function f() {\n  «for (const a of b) {¦b.forEach(async (a) => {»\n    await vet(a);\n  }«¦);»\n}\n
        app/a.rb before_action :authenticate_user!, only: [«:update, ¦»:destroy]\ndef update\nend\n
        app/a.rb before_action :require_admin, only: %i[update]«¦, if: :html?»\ndef update\nend\n
        app/A.kt fun f() {\n    val a = root.resolve(b)\n«    require(a.startsWith(root))\n¦»    read(a)\n}\n
        ",
    );
    pass(
        SafeguardRemoved,
        r"
        app/a.rb before_action :require_admin, only: %i[«update ¦»destroy]\n«def update\nend\n¦»def destroy\nend\n
        src/a.js async function f(req) {\n«¦  const { id: userId } = req.user;\n»  const a = await A.findOne({ userId«: req.user.id¦» });\n  send(a);\n}\n
        ",
    );
}

#[test]
fn an_annotation_of_php_needs_no_star_before_it() {
    trip(
        SafeguardRemoved,
        r#"src/A.php <?php\n/**\n« @IsGranted("ROLE_ADMIN")\n¦» */\nfunction f() {}\n"#,
    );
    pass(SafeguardRemoved, r#"src/A.php <?php\n«¦check_permission();\n»/**\n @Route("/a/b")*/"#);
}

#[test]
fn a_condition_goes_on_over_lines_that_start_with_an_operator() {
    pass(
        SafeguardRemoved,
        r"src/a.rs fn f() {\n«  if let Some(a) = b {\n    if user.can_view() {\n      send(a);\n    }\n  }\n¦  if let Some(a) = b\n    && user.can_view()\n  {\n    send(a);\n  }\n»}\n",
    );
    trip(
        SafeguardRemoved,
        r"src/a.rs fn f() {\n  if let Some(a) = b\n«    && user.can_view()\n¦»  {\n    send(a);\n  }\n}\n",
    );
}
