"""Fetchers, which save the replies of the public sources as files for the ordinary readers."""
