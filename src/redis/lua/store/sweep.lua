-- The work that time causes: collect grants, end expired leases and maximum holds, and restart queues after a recovery.

local call = ...
local redis, input, keys, now = call.redis, call.input, call.keys, call.now
local changes = lazy('watch.changes')
local grants = lazy('locks.grant')
local inbox = lazy('leases.inbox')
local leases = require('leases.record')
local ledger = lazy('recovery.ledger')
local lifetime = lazy('leases.lifetime')
local locks = lazy('locks.record')
local release = lazy('locks.release')
local requests = lazy('leases.requests')
local revocations = lazy('locks.revoke')
local state = require('recovery.state')
local ttl_hash = require('store.ttl_hash')

local sweep = {}

local function collect_inbox()
  local notices = redis.call('ZRANGEBYLEX', keys.inbox, '[' .. input.route .. '/', '(' .. input.route .. '0',
    'LIMIT', '0', call.budget)
  if #notices == 0 then return end
  call.budget = call.budget - #notices
  redis.call('ZREM', keys.inbox, unpack(notices))
  for _, notice in ipairs(notices) do
    local request = requests.follow(string.sub(notice, #input.route + 2))
    local lease = leases.find(request.lease_id)
    -- A lease that has moved heard of the grant when it resumed.
    if lease and lease.route == input.route then inbox.announce(lease, request) end
  end
end

local function due_in(key, time)
  return redis.call('ZRANGEBYSCORE', key, '-inf', time, 'LIMIT', '0', '500')
end

local function reap_expired()
  for _, id in ipairs(due_in(keys.expiries, state.expiry_time)) do
    if call.budget <= 0 then return end
    if state.ledger_until > 0 and leases.is_alive(id) then
      redis.call('ZADD', keys.expiries, leases.expiry(id), id)
    else
      local _, _, dropped = requests.header(id)
      lifetime.finish(id, dropped and 'dropped' or 'expired')
    end
  end
end

-- While nothing may expire, a holder is still told that its maximum hold has run out.
local function pass_deadlines()
  for _, reference in ipairs(due_in(keys.deadlines, call.surely_past)) do
    if call.budget <= 0 then return end
    local request = requests.follow(reference)
    local cost, ends_at = 3 + #request.kind.also, request.cutoff > 0 and revocations.end_of(request)
    if not ends_at then
      call.budget = call.budget - cost
      revocations.begin(request, 'max_hold')
    elseif ends_at <= state.expiry_time then
      call.budget = call.budget - cost
      release.one(request)
    elseif ends_at > call.surely_past then
      redis.call('ZADD', keys.deadlines, ends_at, reference)
    end
  end
end

local function restart_stalled()
  while call.budget > 0 do
    local name = redis.call('SPOP', keys.stalled)
    if not name then return end
    call.budget = call.budget - 2
    grants.advance({ locks.find(name) })
  end
end

-- The stored maximum must cover every lease, and may fall to this coordinator's once that does.
local function lower_max_ttl()
  if state.max_ttl <= input.maxTtlMs or state.ledger_until > 0 then return end
  local longer_leases = redis.call('ZCOUNT', keys.expiries, now + input.maxTtlMs + 1, '+inf')
  if longer_leases == 0 then state.set({ max_ttl = input.maxTtlMs }) end
end

local function forget_ledger()
  if state.ledger_until == 0 then return end
  local useful = state.expiry_time < state.ledger_until and redis.call('EXISTS', keys.ledger, keys.expiries) == 2
  if not useful then ledger.discard() end
end

function sweep.run()
  local budget = call.budget
  if state.phase ~= 'joining' then collect_inbox() end
  reap_expired()
  pass_deadlines()
  if not state.paused then
    restart_stalled()
    ttl_hash.sweep()
    if call.watched_until > 0 then changes.sweep() end
    forget_ledger()
    lower_max_ttl()
  end
  if call.budget < budget then call.changed = true end
end

return sweep
