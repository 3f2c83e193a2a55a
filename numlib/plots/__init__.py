"""One style, and one function for each kind of figure or control."""
