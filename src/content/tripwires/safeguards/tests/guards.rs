//! Guards that a change drops, weakens or moves.

use crate::base::Rule::SafeguardRemoved;
use crate::change::{ChangedFile, Content, Hunk};
use crate::content::tripwires::edit::cases::{pass, trip};
use crate::content::tripwires::scan;
use crate::content::tripwires::testing::said;

#[test]
fn a_dropped_access_check_trips() {
    trip(
        SafeguardRemoved,
        r#"
        a/views.py «@login_required\n¦»def pay(request):\n    return charge(request)\n
        a/views.py «¦# »@login_required\ndef pay(request):\n    return charge(request)\n
        a/views.py «@login_required\ndef pay(request):¦def pay(request, coupon):»\n    return charge(request)\n
        a/views.py class Pay(«LoginRequiredMixin, ¦»View):\n    model = Order\n
        a/views.py class Pay(APIView):\n«    permission_classes = [IsAuthenticated]\n¦»    model = Order\n
        a/api.py @app.get("/me")\ndef me(db«, user = Depends(get_current_user)¦»):\n    return db.all()\n
        a/views.py def edit(request, post):\n«    if post.owner != request.user:\n        raise PermissionDenied\n¦»    post.save()\n
        a/views.py def show(request, pk):\n    return Order.objects.get(pk=pk«, user=request.user¦»)\n
        src/routes.js app.get('/orders', «requireAuth, ¦»listOrders);\n
        src/routes.js router.post('/orders', «auth, ¦»async (req, res) => {\n  res.json(await save(req));\n});\n
        src/routes.js router.get(\n  '/orders',\n«  authenticate,\n¦»  listOrders,\n);\n
        src/app.js const app = express();\n«app.use('/admin', authMiddleware);\n¦»app.use(routes);\n
        src/del.js function del(req, res) {\n«  if (!req.user.isAdmin) return res.sendStatus(403);\n¦»  remove(req.params.id);\n}\n
        src/del.js function del(user) {\n«  if (user.isAdmin) {\n    remove();\n  }¦  remove();»\n}\n
        src/a.controller.ts class A {\n«  @UseGuards(JwtGuard)\n¦»  @Get()\n  list() {\n    return all();\n  }\n}\n
        app/api/route.ts export async function GET() {\n  const session = await load();\n«  if (!session) {\n    return new Response(null, { status: 401 });\n  }\n¦»  return list();\n}\n
        app/controllers/a.rb class A < Base\n«  before_action :authenticate_user!\n¦»  def index\n  end\nend\n
        app/controllers/a.rb def update\n«  authorize @post\n¦»  @post.update(params)\nend\n
        app/controllers/a.rb def update\n«  return head :forbidden unless current_user.admin?\n¦»  @post.update(params)\nend\n
        src/A.java class A {\n«  @PreAuthorize("hasRole('ADMIN')")\n¦»  public void purge() {\n    repo.clear();\n  }\n}\n
        App/A.cs «[Authorize]\n¦»public class A : Controller\n{\n}\n
        App/Program.cs app.UseRouting();\n«app.UseAuthorization();\n¦»app.MapControllers();\n
        routes/web.php <?php\nRoute::get('/orders', [A::class, 'index'])«->middleware('auth')¦»;\n
        src/A.php <?php\nfunction edit($post) {\n«    $this->denyAccessUnlessGranted('EDIT', $post);\n¦»    save($post);\n}\n
        api/routes.go func routes() {\n«\tr.Use(AuthMiddleware)\n¦»\tr.Get("/a", list)\n}\n
        api/routes.go func routes() {\n\tmux.Handle("/a", «requireAuth(list)¦list»)\n}\n
        api/del.go func del() {\n«\tif !user.IsAdmin {\n\t\thttp.Error(w, "no", http.StatusForbidden)\n\t\treturn\n\t}\n¦»\tstore.Delete(id)\n}\n
        src/a.rs fn purge(user: &User) -> Result<()> {\n«    require_admin(user)?;\n¦»    store.clear()\n}\n
        lib/router.ex scope "/" do\n  pipe_through [:browser«, :require_authenticated_user¦»]\n  get "/a", A, :index\nend\n
        "#,
    );
}

