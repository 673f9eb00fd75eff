//! A scripted model on loopback, for the real agent programs. It speaks Anthropic's, OpenAI's and
//! Google's APIs, and knows every token that it has served.

mod anthropic;
mod gemini;
mod openai;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::net::listener::{Listener, Reply};
use crate::net::message::{Request, Response};

/// The prompt of the main agent. A request that lacks it and has [`SUB_TASK`] is a sub-agent's.
pub const MAIN_TASK: &str = "main-task";
pub const SUB_TASK: &str = "sub-task";

/// Of a call's output, this much is reasoning, which some APIs list apart.
const REASONING: u64 = 9;

/// One answer of the model.
#[derive(Clone, Debug)]
pub struct Turn {
    tool: Option<(String, Value)>,
    output: Option<u64>,
    delay: Duration,
}

/// Buckets that do not overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Served {
    pub input: u64,
    pub cache_write: u64,
    pub cache_read: u64,
    pub output: u64,
}

pub struct Model {
    listener: Listener,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    main: VecDeque<Turn>,
    sub: VecDeque<Turn>,
    requests: Vec<String>,
    served: Vec<Served>,
}

/// What one API has to put into its own shape.
struct Call<'a> {
    number: usize,
    model: &'a str,
    text: &'a str,
    tool: Option<&'a (String, Value)>,
    tokens: Served,
}

/// An answer as one document, and as the events of a stream.
type Shapes = (Value, Vec<Value>);

impl Turn {
    /// For OpenAI, `namespace.name` names a tool in a namespace, and a string is free-form input.
    pub fn tool(name: &str, input: Value) -> Self {
        Self { tool: Some((name.to_owned(), input)), ..Self::done() }
    }

    /// Ends the agent's work, as every call after the end of the script does.
    pub fn done() -> Self {
        Self { tool: None, output: None, delay: Duration::ZERO }
    }

    pub fn output_tokens(self, tokens: u64) -> Self {
        Self { output: Some(tokens), ..self }
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }
}

impl Model {
    pub fn start() -> Self {
        let (listener, state) = (Listener::bind(), Arc::<Mutex<State>>::default());
        let shared = state.clone();
        listener.serve(None, Arc::new(move |request| Reply::Send(answer(&shared, &request))));
        Self { listener, state }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.listener.address())
    }

    pub fn script(&self, main: Vec<Turn>, sub_agent: Vec<Turn>) {
        let mut state = locked(&self.state);
        (state.main, state.sub) = (main.into(), sub_agent.into());
    }

    /// The body of each call, in order.
    pub fn requests(&self) -> Vec<String> {
        locked(&self.state).requests.clone()
    }

    /// The tokens of each call that was answered.
    pub fn served(&self) -> Vec<Served> {
        locked(&self.state).served.clone()
    }
}

fn locked(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().expect("no handler has panicked")
}

fn answer(state: &Mutex<State>, request: &Request) -> Response {
    let shape: fn(&Call<'_>) -> Shapes = match () {
        () if request.matches("POST */messages") => anthropic::shapes,
        () if request.matches("POST */responses") => openai::shapes,
        () if request.matches("POST *enerateContent") => gemini::shapes,
        () => return Response::error(404, "the scripted model has no such route"),
    };
    let text = String::from_utf8_lossy(&request.body).into_owned();
    let body: Value = serde_json::from_str(&text).unwrap_or_default();
    // A call without tools is the program's own, such as Gemini CLI's choice of a model.
    let is_side_call = body["tools"].as_array().is_none_or(Vec::is_empty)
        && !text.contains("\"additional_tools\"");
    let turn = {
        let mut state = locked(state);
        let is_sub_agent = text.contains(SUB_TASK) && !text.contains(MAIN_TASK);
        state.requests.push(text);
        let script = if is_sub_agent { &mut state.sub } else { &mut state.main };
        script.pop_front_if(|_| !is_side_call).unwrap_or_else(Turn::done)
    };
    thread::sleep(turn.delay);

    let mut state = locked(state);
    let number = state.served.len() + 1;
    // No two calls are alike, so a call that is counted in another's place shows.
    let n = number as u64;
    let tokens = Served {
        input: 700 + n,
        cache_write: if request.matches("*/messages") { 200 + 3 * n } else { 0 },
        cache_read: 4000 + 7 * n,
        output: turn.output.unwrap_or(40 + 11 * n),
    };
    state.served.push(tokens);
    let in_path = request.path.rsplit('/').next().and_then(|name| name.split(':').next());
    let routing = json!({"complexity_reasoning": "simple", "complexity_score": 1}).to_string();
    let (whole, events) = shape(&Call {
        number,
        model: body["model"].as_str().or(in_path).unwrap_or_default(),
        text: if is_side_call { &routing } else { "Done." },
        tool: turn.tool.as_ref(),
        tokens,
    });
    if body["stream"] != true && !request.path.contains("stream") {
        return Response::json(200, &whole);
    }
    let event = |data: &Value| match data["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    };
    Response::new(200, "text/event-stream", events.iter().map(event).collect::<String>())
        .header("request-id", format_args!("req_{number}"))
}
