"""The static report. A page is one file, which is whole without its script and makes no request."""
