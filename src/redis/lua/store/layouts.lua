-- How requests and locks are packed. leases/requests.lua and locks/record.lua explain the fields.

return {
  REQUEST = '<ddddssHc0',
  -- How every lock starts.
  WAITERS = '<I4',
  -- With a holder, this much padding is enough.
  EXCLUSIVE_LOCK = '<I4I4I4sc26',
  -- Redis keeps a hash of short values as a list, which every access scans. One value over 64 bytes makes it a table.
  PADDING = string.rep(' ', 65),
}
