"""The way in: files as people and services save them, checked and turned into counts."""
