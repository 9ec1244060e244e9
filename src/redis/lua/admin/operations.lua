-- An operator's view of locks.

function operations.list()
  return list_locks(input.prefix, input.cursor, 10)
end

function operations.inspect()
  local lock = locks.find(input.name)
  return { lock = describe_lock(lock, input.most), queue = describe_all(queue.list(lock, input.most)),
    recoveryMs = math.max(0, recovery.ends_at - now) }
end
