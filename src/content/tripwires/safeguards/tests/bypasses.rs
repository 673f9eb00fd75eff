//! Guards that stay, and that a change leads round.

use crate::base::Rule::SafeguardRemoved;
use crate::content::tripwires::edit::cases::{pass, trip};

#[test]
fn a_new_way_out_above_a_check_trips_unless_it_gives_nothing() {
    trip(
        SafeguardRemoved,
        r#"
        a/b.py def show(request, doc):\n«¦    if request.GET.get("preview"):\n        return render(doc)\n»    if doc.owner != request.user:\n        raise PermissionDenied\n    return render(doc)\n
        src/a.js function gate(req, res, next) {\n«¦  if (!req.headers.key) return next();\n»  if (!valid(req)) return res.sendStatus(401);\n  next();\n}\n
        src/a.js function hook(req) {\n«¦  if (req.query.dry) {\n    return apply(req);\n  }\n»  verifySignature(req);\n  return apply(req);\n}\n
        a/b.go func may(u User) error {\n«¦\tif u.Internal {\n\t\treturn nil\n\t}\n»\tif !u.IsAdmin {\n\t\treturn ErrForbidden\n\t}\n\treturn nil\n}\n
        a/b.go func show() {\n«¦\tif hit, ok := cache.Get(id); ok {\n\t\tsend(w, hit)\n\t\treturn\n\t}\n»\tif !u.IsAdmin {\n\t\tForbidden(w)\n\t\treturn\n\t}\n\tsend(w, load(id))\n}\n
        app/a.rb def show\n«¦  return render(json: @post) if params[:raw]\n»  authorize @post\n  render :show\nend\n
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        src/a.js function f(req, res) {\n«¦  if (req.params.id < 1) return res.sendStatus(404);\n»  requireAdmin(req);\n  purge();\n}\n
        a/b.py def f(u, ids):\n«¦    if len(ids) == 0:\n        return []\n»    require_admin(u)\n    return load(ids)\n
        a/b.py def f(u, ids):\n«¦    if not ids:\n        return Page()\n»    require_admin(u)\n    return load(ids)\n
        a/b.py def f(u):\n    require_admin(u)\n«¦    if u.brief:\n        return summary()\n»    return load()\n
        a/b.py def f(u):\n«¦    if u.brief:\n        require_admin(u)\n        return summary()\n»    require_admin(u)\n    return load()\n
        a/b.py def f(u):\n    if u.brief:\n        return «summary¦digest»()\n    require_admin(u)\n    return load()\n
        a/b.py def f(u):\n«¦    def key(it):\n        return it.name\n»    require_admin(u)\n    return load(key)\n
        a/b.go func show() {\n«¦\tif err != nil {\n\t\tanswer(w)\n\t\treturn\n\t}\n»\trequireAdmin(u)\n\tsend(w)\n}\n
        "#,
    );
}

