-- What operators are told of hand-offs: counts for the metrics, and a short list for the status page.

-- `ending` is the grant that is being freed, and `cause` is why, unless its holder asked for that.
local tally = { ending = nil, cause = nil }
local handoffs = {}

local KEPT_HANDOFFS = 100
local HANDOFFS_KEPT_MS = 10 * 60 * 1000

function tally.handoff(request, token)
  local from = tally.ending
  local cause = from and (from.cutoff > 0 and 'revoked' or tally.cause)
  if cause then emit('takeover', 0, 0, 0) end
  if #handoffs == KEPT_HANDOFFS or access.full then return end
  local lease = leases.find(request.lease_id)
  handoffs[#handoffs + 1] = cjson.encode({ at = now, name = request.name, waitedMs = now - request.since,
    token = string.format('%d', token), owner = lease and lease.owner or nil,
    heldMs = from and now - from.since, cause = cause or from and 'released' })
end

-- Runs `free`, and counts the grants that it ends as lost for this cause.
function tally.losses(cause, free, what)
  tally.cause = cause
  free(what)
  tally.cause = nil
end

-- A revoked grant was counted when it was revoked.
function tally.ended(request)
  tally.ending = request.token > 0 and request or nil
  if tally.cause and tally.ending and request.cutoff == 0 then emit('loss_' .. tally.cause, 0, 0, 0) end
end

-- Only the status page reads the list, so it does no harm if Redis evicts it.
function tally.flush()
  if #handoffs == 0 then return end
  redis.call('RPUSH', keys.handoffs, unpack(handoffs))
  redis.call('LTRIM', keys.handoffs, -KEPT_HANDOFFS, '-1')
  redis.call('PEXPIRE', keys.handoffs, HANDOFFS_KEPT_MS)
end
