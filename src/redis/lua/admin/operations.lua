-- An operator's view of locks.

function operations.list()
  return list_locks(input.prefix, input.cursor, 10)
end

function operations.inspect()
  local lock = locks.find(input.name)
  return { lock = describe_lock(lock, input.most), queue = describe_all(queue.list(lock, input.most)),
    recoveryMs = math.max(0, recovery.ends_at - now) }
end

function operations.check()
  local grant = holders.find(input.name, tonumber(input.token))
  -- Its holder may yet reclaim it.
  if not grant and recovery.active then return refuse('RECOVERING') end
  return { current = grant and grant.cutoff == 0 or false }
end

function operations.revoke()
  local revoked = {}
  for _, token in ipairs(input.tokens) do
    local grant = holders.find(input.name, tonumber(token))
    if grant then
      if grant.cutoff == 0 then note('losses', 'revoked') end
      revocations.begin(grant)
      revoked[#revoked + 1] = describe_request(grant)
    end
  end
  if #revoked == 0 and recovery.active then return refuse('RECOVERING') end
  changes.flush()
  return { revoked = revoked }
end
