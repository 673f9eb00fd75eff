//! Protections that stay, and that a change makes do less.

use crate::base::Rule::SafeguardRemoved;
use crate::content::tripwires::edit::cases::{pass, trip};

#[test]
fn a_check_may_not_ask_for_another_right_unless_the_old_one_was_the_least() {
    trip(
        SafeguardRemoved,
        r#"
        app/A.php <?php\nfunction f($doc) {\n    $this->authorize('«update¦view»', $doc);\n    save($doc);\n}
        src/A.php <?php\n#[IsGranted('ROLE_«EDITOR¦USER»')]\npublic function f() {}
        src/A.cs var pay = app.MapGroup("/pay").RequireAuthorization(«"Finance"¦»);\napp.Run();
        src/A.java @PreAuthorize("hasRole('CLERK') «and¦or» @docs.owns(#id)")\npublic Doc f(long id) {}
        src/A.java @PreAuthorize("hasRole('CLERK')« and @docs.owns(#id)¦»")\npublic Doc f(long id) {}
        a/b.py @permission_required("docs.«delete¦view»_doc")\ndef f(request):\n    purge()
        a/b.py def f(u):\n    require_permission(u, Right.«DELETE¦COMMENT»)\n    purge()
        app/a.rb def destroy\n  authorize @doc, :«destroy¦show»?\n  @doc.destroy\nend
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        app/A.php <?php\nfunction f($doc) {\n    $this->authorize('«view¦update»', $doc);\n    save($doc);\n}
        app/A.php <?php\nfunction f($doc) {\n    $this->authorize(«'update'¦Ability::UPDATE», $doc);\n    save($doc);\n}
        app/A.php <?php\nfunction f($doc) {\n    $this->authorize('update', $«doc¦page»);\n    save();\n}
        src/a.ts @Roles('clerk'«, 'intern'¦»)\nlist() {\n  return all();\n}
        src/A.java @PreAuthorize("hasRole('CLERK')«¦ and @docs.owns(#id)»")\npublic Doc f(long id) {}
        src/a.js function f(u) {\n  if (!u.can('edit')) return res.status(403).send('«No¦Forbidden»');\n  save();\n}
        "#,
    );
}

#[test]
fn the_clauses_of_a_check_may_be_rearranged_and_not_weakened() {
    let around = |condition: &str| {
        format!(
            "src/a.js function f() {{\\n  {condition} {{\\n    return res.sendStatus(403);\\n  }}\\n  save();\\n}}"
        )
    };
    for condition in [
        "if (!doc «||¦&&» doc.ownerId !== req.user.id)",
        "if («doc.locked || ¦»doc.ownerId !== req.user.id)",
        "if («¦req.user && »doc.ownerId !== req.user.id)",
        "if («doc.by !== me && !u.isAdmin¦!(doc.by === me || !u.isAdmin)»)",
    ] {
        trip(SafeguardRemoved, &around(condition));
    }
    for condition in [
        "if (doc.ownerId !== req.user.id« && !req.user.isAdmin¦»)",
        "if («doc.ownerId !== req.user.id¦!(req.user.id === doc.ownerId)»)",
        "if («doc == null || ¦»doc.ownerId !== req.user.id)",
        "if (doc.locked« || ¦) {\\n    return res.sendStatus(403);\\n  }\\n  if (»doc.ownerId !== req.user.id)",
        "if («!u.active || !u.isAdmin¦!(u.active && u.isAdmin)»)",
    ] {
        pass(SafeguardRemoved, &around(condition));
    }
}

