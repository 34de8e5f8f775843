"""The commands. They turn config into objects; nothing below them sees a config."""