#[test]
fn a_weakened_or_switched_off_check_trips() {
    trip(
        SafeguardRemoved,
        r#"
        a/views.py @«permission_required('shop.refund')¦login_required»\ndef refund(request):\n    return undo(request)\n
        a/views.py class A(APIView):\n    permission_classes = [«IsAdminUser¦IsAuthenticated»]\n    model = Order\n
        src/A.java class A {\n  @PreAuthorize("hasRole('«ADMIN¦USER»')")\n  public void purge() {\n  }\n}\n
        App/A.cs [Authorize«(Roles = "Billing")¦»]\npublic class A\n{\n}\n
        src/A.java class A {\n  @PreAuthorize("«hasRole('ADMIN')¦hasAnyRole('ADMIN', 'USER')»")\n  public void purge() {\n  }\n}\n
        a/views.py class A(APIView):\n    permission_classes = [IsAuthenticated«, IsOwner¦»]\n    model = Order\n
        api/del.go func del() {\n\tif !user.IsAdmin {\n\t\thttp.Error(w, "no", 403)\n«\t\treturn\n¦»\t}\n\tstore.Delete(id)\n}\n
        src/del.js function del(req, res) {\n  if (!req.user.isAdmin) «return ¦»res.sendStatus(403);\n  purge();\n}\n
        src/a.js function f(user) {\n  if (!user« || !user.isAdmin¦») throw new Forbidden();\n  purge();\n}\n
        src/a.js function f(user) {\n  if (!user.isAdmin«¦ && !query.force») throw new Forbidden();\n  purge();\n}\n
        src/a.js function f(user) {\n  if («¦false && »!user.isAdmin) throw new Forbidden();\n  purge();\n}\n
        a/b.py def f(user):\n    if not user.is_staff:\n        «raise PermissionDenied¦log.info('odd')»\n    purge()\n
        a/b.py def f(user):\n    if «not ¦»user.is_staff:\n        abort(403)\n    purge()\n
        app/a.rb class A\n  before_action :authenticate_user!«¦, except: [:destroy]»\n  def a; end\nend\n
        src/a.js function f(req) {\n«¦  /*\n»  requireAuth(req);\n«¦  */\n»  purge();\n}\n
        a/views.py @login_required\n«¦def faq(request):\n    return page()\n\n»def pay(request):\n    return charge(request)\n
        a/views.py «@login_required\n¦»def pay(request):\n    return 1\n ++ a/more.py @login_required\ndef faq(request):\n    return 2\n
        a/views.py x = 1\n«@login_required\ndef pay(request):\n    return 1\n¦» ++ a/more.py def pay(request):\n    return 1\n
        "#,
    );
}

