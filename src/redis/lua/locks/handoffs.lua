-- The latest grants to a waiter, for the status page.

local call = ...
local keys, now = call.keys, call.now
local counters = require('store.counters')
local leases = require('leases.record')
local recent = require('store.recent')

local handoffs = {}

local KEPT = 100
local KEPT_MS = 10 * 60 * 1000

local entries = recent.list(keys.handoffs, KEPT, KEPT_MS)

-- `from` is the grant whose end made room, if any. `loss` is why it ended, unless its holder asked for that.
function handoffs.note(request, token, from, loss)
  local cause = from and (from.by_max_hold and 'max_hold' or from.cutoff > 0 and 'revoked' or loss)
  if cause then counters.add('takeovers') end
  if #entries == KEPT then return end
  local lease = leases.find(request.lease_id)
  entries[#entries + 1] = cjson.encode({ at = now, name = request.name, waitedMs = now - request.since,
    token = string.format('%d', token), owner = lease and lease.owner or nil,
    heldMs = from and now - from.since, cause = cause or from and 'released' })
end

return handoffs
