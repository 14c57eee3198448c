const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

exports.activate = (context) => {
  const server = { command: "accc", args: ["lsp", ...workspace.getConfiguration("accc").get("flags")] };
  const documentSelector = [{ scheme: "file", pattern: "**/*.{f,F,for,f90,F90,f95,F95,f03,F03,f08,F08}" }];
  const client = new LanguageClient("accc", server, { documentSelector });
  context.subscriptions.push(client);
  return client.start();
};
