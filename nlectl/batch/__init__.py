"""Many games under one set of rules, stepped by one call into the library."""
