"""What the core knows of any IR: field roles, traversal, equality, scopes and spans."""