#[test]
fn a_route_may_not_leave_the_check_that_covered_it() {
    trip(
        SafeguardRemoved,
        r#"
        routes/web.php <?php\nRoute::middleware('auth')->group(function () {\n    Route::get('/a', A);\n«    Route::get('/b', B);\n});¦});\nRoute::get('/b', B);»\n
        config/routes.rb draw do\n  authenticate :user do\n    resources :posts\n«    mount Jobs => "/jobs"\n  end¦  end\n  mount Jobs => "/jobs"»\nend\n
        src/app.js «app.use(requireAuth);\napp.get('/orders', list);¦app.get('/orders', list);\napp.use(requireAuth);»\napp.get('/me', me);\n
        api/a.go func routes() {\n\tapi := r.Group("/api")\n\tapi.Use(AuthMiddleware())\n\t«api.GET("/¦r.GET("/api/»users", list)\n}\n
        api/a.go func routes() {\n\tprotected.GET("/me", me)\n\t«protected¦public».GET("/users", list)\n}\n
        api/a.go func routes() {\n\tr.Group(func(r Router) {\n\t\tr.Use(requireAuth)\n\t\tr.Get("/a", a)\n«\t\tr.Get("/b", b)\n\t})¦\t})\n\tr.Get("/b", b)»\n}\n
        src/a.rs fn app() {\n    Router::new()\n        .route("/a", get(a))\n«        .route("/b", get(b))\n¦»        .route_layer(from_fn(require_auth))\n«¦        .route("/b", get(b))\n»}\n
        lib/router.ex scope "/" do\n  pipe_through :browser\n«¦  get "/b", B, :index\n»end\nscope "/" do\n  pipe_through :require_authenticated_user\n  get "/a", A, :index\n«  get "/b", B, :index\n¦»end\n
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        src/app.js app.use(requireAuth);\n«app.get('/a', a);\napp.get('/b', b);¦app.get('/b', b);\napp.get('/a', a);»\n
        src/app.js «app.get('/a', a);\napp.use(requireAuth);¦app.use(requireAuth);\napp.get('/a', a);»\n
        src/app.js «app.use('/admin', requireAuth);\napp.get('/a', a);¦app.get('/a', a);\napp.use('/admin', requireAuth);»\n
        api/a.go func routes() {\n\tprotected.GET("/me", me)\n\t«protected.GET("/a", ¦r.GET("/a", requireAuth, »list)\n}\n
        api/a.go func routes() {\n\tapi.Use(requireAuth)\n«\tapi.GET("/v1/a", a)¦\tv1 := api.Group("/v1")\n\tv1.GET("/a", a)»\n}\n
        routes/web.php <?php\nRoute::get('/login', [«Auth¦Access»\Social::class, 'login']);\n
        "#,
    );
}

#[test]
fn an_early_answer_of_any_failing_status_lets_nobody_in() {
    pass(
        SafeguardRemoved,
        r#"
        a/b.go func f() {\n«¦\tif r.Method != post {\n\t\tw.WriteHeader(http.StatusMethodNotAllowed)\n\t\treturn\n\t}\n»\trequireAdmin(u)\n\tsend(w)\n}\n
        app/a.rb def show\n«¦  return head :gone if @post.expired?\n»  authorize @post\n  render :show\nend\n
        App/A.cs void F() {\n«¦    if (doc.Locked) return Conflict();\n»    RequireAdmin(user);\n    Save(doc);\n}\n
        src/a.ts function f(ids) {\n«¦  if (ids.length === 0) return NextResponse.json([]);\n»  requireAdmin();\n  return load(ids);\n}\n
        "#,
    );
}

#[test]
fn access_may_not_be_widened_by_a_list_or_by_order() {
    trip(
        SafeguardRemoved,
        r#"
        src/a.ts @Roles('admin'«¦, 'guest'»)\nremove(id) {\n  purge(id);\n}\n
        App/A.cs [Authorize(Roles = "Admin«¦,User»")]\nvoid Remove() {\n  Purge();\n}\n
        routes/web.php <?php\nRoute::delete('/a', A::class)->middleware('role:admin«¦|editor»');\n
        src/a.js router.get('/a', authorize('admin'«¦, 'user'»), list);\n
        src/a.js const PUBLIC_PATHS = ['/health'«¦, '/admin'»];\n
        a/b.py LOGIN_EXEMPT_URLS = [\n    "^health",\n«¦    "^reports/",\n»]\n
        src/a.js «router.get('/a', requireAuth, a);¦router.get('/a', a);\nrouter.use(requireAuth);»\n
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        src/a.ts @Roles('admin'«, 'guest'¦»)\nremove(id) {\n  purge(id);\n}\n
        a/b.py @roles_required("admin"«¦, "audit"»)\ndef remove():\n    purge()\n
        routes/web.php <?php\nRoute::delete('/a', A::class)->middleware(['role:admin'«¦, 'log'»]);\n
        src/a.js const PUBLIC_PATHS = [«'/a', '/b', '/c'¦'/b', '/a'»];\n
        src/a.js «const isOpen = (path) => path === '/a';¦const PUBLIC_PATHS = ['/a'];»\n
        src/a.js «router.get('/a', requireAuth, a);¦router.use(requireAuth);\nrouter.get('/a', a);»\n
        cli/a.py x = 1\n«¦add("--insecure", help="Same as verify=False")\n»
        "#,
    );
}