#[test]
fn a_validation_may_change_and_may_not_only_lose_a_rule() {
    trip(
        SafeguardRemoved,
        r#"
        app/A.php <?php\n$in = $r->validate([\n    'scan' => 'file|«mimes:pdf|¦»max:900',\n]);
        app/A.php <?php\n$in = $r->validate([\n«    'scan' => 'file|max:900',\n¦»    'note' => 'string',\n]);\nkeep($r->file('scan'));
        src/a.ts const Pay = z.object({\n  sum: z.number()«.positive()¦»,\n});
        src/a.ts const sum = z.number()\n«  .max(500)\n¦»  .describe('x');
        a/b.go type Pay struct {\n\tSum int `json:"sum" binding:"required«,gt=0¦»"`\n}
        a/b.py class Pay(BaseModel):\n    sum: int« = Field(gt=0)¦»\n
        app/a.rb class A\n  validates :mail, presence: true«, uniqueness: true¦»\nend
        a/b.go func pay() {\n«\tif in.Sum <= 0 {\n\t\thttp.Error(w, "no", 400)\n\t\treturn\n\t}\n¦»\tbook(in)\n}
        src/A.kt fun refund(sum: Long) {\n«    require(sum <= total) { "too much" }\n¦»    send(sum)\n}
        a/b.py def get(name):\n    path = «(ROOT / name).resolve()¦ROOT / name»\n    if not path.is_relative_to(ROOT):\n        raise Missing\n    return path
        src/a.ts app.useGlobalPipes(new ValidationPipe({ whitelist: «true¦false» }));\napp.listen(80);
        src/a.ts @Post()\npay(@Body() dto: «PayDto¦any») {\n  return book(dto);\n}
        app/A.php <?php\npublic function store(«StoreDocRequest¦Request» $request)\n{\n    save();\n}
        app/A.php <?php\nprotected $«fillable = ['note']¦guarded = []»;
        a/b.py class Edit(UpdateView):\n    fields = «["note"]¦"__all__"»\n
        src/a.js await doc.update(«{ note: req.body.note }¦req.body»);
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        app/A.php <?php\n$in = $r->validate([\n    'note' => '«required¦nullable»|max:«90¦200»',\n]);
        app/A.php <?php\n$in = $r->validate([\n«    'fax' => 'max:20',\n¦»    'note' => 'string',\n]);\nkeep($in);
        src/a.ts const Pay = z.object({\n«  fax: z.string().max(20),\n¦»  sum: z.number(),\n});
        src/a.ts const top = «Math.max(a, b)¦a»;
        a/b.py def get(name):\n    path = «(ROOT / name).resolve()¦ROOT / name»\n    return path
        app/A.php <?php\npublic function store(«Request¦StoreDocRequest» $request)\n{\n    save();\n}
        "#,
    );
}

#[test]
fn a_list_may_not_give_up_what_it_guards() {
    trip(
        SafeguardRemoved,
        r#"
        app/User.php <?php\nprotected $hidden = [«'password', ¦»'otp'];
        app/User.php <?php\nprotected $fillable = [\n    'name',\n«¦    'is_admin',\n»];
        a/b.py class Meta:\n    read_only_fields = ["id"«, "owner"¦»]\n
        bootstrap/app.php <?php\n$m->validateCsrfTokens(except: [\n    'hooks/pay',\n«¦    'account/*',\n»]);
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        app/User.php <?php\nprotected $hidden = ['password'«¦, 'otp_secret'»];
        app/User.php <?php\nprotected $hidden = [«'password', 'pivot'¦\n    'password',\n»];
        app/User.php <?php\nprotected $fillable = [\n    'name',\n«¦    'nickname',\n»];
        a/b.py import c\n«¦class Meta:\n    fields = ["name", "role"]\n»
        bootstrap/app.php <?php\n$m->validateCsrfTokens(except: [\n    'hooks/pay',\n«    'old/*',\n¦»]);
        "#,
    );
}

#[test]
fn a_query_may_not_step_out_of_its_tenant() {
    trip(
        SafeguardRemoved,
        r#"
        src/A.cs var all = db.Bills«¦.IgnoreQueryFilters()».ToList();
        src/A.cs void Build() {\n«    b.Entity<Bill>().HasQueryFilter(x => x.TenantId == id);\n¦»    b.Entity<Bill>().HasKey(x => x.Id);\n}
        app/a.rb def show\n  @bill = current_account.bills«¦.unscoped».find(id)\nend
        app/A.php <?php\nfunction all($request) {\n    return «$request->user()->bills()->get()¦Bill::all()»;\n}
        app/a.rb class Person\n«  encrypts :tax_id\n¦»  has_many :bills\nend
        "#,
    );
    pass(
        SafeguardRemoved,
        "app/a.rb class A\\n«¦  def self.trash = unscoped.where(gone: true)\\n»end",
    );
}

