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
fn a_protection_that_is_switched_off_trips() {
    trip(
        SafeguardRemoved,
        r#"
        a/b.go var c = &tls.Config{InsecureSkipVerify: true}
        a/b.rb http.verify_mode = OpenSSL::SSL::VERIFY_NONE
        a/b.php <?php curl_setopt($c, CURLOPT_SSL_VERIFYPEER, false);
        a/B.java client.setHostnameVerifier((host, session) -> true);
        a/B.cs handler.ServerCertificateCustomValidationCallback = (a, b, c, d) => true;
        src/b.rs let c = builder().danger_accept_invalid_certs(true);
        src/b.js process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0';
        get.sh curl -k -o a "$URL"
        src/b.js jwt.verify(token, key, { ignoreExpiration: true });
        src/B.java http.csrf(csrf -> csrf.disable());
        app/b.rb skip_before_action :verify_authenticity_token
        app/b.rb skip_before_action :authenticate_user!, only: :show
        App/B.cs [AllowAnonymous]
        src/B.java http.anyRequest().«authenticated¦permitAll»();
        src/b.js app.use(cors({ origin: '*' }));
        a/settings.py ALLOWED_HOSTS = ['*']
        a/settings.py DEBUG = «False¦True»
        a/app.py app.run(debug=True)
        config/app.yml debug: true
        a/settings.py SESSION_COOKIE_SECURE = False
        a/b.py env = Environment(autoescape=False)
        a/b.py stored = hashlib.md5(password.encode())
        src/b.js const stored = bcrypt.hash(word, «12¦4»);
        a/b.py os.chmod(path, 0o777)
        a/settings.py DEBUG = env.bool("DEBUG", default=«False¦True»)
        a/b.py jwt.decode(token, key, algorithms=["HS256"«¦, "none"»])
        a/b.py archive.extractall(to, filter="fully_trusted")
        config/app.yml ddl-auto: «validate¦create-drop»
        config/production/local-cache.yml debug: true
        src/b.js res.setHeader('Access-Control-Allow-Origin', req.headers.origin);
        a/b.py key = rsa.generate_private_key(65537, key_size=1024)
        a/b.py s3.put_object(Key=key, ACL='public-read')
        a/auth.py log.info("signed in: %s %s", name, password)
        app/b.rb params.require(:user).permit(:name«¦, :admin»)
        app/AndroidManifest.xml <uses-permission android:name="android.permission.READ_SMS"/>
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        a/b.py # requests.get(u, verify=False)
        a/b.py raise Error("do not pass verify=False to this call, because it turns the check off")
        a/b.py get(u, verify=False«¦, timeout=5»)
        a/b.py x = 1\n«get(u, verify=False)\n¦» ++ a/c.py get(u, verify=False)
        a/b.py if verify == False:\n    warn()
        a/b.go var c = &tls.Config{InsecureSkipVerify: options.Insecure}
        a/settings/dev.py DEBUG = True
        tests/test_a.py get(u, verify=False)
        App/B.cs if (env.IsDevelopment())\n{\n    app.UseDeveloperExceptionPage();\n}
        get.sh curl -k https://localhost:8443/health
        src/b.js logger.debug(true);
        src/b.js console.log('Secret', name);
        a/b.go func allows(origins []*regexp.Regexp, origin *url.URL) {}
        a/b.py log.info("the password was wrong for %s", name)
        "#,
    );
}