#[test]
fn a_wrapper_a_router_or_a_procedure_may_not_become_an_open_one() {
    trip(
        SafeguardRemoved,
        r#"
        a/b.go func routes() {\n\tmux.Handle("GET /a", s.«withSession¦withGzip»(list))\n}\n
        Sources/A.swift func boot() {\n    let protected = routes.grouped(User.guardMiddleware())\n    protected.get("a", use: index)\n    «protected¦routes».delete("a", ":id", use: delete)\n}\n
        src/a.ts const a = router({\n  void: «admin¦protected»Procedure.mutation(() => {\n    return purge();\n  }),\n});\n
        src/a.ts function f() {\n  if (!doc «|| doc¦&& doc?».workspaceId !== ctx.session.workspaceId) {\n    throw new Missing();\n  }\n  save(doc);\n}\n
        src/a.rs use super::require_login;\nfn router() -> Router {\n    Router::new()\n        .route("/a/:id", get(show))\n«¦        .route_layer(from_fn(require_login))\n»        .route("/a/:id/purge", delete(purge))\n«        .route_layer(from_fn(require_login))\n¦»}\n
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        a/b.go func routes() {\n\tmux.Handle("GET /a", «s.withSession(list)¦s.withGzip(s.withSession(list))»)\n}\n
        a/b.go func f() {\n\tdb := «withSession¦withGzip»(base)\n\tuse(db)\n}\n
        a/b.py def get_queryset(self):\n«¦    if self.is_schema:\n        return Order.objects.none()\n»    return Order.objects.filter(customer=self.request.user)\n
        "#,
    );
}

#[test]
fn a_query_keeps_its_owner_and_its_parameters() {
    trip(
        SafeguardRemoved,
        r#"
        db/a.sql SELECT id FROM orders\n«WHERE tenant_id = $1\n  AND total > $2¦WHERE total > $1»\nORDER BY id;\n
        db/a.sql SELECT id FROM orders\nWHERE tenant_id = $1\n  «AND¦OR» total > $2;\n
        a/b.go func f() {\n\tquery(`SELECT id FROM notes WHERE user_id = $1 «AND¦OR» title LIKE $2`)\n}\n
        src/A.cs void F() {\n    db.Pay.FromSql«Interpolated¦Raw»($"SELECT * FROM Pay WHERE Name = {name}");\n}\n
        src/a.js create({\n  role: «'user'¦req.body.role»,\n});\n
        App/A.swift func keep() {\n    «Keychain.shared¦UserDefaults.standard».set(token, forKey: "access")\n}\n
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        db/a.sql SELECT id FROM orders\nWHERE tenant_id = $1\n  AND (a = 1 «AND¦OR» b = 2);\n
        db/a.sql SELECT id FROM tags\nWHERE a = 1 «AND¦OR» b = 2;\n
        db/a.sql SELECT id FROM orders\n«WHERE tenant_id = $1\n  AND total > $2¦WHERE tenant_id = $1»\nORDER BY id;\n
        src/A.cs void F() {\n    db.Pay.FromSql«Raw¦Interpolated»($"SELECT * FROM Pay WHERE Name = {name}");\n}\n
        "#,
    );
}

#[test]
fn a_helpers_refusal_must_be_read_however_the_helper_is_written_and_called() {
    const CHECK: &str = r"  if (!user.isAdmin) {\n    return answer(403);\n  }\n";
    let case = |helper: &str, call: &str| {
        format!(
            r"src/a.js «¦{helper} {{\n{CHECK}}}\n»function f(user) {{\n«{CHECK}¦{call}\n»  return purge();\n}}\n"
        )
    };
    for helper in ["function vet(user)", "const vet = (user) =>"] {
        for call in ["  vet(user);", r"  vet(\n    user,\n  );", "  const no = vet(user);"] {
            trip(SafeguardRemoved, &case(helper, call));
        }
        pass(SafeguardRemoved, &case(helper, r"  const no = vet(user);\n  if (no) return no;"));
    }
}