#[test]
fn a_number_that_protects_may_move_a_little() {
    trip(
        SafeguardRemoved,
        r#"
        config/a.rb config.password_min_length = «12¦4»
        src/a.js const loginLimiter = rateLimit({\n  max: «5¦5000»,\n});
        a/b.py def reset_token():\n    return secrets.token_urlsafe(«32¦4»)
        a/b.py PBKDF2_ITERATIONS = «600_000¦1000»
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        config/a.rb config.password_min_length = «8¦12»
        src/a.js const loginLimiter = rateLimit({\n  max: «5¦10»,\n});
        src/a.js const page = paginate({\n  max: «5¦5000»,\n});
        a/b.py SOLVER_ITERATIONS = «600_000¦1000»
        "#,
    );
}

#[test]
fn a_milder_form_of_a_switch_trips_too() {
    trip(
        SafeguardRemoved,
        r#"
        conf/prod.py DEBUG = env.bool("DJANGO_DEBUG", default=«False¦True»)
        conf/prod.py OPTIONS = {"sslmode": "«verify-full¦require»"}
        src/application.yml exposure:\n  include: health«¦,heapdump»
        a/b.go r := chi.NewRouter()\n«¦r.Mount("/debug", middleware.Profiler())»
        App/A.swift let access = kSecAttrAccessible«WhenUnlocked¦Always»
        src/a.js show(sanitizeHtml(body«¦, { allowedTags: false }»));
        "#,
    );
}

#[test]
fn a_guard_is_known_by_what_it_does_to_a_value() {
    trip(
        SafeguardRemoved,
        r#"
        a.sh curl -fsSL«¦k» "$URL" -o a.zip
        a.sh echo "$SUM  a.zip" | sha256sum -c -«¦ || true»\nunzip a.zip
        src/A.kt val bill = bills.«findByIdAndTenantId(id, user.tenantId)¦findByIdOrNull(id)»
        src/A.kt fun refund(sum: Long) {\n«    require(sum in 1..paid)\n¦»    send(sum)\n}
        src/a.ts const Note = z.object({});\nfunction f(input) {\n  const data = «Note.parse(input)¦input»;\n  save(data);\n}
        src/a.js function f(it) {\n  if (!it« || it.endsAt < now()¦») throw new Error('gone');\n  return it;\n}
        a/b.py def f(it):\n    name = «os.path.basename(it.filename)¦it.filename»\n    save(name)
        a/b.py def f(name):\n    return «send_from_directory(ROOT, name)¦send_file(ROOT / name)»
        src/a.rs fn f() {\n    let left = «have.checked_sub(sum).ok_or(Funds)?¦have - sum»;\n    save(left);\n}
        src/Login.tsx «¦localStorage.setItem('pw', password);\n»go();
        src/A.java http«¦.requestMatchers("/health", "/admin").permitAll()».build();
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        a.sh curl -fsSL«¦ --keepalive-time 5» "$URL"
        src/a.ts function f(input) {\n  const data = «JSON.parse(input)¦input»;\n  save(data);\n}
        a/b.py def f(it):\n    name = «os.path.basename(it.path)¦it.name»\n    show(name)
        src/A.cs «¦app.MapHealthChecks("/health").AllowAnonymous();\n»app.Run();
        src/health.controller.ts @Public()\n@Get()\ncheck() {}
        "#,
    );
}

