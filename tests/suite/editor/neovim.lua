-- Gets a diagnostic on the open file, applies its fix, sees it clear, and saves.
local function check()
  local published = {}
  local client = vim.lsp.start_client({
    name = "accc",
    cmd = { vim.env.ACCC, "lsp" },
    root_dir = vim.fn.getcwd(),
    handlers = {
      ["textDocument/publishDiagnostics"] = function(...)
        vim.lsp.diagnostic.on_publish_diagnostics(...)
        table.insert(published, vim.diagnostic.get(0))
      end,
    },
  })
  vim.lsp.buf_attach_client(0, client)
  local function await(count)
    assert(vim.wait(60000, function() return #published >= count end, 10), "no diagnostics came")
    return published[count]
  end

  local diagnostic = await(1)[1]
  io.stdout:write(diagnostic.message .. "\n")
  vim.api.nvim_win_set_cursor(0, { diagnostic.lnum + 1, diagnostic.col })
  vim.ui.select = function(actions, _, choose) choose(actions[1]) end
  vim.lsp.buf.code_action()
  io.stdout:write(#await(2) .. " left\n")
  vim.cmd("write")
end

local succeeded, fault = pcall(check)
if not succeeded then io.stderr:write(fault .. "\n") end
vim.cmd(succeeded and "quit!" or "cquit")
