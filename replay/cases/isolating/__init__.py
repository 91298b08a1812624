"""Boils a run down to what causes a finding: `minimize` and `freeze`."""