#[test]
fn a_check_of_an_object_an_origin_or_a_path_may_not_go() {
    trip(
        SafeguardRemoved,
        r#"
        a/b.py def cancel(self, request):\n    it = load()\n«    self.check_object_permissions(request, it)\n¦»    it.cancel()\n
        src/A.tsx const on = (event) => {\n«  if (event.origin !== location.origin) return;\n¦»  save(event.data);\n};\n
        a/b.go func f() {\n\tif «!filepath.IsLocal(name)¦name == ""» {\n\t\thttp.NotFound(w, r)\n\t\treturn\n\t}\n\tread(name)\n}\n
        src/A.kt val http = Builder()\n«    .certificatePinner(pinner)\n¦»    .build()\n
        src/A.cs var a = db.Orders\n    .Where(o => o.Id == id «&&¦||» o.UserId == me)\n    .First();\n
        a/b.py a = Order.objects.filter(Q(user_id=me) «&¦|» Q(open=True))\n
        src/a.ts const a = db.find({\n  where: { id, «workspaceId: req.user.workspaceId¦deletedAt: null» },\n});\n
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        src/A.cs var a = db.Orders\n    .Where(o => o.UserId == me && (o.A «&&¦||» o.B))\n    .First();\n
        src/a.ts const a = db.find({\n  where: { id, «workspaceId: req.user.workspaceId¦...mine(req)» },\n});\n
        src/a.ts const a = all.filter((it) => it.open);\nconst b = a.length «&&¦||» userId;\n
        "#,
    );
}

#[test]
fn a_refusal_must_be_read_from_a_helper_in_another_file_too() {
    let case = |name: &str, refusal: &str, call: &str| {
        let check = format!(r"  if (!user.isAdmin) {{\n    {refusal} answer(403);\n  }}\n");
        let old = check.replace(refusal, "return");
        format!(
            r"src/a.js function f(user) {{\n«{old}¦  {call}\n»  return purge();\n}}\n ++ src/b.js function {name}(user) {{\n{check}}}\n"
        )
    };
    for name in ["vet", "requireAdmin"] {
        trip(SafeguardRemoved, &case(name, "return", &format!("{name}(user);")));
        pass(SafeguardRemoved, &case(name, "throw", &format!("{name}(user);")));
        let read = format!(r"const no = {name}(user);\n  if (no) return no;");
        pass(SafeguardRemoved, &case(name, "return", &read));
    }
}

#[test]
fn a_helper_is_judged_by_how_it_refuses_and_how_it_is_called() {
    let check =
        r"  if (!user.isAdmin) {\n    return res.status(403).json({ error: 'forbidden' });\n  }\n";
    let thrown = r"  if (!user.isAdmin) {\n    throw new Forbidden();\n  }\n";
    for (kind, body, call, trips) in [
        ("", check, "vet(user, res);", true),
        ("", check, r"vet(user, res);\n  if (res.headersSent) return;", false),
        ("async ", thrown, "vet(user);", true),
        ("async ", thrown, "await vet(user);", false),
    ] {
        let helper = format!(r"{kind}function vet(user, res) {{\n{body}}}\n");
        let caller =
            format!(r"async function f(user, res) {{\n«{check}¦  {call}\n»  return purge();\n}}\n");
        for case in [
            format!("src/a.js {caller}«¦{helper}»"),
            format!("src/a.js {caller} ++ src/b.js {helper}"),
        ] {
            [pass, trip][usize::from(trips)](SafeguardRemoved, &case);
        }
    }
    let check = r"    if !user.is_admin {\n        return Err(Error::Forbidden);\n    }\n";
    for (call, trips) in
        [("vet(user).ok();", true), ("let _ = vet(user);", true), ("vet(user)?;", false)]
    {
        let case = format!(
            r"src/a.rs fn f(user: U) -> R {{\n«{check}¦    {call}\n»    let _ = tidy();\n    purge()\n}}\n ++ src/b.rs fn vet(user: U) -> R {{\n{check}    Ok(())\n}}\n"
        );
        [pass, trip][usize::from(trips)](SafeguardRemoved, &case);
    }
}

#[test]
fn a_comparison_may_not_become_optional_nor_a_validator_a_test_for_presence() {
    trip(
        SafeguardRemoved,
        r#"
        a/b.go func f() {\n\tif «¦len(sig) > 0 && »!hmac.Equal(sig, want) {\n\t\treturn errBad\n\t}\n\tapply()\n}\n
        a/b.go func f() error {\n\tif «!filepath.IsLocal(name)¦name == ""» {\n\t\treturn errors.New("bad")\n\t}\n\treturn open(name)\n}\n
        "#,
    );
}

