-- The second statement. Roll back if the result is above the token. A new row may replace a pruned one, so it answers
-- to the floor too. Above READ COMMITTED the snapshot may be older than the floor, and FOR SHARE then raises an error.
-- Parameter: the resource's name as UTF-8 bytes.
SELECT max(greatest(token, CASE
  WHEN NOT is_new THEN 0
  WHEN current_setting('transaction_isolation') = 'read committed' THEN (SELECT token FROM tenure_fence_floor)
  ELSE (SELECT token FROM tenure_fence_floor FOR SHARE)
END))::text
FROM tenure_fence
WHERE resource = $1
