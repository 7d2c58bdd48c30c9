"""The chart engine: a CRF over whole trees."""