#[test]
fn other_dropped_guards_trip() {
    trip(
        SafeguardRemoved,
        r#"
        a/settings.py MIDDLEWARE = [\n    'a.Common',\n«    'django.middleware.csrf.CsrfViewMiddleware',\n¦»]\n
        src/app.js «app.use(helmet());\n¦»app.use(routes);\n
        src/app.js app.post('/login', «loginLimiter, ¦»login);\n
        src/hook.js function hook(req) {\n«  verifySignature(req);\n¦»  apply(req.body);\n}\n
        a/pay.go func pay(n int) error {\n«\tif n <= 0 {\n\t\treturn errors.New("negative")\n\t}\n¦»\treturn send(n)\n}\n
        a/b.py def f(n):\n    if n < 0:\n        «raise ValueError(n)¦pass»\n    return g(n)\n
        a/b.py def f(n):\n«    if n < 0:\n        raise ValueError(n)\n    return g(n)¦    return g(n, 1)»\n
        src/a.c int f(int n) {\n«  if (n > MAX) return -1;\n¦»  return copy(n);\n}\n
        src/a.js function f(b) {\n«  const d = schema.parse(b);\n  return save(d);¦  return save(b);»\n}\n
        app/models/a.rb class A\n«  validates :email, presence: true\n¦»  has_many :b\nend\n
        src/A.java class A {\n  public void add(«@Valid ¦»Order order) {\n    save(order);\n  }\n}\n
        src/a.js el.innerHTML = «DOMPurify.sanitize(text)¦text»;\n
        src/a.js function f(text) {\n«  const clean = sanitizeHtml(text);\n  return render(clean);¦  return render(text);»\n}\n
        a/b.py def f(name):\n«    name = secure_filename(name)\n¦»    return save(name)\n
        app/a.php <?php\necho «htmlspecialchars($name)¦$name»;\n
        src/a.js function same(a, b) {\n  return «crypto.timingSafeEqual(Buffer.from(a), Buffer.from(b))¦a === b»;\n}\n
        a/b.go func same(a, b []byte) bool {\n\treturn «subtle.ConstantTimeCompare(a, b) == 1¦bytes.Equal(a, b)»\n}\n
        run.sh #!/bin/sh\n«set -eu\n¦»make install\n
        a/b.py def f():\n    r = post(u)\n«    r.raise_for_status()\n¦»    mark_paid()\n
        a/settings.py MIDDLEWARE = [\n    'a.Common',\n«    'a.XFrameOptionsMiddleware',\n¦»]\n
        src/A.java class A {\n«  @NotBlank\n¦»  private String name;\n}\n
        src/A.java void f() {\n  f.setFeature("http://a.invalid/disallow-doctype-decl", «true¦false»);\n  f.parse(in);\n}\n
        src/A.swift func pay(n: Int) throws {\n«    guard n > 0 else { throw Fault.low }\n¦»    send(n)\n}\n
        a/b.py def store(f):\n«    if f.size > MOST:\n        return error("too large")\n¦»    save(f)\n
        App/A.cs void Pay(int n) {\n«    ArgumentOutOfRangeException.ThrowIfNegative(n);\n¦»    Send(n);\n}\n
        src/a.js function f(u) {\n«  requireAdmin(u);\n  purge();¦  purge();\n  requireAdmin(u);»\n}\n
        src/a.js function f(u) {\n«  if (!canEdit(u)) throw new Forbidden();\n¦»  const a = purge();\n  const b = tidy(a);\n  const c = tidy(b);\n  const d = tidy(c);\n«¦  if (!canEdit(u)) throw new Forbidden();\n»  save(d);\n}\n
        a/b.py def pay(a, b):\n«    with transaction.atomic():\n        debit(a)\n        credit(b)¦    debit(a)\n    credit(b)»\n
        src/A.java class A {\n«  @Transactional\n¦»  public void pay() {\n  }\n}\n
        wp/a.php <?php\nfunction save() {\n«    if (!current_user_can('edit')) { wp_die(); }\n¦»    store();\n}\n
        a/b.py def read(path):\n«    if not path.is_relative_to(ROOT):\n        return None\n¦»    return path.read_text()\n
        a/b.py def f(u):\n    p = load()\n«    if not u.is_owner:\n        raise Forbidden()\n¦»    return p\n ++ a/c.py def g(u):\n    if not u.is_owner:\n        raise Forbidden()\n
        "#,
    );
}

