"""The static report. A page is one file, with no script and no request."""
