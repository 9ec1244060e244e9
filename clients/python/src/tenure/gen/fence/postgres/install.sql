-- Creates the fence's tables. Run it in one READ COMMITTED transaction. It is safe to repeat, also from many processes at once.
SELECT pg_advisory_xact_lock(7420, 7420);

CREATE TABLE IF NOT EXISTS tenure_fence (
  resource bytea PRIMARY KEY,
  token bigint NOT NULL,
  is_new boolean NOT NULL,
  used_at timestamptz NOT NULL
);

CREATE TABLE IF NOT EXISTS tenure_fence_floor (
  id int PRIMARY KEY,
  token bigint NOT NULL
);

INSERT INTO tenure_fence_floor (id, token) VALUES (1, 0) ON CONFLICT DO NOTHING;
