-- Runs one operation. The input is a `Call`, and the reply a `CallResult`, of src/coordinator/store.ts.

access.check()
recovery.check()

local result = now < recovery.opens_at and refuse('RECOVERING') or operations[input.operation]()
tokens.flush()
hashes.flush_all()

return { tokens.last, recovery.cause, math.max(0, recovery.ends_at - now), cjson.encode({ result, counts }) }
