"""Tables in, one verdict per row out."""
