"""An outlook as it is issued: what it says of each place, in numbers, in words, on a page and in files."""