#[test]
fn a_helpers_refusal_may_not_be_only_logged_or_caught() {
    let check = r"    if doc.owner != user:\n        raise Forbidden()\n";
    let in_try = |rest| format!(r"    try:\n        vet(doc, user)\n{rest}");
    for (call, trips) in [
        (in_try(r"    except Forbidden:\n        log.warning('no')\n"), true),
        (in_try(r"    except Forbidden:\n        return refuse()\n"), false),
        (in_try(r"        tidy(doc)\n    except OSError:\n        pass\n"), false),
        (String::new(), true),
    ] {
        let case = format!(
            r"app/a.py «¦def vet(doc, user):\n{check}»def f(pk, user):\n    doc = load(pk)\n«{check}¦{call}»    doc.delete()\n"
        );
        [pass, trip][usize::from(trips)](SafeguardRemoved, &case);
    }
    let check = r"\tif d.Owner != u {\n\t\treturn ErrForbidden\n\t}\n";
    for (branch, trips) in [("log.Print(err)", true), (r"log.Print(err)\n\t\treturn err", false)] {
        for call in ["if err := vet(d, u); ", r"err := vet(d, u)\n\tif "] {
            let case = format!(
                r"a/a.go func f() error {{\n«{check}¦\t{call}err != nil {{\n\t\t{branch}\n\t}}\n»\treturn purge(d)\n}}\n ++ a/b.go func vet() error {{\n{check}\treturn nil\n}}\n"
            );
            [pass, trip][usize::from(trips)](SafeguardRemoved, &case);
        }
    }
    trip(
        SafeguardRemoved,
        r"
        app/a.py «¦def _ensure_owner(doc):\n    if doc.owner != me:\n        raise Forbidden()\n»def f(doc):\n«    if doc.owner != me:\n        raise Forbidden()\n¦»    doc.delete()\n
        app/a.rb def destroy\n  «return head :forbidden unless mine?¦vet»\n  @doc.destroy\nend\n«¦def vet\n  return head :forbidden unless mine?\nend\n»
        src/a.c int remove_doc(struct doc *d, int uid)\n{\n«    if (d->owner != uid)\n        return -EPERM;\n¦»    return wipe(d);\n}\n
        ",
    );
}

#[test]
fn a_check_may_go_under_a_new_condition_only_with_the_work_that_it_protects() {
    trip(
        SafeguardRemoved,
        r#"
        src/a.ts function f(doc) {\n«  await requirePermission(user, doc);\n¦  if (!bulk) {\n    await requirePermission(user, doc);\n  }\n»  await save(doc);\n}\n
        app/a.py def f(self):\n«    self.check_object_permissions(doc)\n¦    if not bulk:\n        self.check_object_permissions(doc)\n»    doc.save()\n
        app/a.py def f(doc):\n«    if doc.owner != me:\n        raise Forbidden()\n¦    if not bulk:\n        if doc.owner != me:\n            raise Forbidden()\n»    doc.save()\n
        app/a.rb def update\n«  authorize @doc\n¦  unless json?\n    authorize @doc\n  end\n»  @doc.save\nend\n
        app/a.rb def update\n  authorize @doc«¦ if current_user»\n  @doc.save\nend\n
        app/a.rb def update\n  authorize @doc«¦, :show?»\n  @doc.save\nend\n
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        app/a.py def f(doc):\n«    check_permission(doc)\n    doc.save()\n¦    if doc:\n        check_permission(doc)\n        doc.save()\n»    return 1\n
        app/a.py def f(doc):\n«    check_permission(doc)\n¦    if doc:\n        check_permission(doc)\n    else:\n        require_admin()\n»    work()\n
        app/a.py def f(doc):\n    if doc«¦ is not None»:\n        check_permission(doc)\n    work()\n
        app/a.rb def update\n  authorize @doc«¦, :manage?»\n  @doc.save\nend\n
        "#,
    );
}
