# Its keys and their defaults are in src/sstcast/settings/commands.py.
defaults:
  - command
  - /declared/Verify@_global_
