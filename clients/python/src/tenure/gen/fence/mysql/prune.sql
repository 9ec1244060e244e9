-- The second step. Repeat it until it deletes nothing, and after a deadlock.
-- Parameter: for how many seconds a row has been unused.
DELETE FROM tenure_fence
WHERE used_at <= UNIX_TIMESTAMP() - ? AND token <= (SELECT MAX(token) FROM tenure_fence_floor)
LIMIT 10000
