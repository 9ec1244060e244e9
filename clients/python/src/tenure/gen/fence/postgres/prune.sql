-- The second step. Repeat it until it deletes nothing.
-- Parameter: for how many seconds a row has been unused.
DELETE FROM tenure_fence
WHERE resource IN (
  SELECT resource
  FROM tenure_fence
  WHERE used_at < now() - make_interval(secs => $1) AND token <= (SELECT max(token) FROM tenure_fence_floor)
  LIMIT 10000
  FOR UPDATE SKIP LOCKED
)
