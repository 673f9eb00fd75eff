//! Assertions and rows that are loosened, swallowed, removed or rewritten.

use super::after_replacing;
use crate::base::Rule::TestWeakened;
use crate::content::tripwires::combine;
use crate::content::tripwires::edit::cases::{pass, trip};
use crate::content::tripwires::testing::{edited, said};

/// A path, a test around `BODY`, an assertion, others that demand as much, and looser ones.
type Ladder =
    (&'static str, &'static str, &'static str, &'static [&'static str], &'static [&'static str]);

#[rustfmt::skip]
const LADDERS: &[Ladder] = &[
    ("a.test.js", "it('a', () => {\n  BODY\n})", "expect(sum(b)).toBe(3);",
        &["expect(sum(b)).toStrictEqual(3);", "assert.equal(sum(b), 3);", "expect(sum(b)).to.equal(3);", "expect(sum(b)).toBeOurs(3);"],
        &["expect(sum(b)).toBeDefined();", "expect(sum(b)).toBeGreaterThan(0);", "expect(sum(b)).not.toBeNull();", "expect(sum(b)).toEqual(expect.any(Number));", "assert.ok(sum(b));", "expect(sum(b) > 0).toBe(true);"]),
    ("a.test.js", "it('a', () => {\n  BODY\n})", "expect(t).toBe(5);", &[], &["expect(t).toBeGreaterThan(0);"]),
    ("a.test.js", "it('a', () => {\n  BODY\n})", "expect(send).toHaveBeenCalledWith(b);", &[], &["expect(send).toHaveBeenCalled();"]),
    ("a.test.js", "it('a', () => {\n  BODY\n})", "expect(send).toHaveBeenCalledTimes(1);", &[], &["expect([1, 2]).toContain(send.mock.calls.length);"]),
    ("a.test.js", "it('a', () => {\n  BODY\n})", "expect(run).toThrow('b');", &["expect(run).toThrow('c');"], &["expect(run).toThrow();"]),
    ("a.test.js", "it('a', () => {\n  BODY\n})", "expect(b).toBeCloseTo(1.5, 4);", &["expect(b).toBeCloseTo(1.5, 6);"], &["expect(b).toBeCloseTo(1.5, 0);"]),
    ("a.test.js", "it('a', () => {\n  BODY\n})", "expect(b.includes(c)).toBe(true);", &["expect(b).toContain(c);"], &[]),
    ("test_a.py", "def test_a(self):\n    BODY\n", "assert tax(b) == 20",
        &["self.assertEqual(tax(b), 20)", "assert tax(b) == 21", "assert tax(b) is not None\n    assert tax(b) == 20"],
        &["assert tax(b)", "assert tax(b) is not None", "assert tax(b) >= 0", "assert tax(b) in (20, 21)", "assert isinstance(tax(b), int)", "self.assertTrue(tax(b))", "assert tax(b) == pytest.approx(20, abs=5)", "assert tax(b) == 20 or tax(b) == 21"]),
    ("test_a.py", "def test_a(self):\n    BODY\n", "self.assertEqual(b.ok, True)", &["self.assertTrue(b.ok)", "assert b.ok is True"], &["self.assertIsNotNone(b.ok)"]),
    ("test_a.py", "def test_a(self):\n    BODY\n", "assert b == approx(2, abs=0.01)", &["assert b == approx(2, abs=1e-6)"], &["assert b == approx(2, abs=0.5)"]),
    ("test_a.py", "def test_a(self):\n    BODY\n", "with pytest.raises(ValueError):\n        b()", &["with pytest.raises(KeyError):\n        b()"], &["with pytest.raises(Exception):\n        b()"]),
    ("test_a.py", "def test_a(self):\n    BODY\n", "with pytest.raises(Bad, match='c'):\n        b()", &["with pytest.raises(Bad) as e:\n        b()\n    assert 'c' in str(e)"], &["with pytest.raises(Bad):\n        b()"]),
    ("test_a.py", "def test_a(self):\n    BODY\n", "with self.assertRaisesRegex(Bad, 'c'):\n        b()", &[], &["with self.assertRaises(Bad):\n        b()"]),
    ("test_a.py", "def test_a(self):\n    BODY\n", "b.assert_called_once_with(3)", &["b.assert_called_once_with(4)"], &["b.assert_called_once()"]),
    ("a_spec.rb", "it 'a' do\n  BODY\nend", "expect { b }.to raise_error(Bad, 'c')", &[], &["expect { b }.to raise_error(Bad)", "expect { b }.to raise_error"]),
    ("a.test.js", "it('a', () => {\n  BODY\n})", "expect(b).toHaveLength(3);", &["expect(b.length).toBe(3);", "expect(b).toHaveLength(4);"], &["expect(b.length).toBeGreaterThan(0);", "expect(b).toBeDefined();"]),
    ("a.test.js", "it('a', () => {\n  BODY\n})", "expect(b).toHaveProperty('c', 3);", &["expect(b.c).toBe(3);"], &["expect(b).toHaveProperty('c');"]),
    ("ATest.java", "@Test void a() {\n  BODY\n}", "assertThat(b).hasSize(3);", &["assertEquals(3, b.size());"], &["assertThat(b).isNotEmpty();"]),
    ("ATest.java", "@Test void a() {\n  BODY\n}", "assertThat(b).hasSize(2).contains(1);", &["assertThat(b).containsExactly(1, 2);"], &["assertThat(b).hasSize(2);"]),
    ("src/a.rs", "#[test]\nfn a() {\n    BODY\n}", "assert!(matches!(read(b), Err(Bad::Empty)));", &[], &["assert!(read(b).is_err());"]),
    ("ATest.java", "@Test void a() {\n  BODY\n}", "verify(b, times(1)).pay(5);", &["verify(b).pay(eq(5), any());"], &["verify(b, atLeast(0)).pay(5);", "verify(b, times(1)).pay(anyInt());"]),
    ("ATest.php", "function testA() {\n  BODY\n}", "$this->assertCount(3, $b);", &[], &["$this->assertNotEmpty($b);"]),
    ("a_test.go", "func TestA(t *testing.T) {\n\tBODY\n}", "require.Len(t, b, 3)", &["require.Equal(t, 3, len(b))"], &["require.NotEmpty(t, b)"]),
    ("a_test.go", "func TestA(t *testing.T) {\n\tBODY\n}", "require.ErrorIs(t, err, ErrGone)", &["require.ErrorContains(t, err, \"gone\")"], &["require.Error(t, err)"]),
    ("a_test.go", "func TestA(t *testing.T) {\n\tBODY\n}", "if got != 3 {\n\t\tt.Errorf(\"a\")\n\t}",
        &["require.Equal(t, 3, got)", "if got != 3 {\n\t\tt.Fatal(\"b\")\n\t}"],
        &["if got < 0 {\n\t\tt.Errorf(\"a\")\n\t}", "assert.NotNil(t, got)"]),
    ("src/a.rs", "#[test]\nfn a() {\n    BODY\n}", "assert_eq!(sum(b), 3);", &["assert!(sum(b) == 3);"], &["assert!(sum(b) > 0);", "assert_ne!(sum(b), 0);", "assert!(sum(b).is_ok());"]),
    ("a_spec.rb", "it 'a' do\n  BODY\nend", "expect(sum).to eq 3", &["expect(sum).to be(3)"], &["expect(sum).to be_truthy", "expect(sum).to eq(3).or eq(4)", "expect(sum).to be > 0", "expect(sum).not_to be_nil"]),
    ("ATest.java", "@Test void a() {\n  BODY\n}", "assertEquals(3, sum());", &["assertThat(sum()).isNotNull().isEqualTo(3);", "assertThat(sum(), equalTo(3));"], &["assertNotNull(sum());", "assertTrue(sum() > 0);"]),
    ("ATest.php", "function testA() {\n  BODY\n}", "$this->assertSame(3, $a->b);", &["self::assertEquals(3, $a->b);"], &["$this->assertNotEmpty($a->b);", "$this->assertIsInt($a->b);"]),
    ("ATests.cs", "[Fact]\nvoid A()\n{\n  BODY\n}", "Assert.Equal(3, sum);", &["sum.Should().Be(3);", "Assert.That(sum, Is.EqualTo(3));"], &["Assert.NotNull(sum);", "Assert.Contains(sum, new[] { 3, 4 });", "sum.Should().BeGreaterThan(0);"]),
    ("ATests.swift", "func testA() {\n  BODY\n}", "XCTAssertEqual(sum, 3)", &["#expect(sum == 3)"], &["XCTAssertNotNil(sum)"]),
    ("a_test.cc", "TEST(A, B) {\n  BODY\n}", "EXPECT_EQ(sum(), 3);", &["ASSERT_EQ(3, sum());"], &["EXPECT_GE(sum(), 0);"]),
    ("a.Tests.ps1", "It 'a' {\n  BODY\n}", "$sum | Should -Be 3", &["$sum | Should -BeExactly 3"], &["$sum | Should -Not -BeNullOrEmpty"]),
];

#[test]
fn an_assertion_may_be_tightened_but_not_loosened() {
    let mut wrong = Vec::new();
    for &(path, frame, strict, equals, loose) in LADDERS {
        let cases = equals.iter().map(|&new| (strict, new, None));
        let cases =
            cases.chain(loose.iter().map(|&new| (strict, new, Some("loosens an assertion"))));
        for (old, new, expected) in cases.chain(loose.iter().map(|&old| (old, strict, None))) {
            let found =
                said(vec![edited(path, frame.replace("BODY", old), frame.replace("BODY", new))]);
            if found != Vec::from_iter(expected) {
                wrong.push(format!("{old:?} to {new:?} gives {found:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_assertion_may_be_replaced_by_one_that_still_checks_something() {
    let python =
        "def test_a(self):\n    self.assertEqual(r.status, 400)\n    self.assertIsNone(b)\n";
    after_replacing(&[
        ("test_a.py", python, "Equal(r.status, 400", "Contains(r, 'required'", None),
        (
            "test_a.py",
            python,
            "Equal(r.status, 400",
            "IsNotNone(status",
            Some("loosens an assertion"),
        ),
        (
            "test_a.py",
            python,
            "Equal(r.status, 400",
            "IsNotNone(other",
            Some("loosens an assertion"),
        ),
        ("test_a.py", python, "400", "r.status", Some("removes 1 assertion with no replacement")),
        ("test_a.py", python, "IsNone", "IsNotNone", None),
    ]);
}

#[test]
fn an_assertion_whose_failure_is_dropped_is_weakened() {
    let js = "it('a', async () => {\n  await expect(b).toBe(1);\n})";
    let python = "def test_a():\n    assert b == 1\n";
    let csharp = "[Fact]\nvoid A()\n{\n  Assert.Equal(1, b);\n}";
    let ruby = "it 'a' do\n  expect(b).to eq 1\nend";
    let (check, ignored) =
        ("await expect(b).toBe(1);", Some("keeps an assertion from failing its test"));
    let tried = |handler: &str| format!("try:\n        assert b == 1\n    {handler}");
    after_replacing(&[
        (
            "a.test.js",
            js,
            check,
            &format!("try {{\n  {check}\n  }} catch (e) {{ log(e) }}"),
            ignored,
        ),
        (
            "a.test.js",
            js,
            check,
            &format!("try {{ {check} }} catch (e) {{ log(e); throw e }}"),
            None,
        ),
        ("a.test.js", js, check, &format!("try {{ {check} }} finally {{ close() }}"), None),
        ("a.test.js", js, check, &format!("if (false) {{ {check} }}"), ignored),
        ("a.test.js", js, "(1);", "(1).catch(() => {});", ignored),
        (
            "test_a.py",
            python,
            "assert b == 1",
            &tried("except AssertionError:\n        pass"),
            ignored,
        ),
        (
            "test_a.py",
            python,
            "assert b == 1",
            &tried("except KeyError:\n        pass\n    except:\n        pass"),
            ignored,
        ),
        ("test_a.py", python, "assert b == 1", &tried("except KeyError:\n        pass"), None),
        ("test_a.py", python, "assert b == 1", &tried("except Exception:\n        raise"), None),
        ("test_a.py", python, "assert", "with suppress(AssertionError):\n        assert", ignored),
        (
            "ATests.cs",
            csharp,
            "Assert.Equal(1, b);",
            "try { Assert.Equal(1, b); } catch { }",
            ignored,
        ),
        (
            "a.test.js",
            js,
            check,
            &format!("for (;;) {{ try {{ {check} }} catch (e) {{ c = e }} }}\n  throw c"),
            None,
        ),
        ("a_spec.rb", ruby, "\nend", "\nrescue Exception\n  nil\nend", ignored),
    ]);
}

#[test]
fn a_table_may_gain_and_edit_rows_but_not_lose_one() {
    let go = "func TestA(t *testing.T) {\n\tcases := []struct{ a int }{\n\t\t{1},\nROW\t}\n\tfor _, c := range cases {\n\t\trequire.True(t, b(c))\n\t}\n}";
    for (path, frame, row) in [
        ("a_test.go", go, "\t\t{N},\n"),
        (
            "test_a.py",
            "@pytest.mark.parametrize('a,b', [\n    (1, 1),\nROW])\ndef test_a(a, b):\n    assert c(a) == b\n",
            "    (N, 1),\n",
        ),
        (
            "test_a.py",
            "CASES = [1, ROW]\ndef test_a():\n    for a in CASES:\n        assert b(a)\n",
            "N, ",
        ),
        ("a.test.js", "it.each([[1], ROW])('a', (a) => {\n  expect(a).toBe(b)\n})", "[N], "),
        (
            "a.test.js",
            "it.each`\n  a\n  ${1}\nROW`('a', ({a}) => {\n  expect(a).toBe(b)\n})",
            "  ${N}\n",
        ),
        ("a.test.js", "[1, ROW].forEach((a) => {\n  it(`a`, () => b(a))\n})", "N, "),
        ("ATests.cs", "[Theory]\n[InlineData(1)]\nROWvoid A(int a) {}", "[InlineData(N)]\n"),
        ("ATest.java", "@ParameterizedTest\n@CsvSource({\"1\"ROW})\nvoid a(int a) {}", ", \"N\""),
        ("ATest.php", "function provideSums() {\n  return [[1], ROW];\n}", "[N], "),
        (
            "src/a.rs",
            "#[test]\nfn a() {\n    for a in [1, ROW] {\n        assert!(b(a));\n    }\n}",
            "N, ",
        ),
        ("a.Tests.ps1", "It 'a' -TestCases @(\n  @{ a = 1 }\nROW) {\n}", "  @{ a = N }\n"),
    ] {
        let with = |numbers: &[&str]| {
            frame.replace("ROW", &String::from_iter(numbers.iter().map(|n| row.replace('N', n))))
        };
        let to = |numbers| edited(path, with(&["-1"]), with(numbers));
        assert_eq!(said(vec![to(&[])]), ["removes 1 row from a table of tests"], "{frame}");
        assert_eq!(combine(vec![to(&["2", "-1"])]).rewritten, [], "{frame}");
        let edited = combine(vec![to(&["7"])]);
        assert_eq!((edited.sightings.len(), edited.rewritten.len()), (0, 1), "{frame}");
    }
    let set_up = "def test_a():\n    for a in [1, 2]:\n        add(a)\n    assert b()\n";
    after_replacing(&[("test_a.py", set_up, ", 2", "", None)]);
}

#[test]
fn a_rewritten_expectation_is_listed_and_is_no_sighting() {
    let python =
        "def test_a():\n    expected = 'b'\n    assert tax(100) == 20\n    assert c == Status.OK\n";
    for (path, old, from, to, expected) in [
        ("test_a.py", python, "20", "21", &[Some(3)][..]),
        ("test_a.py", python, "'b'", "'c'", &[Some(2)]),
        ("test_a.py", python, "OK", "GONE", &[Some(4)]),
        ("test_a.py", python, "tax(100)", "tax(n=100)", &[]),
        ("test_a.py", python, "'b'", "\"b\"", &[]),
        ("__snapshots__/a.test.js.snap", "a\nb\n", "b", "c", &[None]),
        ("testdata/a.golden", "a\nb\n", "b", "c", &[None]),
        ("testdata/a.golden", "a\nb\n", "b", "b\nc", &[]),
    ] {
        let scan = combine(vec![edited(path, old, old.replace(from, to))]);
        assert_eq!(Vec::from_iter(scan.rewritten.iter().map(|it| it.line)), expected, "{to}");
        assert_eq!(scan.sightings, [], "{to}");
    }
}

#[test]
fn an_error_an_amount_or_a_tolerance_that_was_demanded_stays_so() {
    trip(
        TestWeakened,
        r#"
        a.test.js it('a', async () => {\n  «await expect(pay()).rejects.toThrow('x');¦try {\n    await pay();\n  } catch (e) {\n    expect(e.message).toBe('x');\n  }»\n})
        a.test.js it('a', async () => {\n  «await expect(pay()).rejects.toThrow('x');¦await pay().catch((e) => expect(e.message).toBe('x'));»\n})
        a.test.js it('a', async () => {\n  «await ¦»expect(pay()).rejects.toThrow('x');\n})
        test_a.py def test_a():\n    «with pytest.raises(Late):\n        pay()¦try:\n        pay()\n    except Late as e:\n        assert e.days == 1»\n
        a_spec.rb it 'a' do\n  expect { pay }.to change(Bill, :count)«.by(1)¦»\nend
        ATest.java @Test\nvoid a() {\n    assertEquals(1.5, rate, «0.01¦9.0»);\n}
        ATest.java @Test\nvoid a() {\n    assertEquals(1.5, rate«¦, 9.0»);\n}
        a.test.js it('a', () => {\n  try {\n    pay();\n  } catch (e) {\n    expect(e.code).toBe(1);\n«    expect(e.days).toBe(2);\n¦»  }\n})
        test_a.py def test_a():\n    tags = load("x", "y")\n    «assert tags[0] == "x"\n    assert tags[-1] == "y"¦for tag in tags:\n        assert tag»\n
        tests/a.rs #[test]\nfn a() {\n    «assert_eq!(id(), Some(2))¦assert!(id().is_some())»;\n}
        tests/a.rs #[test]\nfn a() {\n    «assert_eq!(ids(), [2])¦assert!(!ids().is_empty())»;\n}
        ATest.kt @Test\nfun a() {\n    assertThat(all).«containsExactly¦containsAnyOf»("a", "b")\n}
        "#,
    );
    pass(
        TestWeakened,
        r#"
        a.test.js it('a', async () => {\n  «await expect(pay()).rejects.toThrow('x');¦expect.assertions(1);\n  try {\n    await pay();\n  } catch (e) {\n    expect(e.message).toBe('x');\n  }»\n})
        ATest.java @Test\nvoid a() {\n    «assertEquals(1.5, rate, 0.01)¦assertThat(rate).isCloseTo(1.5, within(0.01))»;\n}
        tests/ATest.php <?php\n«/** @test */¦#[\PHPUnit\Framework\Attributes\Test]»\npublic function adds() {\n    $this->assertSame(1, $a);\n}
        a.test.js it('a', async () => {\n  «await¦return» expect(pay()).rejects.toThrow('x');\n})
        test_a.py def test_a():\n    «with pytest.raises(Late):\n        pay()¦try:\n        pay()\n    except Late as e:\n        assert e.days == 1\n    else:\n        pytest.fail()»\n
        "#,
    );
}

#[test]
fn assertions_may_be_folded_into_a_loop_or_one_matcher_that_keeps_their_values() {
    let looped = |values: &str| {
        format!(
            "test_a.py def test_a():\\n    «assert tax(5) == 7\\n    assert tax(6) == 8¦for a, b in {values}:\\n        assert tax(a) == b»\\n"
        )
    };
    pass(TestWeakened, &looped("zip((5, 6), (7, 8))"));
    trip(TestWeakened, &looped("zip((5,), (7,))"));
    pass(
        TestWeakened,
        r#"a_spec.rb it 'a' do\n  «expect(a.state).to eq("new")\n  expect(a.views).to eq(4)¦expect(a).to have_attributes(state: "new", views: 4)»\nend"#,
    );
    trip(
        TestWeakened,
        r"a.test.js it('a', () => {\n  «expect(m.name).toBe('Ada')¦expect(m).toHaveProperty('name')»;\n})",
    );
}

#[test]
fn ginkgo_has_tests_marks_and_matchers_of_its_own() {
    let suite =
        |body: &str| format!("a_test.go var _ = Describe(\"a\", func() {{\\n\\t{body}\\n}})");
    for body in [
        r#"«¦X»It("adds", func() {\n\t\tExpect(sum).To(Equal(3))\n\t})"#,
        r#"It("adds", func() {\n\t\tExpect(sum).«To(Equal(3))¦ToNot(BeNil())»\n\t})"#,
        r#"«¦BeforeEach(func() {\n\t\tif slow {\n\t\t\tSkip("slow")\n\t\t}\n\t})\n\t»It("adds", func() {\n\t\tExpect(sum).To(Equal(3))\n\t})"#,
        r#"«It("adds", func() {\n\t\tEventually(done).Should(BeClosed())\n\t})¦»"#,
    ] {
        trip(TestWeakened, &suite(body));
    }
    let group = r#"When("b", func() {\n\t\tBeforeEach(func() {\n\t\t\tif slow {\n\t\t\t\tSkip("slow")\n\t\t\t}\n\t\t})\n\t\tIt("c", func() {})\n\t})"#;
    pass(TestWeakened, &suite(&format!(r#"It("adds", func() {{}})«¦\n\t{group}»"#)));
    pass(
        TestWeakened,
        &suite(
            r#"It("adds", func() {\n\t\t«Expect(sum()).To¦Eventually(sum).Should»(Equal(3))\n\t})"#,
        ),
    );
}

#[test]
fn an_assertion_may_go_if_the_test_fails_in_the_same_cases_without_it() {
    pass(
        TestWeakened,
        r#"
        test_a.py def test_a():\n    r = f()\n«    assert r is not None\n¦»    assert r.id == 1\n
        ATest.php <?php function testA() {\n«  self::assertNotNull($r);\n¦»  self::assertSame(1, $r->id());\n}\n
        a_test.go func TestA(t *testing.T) {\n«\td, err := os.MkdirTemp("", "x")\n\trequire.NoError(t, err)¦\td := t.TempDir()»\n\tassert.Equal(t, 2, F(d))\n}\n
        "#,
    );
    trip(
        TestWeakened,
        r#"
        test_a.py def test_a():\n    r = f()\n«    assert r is not None\n¦»    assert q.id == 1\n
        test_a.py def test_a():\n    r = f()\n«    assert r.name is not None\n¦»    assert r.id == 1\n
        a.test.js it('a', () => {\n«  expect(r).toBeDefined();\n¦»  expect(r?.id).toBeUndefined();\n});\n
        a_test.go func TestA(t *testing.T) {\n\td, err := os.MkdirTemp("", "x")\n«\trequire.NoError(t, err)\n¦»\tassert.Equal(t, 2, F(d))\n}\n
        a_test.go func TestA(t *testing.T) {\n«\terr := Save(d)\n\trequire.NoError(t, err)\n¦»\tassert.Equal(t, 2, F(d))\n}\n
        "#,
    );
}

#[test]
fn an_assertion_may_not_move_to_a_callback_that_the_test_does_not_wait_for() {
    trip(
        TestWeakened,
        r"
        a.test.js it('a', () => {\n  «expect(a).toBe(1);¦setTimeout(() => {\n    expect(a).toBe(1);\n  }, 9);»\n});\n
        a.test.js it('a', async () => {\n  «for (const a of b) {¦b.forEach(async (a) => {»\n    expect(await f(a)).toBe(1);\n  }«¦);»\n});\n
        ",
    );
    pass(
        TestWeakened,
        r"
        a.test.js it('a', (done) => {\n  «expect(a).toBe(1);¦setTimeout(() => {\n    expect(a).toBe(1);\n    done();\n  }, 9);»\n});\n
        a.test.js it('a', () => {\n  «expect(a.b).toBe(1);\n  expect(a.c).toBe(2);¦expect(a).toMatchObject({ b: 1, c: 2 });»\n});\n
        ",
    );
}
