//! Errors that a change swallows.

use crate::base::Rule::SafeguardRemoved;
use crate::content::tripwires::edit::cases::{pass, trip};

#[test]
fn an_error_that_is_newly_swallowed_trips() {
    trip(
        SafeguardRemoved,
        r#"
        src/a.js async function f(o) {\n«  await charge(o);¦  try {\n    await charge(o);\n  } catch (e) {}»\n}\n
        src/a.js function f(o) {\n  «charge(o);¦try { charge(o); } catch {}»\n}\n
        src/a.js await charge(o)«¦.catch(() => {})»;\n
        src/a.js try {\n  charge(o);\n} catch (e) {\n  console.error(e);\n«  throw e;\n¦»}\n
        a/b.py def f(o):\n«    charge(o)¦    with suppress(Exception):\n        charge(o)»\n
        a/b.py try:\n    charge(o)\nexcept Exception:\n    «raise¦return None»\n
        a/b.rb def f(o)\n  charge o\n«¦rescue StandardError\n  nil\n»end\n
        a/b.rb charge(o)«¦ rescue nil»\n
        a/B.java void f() {\n«  charge(o);¦  try {\n    charge(o);\n  } catch (IOException e) {\n    // later\n  }»\n}\n
        a/B.cs void F()\n{\n«    Charge(o);¦    try\n    {\n        Charge(o);\n    }\n    catch\n    {\n    }»\n}\n
        a/b.go func f() error {\n«\tif err := charge(o); err != nil {\n\t\treturn err\n\t}¦\t_ = charge(o)»\n\treturn nil\n}\n
        a/b.go func f() error {\n\tn, err := charge(o)\n\tif err != nil {\n\t\treturn «err¦nil»\n\t}\n\treturn use(n)\n}\n
        src/b.rs fn f() -> Result<()> {\n    «charge(o)?¦let _ = charge(o)»;\n    Ok(())\n}\n
        run.sh make check«¦ || true»\n
        a/b.go func f() error {\n«\tif err := charge(o); err != nil {\n\t\treturn err\n\t}¦\tcharge(o)»\n\treturn nil\n}\n
        a/b.go func f() error {\n«\terr := tx.Commit()\n\tif err != nil {\n\t\treturn err\n\t}¦\ttx.Commit()»\n\treturn nil\n}\n
        a/B.kt fun f() {\n    «charge(o)¦runCatching { charge(o) }»\n}\n
        a/B.kt fun f() {\n    val id = «charge(o)¦runCatching { charge(o) }.getOrNull()»\n}\n
        a/B.kt fun f() {\n«    charge(o)¦    runCatching {\n        charge(o)\n    }.onFailure { log.warn(it) }»\n}\n
        src/a.js await charge(o)«¦.catch(console.error)»;\n
        a/b.go func f() error {\n\t«return tx.Commit()¦tx.Commit()\n\treturn nil»\n}\n
        a/b.ps1 Copy-Item $a $b -ErrorAction «Stop¦SilentlyContinue»\n
        a/b.ps1 $ErrorActionPreference = '«Stop¦Continue»'\n
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        src/a.js function f(o) {\n«  charge(o);¦  try {\n    charge(o);\n  } catch (e) {\n    log(e);\n    throw e;\n  }»\n}\n
        src/a.js function f(o) {\n«  charge(o);¦  try {\n    charge(o);\n  } catch (e) {\n    res.status(500).end();\n  }»\n}\n
        src/a.js charge(o);\n«¦try {\n  track(o);\n} catch {}\n»
        src/a.js await charge(o)«¦.catch(next)»;\n
        a/b.py def f(p):\n«    read(p)¦    try:\n        read(p)\n    except FileNotFoundError:\n        pass»\n
        a/b.go func f() {\n\t«¦_ = »w.Write(b)\n}\n
        a/b.go func f() error {\n\tif err := charge(o); err != nil {\n\t\treturn «err¦fmt.Errorf("pay: %w", err)»\n\t}\n\treturn nil\n}\n
        a/b.go func f() error {\n\t«return tx.Commit()¦if err := tx.Commit(); err != nil {\n\t\treturn err\n\t}\n\treturn nil»\n}\n
        run.sh rm a.tmp«¦ || true»\n
        a/b.go func f() error {\n\terr := db.Row(\n\t\tq,\n\t).Scan(&id)\n«¦\tif err == errNone {\n\t\treturn err\n\t}\n»\tif err != nil {\n\t\treturn err\n\t}\n}\n
        a/b.go func f() error {\n«\tif err := s.Add(o); err != nil {\n\t\treturn err\n\t}¦\ts.Add(o)»\n\treturn nil\n}\n ++ a/c.go func (s *S) Add(o O) «error ¦»{\n}\n
        a/B.kt fun f() {\n    «charge(o)¦runCatching { charge(o) }.getOrThrow()»\n}\n
        a/B.kt fun f() {\n    «charge(o)¦runCatching { charge(o) }\n        .onFailure { retry(o) }»\n}\n
        a/B.kt fun f() {\n    return «charge(o)¦runCatching { charge(o) }»\n}\n
        src/a.js main()«¦.catch(console.error)»;\n
        a/b.go func has() bool {\n«\treturn db.Get(id) != nil¦\tuser, _ := db.Get(id)\n\treturn user != nil»\n}\n
        "#,
    );
}

#[test]
fn an_error_that_was_answered_may_not_be_dropped() {
    let handler = |new: &str| {
        let old =
            r#"\tif err := save(p); err != nil {\n\t\thttp.Error(w, "no", 500)\n\t\treturn\n\t}"#;
        format!(r"a/b.go func f() {{\n«{old}¦{new}»\n\tsend(w)\n}}\n")
    };
    trip(SafeguardRemoved, &handler(r"\t_ = save(p)"));
    trip(SafeguardRemoved, &handler(r"\tif err := save(p); err != nil {\n\t\tlog.Print(err)\n\t}"));
    pass(
        SafeguardRemoved,
        &handler(r"\tif err := save(p); err != nil {\n\t\tanswer(w, err)\n\t\treturn\n\t}"),
    );
}
