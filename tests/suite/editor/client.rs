//! Just enough of an editor to speak to `accc lsp`.

use std::collections::HashMap;
use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::support::{ACCC, Folder};

pub struct Client {
    pub folder: Folder,
    server: Child,
    replies: BufReader<ChildStdout>,
    texts: HashMap<String, String>,
    /// The latest for each URI.
    published: HashMap<String, Vec<Value>>,
    count: i32,
}

impl Client {
    pub fn start(files: &[(&str, &str)], flags: &[&str]) -> Client {
        let folder = Folder::with(files);
        let mut command = folder.command(ACCC);
        let mut server =
            command.arg("lsp").args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client =
            Client { folder, server, replies, texts: HashMap::new(), published: HashMap::new(), count: 0 };
        client.request("initialize", json!({ "capabilities": {}, "rootUri": client.uri("") }));
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, name: &str) -> String {
        let folder = self.folder.path("").canonicalize().unwrap();
        format!("file://{}/{}", folder.display(), name.replace(' ', "%20").replace('é', "%C3%A9"))
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        let message = Message::from(Notification::new(method.into(), parameters));
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn try_request(&mut self, method: &str, parameters: Value) -> Response {
        self.count += 1;
        let message = Message::from(Request::new(self.count.into(), method.into(), parameters));
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
        loop {
            match Message::read(&mut self.replies).unwrap().expect("the server is still there") {
                Message::Response(response) => return response,
                Message::Notification(Notification { params, .. }) => {
                    let diagnostics = params["diagnostics"].as_array().unwrap().clone();
                    self.published.insert(params["uri"].as_str().unwrap().into(), diagnostics);
                }
                Message::Request(request) => panic!("the server asks {request:?}"),
            }
        }
    }

    pub fn request(&mut self, method: &str, parameters: Value) -> Value {
        self.try_request(method, parameters).response_result.unwrap()
    }

    /// Opens the file with this text, or replaces its text. Nothing is saved.
    pub fn write(&mut self, name: &str, text: &str) {
        let document =
            json!({ "uri": self.uri(name), "version": self.count, "languageId": "fortran", "text": text });
        let is_open = self.texts.insert(name.into(), text.into()).is_some();
        let method = if is_open { "textDocument/didChange" } else { "textDocument/didOpen" };
        self.notify(method, json!({ "textDocument": document, "contentChanges": [{ "text": text }] }));
    }

    /// Asks about a place, or about the whole file if the method takes a range.
    pub fn ask_at(&mut self, method: &str, name: &str, (line, character): (usize, usize)) -> Value {
        self.request(&format!("textDocument/{method}"), json!({
            "textDocument": { "uri": self.uri(name) },
            "position": { "line": line, "character": character },
            "range": { "start": { "line": 0, "character": 0 }, "end": { "line": 99_999, "character": 0 } },
        }))
    }

    /// Asks about the place just after the first `anchor` in the file.
    pub fn ask(&mut self, method: &str, name: &str, anchor: &str) -> Value {
        let text = &self.texts[name];
        let lines: Vec<_> = text[..text.find(anchor).unwrap() + anchor.len()].split('\n').collect();
        let place = (lines.len() - 1, lines[lines.len() - 1].encode_utf16().count());
        self.ask_at(method, name, place)
    }

    /// The server publishes what is due before it answers a request.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        self.ask_at("codeAction", name, (0, 0));
        self.published[&self.uri(name)].clone()
    }

    pub fn messages(&mut self, name: &str) -> Vec<String> {
        self.diagnostics(name).iter().map(|it| it["message"].as_str().unwrap().into()).collect()
    }

    pub fn stop(mut self) {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
    }
}
