//! A validation may take another form, and must still be heeded.

use crate::base::Rule::SafeguardRemoved;
use crate::content::tripwires::edit::cases::{pass, trip};

#[test]
fn a_constraint_of_symfony_may_be_reworded_and_may_not_go() {
    for (head, trips) in [
        (r"«    #[Assert\NotBlank]\n¦»", true),
        (r"«    /** @Assert\Email */\n¦»", true),
        (r"    /**\n«     * @Assert\File(\n     *     maxSize='2M'\n     * )\n¦»     */\n", true),
        (r"    #[Assert\Length(«min: 12, ¦»max: 99)]\n", true),
        (r"    #[Assert\Length(min: «12¦4»)]\n", true),
        (r"    #[Assert\Length(min: «12¦14»)]\n", false),
        (r"    «/** @Assert\NotBlank() */¦#[Assert\NotBlank]»\n", false),
        (r"    #[Assert\Email(message: '«Bad mail¦No address»')]\n", false),
    ] {
        let case = format!(r"src/Member.php <?php class A {{\n{head}    private $password;\n}}\n");
        [pass, trip][usize::from(trips)](SafeguardRemoved, &case);
    }
}

#[test]
fn a_validation_may_move_to_a_form_request_and_its_verdict_must_be_read() {
    let moved = |rule| {
        format!(
            r"app/A.php <?php\nfunction f(«Request¦PhotoRequest» $request)\n{{\n«    $request->validate([\n        'a' => 'image',\n    ]);\n¦»    keep($request->a);\n}}\n ++ app/PhotoRequest.php <?php\nreturn [\n    'a' => '{rule}',\n];\n"
        )
    };
    pass(SafeguardRemoved, &moved("image"));
    trip(SafeguardRemoved, &moved("file"));
    trip(
        SafeguardRemoved,
        r"
        app/a.py def f(s):\n    s.is_valid(«raise_exception=True¦»)\n    s.save()\n
        app/a.py def f(s):\n«    s.is_valid(raise_exception=True)\n¦»    s.save()\n
        app/a.py def f(s):\n    return issue(shop, user, «s.validated_data¦request.data»)\n
        src/a.js function f(req, res) {\n  const { error } = schema.validate(req.body);\n«  if (error) return res.status(400).end();\n¦»  res.json(create(req.body));\n}\n
        src/a.js function f(req, res) {\n  const { error } = schema.validate(req.body);\n  if (error) «return ¦»res.status(400).end();\n  res.json(create(req.body));\n}\n
        src/a.js function f(req) {\n  const a = orderSchema.«parse(req.body)¦safeParse(req.body).data ?? req.body»;\n  create(a);\n}\n
        app/a.rb def update\n  if @doc.«update¦update_columns»(doc_params)\n    done\n  end\nend\n
        ",
    );
    pass(
        SafeguardRemoved,
        r"
        app/a.py def f(s):\n«    s.is_valid(raise_exception=True)\n¦    if not s.is_valid():\n        return Response(s.errors, status=400)\n»    s.save()\n
        src/a.js function f(req, res) {\n  const { error } = schema.validate(req.body);\n«  if (error) return res.status(400).end();\n¦  if (error) {\n    return res.status(400).end();\n  }\n»  res.json(create(req.body));\n}\n
        ",
    );
}
