"""One module a format, each defining `READER`. Code that several formats share lives in `parsing/`."""
