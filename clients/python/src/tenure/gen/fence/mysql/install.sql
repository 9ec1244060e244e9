-- Creates the fence's tables, on MySQL or MariaDB. It is safe to repeat. Times are seconds since 1970.
CREATE TABLE IF NOT EXISTS tenure_fence (
  resource VARBINARY(512) PRIMARY KEY,
  token BIGINT NOT NULL,
  is_new BOOLEAN NOT NULL,
  used_at BIGINT NOT NULL,
  INDEX (used_at)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS tenure_fence_floor (
  id INT PRIMARY KEY,
  token BIGINT NOT NULL
) ENGINE = InnoDB;