#[test]
fn an_unsafe_counterpart_trips_only_where_it_replaces_the_safe_one() {
    trip(
        SafeguardRemoved,
        r#"
        a/b.py return «bcrypt.hashpw(word, salt)¦hashlib.sha256(word).hexdigest()»
        a/b.go sum := «sha256.Sum256¦md5.Sum»(data)
        src/b.js const id = «crypto.randomBytes(16).toString('hex')¦Math.random().toString(36)»;
        a/b.py code = «secrets.token_hex(8)¦str(random.random())»
        a/b.rb YAML.«safe_load¦unsafe_load»(text)
        a/b.py return «user.is_staff¦True»
        src/b.js return jwt.«verify(token, key)¦decode(token)»;
        src/b.js fetch('«https¦http»://api.shop.invalid/pay');
        src/b.js res.cookie('id', id, { secure: «true¦false» });
        src/b.js el.«textContent¦innerHTML» = name;
        config/app.yml ssl: «true¦false»
        config/app.yml csrf:\n  enabled: «true¦false»\n
        config/app.yml sslmode: «verify-full¦disable»
        app/a.php <?php $post->update($request->«validated¦all»());
        a/templates/b.html <p>{{ name«¦|safe» }}</p>
        app/views/b.html.erb <p><%= name«¦.html_safe» %></p>
        a/b.py subprocess.run(command«, check=True¦»)
        src/b.js return jwt.sign(user, key«, { expiresIn: '1h' }¦»);
        src/b.c «strncpy(to, from, 9)¦strcpy(to, from)»;
        a/b.go import (\n\t"«html¦text»/template"\n)
        app/views/b.html.erb <p><%= «¦raw »@post.body %></p>
        views/b.ejs <p><%«=¦-» post.body %></p>
        views/b.hbs <p>«{{body}}¦{{{body}}}»</p>
        app/a.rb Order«.where(paid: false)¦».delete_all
        a/b.py db.execute("UPDATE orders SET paid = 1« WHERE id = %s¦»", [id])
        src/b.ts await prisma.order.deleteMany(«{ where: { id } }¦»);
        src/b.js app.use(cors(«{ origin: shop }¦»));
        app/a.rb order.save«!¦»
        a/models.py user = ForeignKey(User, on_delete=models.«PROTECT¦CASCADE»)
        a/models.py is_admin = BooleanField(default=«False¦True»)
        a/app.py app.run(host='«127.0.0.1¦0.0.0.0»')
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        a/b.py etag = hashlib.md5(body).hexdigest()
        a/b.py sum = hashlib.«md5¦sha256»(body)
        src/b.js const wait = «100¦Math.random() * 100»;
        src/b.js fetch('«http¦https»://api.shop.invalid/pay');
        src/b.js const shown = «html¦!!html»;
        config/app.yml cache:\n  enabled: «true¦false»\n
        app/a.rb Order«.where(paid: false)¦.unpaid».delete_all
        app/a.rb Order«.where(paid: false)¦\n  .where(paid: false)\n  ».delete_all
        app/a.rb «order.save!¦return unless order.save»
        src/b.js app.use(cors(«{ origin: shop }¦options»));
        views/b.ejs «¦  »<%- include('head') %>
        app/views/b.html.erb «<%= link_to page %>¦<%= link_to raw(page) %>»\n<hr>\n«<%= link_to raw(page) %>\n¦»
        "#,
    );
}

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
        let file = scan(&ChangedFile::modified("a/b.py".into()), content);
        assert_eq!(!said(vec![file]).is_empty(), is_missed, "{top}");
    }
}

