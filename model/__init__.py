"""Everything that parses, without torch or HTTP."""