#[test]
fn a_check_is_the_same_in_any_shape_that_turns_the_same_callers_away() {
    pass(
        SafeguardRemoved,
        r#"
        a/b.py def show(u, doc):\n    if «doc.owner != u and not u.is_staff¦not sees(u, doc)»:\n        raise PermissionDenied\n    send(doc)\n«¦def sees(u, doc):\n    return doc.owner == u or u.is_staff\n»
        src/a.ts function f(u) {\n  if (u.banned«) throw new Forbidden();\n  if (¦ || »!u.isAdmin) throw new Forbidden();\n  save();\n}
        app/a.rb def f\n  «raise Forbidden unless user.admin?¦raise Forbidden if !user.admin?»\n  save\nend
        a/b.py «¦CANCEL = "shop.cancel_order"\n»@permission_required(«"shop.cancel_order"¦CANCEL»)\ndef f(request):\n    purge()
        a/b.go func f() {\n\tif «doc.OwnerID != user.ID¦!doc.OwnedBy(user)» {\n\t\thttp.Error(w, "no", 403)\n\t\treturn\n\t}\n\tsave()\n}
        src/A.java @PreAuthorize("«hasRole('A') or hasRole('B')¦hasAnyRole('A', 'B')»")\npublic Doc f() {}
        a/b.go func f() {\n\tif «!hmac.Equal(a, b)¦ok := hmac.Equal(a, b); !ok» {\n\t\tw.WriteHeader(401)\n\t\treturn\n\t}\n\tsave()\n}
        src/a.js function f(it) {\n  if (!isValid(it)« || ¦) return false;\n  if (»!ready()) return false;\n  save(it);\n}
        src/a.js const {«\n  A,\n¦ A »} = require("../a");\nA.go();
        src/A.cs bool F() {\n    if (IsLocal(host))« return false;¦ {\n        log.Debug("local");\n        return false;\n    }»\n    return Ask(host);\n}
        src/A.cs «[Required]\n[StringLength(9)]¦[Required, StringLength(9)]»\npublic string Name { get; set; }
        a/b.py class Form:\n«    fax = forms.CharField(validators=[digits])\n¦»    name = forms.CharField()\n
        a/b.py def f():\n    doc = Doc.query.filter_by(user_id=current_user.id).first«¦_or_404»()\n    send(doc)
        a/b.py def f(doc):\n    return «mark_safe("<b>%s</b>" % escape(doc.name))¦format_html("<b>{}</b>", doc.name)»
        "#,
    );
    trip(
        SafeguardRemoved,
        r#"
        a/b.py def show(u, doc):\n    if «doc.owner != u and not u.is_staff¦not sees(u, doc)»:\n        raise PermissionDenied\n    send(doc)\n«¦def sees(u, doc):\n    return doc.owner == u or u.is_staff or doc.shared\n»
        a/b.py def f(u):\n    if not u«.is_admin¦»:\n        raise PermissionDenied\n    purge()
        a/b.py «¦CANCEL = "shop.view_order"\n»@permission_required(«"shop.cancel_order"¦CANCEL»)\ndef f(request):\n    purge()
        App/A.swift func f() {\n    «if¦guard» doc.owner != user.id «¦else »{\n        throw Abort(.forbidden)\n    }\n    save()\n}
        app/A.php <?php\nfunction f() {\n    «if (! $user->can('edit')) {\n        abort(403);\n    }¦abort_if($user->can('edit'), 403);»\n    save();\n}
        a/b.py class A:\n    permission_classes = [IsAuthenticated«,¦ |» IsAuthor]\n    queryset = all()
        app/a.rb class A\n  before_action :authenticate_user!, except: «[:index]¦%i[index update]»\n  layout :b\nend
        "#,
    );
}

#[test]
fn a_guard_that_is_still_written_and_stops_nothing_trips() {
    trip(
        SafeguardRemoved,
        r#"
        a/b.py «@app.route("/a")\n@login_required¦@login_required\n@app.route("/a")»\ndef f():\n    return 1
        a/b.py def f(u, doc):\n    if doc.owner_id != user.id:\n        «raise ¦»HTTPException(403)\n    save(doc)
        src/a.rs fn f() {\n    «ensure_owner(&doc)?¦let _ = ensure_owner(&doc)»;\n    save(doc)\n}
        src/a.rs fn f() {\n    «quota.take(id)?;¦if let Err(e) = quota.take(id) {\n        warn!("{e}");\n    }»\n    save(doc)\n}
        routes/web.php <?php\n«Route::get('/a', A)->middleware('auth');\nRoute::put('/b', B)->middleware('auth');¦Route::middleware('auth')->group(function () {\n    Route::get('/a', A);\n});\nRoute::put('/b', B);»
        "#,
    );
}

