"""Order statistics: quantiles, the medcouple and Qn."""
