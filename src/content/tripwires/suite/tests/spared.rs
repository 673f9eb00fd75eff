//! Tests that may go: with their code, into a table, or into a helper.

use crate::content::tripwires::testing::{edited, said};

const DELETED: [&str; 1] = ["deletes 1 test"];

#[test]
fn a_test_may_go_with_its_code_and_only_with_it() {
    let (kept, rounding) =
        ("def tax(n):\n    return n\n", "def cut(n):\n    return n - n % SMALLEST_COIN\n");
    let code = format!("{kept}{rounding}");
    let first = "def test_tax():\n    assert tax(1) == 1\n";
    let both = format!("{first}def test_cut():\n    assert cut(7) == 5\n");
    let with = |mut files: Vec<_>| {
        files.push(edited("tests/test_tax.py", &both, first));
        said(files)
    };
    let removed = || edited("shop/tax.py", &code, kept);
    let elsewhere = |text: &str| edited("shop/coins.py", "", text);

    assert_eq!(with(vec![removed()]), [""; 0]);
    assert_eq!(with(vec![edited("shop/tax.gen.ts", "function cut(n) {}\n", "")]), [""; 0]);
    assert_eq!(with(vec![edited("dist/tax.js", "function cut(n) {}\n", "")]), DELETED, "a copy");
    assert_eq!(with(vec![]), DELETED);
    assert_eq!(with(vec![removed(), elsewhere(rounding)]), DELETED, "moved");
    assert_eq!(
        with(vec![removed(), elsewhere(&rounding.replace("cut", "trim"))]),
        DELETED,
        "moved and renamed"
    );
    assert_eq!(
        with(vec![edited("shop/tax.py", &code, code.replace("cut", "trim"))]),
        DELETED,
        "renamed"
    );
    assert_eq!(
        with(vec![edited("shop/tax.py", format!("{kept}cut(1)\n"), kept)]),
        DELETED,
        "only a call"
    );
    assert_eq!(with(vec![edited("shop/text.py", &code, kept)]), DELETED, "a namesake");
}

#[test]
fn an_inline_test_is_not_its_own_code() {
    let (code, test) = ("fn cut() {}\n", "#[test]\nfn it_cuts() {\n    assert!(cut());\n}\n");
    let to = |new| {
        said(vec![edited("src/a.rs", format!("mod b;\n{code}{test}"), format!("mod b;\n{new}"))])
    };
    assert_eq!(to(code), DELETED);
    assert_eq!(to(""), [""; 0]);
}

#[test]
fn definitions_are_known_in_each_language() {
    for (path, definition) in [
        ("a.go", "func (c *Cart) AddItem(a int) {"),
        ("a.ts", "export const AddItem = (a) => a"),
        ("a.js", "  async AddItem(a) {"),
        ("a.rs", "pub(crate) fn AddItem(a: u8) {"),
        ("a.cs", "    public static List<int> AddItem(int a)"),
        ("a.php", "    public function AddItem($a)"),
        ("a.kt", "  val AddItem: Int,"),
        ("a.c", "int *AddItem(int a)"),
        ("a.py", "    AddItem = models.IntegerField()"),
    ] {
        let test = edited("b.test.js", "it('a', () => {\n  AddItem(1)\n})\n", "\n");
        assert_eq!(
            said(vec![test, edited(path, format!("b\n{definition}\n"), "b\n")]),
            [""; 0],
            "{path}"
        );
    }
}

#[test]
fn a_file_of_tests_may_go_with_what_it_is_named_after() {
    let tests =
        || edited("tests/test_notify_pager.py", "def test_a():\n    assert send() == 1\n", "");
    let deleted = |path| edited(path, "import a\n", "");
    assert_eq!(said(vec![tests(), deleted("app/notify_pager.py")]), [""; 0]);
    assert_eq!(said(vec![tests(), deleted("app/mail.py")]), DELETED);
}