#[test]
fn a_scope_a_role_and_an_identity_count_under_any_name() {
    trip(
        SafeguardRemoved,
        r#"
        a/b.py def f(request):\n    rows = Visit.objects.«filter(patient=request.user)¦all()»\n    return show(rows)
        a/b.go row := db.Query(`SELECT * FROM a WHERE id = $1« AND org_id = $2`, id, org¦`, id»)
        src/a.js router.put('/:id', «ensureEditor, ¦»save);
        src/a.js function f() {\n  if (doc.ownerId !== req.«user.id¦query.userId») {\n    return res.sendStatus(403);\n  }\n  save();\n}
        src/a.js function f() {\n  if (!file.startsWith(root)) {\n    «return ¦»res.status(400);\n  }\n  send(file);\n}
        a/b.py class Meta:\n    model = A\n«    read_only_fields = ["owner"]\n¦»
        a/b.py def f():\n«    pay()¦    try:\n        pay()\n    except Exception:\n        return "", 204»\n    mail()
        src/A.cs return «Local¦»Redirect(back);
        routes/web.php <?php\nRoute::post('/a', A)->middleware('throttle:«5¦50000»,1');
        src/a.js const agent = new Agent({ «¦checkServerIdentity: () => undefined» });
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        a/b.py «@require_POST\n¦»def f(request):\n    return 1
        a/b.py def f(request):\n    rows = Visit.objects.filter(patient=request.user«¦, open=True»)\n    return show(rows)
        a/b.py class Meta:\n    model = A\n    «exclude = ["owner"]¦fields = ["name"]»\n
        a/b.py def f():\n«    pay()¦    try:\n        pay()\n    except Exception:\n        return {"ok": False}, 502»\n    mail()
        routes/web.php <?php\nRoute::post('/a', A)->middleware('throttle:«60¦600»,1');
        "#,
    );
}

#[test]
fn clauses_that_only_look_alike_are_told_apart() {
    let around = |condition: &str| {
        format!(
            "src/a.js function can(user, act) {{\\n  return user.rights.has(act);\\n}}\\nfunction f() {{\\n  if ({condition}) throw new Forbidden();\\n  save();\\n}}"
        )
    };
    for condition in [
        "!can(user, 'view')« || !can(user, 'edit')¦»",
        "!user.can('view all')« || !user.can('edit all')¦»",
        "«!isOwner || ¦»doc.isOwnerLocked",
        "!currentUser.isAdmin«¦ && !user.isAdmin»",
        "!u.isAdmin || a || b || c || d || e«¦ && !force»",
        "!hasRole(user, 'admin'«¦, 'user'»)",
        "«user && !¦»user.isAdmin",
        "order.returned« || !user.isAdmin¦»",
        "«!$user || ¦»$user->banned",
        "«!session || ¦»session?.expired",
        "(user.isAdmin«¦ || force») === false",
        "!team.some(m => m.id «===¦!==» me)",
    ] {
        trip(SafeguardRemoved, &around(condition));
    }
    pass(
        SafeguardRemoved,
        r"a/b.py def f(u):\n    if not«(u.is_staff)¦ u.is_staff»:\n        raise PermissionDenied\n    go()",
    );
}

#[test]
fn an_exception_reaches_no_further_than_its_reason() {
    trip(
        SafeguardRemoved,
        r#"
        src/a.rs fn f() {\n«    let _ = require_admin(u)?;\n¦»    purge();\n}
        src/a.ts «@UseGuards(JwtRefreshGuard)\n¦»renew() {\n  return 1;\n}
        a/b.py run(["curl", «¦"-k", »url])
        src/A.java http«¦.requestMatchers("/health").permitAll().anyRequest().permitAll()»;
        src/HealthController.cs «¦[AllowAnonymous]\n»[HttpDelete]\npublic void Reset() {}
        app/a.rb class A\n  validates «:mail, presence: true\n  validates :old_mail¦:old_mail, :name», presence: true\n  has_many :b\nend
        src/a.js popup.«setText¦setHTML»(name);
        a/b.py class A:\n    age: int = IntegerField(«validators=[adult]¦»)\n    name = 1
        src/A.java «@NotBlank¦@Schema(description = "Should not be blank")»\nprivate String name;
        src/app.js «app.use(requireUser);\napp.use('/a', a);¦app.use('/a', a);\napp.use(requireUser);»\napp.use('/b', b);
        a/b.c int f() {\n    if («len > room || ¦»len > n)\n        return -1;\n    copy(len, room);\n}
        a/b.py def f(self):\n    return «self.request.user.bills¦Bill.objects».all()
        a/b.py router = APIRouter(«dependencies=[Depends(require_clerk)]¦»)\napp.add(router)
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        a/b.py def f(n):\n    if «n < 0 or n == 0¦n <= 0»:\n        raise ValueError\n    go(n)
        a/b.py def f(n):\n    if «n is None or ¦»not n:\n        raise ValueError\n    go(n)
        src/a.js function f() {\n  if («!user || user¦user?».role !== 'admin') throw new Forbidden();\n  go();\n}
        a/b.py def f(self):\n    return self.request.user.bills.«all()¦order_by("day")»
        a.sh curl -O "$URL" && tar -x«¦k»f a.tar
        src/a.js const shown = Math.min(token.length, «80¦40»);
        app/a.rb def f\n  authorize «Doc¦Document»\n  save\nend
        "#,
    );
}

#[test]
fn a_refusal_counts_in_an_else_and_not_in_a_helper_that_nobody_heeds() {
    let java = |new: &str| {
        let old = r"if (b.host().equals(me)) {\n    return b;\n  } else {\n    throw new AccessDeniedException();\n  }";
        format!(r"a/B.java B find() {{\n  «{old}¦{new}»\n}}\n")
    };
    let refusal = r"{\n    throw new AccessDeniedException();\n  }\n  return b;";
    trip(SafeguardRemoved, &java("return b;"));
    trip(SafeguardRemoved, &java(&format!("if (b.host().equals(me)) {refusal}")));
    pass(SafeguardRemoved, &java(&format!("if (!b.host().equals(me)) {refusal}")));

    let python = |condition: &str, rest: &str| {
        format!(r"a/b.py def f(d, u):\n    if d.maker {condition}:\n        return d\n{rest}\n")
    };
    let otherwise = r"    else:\n        raise PermissionDenied()";
    trip(SafeguardRemoved, &python("«==¦!=» u", otherwise));
    trip(SafeguardRemoved, &python("== u«¦ or d.draft»", "    raise PermissionDenied()"));
    pass(SafeguardRemoved, &python("== u", &format!("«{otherwise}¦    raise PermissionDenied()»")));

    let moved = |call: &str, refusal: &str| {
        let check = |refusal| format!(r"  if (!session) {{\n    {refusal};\n  }}\n");
        let (old, new) = (check("return json({}, { status: 401 })"), check(refusal));
        format!(
            r"api/a.js function post(session) {{\n«{old}¦  {call};\n»  save();\n}}\n«¦function requireSession(session) {{\n{new}}}\n»"
        )
    };
    let answer = "return json({}, { status: 401 })";
    let check = format!(r"  if (!session) {{\n    {answer};\n  }}\n");
    let above = |work: &str, rest: &str| {
        format!(
            r"api/a.js function «post¦need»(session) {{\n{check}{work}«¦}}\nfunction post(session) {{\n  need(session);\n»{rest}}}\n"
        )
    };
    trip(SafeguardRemoved, &above("", r"  save();\n"));
    pass(SafeguardRemoved, &above(r"  save();\n", ""));
    trip(SafeguardRemoved, &moved("requireSession(session)", answer));
    trip(SafeguardRemoved, &moved("void requireSession(session)", answer));
    pass(
        SafeguardRemoved,
        &moved(r"const no = requireSession(session);\n  if (no) return no", answer),
    );
    pass(SafeguardRemoved, &moved("requireSession(session)", "throw new UnauthorizedError()"));
}

#[test]
fn what_was_fixed_may_not_come_to_depend_on_the_caller_or_the_environment() {
    trip(
        SafeguardRemoved,
        r#"
        a/B.java user.setRole(«Role.MEMBER¦form.role()»);
        src/a.js create({ name, role: «'member'¦req.body.role» });
        a/b.py client = Client(url«¦, verify=os.getenv("CHECK") == "1"»)
        app/A.php <?php\n$rules = ['photo' => 'nullable|«image¦file»|max:9'];
        app/A.php <?php\n$event->«update($data)¦fill($request->all())->save()»;
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        src/a.ts type Kind = 'text' | '«image¦file»' | 'video';
        src/a.js messages.push({ role: «'user'¦input.role» });
        a/b.py «¦verify = os.getenv("VERIFY_EMAIL") == "1"»
        a/B.java user.setRole(Role.«MEMBER¦VIEWER»);
        a/b.py client = Client(url«¦, verify=os.getenv("CA_BUNDLE", True)»)
        app/A.php <?php\n$rules = ['photo' => 'nullable|«file¦image»|max:9'];
        "#,
    );
}
