-- A short cut for the commonest commands: taking and releasing plain exclusive locks that nobody else wants. It has the
-- same effect as acquire.lua and release.lua at a fraction of the cost, since it builds no records and loads almost
-- nothing. So it must run while serving, and before anything else has read a lease, a request or a lock.

local call = ...
local input, keys, now = call.input, call.keys, call.now
local events = require('store.events')
local layouts = require('store.layouts')
local tokens = require('store.tokens')

local execute, pack, read = call.redis.call, struct.pack, struct.unpack
local REQUEST, LOCK, PADDING = layouts.REQUEST, layouts.EXCLUSIVE_LOCK, layouts.PADDING
-- Only the long way logs a change for a watch.
local is_watched = call.watched_until > now and require('watch.targets').include

-- The names that earlier requests of this batch want. A later request must not pass those.
local wanted, any_may_be_wanted = {}, false

-- Each takes what it has done out of the command.
local function acquire(handle, lease_id, command)
  local ids, names, holder = command[2], command[3], lease_id .. ':'
  local stored = execute('HMGET', keys.locks, unpack(names))
  local lock_fields, request_fields, granted, n, left = {}, {}, {}, 0, 0
  for i = 1, #ids do
    local id, name = ids[i], names[i]
    ids[i], names[i] = nil, nil
    if stored[i] or wanted[name] or is_watched and is_watched(name) then
      left = left + 1
      ids[left], names[left] = id, name
    else
      local token = tokens.next()
      lock_fields[n + 1], lock_fields[n + 2] = name, pack(LOCK, 0, 0, 0, holder .. id, PADDING)
      request_fields[n + 1], request_fields[n + 2] = id, pack(REQUEST, token, 0, now, 0, '', '', #name, name)
      n = n + 2
      granted[n / 2] = id
    end
    wanted[name] = true
  end
  if n == 0 then return end
  execute('HSET', keys.locks, unpack(lock_fields))
  execute('HSET', keys.requests .. lease_id, unpack(request_fields))
  events.emit_grants(handle, granted, tokens.last - #granted + 1)
end

-- Releases are answered in order, so it stops at the first that must go the long way.
local function release(handle, lease_id, command)
  local ids, requests_key = command[2], keys.requests .. lease_id
  local names, n = execute('HMGET', requests_key, unpack(ids)), 0
  while names[n + 1] do
    local token, _, _, cutoff, notice, options, name = read(REQUEST, names[n + 1])
    if token == 0 or cutoff > 0 or notice ~= '' or options ~= '' or is_watched and is_watched(name) then break end
    n = n + 1
    names[n] = name
  end
  if n > 0 and execute('EXISTS', keys.queue) == 1 then
    local held = execute('HMGET', keys.locks, unpack(names, 1, n))
    n = 0
    while held[n + 1] and read(layouts.WAITERS, held[n + 1]) == 0 do n = n + 1 end
  end
  if n == 0 then return end
  execute('HDEL', keys.locks, unpack(names, 1, n))
  execute('HDEL', requests_key, unpack(ids, 1, n))
  events.emit('released', handle, 0, n)
  command[2] = { unpack(ids, n + 1) }
end

local function leave_for_later(command)
  if command[1] == 'acquire' and command[5] == '' then
    for _, name in ipairs(command[3]) do wanted[name] = true end
  elseif command[1] == 'acquire' or command[1] == 'open' and command[5][1] then
    any_may_be_wanted = true
  end
  return command
end

-- The check of batch.lua, on the first fields of a lease as leases/record.lua packs them.
local function is_current(handle, lease_id, stream)
  local packed = execute('GET', keys.lease .. lease_id)
  if not packed then return false end
  local _, expiry, stored_stream, route, stored_handle = cmsgpack.unpack_limit(packed, 4)
  return expiry > now and stored_stream == stream and route == input.route and stored_handle == handle
end

-- Leaves in `input.streams` only what must go the long way, and returns whether that is nothing.
local function apply()
  -- A stream can have several entries, and none may pass an earlier one.
  local streams, held_back = {}, {}
  for _, entry in ipairs(input.streams) do
    local handle, lease_id, stream, list = unpack(entry)
    local done = 0
    for _, command in ipairs(list) do
      local step = command[1] == 'release' and release
        or command[1] == 'acquire' and command[5] == '' and not any_may_be_wanted and acquire
      if not step or done == 0 and (held_back[handle] or not is_current(handle, lease_id, stream)) then break end
      call.changed = true
      step(handle, lease_id, command)
      if command[2][1] then break end
      done = done + 1
    end
    if done < #list then
      entry[4] = {}
      for i = done + 1, #list do entry[4][i - done] = leave_for_later(list[i]) end
      streams[#streams + 1], held_back[handle] = entry, true
    end
  end
  input.streams = streams
  return #streams == 0
end

return { apply = apply }