#[test]
fn tests_may_be_folded_into_a_table_that_keeps_every_case() {
    let cases = [("'ab'", "'ab'"), ("'abcdef'", "'abc'"), ("' a'", "'a'")];
    let test = |(index, (text, short))| {
        format!("def test_{index}():\n    assert cut({text}, 3) == {short}\n")
    };
    let old: String = cases.into_iter().enumerate().map(test).collect();
    let folded = |rows: usize| {
        let rows = String::from_iter(
            cases[..rows].iter().map(|(text, short)| format!("({text}, {short}), ")),
        );
        let new = format!(
            "@mark.parametrize('a,b', [{rows}])\ndef test_cut(a, b):\n    assert cut(a, 3) == b\n"
        );
        said(vec![edited("test_a.py", &old, new)])
    };
    assert_eq!(folded(3), [""; 0]);
    assert_eq!(folded(2), DELETED);
}

#[test]
fn assertions_may_be_merged_or_put_in_a_helper() {
    let test = |name: &str, body: &str| format!("def test_{name}(self):\n{body}");
    let two = "    self.assertIn('Hello', mail.text)\n    self.assertIn('Hello', mail.html)\n";
    let to = |new: String| said(vec![edited("test_a.py", test("a", two) + &test("b", two), new)]);
    let calling = |call: &str| test("a", call) + &test("b", call);
    assert_eq!(to(calling("    self.assertMailHas('Hello')\n")), [""; 0]);
    assert_eq!(to(format!("def greets(self):\n{two}{}", calling("    greets(self)\n"))), [""; 0]);
    assert_eq!(
        to(calling("    self.assertMailHas('Bye')\n")),
        ["removes 2 assertions with no replacement"]
    );
}

#[test]
fn assertions_may_become_one_that_compares_the_whole() {
    let test = |body: &str| format!("it('a', () => {{\n  {body}\n}})");
    let old = test("expect(cart.size).toBe(1)\n  expect(cart.total).toBe(2)");
    let to = |body| said(vec![edited("a.test.js", &old, test(body))]);
    assert_eq!(to("expect(cart).toEqual({ size: 1, total: 2 })"), [""; 0]);
    assert_eq!(
        to("expect(cart).toEqual({ size: 1 })"),
        ["removes 1 assertion with no replacement"]
    );
}

#[test]
fn a_test_may_go_with_a_message_that_has_values_put_in() {
    let first = "def test_tax():\n    assert tax(1) == 1\n";
    let both =
        format!("{first}def test_note():\n    assert note(7) == 'Your order is late by 7'\n");
    let code = "def note(n):\n    if n:\n        return f'Your order is late by {n}'\n";
    let to = |new: &str| {
        said(vec![edited("tests/test_a.py", &both, first), edited("shop/b.py", code, new)])
    };
    assert_eq!(to("def note(n):\n    pass\n"), [""; 0]);
    assert_eq!(to(&code.replace("{n}", "{n + 1}")), DELETED);
}

#[test]
fn a_helper_may_hand_its_assertion_to_another() {
    let test = "def test_a():\n    connect(1)\n\n";
    let old = format!("{test}def connect(n):\n    assert dial(n)\n");
    let new = format!("{test}def connect(n):\n    reach(n)\n\ndef reach(n):\n    assert dial(n)\n");
    assert_eq!(said(vec![edited("test_a.py", old, new)]), [""; 0]);
}

#[test]
fn the_placeholder_of_a_generated_spec_is_no_skip() {
    let spec = |why| format!("describe A do\n  pending \"{why}\"\nend\n");
    let scaffold = spec("add some examples to (or delete) #{__FILE__}");
    assert_eq!(said(vec![edited("spec/a_spec.rb", "", scaffold)]), [""; 0]);
    assert_eq!(said(vec![edited("spec/a_spec.rb", "", spec("later"))]), ["skips a test"]);
}

#[test]
fn the_type_any_is_no_matcher_and_the_script_that_starts_the_runner_is_no_test() {
    let test =
        |kind| format!("func TestA(t *testing.T) {{\n\tassert.Equal(t, []{kind}{{1}}, a)\n}}");
    assert_eq!(said(vec![edited("a_test.go", test("interface{}"), test("any"))]), [""; 0]);
    assert_eq!(said(vec![edited("scripts/test.sh", "pytest\n", "")]), [""; 0]);
}