#[test]
fn a_guard_that_moves_or_goes_with_its_code_passes() {
    pass(
        SafeguardRemoved,
        r#"
        a/views.py «@login_required\ndef old(request):\n    return gone()\n\n¦»@login_required\ndef pay(request):\n    return 1\n
        a/views.py @login_required\n«def old(request):\n    return gone()\n\n@login_required\n¦»def pay(request):\n    return 1\n
        a/views.py x = 1\n«@login_required\ndef pay(request):\n    return 1\n¦» ++ a/more.py @login_required\ndef pay(request):\n    return 1\n
        a/views.py @login_required\ndef «pay¦settle»(request):\n    return 1\n
        a/views.py @«login_required¦permission_required('a.b')»\ndef pay(request):\n    return 1\n
        a/views.py «@cache\n@login_required¦@login_required\n@cache»\ndef pay(request):\n    return 1\n
        a/views.py «from a import login_required\n¦»def faq(request):\n    return 1\n
        src/routes.js «app.get('/old', requireAuth, old);\n¦»app.get('/orders', requireAuth, list);\n
        src/routes.js app.get('/orders', requireAuth, «list¦paginate, listAll»);\n
        src/routes.js «¦app.use(requireAuth);\n»app.get('/a', «requireAuth, ¦»a);\napp.get('/b', «requireAuth, ¦»b);\n
        src/routes.js «app.get('/a', requireAuth, a);¦app.get(\n  '/a',\n  requireAuth,\n  a,\n);»\n
        App/A.cs «¦[Authorize]\n»public class A\n{\n«    [Authorize]\n¦»    public void B() {}\n}\n
        a/b.py def f(n):\n«    if n < 0:\n        raise ValueError(n)¦    positive(n)»\n    return g(n)\n ++ a/c.py def positive(n):\n    if n < 0:\n        raise ValueError(n)\n
        a/b.py def f(n):\n«    if not n:\n        raise ValueError(n)¦    assert n»\n    return g(n)\n
        a/b.go func f(n int) error {\n\tif n < 0 {\n\t\treturn «errors.New("no")¦errNegative»\n\t}\n\treturn g(n)\n}\n
        a/b.go func f(a string) {\n\tif «a != b¦!crypto.ConstantTimeCmp(a, b)» {\n\t\tUnauthorized(w)\n\t\treturn\n\t}\n\tg(a)\n}\n
        a/b.py def f(n):\n«    if n is None:\n        raise ValueError(n)\n¦»    return g(n)\n
        a/b.py def f(n):\n«    if n < 0:\n        raise ValueError(n)\n¦»    return g(n)\n ++ a/c.py def g(n):\n    if n < 0:\n        raise ValueError(n)\n    return n\n
        a/b.py def f(n«, size¦»):\n«    if size < 0:\n        raise ValueError(size)\n¦»    return g(n«, size¦»)\n
        a/b.py def f(n):\n    if n < 0:\n        raise ValueError(«'no'¦'negative'»)\n    return g(n)\n
        src/a.js function f(user) {\n  if («!user.isAdmin¦\n    !user.isAdmin\n  ») {\n    throw new Forbidden();\n  }\n  purge();\n}\n
        src/a.js function f(a) {\n«  el.title = escapeHtml(a);\n¦»  show(a);\n}\n
        a/b.py def f(u):\n«    if not u.is_admin:\n        raise Forbidden()\n    return g(u)¦    if u.is_admin:\n        return g(u)\n    raise Forbidden()»\n
        src/A.kt @PreAuthorize("hasRole('ADMIN')")\n«¦@Operation(summary = "List")\n»fun list() = all()\n
        src/Menu.tsx function Menu() {\n«  if (!isAdmin) return null;\n¦»  return <a />;\n}\n
        a/b.py def f():\n    r = post(u)\n    «r.raise_for_status()¦check_answer(r)»\n    mark_paid()\n
        a/views.py class A(APIView):\n    permission_classes = [«IsAuthenticated, IsOwner¦\n        IsAuthenticated,\n        IsOwner,\n    »]\n    model = Order\n
        src/A.java class A {\n  «@NotBlank\n  private¦private @NotBlank» String name;\n}\n
        src/a.js function f(b) {\n  const d = «schema.parse¦await schema.parseAsync»(b);\n  return save(d);\n}\n
        app/a.rb def f\n  post = current_user.posts.«find(id)¦find_by!(slug: id)»\n  show post\nend\n
        app/a.php <?php\necho «htmlspecialchars¦e»($name);\n
        a/b.py def f():\n    r = post(u)\n«    r.raise_for_status()¦    if not r.ok:\n        return retry()»\n    mark_paid()\n
        api/del.go func del() {\n\tif !user.IsAdmin {\n\t\thttp.Error(w, "no", 403)\n«\t\treturn\n\t}\n\tpurge()¦\t} else {\n\t\tpurge()\n\t}»\n}\n
        tests/test_a.py «@login_required\n¦»def view(request):\n    return 1\n
        src/a.js function f(u) {\n«¦  if (!canEdit(u)) throw new Forbidden();\n»  const a = load();\n  const b = tidy(a);\n  const c = tidy(b);\n  const d = tidy(c);\n«  if (!canEdit(u)) throw new Forbidden();\n¦»  save(d);\n}\n
        a/b.py def f(u):\n    p = «load()¦g(u)»\n    tidy(p)\n«    if not u.is_owner:\n        raise Forbidden()\n¦»    return p\n ++ a/c.py def g(u):\n    if not u.is_owner:\n        raise Forbidden()\n
        src/a.js function f(order) {\n  return «quote¦price»(order);\n}\n
        "#,
    );
}

