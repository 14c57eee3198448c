//! `accc lsp`: the front end as a language server. No LSP type is seen outside this folder.

mod comments;
mod completion;
mod document;
mod navigation;
mod references;
mod rename;
mod reports;
mod signature;
mod symbols;
mod text;
mod workspace;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as told, Notification as _};
use lsp_types::request::{self as asked, Request as _};
use lsp_types::{InitializeParams, PublishDiagnosticsParams, TextDocumentIdentifier, Uri};
use serde_json::{Value, from_value, json};

use crate::arguments::Settings;
use crate::failure::{Failure, Result};
use document::Document;
use workspace::Workspace;

struct Server<'a> {
    connection: &'a Connection,
    settings: &'a Settings,
    workspace: Workspace<'a>,
    documents: BTreeMap<Uri, Document>,
}

struct Unanswered(ErrorCode, String);

impl From<serde_json::Error> for Unanswered {
    fn from(cause: serde_json::Error) -> Unanswered {
        Unanswered(ErrorCode::InvalidParams, cause.to_string())
    }
}

pub fn run(settings: &Settings) -> Result<ExitCode> {
    let (connection, threads) = Connection::stdio();
    let served = serve(&connection, settings);
    drop(connection);
    let failed =
        |cause: &dyn std::fmt::Display| Failure::new(format!("the editor's connection failed: {cause}"));
    let was_shut_down = served.map_err(|cause| failed(&cause))?;
    threads.join().map_err(|cause| failed(&cause))?;
    Ok(if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Returns whether the editor said goodbye.
fn serve(
    connection: &Connection,
    settings: &Settings,
) -> std::result::Result<bool, Box<dyn std::error::Error>> {
    let (id, parameters) = connection.initialize_start()?;
    connection.initialize_finish(id, json!({
        "serverInfo": { "name": "accc", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true },
            "codeActionProvider": true,
            "completionProvider": { "triggerCharacters": ["%", "("] },
            "definitionProvider": true,
            "documentSymbolProvider": true,
            "hoverProvider": true,
            "inlayHintProvider": true,
            "referencesProvider": true,
            "renameProvider": true,
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "workspaceSymbolProvider": true,
        },
    }))?;
    let parameters: InitializeParams = from_value(parameters)?;
    #[expect(deprecated, reason = "older editors send only this")]
    let root = parameters.root_uri;
    let roots = parameters.workspace_folders.into_iter().flatten().map(|folder| folder.uri).chain(root);
    let workspace = Workspace::new(roots.filter_map(|uri| text::path_of(&uri)).collect(), settings);
    let mut server = Server { connection, settings, workspace, documents: BTreeMap::new() };
    for message in &connection.receiver {
        match message {
            Message::Request(request) if connection.handle_shutdown(&request)? => return Ok(true),
            Message::Request(request) => {
                server.refresh();
                let response = server.respond(request);
                server.send(response);
            }
            Message::Notification(notice) if notice.method == told::Exit::METHOD => break,
            Message::Notification(notice) => {
                if let Err(cause) = server.hear(notice) {
                    crate::failure::tell(&format!("accc lsp: a notification is malformed: {cause}\n"));
                }
            }
            Message::Response(_) => {}
        }
        // Keystrokes that came during a check are all taken in before the next.
        if connection.receiver.is_empty() {
            server.refresh();
        }
    }
    Ok(false)
}

impl Server<'_> {
    /// If the editor has gone, the next read says so.
    fn send(&self, message: impl Into<Message>) {
        let _ = self.connection.sender.send(message.into());
    }

    fn publish(&self, uri: &Uri, version: Option<i32>, diagnostics: Vec<lsp_types::Diagnostic>) {
        let parameters = PublishDiagnosticsParams { uri: uri.clone(), version, diagnostics };
        self.send(Notification::new(told::PublishDiagnostics::METHOD.into(), parameters));
    }

    fn hear(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        match method.as_str() {
            told::DidOpenTextDocument::METHOD => {
                let item = from_value::<lsp_types::DidOpenTextDocumentParams>(params)?.text_document;
                let folder =
                    self.edit(item.uri, item.version, &item.text).path.parent().map(ToOwned::to_owned);
                self.workspace.scan(folder);
            }
            told::DidChangeTextDocument::METHOD => {
                let mut change: lsp_types::DidChangeTextDocumentParams = from_value(params)?;
                if let Some(whole) = change.content_changes.pop() {
                    self.edit(change.text_document.uri, change.text_document.version, &whole.text);
                }
            }
            told::DidCloseTextDocument::METHOD => {
                let uri = from_value::<lsp_types::DidCloseTextDocumentParams>(params)?.text_document.uri;
                if let Some(document) = self.documents.remove(&uri) {
                    self.workspace.close(&document.path);
                    self.publish(&uri, None, Vec::new());
                }
            }
            told::DidSaveTextDocument::METHOD | told::DidChangeWatchedFiles::METHOD => {
                self.workspace.scan(None);
                self.documents.values_mut().for_each(|document| document.checked = None);
            }
            _ => {}
        }
        Ok(())
    }

    fn edit(&mut self, uri: Uri, version: i32, text: &str) -> &Document {
        let document = Document::new(uri.clone(), version, text);
        self.workspace.edit(&document.path, document.text.clone());
        self.documents.insert(uri.clone(), document);
        &self.documents[&uri]
    }

    /// Checks each document that was edited, and then each that uses a module whose declarations changed.
    fn refresh(&mut self) {
        let mut uris: Vec<_> = self.documents.keys().cloned().collect();
        uris.sort_by_key(|uri| self.documents[uri].checked.is_some());
        for uri in uris {
            let Some(document) = self.documents.get_mut(&uri) else { continue };
            let diagnostics = catch_unwind(AssertUnwindSafe(|| {
                document.refresh(&self.workspace).then(|| reports::diagnostics(document, self.settings))
            }));
            let version = document.version;
            let diagnostics = diagnostics.unwrap_or_else(|_| {
                document.checked = Some(Default::default());
                Some(vec![reports::internal_error()])
            });
            if let Some(diagnostics) = diagnostics {
                self.publish(&uri, Some(version), diagnostics);
            }
        }
    }

    fn respond(&self, Request { id, method, params }: Request) -> Response {
        let fail = |code: ErrorCode, message| Response::new_err(id.clone(), code as i32, message);
        match catch_unwind(AssertUnwindSafe(|| self.answer(&method, params))) {
            Ok(Ok(result)) => Response::new_ok(id, result),
            Ok(Err(Unanswered(code, message))) => fail(code, message),
            Err(_) => fail(ErrorCode::InternalError, reports::internal_error().message),
        }
    }

    /// The answer is null for a document that is not open.
    fn answer(&self, method: &str, parameters: Value) -> std::result::Result<Value, Unanswered> {
        let field = |name: &str| parameters.get(name).cloned().unwrap_or_default();
        let document = || {
            from_value(field("textDocument")).map(|it: TextDocumentIdentifier| self.documents.get(&it.uri))
        };
        let (position, range) = (|| from_value(field("position")), || from_value(field("range")));
        let workspace = &self.workspace;
        Ok(match method {
            asked::CodeActionRequest::METHOD => {
                json!(document()?.zip(Some(range()?)).map(|(it, range)| reports::fixes(
                    it,
                    range,
                    self.settings
                )))
            }
            asked::InlayHintRequest::METHOD => {
                json!(document()?.zip(Some(range()?)).map(|(it, range)| reports::hints(it, range)))
            }
            asked::Completion::METHOD => {
                json!(
                    document()?
                        .zip(Some(position()?))
                        .map(|(it, at)| completion::complete(it, at, workspace))
                )
            }
            asked::HoverRequest::METHOD => {
                json!(
                    document()?
                        .zip(Some(position()?))
                        .and_then(|(it, at)| navigation::hover(it, at, workspace))
                )
            }
            asked::GotoDefinition::METHOD => {
                json!(
                    document()?
                        .zip(Some(position()?))
                        .and_then(|(it, at)| navigation::definition(it, at, workspace))
                )
            }
            asked::DocumentSymbolRequest::METHOD => {
                json!(document()?.map(|it| symbols::outline(it, workspace)))
            }
            asked::References::METHOD => {
                let at = position()?;
                json!(document()?.map(|it| references::references(it, at, workspace)))
            }
            asked::Rename::METHOD => {
                let (at, name): (_, String) = (position()?, from_value(field("newName"))?);
                let edit = document()?.map(|it| rename::rename(it, at, &name, workspace)).transpose();
                json!(edit.map_err(|why| Unanswered(ErrorCode::RequestFailed, why))?)
            }
            asked::SignatureHelpRequest::METHOD => {
                let at = position()?;
                json!(document()?.and_then(|it| signature::help(it, at, workspace)))
            }
            asked::WorkspaceSymbolRequest::METHOD => {
                json!(symbols::search(&from_value::<String>(field("query"))?, workspace))
            }
            _ => {
                return Err(Unanswered(
                    ErrorCode::MethodNotFound,
                    format!("accc does not answer `{method}`"),
                ));
            }
        })
    }
}