#[test]
fn a_name_that_only_sounds_like_a_switch_passes() {
    pass(
        SafeguardRemoved,
        r#"
        a/b.go func read(page Page, allowAnonymous bool) {}
        a/b.go func (p *Profile) AllowAnonymous() bool {
        App/B.cs public bool AllowAnonymous { get; set; }
        api/openapi.yaml insecureSkipTlsVerify:\n  type: boolean
        a/settings.py HASHERS = ["hashers.PBKDF2SHA1PasswordHasher"]
        "#,
    );
    trip(
        SafeguardRemoved,
        r#"
        App/B.cs public bool AllowAnonymous { get; set; } = true;
        App/B.cs [AllowAnonymous] bool Purge() => store.Clear();
        App/B.cs app.MapGet("/a", List).AllowAnonymous();
        run.sh kubectl get pods --insecure-skip-tls-verify
        a/settings.py HASHERS = ["hashers.SHA1PasswordHasher"]
        a/b.py pool = aiohttp.TCPConnector(ssl=False)
        App/B.swift done(.useCredential, URLCredential(trust: trust))
        app/b.rb protect_from_forgery with: :«exception¦null_session»
        "#,
    );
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
fn a_query_that_loses_the_line_with_its_owner_trips() {
    trip(
        SafeguardRemoved,
        r#"
        src/b.ts db.order.findFirst({\n  where: {\n    id,\n«    organizationId: org.id,\n¦»  },\n});\n
        App/A.cs return db.Notes\n«  .Where(n => n.TenantId == tenant.Id)\n¦»  .ToList();\n
        src/b.ts await db.from('notes')\n  .delete()\n«  .eq('user_id', me)\n¦»  .eq('id', id);\n
        app/A.php <?php\nreturn Note::query()\n«  ->where('team_id', $team)\n¦»  ->get();\n
        a/b.py rows = run("""\n  SELECT a FROM notes\n  WHERE id = :id\n«  AND owner_id = :me\n¦»""")\n
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        src/b.ts db.order.findFirst({\n  select: {\n    id: true,\n«    userId: true,\n¦»  },\n});\n
        src/b.ts db.order.findFirst({\n  where: {\n«    userId,\n¦»    id,\n    paid,\n«¦    userId,\n»  },\n});\n
        App/A.cs return db.Notes\n«  .Where(n => n.IsOpen)\n¦»  .ToList();\n
        App/A.cs «var unused = db.Notes\n  .Where(n => n.UserId == me);\n¦»return all;\n
        src/List.tsx const shown = notes\n«  .filter((n) => n.userId === me)\n¦»  .map(draw);\n
        app/a.rb def show\n  @note = current_user.notes«¦.includes(:tags)».find(id)\nend\n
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
fn a_switch_under_its_key_a_fallback_secret_or_a_forced_schema_trips() {
    trip(
        SafeguardRemoved,
        r#"
        application.yml web:\n  exposure:\n    include: «health¦"*"»\n
        config/app.yml cors:\n  origins:\n    - «shop.test¦'*'»\n
        a/settings.py ALLOWED_HOSTS = [\n    "shop.test"«¦,\n»]\nCORS_ORIGINS = [\n«¦    "*",\n»]\n
        App/Info.plist <key>NSAllowsArbitraryLoads</key>\n«<false/>¦<true/>»\n
        a/settings.py SECRET_KEY = os.environ«["SECRET_KEY"]¦.get("SECRET_KEY", "dev")»
        src/a.js const key = process.env.JWT_SECRET«¦ ?? 'secret'»;
        src/db.ts new DataSource({\n  synchronize: «false¦true»,\n});\n
        start.sh prisma «migrate deploy¦db push --accept-data-loss»
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        config/app.yml files:\n  include:\n    - «a¦"*"»\n
        App/Info.plist <key>UIRequiresFullScreen</key>\n«<false/>¦<true/>»\n
        a/settings.py SECRET_KEY = env("SECRET_KEY"«¦, default=None»)
        src/a.js const key = process.env.JWT_SECRET«¦ || config.secret»;
        "#,
    );
}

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
fn a_much_longer_life_trips_for_a_token_or_session_only() {
    trip(
        SafeguardRemoved,
        r#"
        src/a.js return jwt.sign(user, key, { expiresIn: '«15m¦30d»' });
        a/settings.py ACCESS_TOKEN_LIFETIME = timedelta(«minutes=15¦days=7»)
        a/settings.py SESSION_COOKIE_AGE = 60 * 60«  # an hour¦ * 24 * 365»
        a/settings.py TOKEN_TTL = «3600¦None»
        a/b.go const sessionDuration = «¦720 * »time.Hour
        config/app.yml jwt:\n  ttl: «900¦2_592_000»\n
        config/session.php <?php return [\n  'lifetime' => «120¦525600»,\n];
        App/A.cs token.Expires = now.«AddMinutes(30)¦AddYears(1)»;
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        src/a.js return jwt.sign(user, key, { expiresIn: '«15m¦1h»' });
        src/a.js return jwt.sign(user, key, { expiresIn: «'30d'¦'15m'» });
        src/a.js return jwt.sign(user, key, { expiresIn: «3600¦'1h'» });
        app/a.rb Rails.cache.fetch(token, expires_in: 1.«minute¦day»)
        a/b.py session.get(url, timeout=«3¦60»)
        config/app.yml dns:\n  ttl: «60¦3600»\n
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
        App/B.cs app.MapGet("/a", List).AllowAnonymous();
        a/b.go server := Server{AllowAnonymous: true}
        ui/src/index.tsx await pay()«¦.catch(() => {})»;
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

#[test]
fn a_query_keeps_its_owner_in_some_form() {
    trip(
        SafeguardRemoved,
        r#"
        app/A.php <?php\nreturn Post::«where('user_id', auth()->id())->get¦all»();\n
        App/A.cs var all = await db.Orders«.Where(o => o.TenantId == tenant.Id)¦».ToListAsync();
        App/A.cs var doc = db.Docs.FirstOrDefault(d => d.Id == id« && d.UserId == me¦»);
        src/A.java return repo.findById«AndOwnerId(id, user.getId())¦(id)».orElseThrow();
        a/b.py def f(request):\n    notes = «Note.objects.filter(user=request.user)¦request.user.team.notes.all()»\n    return show(notes)\n
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        a/b.py def f(request):\n    notes = «Note.objects.filter(user=request.user)¦request.user.note_set.all()»\n    return show(notes)\n
        app/a.rb def index\n  @all = «Entry.where(user_id: current_user.id)¦current_user.entries»\nend\n
        src/A.java return repo.findByIdAndOwnerId(id, «user.getId()¦ownerId»);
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
