"""What a notebook needs around its experiment: parameters, results, sweeps and users' files."""

from numlib.lab.report import begin, say

__all__ = ["begin", "say"]
