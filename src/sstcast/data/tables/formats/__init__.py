"""Readers of known formats, each in a file of its name. `reader.FORMATS` lists them."""
