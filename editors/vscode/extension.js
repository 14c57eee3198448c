const { languages, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const EXTENSIONS = ["f", "for", "ftn", "f77", "fpp", "f90", "f95", "f03", "f08", "f18"];
const spellings = EXTENSIONS.flatMap((extension) => [extension, extension.toUpperCase()]);
const documentSelector = [{ scheme: "file", pattern: `**/*.{${spellings.join(",")}}` }];

exports.activate = (context) => {
  let client;
  // A window that never shows Fortran needs no accc.
  const startFor = (document) => {
    if (client || !languages.match(documentSelector, document)) return;
    const settings = workspace.getConfiguration("accc");
    const server = { command: settings.get("path"), args: ["lsp", ...settings.get("flags")] };
    client = new LanguageClient("accc", server, { documentSelector });
    context.subscriptions.push(client);
    client.start();
  };
  context.subscriptions.push(workspace.onDidOpenTextDocument(startFor));
  workspace.textDocuments.forEach(startFor);
};
