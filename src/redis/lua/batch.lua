-- Applies one batch. The input is a `Batch`, and the reply a `BatchResult`, of src/coordinator/store.ts.

local commands = { keep_alive = keep_alive, drop = drop }

function commands.acquire(lease, ids, names, no_wait, options)
  if options == '' and uncontended.applies() then ids, names = uncontended.acquire(lease, ids, names) end
  locks.prefetch(names)
  for i = 1, #ids do acquire(lease, ids[i], names[i], no_wait, options) end
end

function commands.release(lease, ids)
  release_all(lease.id, uncontended.applies() and uncontended.release(lease, ids) or ids)
  emit('released', lease.handle, 0, #ids)
end

function commands.close(lease)
  end_lease(lease.id)
  emit('closed', lease.handle, 0, 0)
end

local function apply_run(handle, lease_id, stream, run)
  for _, command in ipairs(run) do
    if command[1] == 'open' then
      open(handle, lease_id, stream, unpack(command, 2))
    else
      local lease = leases.find(lease_id)
      if not lease then return emit('expired', handle, 0, 0) end
      -- The route and the handle tell apart two streams that were given one number.
      if lease.stream ~= stream or lease.handle ~= handle or lease.route ~= input.route then
        return emit('superseded', handle, 0, 0)
      end
      commands[command[1]](lease, unpack(command, 2))
    end
  end
end

access.check()
recovery.check()

local silence = math.max(0, recovery.opens_at - now)
local applied = silence == 0 and (input.epoch == 0 or input.epoch == recovery.epoch)
if applied then
  if input.sweep then sweep() end
  for _, run in ipairs(input.runs) do apply_run(unpack(run)) end
end
changes.flush()
tally.flush()
tokens.flush()
hashes.flush_all()

return {
  applied and 1 or 0, recovery.epoch, tokens.last, recovery.cause, silence, math.max(0, recovery.ends_at - now),
  applied and next_sweep() or silence, input.sweep and redis.call('EXISTS', keys.memos) or 0, events,
}
