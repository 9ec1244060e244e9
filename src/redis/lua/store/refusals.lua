-- What an operation returns in place of its result, to say no.

local refusals = {}

-- `reason` is a `Reason` of src/coordinator/refusal.ts.
function refusals.of(reason, message)
  return { refused = reason, message = message }
end

-- `limit` is a key of `Limits` in src/coordinator/limits.ts.
function refusals.over_limit(limit)
  return { refused = 'LIMIT_EXCEEDED', limit = limit }
end

return refusals