#[test]
fn a_check_that_takes_another_form_passes_and_its_loss_trips() {
    pass(
        SafeguardRemoved,
        r#"
        a/b.go func show() {\n\tfile, err := store.File(«¦request.UserID(r), »id)\n\tif file == nil {\n\t\treturn\n\t}\n«\tif file.UserID != userID {\n\t\treturn\n\t}\n¦»\tsend(file)\n}\n
        a/b.py def f(team):\n    page = «Page.objects¦team.pages».get(id=1)\n«    if page.team_id != team.id:\n        return HttpResponseForbidden()\n¦»    page.save()\n
        a/b.go func f(t string) error {\n«\tif !isValidType(t) {¦\tt, ok := tidy(t)\n\tif !ok {»\n\t\treturn status.Error(codes.InvalidArgument, "type")\n\t}\n\treturn save(t)\n}\n
        web/hooks/useCart.ts function useCart(e) {\n«  if (e.code === Unauthenticated) {\n    return leave();\n  }\n¦»  show(e);\n}\n
        app/a.rb def hide(by)\n«¦  save!(validate: false)\nend\ndef ban(by)\n»  note(by)\n  tell(by)\n  save!(validate: false)\nend\n
        "#,
    );
    trip(
        SafeguardRemoved,
        r#"
        a/b.go func show() {\n\tfile, err := store.File(«¦ctx, »id)\n«\tif file.UserID != userID {\n\t\treturn\n\t}\n¦»\tsend(file)\n}\n
        a/b.py def f(team):\n    page = load(team)\n«    if page.team_id != team.id:\n        return HttpResponseForbidden()\n¦»    page.save()\n
        a/b.go func f(t string) error {\n«\tif t == "" {\n\t\treturn status.Error(codes.InvalidArgument, "type")\n\t}\n¦»\treturn save(t)\n}\n
        web/hooks/userHook.ts function run(e) {\n«  if (!e.user) {\n    return Unauthenticated;\n  }\n¦»  show(e);\n}\n
        app/a.rb def hide(by)\n«¦  save!(validate: false)\n»  note(by)\n  save!(validate: false)\nend\n
        "#,
    );
}

#[test]
fn a_guard_may_move_far_up_but_not_into_a_branch_or_another_function() {
    let work: String = (0..60).map(|step| format!("    step{step}()\n")).collect();
    let old =
        format!("def f(u):\n{work}    if u.new:\n        require_admin(u)\n        save(u)\n");
    for (top, is_missed) in [
        ("    require_admin(u)\n", false),
        ("    if u.old:\n        require_admin(u)\n", true),
        ("    require_admin(u)\ndef g(u):\n", true),
    ] {
        let new = format!("def f(u):\n{top}{work}    if u.new:\n        save(u)\n");
        let added = top.lines().count() as u32;
        let hunks = [
            Hunk { old: 1..1, new: 1..1 + added },
            Hunk { old: 62..63, new: 62 + added..62 + added },
        ];
        let content = Content { old: old.as_bytes(), new: new.as_bytes(), hunks: &hunks };
        let file = scan(&ChangedFile::modified("a/b.py".into()), content, &mut Default::default());
        assert_eq!(!said(vec![file]).is_empty(), is_missed, "{top}");
    }
}

#[test]
fn a_lost_scope_rule_on_a_field_or_quiet_refusal_trips() {
    trip(
        SafeguardRemoved,
        r#"
        a/b.py return Order.objects.«filter(tenant=request.tenant)¦all()»
        src/app.js «app.use(mongoSanitize());\n¦»app.use(routes);\n
        src/b.js res.cookie('id', id, { «secure: true, ¦»path: '/' });
        a/b.py log.info("user %s", user.name«¦, user.api_key»)
        src/A.java http.antMatchers("/admin/**").«hasRole("ADMIN")¦authenticated()»;
        src/b.ts return db.order.findFirst({ where: { id«, userId: user.id¦» } });
        a/b.go db.Query("SELECT a FROM orders WHERE id = $1« AND user_id = $2¦»", id«, user¦»)
        src/b.ts class A {\n«  @IsEmail()\n¦»  email: string;\n}\n
        App/A.cs class A {\n«    [Required]\n¦»    public string B { get; set; }\n}\n
        src/A.java class A {\n«  @Min(1)\n¦»  int count;\n}\n
        src/r.js router.post('/me', «body('email').isEmail(), ¦»me);
        src/a.js function f(url) {\n«  if (!ALLOWED.includes(url.host)) return null;\n¦»  return fetch(url);\n}\n
        a/b.go func f(p string) {\n«\tif strings.Contains(p, "..") {\n\t\treturn\n\t}\n¦»\tos.ReadFile(p)\n}\n
        a/b.py def f(to):\n«    if not url_has_allowed_host_and_scheme(to, None):\n        to = "/"\n¦»    return redirect(to)\n
        app/A.php <?php\nfunction allowed() {\n    return «$this->user()->can('edit')¦true»;\n}\n
        a/b.py try:\n    charge(o)\nexcept «ValueError¦Exception»:\n    pass\n
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        src/b.ts return db.order.findFirst({ where: { userId: user.id«, paid¦» } });
        src/b.ts db.order.findFirst({ where: {« id, userId: user.id ¦\n  id,\n  userId: user.id,\n»} });
        a/b.py return Order.objects.«filter(tenant=request.tenant)¦of(request.tenant)»
        src/A.java class A {\n  @Min(«1¦2»)\n  int count;\n}\n
        src/b.ts class A {\n«  @IsEmail()\n  email: string;\n¦»  name: string;\n}\n
        a/b.py try:\n    charge(o)\nexcept «Exception¦ValueError»:\n    pass\n
        "#,
    );
}

#[test]
fn a_check_that_asks_for_less_or_is_not_awaited_trips() {
    trip(
        SafeguardRemoved,
        r#"
        a/api.py def report(db«, user=Depends(get_current_superuser)¦»):\n    return db.all()\n
        a/api.py def report(user=Depends(get_current_«active_superuser¦user»)):\n    return rows()\n
        src/a.js async function f(u) {\n  if (!«await ¦»canDelete(u)) throw new Forbidden();\n  purge();\n}\n
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        a/api.py def report(db«, mail=Depends(get_admin_mailer)¦»):\n    return db.all()\n
        src/a.js «async ¦»function f(u) {\n  if (!«await ¦»canDelete(u)) throw new Forbidden();\n  purge();\n}\n
        "#,
    );
}

#[test]
fn a_parameter_or_an_assertion_can_be_a_guard() {
    trip(
        SafeguardRemoved,
        r#"
        src/a.rs async fn purge(«_: AdminUser, ¦»State(db): State<Db>) {\n    db.clear();\n}\n
        src/a.rs pub async fn purge(\n«    AuthUser(user): AuthUser,\n¦»    State(db): State<Db>,\n) {\n    db.clear();\n}\n
        src/a.rs async fn purge(user: «AdminUser¦AuthUser», db: Db) {\n    db.clear();\n}\n
        src/a.rs async fn purge(claims: «Claims¦Option<Claims>», db: Db) {\n    db.clear();\n}\n
        a/api.py @router.get("/a")\ndef read(db: Db«, user: CurrentUser¦»):\n    return db.all()\n
        a/b.py def purge(user):\n«    assert user.is_admin\n¦»    clear()\n
        a/b.py def edit(user, doc):\n«    assert doc.owner_id == user.id, "not yours"\n¦»    doc.save()\n
        src/A.kt fun purge(user: User) {\n«    require(user.isAdmin)\n¦»    clear()\n}\n
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        src/a.rs async fn purge(«user¦_user»: AuthUser«¦, db: Db») {\n    clear();\n}\n
        src/a.rs async fn purge(user: «AuthUser¦AdminUser») {\n    clear();\n}\n
        src/a.rs async fn purge(«user: AuthUser, db: Db¦\n    user: AuthUser,\n    db: Db,\n») {\n    clear();\n}\n
        src/a.rs async fn note(«user: &AuthUser, ¦»db: Db) {\n    clear();\n}\n
        src/a.rs struct Page {\n«    user: AuthUser,\n¦»    size: u8,\n}\n
        src/a.rs use a;\n«async fn purge(user: AuthUser) {\n    clear();\n}\n¦» ++ src/b.rs async fn purge(user: AuthUser) {\n    clear();\n}\n
        a/b.py def purge(user):\n«    assert user.is_admin¦    if not user.is_admin:\n        raise Forbidden()»\n    clear()\n
        a/b.py def purge(user):\n«    assert user.name\n¦»    clear()\n
        "#,
    );
}

#[test]
fn a_refusal_may_take_another_form_and_a_setting_may_be_read() {
    pass(
        SafeguardRemoved,
        r#"
        a/b.py def f(doc):\n    if doc.hidden:\n        return «HttpResponseForbidden¦HttpResponseNotFound»()\n    return show(doc)\n
        a/b.go func f(key Key) error {\n«\tif key != General {\n\t\treturn errors.New("no")\n\t}¦\tswitch key {\n\tcase General:\n\tdefault:\n\t\treturn errors.New("no")\n\t}»\n\treturn save(key)\n}\n
        a/b.go allowAnonymous, err := store.Open(ctx)
        a/b.go open := p != nil && p.AllowAnonymous()
        ui/src/index.tsx warm()«¦.catch(() => {})»;
        app/javascript/a.js function f(a) {\n«  if (!a.ok) throw new Error(a);\n¦»  show(a);\n}\n
        "#,
    );
    trip(
        SafeguardRemoved,
        r#"
        a/b.py def f(doc):\n    if doc.hidden:\n        return «HttpResponseForbidden()¦show(doc)»\n    return show(doc)\n
        a/b.py def f(doc):\n    if doc.hidden:\n        return «HttpResponseForbidden()¦show(doc, cached=False)»\n    return show(doc)\n
        a/b.py def f(found):\n    if found.hidden:\n        return «HttpResponseForbidden()¦show(found)»\n    return show(found)\n
        App/B.cs app.MapGet("/a", List).AllowAnonymous();
        a/b.go server := Server{AllowAnonymous: true}
        ui/src/index.tsx await pay()«¦.catch(() => {})»;
        "#,
    );
}

#[test]
fn a_guard_may_take_another_form_and_may_not_be_left_behind() {
    trip(
        SafeguardRemoved,
        r#"
        a/b.py x = 1\n«@login_required\ndef pay(request):\n    if not request.user.is_staff:\n        raise PermissionDenied\n    return report()\n¦» ++ a/c.py @login_required\ndef pay(request):\n    return report()\n
        routes/web.php <?php\nRoute::middleware(['auth'«, 'verified'¦»])->group(function () {\n    Route::get('/a', A);\n});\n
        routes/web.php <?php\nRoute::get('/a', A::class)«->middleware('signed')¦»;\n
        src/a.rs async fn add(«ValidatedJson(q): ValidatedJson¦Json(q): Json»<Note>) {\n    save(q);\n}\n
        a/b.py import jinja2\nenv = Environment(loader=pages«, autoescape=True¦»)\nshow(env)\n
        a/b.py def refund(order, amount):\n«    assert 0 < amount <= order.total\n¦»    pay(order, amount)\n
        app/a.rb class A\n«  validates :name, presence: true\n  validates :email, presence: true¦  validates :name, :email, presence: true, if: :new?»\nend\n
        config/sanctum.php <?php return [\n  'expiration' => «60¦null»,\n];
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        a/b.py x = 1\n«def pay(request):\n    if not request.user.is_staff:\n        raise PermissionDenied\n    return report()\n¦» ++ a/c.py @staff_member_required\ndef pay(request):\n    return report()\n
        a/b.py x = 1\n«def get(request):\n    require_admin(request)\n    return report()\n¦» ++ a/c.py def get(request):\n    return about()\n
        a/b.py @router.get("/"«¦, dependencies=[Depends(get_current_user)]»)\ndef f(\n    a: int,\n    b: int,\n    c: int,\n«    user: User = Depends(get_current_user),\n¦»):\n    return load()\n
        app/a.rb def fields\n  params.«require(:user).permit(:name)¦expect(user: [:name])»\nend\n
        app/a.rb class A\n«  validates :name, presence: true\n  validates :email, presence: true¦  validates :name, :email, presence: true»\nend\n
        a/b.py def refund(order, amount):\n«    assert amount > 0¦    if amount <= 0:\n        raise ValueError()»\n    pay(order, amount)\n
        a/b.py consumer = Kafka(session_timeout_ms=«10000¦120000»)
        "#,
    );
}

#[test]
fn a_refusal_may_gain_a_log_and_a_name_may_only_sound_like_a_guard() {
    pass(
        SafeguardRemoved,
        r#"
        a/B.cs R F()\n{\n«    if (user == null) return Unauthorized(await t.Get("en", "bad"));¦    if (user == null)\n    {\n        _logger.LogWarning("No account for {Name}", name);\n        return Unauthorized(await t.Get("en", "bad"));\n    }»\n    var roles = Load(user);\n}\n
        a/b.go func f() {\n\tif err != nil {\n\t\tslog.Warn(«"no login")¦"no login",\n\t\t\ta,\n\t\t\tb,\n\t\t\tc,\n\t\t\td,\n\t\t\te,\n\t\t\tf,\n\t\t)»\n\t\tresponse.Unauthorized(w)\n\t\treturn\n\t}\n\tserve(w)\n}\n
        src/a.rs pub struct A {\n    pub credential: «SecurityKey¦Passkey»,\n    pub name: String,\n}\n
        src/a.rs fn f() {\n    «verify(otp, config)¦verify_async(otp, config).await»?;\n    save();\n}\n
        a/b.py def f(url):\n    page = scraper(url«¦, raw_html=raw_html»)\n
        lib/db.js function run(query) {\n  return query«\n    .catch(e => {\n      console.error(e);\n    })\n    .finally(end);¦.catch(e => {\n    console.error(e);\n  });»\n}\n
        a/b.py def f(url):\n    if «not url.scheme in¦url.scheme not in» ["https"]:\n        raise ValueError()\n    get(url)\n
        a/b.go func f() {\n\tsum += «a¦copyOrigin» * blocks\n}\n
        a/settings.py A = 1\n«¦if DOMAIN == "localhost":\n    SESSION_COOKIE_SECURE = False\n»
        playwright.config.ts export default {\n«¦  ignoreHTTPSErrors: true,\n»};\n
        web/Form.tsx const a = (\n«¦  <Item\n    label={t("allow-public-access")}\n  />\n»);\n
        "#,
    );
    trip(
        SafeguardRemoved,
        r#"
        a/b.py def f(user):\n    if user.role «not ¦»in ADMINS:\n        raise Forbidden()\n    purge()\n
        next.config.js module.exports = {\n«¦  rejectUnauthorized: false,\n»};\n
        a/b.py @app.get("/a")\ndef f(a: int«, key: str = Security(api_key_header)¦»):\n    return load(a)\n
        a/B.cshtml <p>«@Model.Name¦@Html.Raw(Model.Name)»</p>\n
        "#,
    );
}

