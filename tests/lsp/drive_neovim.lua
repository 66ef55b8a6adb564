-- Documents the method on line 4 as a user would, saves the file, and prints the results as JSON.
local function wait_until(condition)
  assert(vim.wait(120000, condition, 10), 'timed out')
end

local function get_marked_text()
  return vim.tbl_map(function(diagnostic)
    return vim.api.nvim_buf_get_text(0, diagnostic.lnum, diagnostic.col, diagnostic.end_lnum, diagnostic.end_col, {})[1]
  end, vim.diagnostic.get(0))
end

local results = {}
vim.lsp.handlers['window/showMessage'] = function(_, params)
  results.message = params.message
end
vim.ui.select = function(items, _, choose)
  results.titles = vim.tbl_map(function(item) return item.action.title end, items)
  choose(items[1])
end

vim.cmd.edit(arg[1])
wait_until(function() return #get_marked_text() == 1 end)
vim.api.nvim_buf_set_lines(0, 3, 3, false, { '  @A("😀") public int größe() { return 1; }' })
wait_until(function() return #get_marked_text() == 2 end)
results.before = get_marked_text()
vim.api.nvim_win_set_cursor(0, { 4, 0 })
vim.cmd.normal('gra')
wait_until(function() return results.message and #get_marked_text() == 1 end)
results.after = get_marked_text()
vim.cmd('silent write')
io.stdout:write(vim.json.encode(results))