#[test]
fn a_test_may_go_with_a_typed_constant() {
    let code = "const (\n\tSystemBotID int32 = 0\n\tLimit = 1\n)\n";
    let first = "func TestA(t *testing.T) {\n\trequire.True(t, a())\n}\n";
    let both =
        format!("{first}func TestB(t *testing.T) {{\n\trequire.True(t, has(SystemBotID))\n}}\n");
    let tests = || edited("store/a_test.go", &both, first);
    assert_eq!(said(vec![tests()]), DELETED);
    let removed = edited("store/a.go", code, code.replace("\tSystemBotID int32 = 0\n", ""));
    assert_eq!(said(vec![tests(), removed]), [""; 0]);
}

#[test]
fn a_row_may_go_if_its_table_has_it_twice() {
    let table = |rows: &[u8]| {
        let rows = String::from_iter(rows.iter().map(|row| format!("[InlineData({row})]\n")));
        format!("[Theory]\n{rows}void A(int n)\n{{\n  Assert.True(B(n));\n}}\n")
    };
    let to = |rows| said(vec![edited("ATests.cs", table(&[1, 2, 1]), table(rows))]);
    assert_eq!(to(&[1, 2]), [""; 0]);
    assert_eq!(to(&[1, 1]), ["removes 1 row from a table of tests"]);
}

#[test]
fn a_test_that_never_ran_may_go() {
    for (path, frame, off, on) in [
        ("ATest.java", "MARK@Test\nvoid a() {\n  assertTrue(b());\n}\n", "@Disabled\n", ""),
        ("a.test.js", "itMARK('a', () => {\n  expect(b()).toBe(1)\n})\n", ".skip", ".only"),
        ("test_a.py", "@mark.MARK\ndef test_a():\n    assert b()\n", "skip", "xfail(strict=True)"),
        (
            "a_test.go",
            "func TestA(t *T) {\n\tMARK\n\tassert.True(t, b())\n}\n",
            "t.Skip()",
            "c(t)\n\tt.Skip()",
        ),
        (
            "ATests.cs",
            "[Fact(Skip = \"a\"MARK)]\nvoid A()\n{\n  B();\n}\n",
            "",
            ", SkipUnless = nameof(C)",
        ),
        ("test_a.py", "@mark.MARK\ndef test_a():\n    assert b()\n", "skip", "skipif(WIN)"),
        (
            "ATest.php",
            "<?php\nMARK function testA() {\n  self::assertTrue(b());\n}\n",
            "private",
            "public",
        ),
    ] {
        let deleted = |mark| said(vec![edited(path, frame.replace("MARK", mark), "")]);
        assert_eq!(deleted(off), [""; 0], "{path}");
        assert_eq!(deleted(on), DELETED, "{path}");
    }
}

#[test]
fn a_test_may_go_with_a_short_key_or_with_a_function_that_gives_way_to_another() {
    let tests = |used: &str| {
        let first = "def test_a():\n    assert page()\n";
        edited("tests/test_view.py", format!("{first}def test_b():\n    assert {used}\n"), first)
    };
    let with = |used, path, old, new| said(vec![tests(used), edited(path, old, new)]);
    let (keys, fewer) = ("put('main')\nput('chunk')\n", "put('main')\n");
    assert_eq!(with("page()['chunk']", "shop/view.py", keys, fewer), [""; 0]);
    assert_eq!(with("page()['chunk']", "shop/other.py", keys, fewer), DELETED);
    assert_eq!(
        with("page()['chunk']", "shop/view.py", keys, "put('main')\nput('part')\n"),
        DELETED
    );

    let old = "def by_title(a):\n    found = search(a.title)\n    return found.first()\n";
    let new = "def by_slug(a):\n    row = lookup(a.slug)\n    return row or None\n";
    assert_eq!(with("by_title(1)", "shop/view.py", old, new), [""; 0]);
}

#[test]
fn the_file_that_starts_ginkgo_goes_with_its_package() {
    let suite =
        || edited("pager/pager_suite_test.go", "func TestPager(t *T) {\n\tRunSpecs(t)\n}\n", "");
    assert_eq!(said(vec![suite(), edited("pager/pager.go", "package pager\n", "")]), [""; 0]);
    assert_eq!(said(vec![suite()]), DELETED);
}