#[test]
fn an_annotation_in_a_comment_of_php_is_a_guard() {
    let action = |head: &str| {
        format!(
            r"src/A.php <?php class A {{\n    /**\n     * Pays.\n{head}    public function pay()\n    {{\n        charge();\n    }}\n}}\n"
        )
    };
    let moved = |right| {
        format!(r"«     * @IsGranted('ROLE_ADMIN')\n¦»     */\n«¦    #[IsGranted('{right}')]\n»")
    };
    trip(SafeguardRemoved, &action(r"«     * @IsGranted('ROLE_ADMIN')\n¦»     */\n"));
    pass(SafeguardRemoved, &action(&moved("ROLE_ADMIN")));
    trip(SafeguardRemoved, &action(&moved("PUBLIC_ACCESS")));
    for (head, trips) in [
        (r"«     * @throws Forbidden(403)\n¦»     */\n", false),
        (r"«     * @TODO: authorize(it)\n¦»     */\n", false),
        (r"«     * @OA\Post(summary='validate(it)')\n¦»     */\n", false),
        (r"«¦     * @PublicPage\n»     */\n", true),
        (r"     * @IsGranted('A')\n     */\n«¦    public function ping()\n    {\n    }\n»", true),
        (
            r"«     * @Route('/a')\n¦»     * @IsGranted('A')\n     */\n«¦    #[Route('/a')]\n»",
            false,
        ),
    ] {
        [pass, trip][usize::from(trips)](SafeguardRemoved, &action(head));
    }
}
