-- The first statement of a fenced transaction. It locks the resource's row until the transaction ends.
-- Parameters: the resource's name as UTF-8 bytes, and the token.
INSERT INTO tenure_fence AS fence (resource, token, is_new, used_at)
VALUES ($1, $2, true, now())
ON CONFLICT (resource) DO UPDATE SET token = greatest(fence.token, excluded.token), is_new = false, used_at = now()
