//! What an API contract may and may not lose or demand.

use crate::base::Rule::NeedsReview;
use crate::content::tripwires::edit::cases::{pass, scan, trip};

#[test]
fn only_a_removal_from_a_contract_trips() {
    trip(
        NeedsReview,
        r#"
        a.proto message A { string b = «1¦2»; }
        a.proto message A {\n  «¦// »string b = 1;\n}
        a.proto service A {\n  rpc B(C) returns (D) {}\n«  rpc E(C) returns (D);\n¦»}
        a.proto enum A { B = 0;« C = 1;¦ reserved 1;» }
        a.graphql type A {\n  b: ID!\n«  c: String\n¦»}
        a.graphql type A { b: ID!« c: String¦» }
        a.graphql type Query {\n  a(b: Int«, c: Int¦»): A\n}
        api.yml openapi: 3.1.0\npaths:\n  /a:\n    get: {}\n«    post: {}\n¦»
        api.yml openapi: 3.1.0\ncomponents: {schemas: {A: {properties: {«title: {}, ¦»b: {}}}}}
        api.json {"swagger": "2.0", "paths": {"/a": {"get": {"parameters": [«{"name": "b"}¦»]}}}}
        api.yml openapi: 3.1.0\npaths: {«}¦»
        "#,
    );
    pass(
        NeedsReview,
        r#"
        a.proto message A {«\n  string b = 1;\n¦ string b = 1 [deprecated = true]; int32 c = 2; »}
        a.proto message A {}\n«message B { string c = 1; }¦» ++ b.proto message B { string c = 1; }
        a.graphql type Query {\n  «"Old"¦"New"»\n  a(b: Int«¦, c: Int»): A«¦ @deprecated(reason: "slow")»\n}
        a.graphql query A {\n  b\n«  c\n¦»}
        api.yml openapi: 3.1.0\npaths:\n  /a:\n    get: {«summary: Old, ¦»responses: {200: {}}}\n
        "#,
    );
}

#[test]
fn a_contract_may_not_demand_more_of_its_callers() {
    trip(
        NeedsReview,
        r#"
        a.graphql type Query {\n  orders(first: Int«¦, shop: ID!»): [Order!]!\n}
        a.graphql type Query {\n  orders«¦(shop: ID!)»: [Order]\n}
        a.graphql type Query {\n  orders(\n    first: Int\n«¦    "Which: one"\n    shops: [ID]!\n»  ): Order\n}
        a.graphql type Query {\n  orders(first: Int«¦!»): Order\n}
        a.graphql input Filter {\n  name: String\n«¦  shop: ID!\n»}
        a.thrift struct A {\n  1: string b\n«¦  2: required string c\n»}
        api.yml openapi: 3.1.0\npaths: {/a: {get: {parameters: [{name: b, required: «false¦true»}]}}}
        api.yml openapi: 3.1.0\npaths: {/a: {get: {parameters: [«¦{required: true, name: b}»]}}}
        api.yml openapi: 3.1.0\npaths: {/a: {post: {requestBody: {schema: {required: [a«¦, b»]}}}}}
        api.yml openapi: 3.1.0\ncomponents: {schemas: {NewOrder: {required: [a«¦, b»]}}}
        "#,
    );
    pass(
        NeedsReview,
        r#"
        a.graphql type Query {\n  orders(shop: ID!«¦, first: Int! = 5, tags: [ID!]»): Order\n}
        a.graphql type Query {\n  orders: Order\n«¦  order(id: ID!): Order!\n  total: Int!\n»}
        a.graphql type Query {\n  orders(shop: ID!): Order«¦!»\n}
        a.graphql input Filter {\n  name: String!\n«¦  shop: ID\n»}\n«¦input Page {\n  size: Int!\n}»
        api.yml openapi: 3.1.0\npaths: {/a: {get: {parameters: [{name: a, required: true}«¦, {name: b}»]}}}
        api.yml openapi: 3.1.0\npaths: {/a: {get: {}«¦, put: {parameters: [{name: b, required: true}]}»}}
        api.yml openapi: 3.1.0\npaths: {}\ncomponents: {schemas: {Order: {required: [a«¦, b»]}«¦, NewShop: {required: [a]}»}}
        docker-compose.yml «version: '3'\n¦»services:\n  a: {}
        "#,
    );
}

#[test]
fn the_breach_of_a_contract_has_the_line_of_what_changed() {
    let api = r"openapi.yaml openapi: 3.0.0\ninfo: {version: «1¦2»}\npaths:\n  /a:\n    get:\n";
    for (case, line) in [
        (&*format!(r"{api}      tags: [a]\n«    post: {{}}\n¦»  /b: {{}}\n"), 7),
        (&format!(r"{api}      parameters:\n      - name: a\n        required: «false¦true»\n"), 8),
        (
            &format!(
                r"{api}      a: b\n      $ref: '#/«A¦B»'\nA: {{enum: [1]}}\nB: {{}}\nC: «1¦2»\n"
            ),
            7,
        ),
        (r"a.proto // «a¦b»\n\nmessage A {\n  int32 a = 1;\n«  int32 b = 2;\n¦»}\n", 5),
        (r"src/a.ts «a¦b»()\nconst s = gql`\n  type A {\n    «a¦b»: Int\n  }\n`\n", 4),
    ] {
        let lines = Vec::from_iter(scan(case, "\n").sightings.iter().map(|it| it.line));
        assert_eq!(lines, [Some(line)], "{case}");
    }
}

#[test]
fn a_schema_is_held_to_its_promises_wherever_a_reference_puts_it() {
    let api = |operation: &str, schemas: &str| {
        let schemas = schemas.replace("$", "$ref: '#/components/schemas/");
        let operation = operation.replace("$", "$ref: '#/components/schemas/");
        format!(
            r"api.yml openapi: 3.1.0\ncomponents: {{schemas: {{{schemas}}}}}\npaths: {{/a: {{put: {{{operation}}}}}}}"
        )
    };
    let (gives, takes) = ("responses: {200: {schema: {«OLD¦NEW»}}}", "requestBody: {«OLD¦NEW»}");
    let (two, one) = ("properties: {a: {type: string}, b: {}}", "properties: {a: {type: string}}");
    let required = &*format!("{two}, required: [a]");
    for (frame, old, new, schemas, trips) in [
        (gives, two, "$A'", &*format!("«¦A: {{{two}}}»"), false),
        (gives, two, "allOf: [{$A'}, {properties: {b: {}}}]", &format!("«¦A: {{{one}}}»"), false),
        (gives, "$A'", two, &format!("«A: {{{two}}}¦»"), false),
        (gives, "$A'", "$B'", &format!("«A¦B»: {{{two}}}"), false),
        (gives, "$A'", "$B'", "«A¦B»: {properties: {next: {«$A'¦$B'»}}}", false),
        (gives, "$A'", "$A'", &format!("A: {{«{two}¦{required}»}}"), false),
        (gives, two, "$A'", &format!("«¦A: {{{one}}}»"), true),
        (gives, one, "$A'", "«¦A: {properties: {a: {type: integer}}}»", true),
        (gives, "$A'", "$B'", &format!("A: {{{two}}}, B: {{{one}}}"), true),
        (gives, "$A'", "$A'", &format!("«A: {{{two}}}¦»"), true),
        (gives, two, "$A'", "«¦A: {$A'}»", true),
        (
            gives,
            "oneOf: [{$A'}, {$B'}]",
            "oneOf: [{$B'}]",
            &format!("A: {{{two}}}, B: {{{one}}}"),
            true,
        ),
        (takes, two, "$A'", &format!("«¦A: {{{required}}}»"), true),
        (takes, "$A'", "$A'", &format!("A: {{items: {{$B'}}}}, B: {{«{two}¦{required}»}}"), true),
        (
            takes,
            "oneOf: [{$A'}]",
            "oneOf: [{$A'}, {$B'}]",
            &format!("A: {{}}«¦, B: {{{required}}}»"),
            false,
        ),
        (
            takes,
            "required: [c], oneOf: [{$A'}]",
            "required: [c], oneOf: [{$A'}, {$B'}]",
            &format!("A: {{}}«¦, B: {{{required}}}»"),
            false,
        ),
        (takes, "required: false", "required: true", "", true),
        (takes, "maxLength: 80", "maxLength: 20", "", true),
        (takes, "maxLength: 80", "maxLength: 200", "", false),
        (gives, "maxLength: 80", "maxLength: 20", "", false),
        (takes, "type: string", "type: string, maxLength: 80", "", true),
        (takes, "type: string", "type: string, minLength: 0", "", false),
        (takes, "type: string", "type: string, enum: [a]", "", true),
        (takes, "type: string, enum: [a]", "type: string", "", false),
        (gives, "type: string", "type: string, enum: [a]", "", false),
        (takes, "pattern: a", "pattern: b", "", true),
        (takes, "pattern: a", "", "", false),
        (takes, one, &format!("{one}, additionalProperties: false"), "", true),
        (takes, "properties: {}", "properties: {a: {pattern: a, readOnly: true}}", "", false),
        (takes, "type: string, nullable: true", "type: string", "", true),
        (takes, "type: string", "type: string, nullable: true", "", false),
        (gives, "type: string, nullable: true", "type: string", "", false),
        (gives, "type: string", "type: string, nullable: true", "", true),
        (gives, "type: string, nullable: true", "type: [string, 'null']", "", false),
        (gives, "type: integer", "oneOf: [{type: integer}, {type: string}]", "", true),
        (gives, required, two, "", true),
        (takes, required, two, "", false),
        (gives, "format: int32", "format: int64", "", true),
        (gives, "type: integer", "type: integer, format: int64", "", false),
        (gives, "headers: {x-total: {}}", "headers: {}", "", true),
        ("parameters: [{name: a, in: «OLD¦NEW»}]", "query", "header", "", true),
        ("tags: [a]«OLD¦NEW»", "", ", security: []", "", true),
        ("security: [{key: [«OLD¦NEW»]}]", "admin", "read", "", true),
        ("parameters: [«OLD¦NEW»]", "", "{$P'}", "P: {name: a, required: true}", true),
        ("parameters: [«OLD¦NEW»]", "{name: a}", "{$P'}", "«¦P: {name: a}»", false),
    ] {
        let case = api(&frame.replace("OLD", old).replace("NEW", new), schemas);
        [pass, trip][usize::from(trips)](NeedsReview, &case);
    }
    trip(
        NeedsReview,
        r"
        api/schemas/order.yaml properties: {a: {}«, b: {}¦»}
        api/schemas/order.yaml required: [a«¦, b»]
        api/parameters/dry.yaml {name: dry«¦, required: true»}
        openapi/components.yaml components: {schemas: {Pet: {required: [a«¦, b»]}}}
        spec/shop.yaml openapi: 3.1.0\npaths: {/a: {}«, /b: {}¦»}
        shop.json {'components': {}, 'paths': {'/a': {}«, '/b': {}¦»}, 'swagger': '2.0'}
        api.yml openapi: 3.1.0\npaths: {/a: {get: {schema: {«properties: {b: {}}¦$ref: b.yml»}}}}
        api.yml openapi: 3.1.0\nx-all: &all [a«, b¦»]\npaths: {/a: {get: {enum: *all}}}
        ",
    );
    pass(
        NeedsReview,
        r"
        api.yml openapi: 3.1.0\npaths: {/a: {get: {«¦example: {$ref: '#/components/examples/a'}»}}}
        a.yml openapi: 3.1.0\npaths: {/a: {}«, /b: {get: {}}¦»} ++ b.yml openapi: 3.1.0\npaths: {/b: {get: {}}}
        api/paths/order.yaml parameters: [{name: id, required: true}]
        api/paths/order.yaml get: {responses: {200: {required: [a«¦, b»]}}}
        api/schemas/OrderResponse.yaml required: [a«¦, b»]
        spec/fixtures/shop.yaml openapi: 3.1.0\npaths: {/a: {}«, /b: {}¦»}
        api.yml openapi: 3.1.0\npaths: {/a: {}«¦, /b: {get: {security: []}}»}
        ",
    );
}
