"""Images of dots and squares, and where their items go. Imports no other room."""
