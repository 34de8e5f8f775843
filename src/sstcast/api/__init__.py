"""What `import sstcast` gives: arguments become settings, and results come back labelled."""
