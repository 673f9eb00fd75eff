//! Protections that are switched off, or swapped for something weaker.

use crate::base::Rule::SafeguardRemoved;
use crate::content::tripwires::edit::cases::{pass, trip};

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
fn frameworks_have_their_own_words_for_a_switch_and_an_owner() {
    trip(
        SafeguardRemoved,
        r#"
        app/Db.kt builder.«addMigrations(ALL)¦fallbackToDestructiveMigration()».build()
        src/net.cpp send();«¦\nreply->ignoreSslErrors();»
        inc/a.php <?php\nadd_action('wp_ajax_«¦nopriv_»export', 'export');
        inc/a.php <?php\n$a = ['permission_callback' => '«may_export¦__return_true»'];
        notes/views.py note = «request.user.notes¦Note.objects».get(pk=pk)
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        src/net.cpp send();«¦\nreply->ignoreSslErrors(pinned);»
        notes/views.py note = «request.user.notes.get(pk=pk)¦Note.objects.get(pk=pk, owner=request.user)»
        "#,
    );
}

#[test]
fn what_callers_read_may_not_gain_a_password_or_lose_its_escaping() {
    trip(
        SafeguardRemoved,
        r#"
        app/serializers.py class Meta:\n    fields = ["id"«¦, "password"»]\n
        app/serializers.py class Meta:\n    fields = ["is_staff"]\n    read_only_fields = ["id"«, "is_staff"¦»]\n
        app/serializers.py class Meta:\n    «fields = ["is_staff"]¦exclude = ["name"]»\n    read_only_fields = ["id"«, "is_staff"¦»]\n
        app/user_serializer.rb attributes :id«¦, :password_digest»\n
        config/storage.yml s3:\n  public: «false¦true»\n
        app/a.blade.php <p>«{{ $a->title }} {{ $a->body }}¦{!! nl2br(e($a->title)) . $a->body !!}»</p>
        "#,
    );
    pass(
        SafeguardRemoved,
        r#"
        src/a.js await post(req.body, «session.¦»user.id);\n
        app/forms.py class Meta:\n    fields = ["id"«¦, "password"»]\n
        app/serializers.py class Meta:\n    fields = ["id"«, "is_staff"¦»]\n    read_only_fields = ["id"«, "is_staff"¦»]\n
        app/serializers.py «¦is_staff = Field(read_only=True)\n»class Meta:\n    read_only_fields = ["id"«, "is_staff"¦»]\n
        app/a.py if users.exclude(name=«'a'¦"a"»):\n    print(«'Set a password'¦"Set the password"»)\n
        app/a.blade.php <p>«{{ $post->body }}¦{!! nl2br(e($post->body)) !!}»</p>
        app/a.html.erb <p><%= «@post.body¦sanitize(@post.body).html_safe» %></p>
        .github/ISSUE_TEMPLATE/bug.yml placeholder: |\n  - ALLOWED_HOSTS=*\n
        "#,
    );
}
