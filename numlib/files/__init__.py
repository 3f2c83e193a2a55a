"""Users' files: one reader each for pictures, tables and word vectors."""
