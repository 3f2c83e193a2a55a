"""Tasks that people and machines both do, and how they are scored."""
