-- The first statement of a fenced transaction. It locks the resource's row until the transaction ends.
-- Run it once for each name: a second run would pass for a row that has already answered to the floor.
-- Parameters: the resource's name as UTF-8 bytes, and the token.
INSERT INTO tenure_fence AS fence (resource, token, is_new, used_at)
VALUES ($1, $2, true, now())
ON CONFLICT (resource) DO UPDATE SET token = greatest(fence.token, excluded.token), is_new = false, used_at = now()
