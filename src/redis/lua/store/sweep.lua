-- The work that time causes: collect grants, end expired leases and maximum holds, and restart queues after a recovery.

local function collect_inbox()
  local notices = redis.call('ZRANGEBYLEX', keys.inbox, '[' .. input.route .. '/', '(' .. input.route .. '0',
    'LIMIT', '0', chores.left)
  if #notices == 0 then return end
  chores.spend(#notices)
  redis.call('ZREM', keys.inbox, unpack(notices))
  for _, notice in ipairs(notices) do
    local request = requests.follow(string.sub(notice, #input.route + 2))
    local lease = leases.find(request.lease_id)
    -- A lease that has moved heard of the grant when it resumed.
    if lease and lease.route == input.route then announce(lease, request) end
  end
end

local function reap_expired()
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', keys.expiries, '-inf', now, 'LIMIT', '0', '500')) do
    if chores.left <= 0 then return end
    local _, _, dropped = requests.header(id)
    tally.losses(dropped and 'dropped' or 'expired', end_lease, id)
  end
end

local function pass_deadlines()
  for _, reference in ipairs(redis.call('ZRANGEBYSCORE', keys.deadlines, '-inf', now, 'LIMIT', '0', '500')) do
    if chores.left <= 0 then return end
    local request = requests.follow(reference)
    chores.spend(3 + #request.kind.also)
    if request.cutoff > 0 then
      release(request)
    else
      revocations.begin(request)
      emit('loss_max_hold', 0, 0, 0)
    end
  end
end

local function restart_stalled()
  while chores.left > 0 do
    local name = redis.call('SPOP', keys.stalled)
    if not name then return end
    chores.spend(2)
    grants.advance({ locks.find(name) })
  end
end

-- The stored maximum must cover every lease, and may fall to this coordinator's once that does.
local function lower_max_ttl()
  if recovery.max_ttl <= input.maxTtlMs then return end
  local longer_leases = redis.call('ZCOUNT', keys.expiries, now + input.maxTtlMs + 1, '+inf')
  if longer_leases == 0 then recovery.set_max_ttl(input.maxTtlMs) end
end

local function sweep()
  collect_inbox()
  reap_expired()
  pass_deadlines()
  if recovery.active then return end
  restart_stalled()
  memos.sweep()
  changes.sweep()
  lower_max_ttl()
end

-- In how many ms a sweep will have work, or -1 if the namespace has no leases.
local function next_sweep()
  if chores.left <= 0 then return 0 end
  local due = tonumber(redis.call('ZRANGE', keys.expiries, '0', '0', 'WITHSCORES')[2])
  if not due then return -1 end
  due = math.min(due, tonumber(redis.call('ZRANGE', keys.deadlines, '0', '0', 'WITHSCORES')[2]) or due)
  if recovery.active then due = math.min(due, recovery.ends_at) end
  return math.max(0, due - now)
end
