"""Discovery algorithms. Each sees a `ConstraintOracle` and nothing behind it."""
