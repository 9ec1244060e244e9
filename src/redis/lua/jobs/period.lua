-- Whether a command is due, given when it last began. With the token of a grant of the same name, it also begins.

function operations.once_per()
  if recovery.active then return refuse('RECOVERING') end
  local field = 'began:' .. input.name
  local began, token = string.match(memos.get(field) or '', '^(%d+):(%d+)$')
  -- A retry finds its own token.
  if began and token == input.token then return { due = true } end
  if began and now - began < input.periodMs - math.min(input.periodMs / 4, 60000) then
    return { due = false, agoMs = now - began }
  end
  if not input.token then return { due = true } end

  if not holders.find(input.name, tonumber(input.token)) then return refuse('LOCK_LOST', 'the grant has ended') end
  if access.full then return refuse('STORE_FULL') end
  if not memos.have_room(field, input.maxMemos) then return over_limit('sequences') end
  memos.set(field, string.format('%d:', now) .. input.token, input.periodMs)
  return { due = true }
end
