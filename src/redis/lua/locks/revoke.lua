-- Takes a grant from a holder that is still alive, in two steps: tell it, and free the lock once it has let go or its
-- deadline has passed. `deadlines` has the time of each grant's next step.
--
-- The cutoff is the lease's expiry at the first step. The notice rides on every later renewal, so the holder cannot
-- move its own deadline past the cutoff without hearing of it.

local call = ...
local redis, keys, now = call.redis, call.keys, call.now
local holders = require('locks.holders')
local inbox = require('leases.inbox')
local leases = require('leases.record')
local locks = require('locks.record')
local losses = lazy('locks.losses')
local requests = require('leases.requests')
local state = require('recovery.state')

local revocations = {}

-- `reason` is 'revoked' or 'max_hold'.
function revocations.begin(request, reason)
  if request.cutoff > 0 then return end
  losses.note(request, reason)
  request.by_max_hold = reason == 'max_hold'
  request.cutoff = math.max(leases.expiry(request.lease_id), now)
  redis.call('ZADD', keys.deadlines, request.cutoff, requests.reference(request))
  local lease = leases.find(request.lease_id)
  if lease then
    table.insert(lease.revoked, request.id)
    leases.save(lease)
  end
  inbox.withdraw(request)
  inbox.tell(request)
  requests.save(request)
  for _, lock in ipairs(locks.of(request)) do
    -- For those who watch.
    locks.save(lock)
    holders.note_end(lock)
  end
end

-- A step of the clock brings a cutoff forward, so after a recovery its holder has a whole TTL once more.
function revocations.end_of(request)
  local lease = leases.find(request.lease_id)
  return math.max(request.cutoff, lease and state.opens_at + lease.ttl or leases.expiry(request.lease_id))
end

-- Repeats the notices whose grants have not ended. The caller saves the lease.
function revocations.remind(lease)
  local open = {}
  for _, id in ipairs(lease.revoked) do
    local request = requests.find(lease.id, id)
    if request and request.cutoff > 0 then
      open[#open + 1] = id
      inbox.announce(lease, request)
    end
  end
  lease.revoked = open
end

return revocations
